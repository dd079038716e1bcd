"""Show a saved turn as it looked when it ran."""

from collections.abc import Iterable

from react_cli.events import Finished, StepDone, Thinking
from react_cli.messages import Result, Step
from react_cli.ui.plain import Verbosity, make_screen, note, show_question


def show_turn(turn: Result, verbosity: Verbosity, steps: Iterable[Step] | None = None) -> None:
    """`steps`, if given, stand in for the recorded ones. They may prompt the user."""
    if verbosity != "quiet":
        show_question(turn.question.text)
    screen = make_screen(verbosity)
    screen.pause()
    try:
        for number, step in enumerate(turn.steps if steps is None else steps, 1):
            screen.show(Thinking(number))
            screen.show(StepDone(step))
            screen.pause()
        if turn.answer:
            screen.show(Finished(turn))
    finally:
        screen.close()
    if turn.status != "answered":
        note(f"({turn.status}) {turn.error or ''}".strip())
