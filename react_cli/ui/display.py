"""Choose a screen, and show what a command and a slash command both show."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator

from react_cli.events import Event, Finished, Notice, StepDone, Thinking, nested
from react_cli.history.store import Listed
from react_cli.messages import Conversation, Result, Step
from react_cli.ui.terminal import QuietScreen, Verbosity, note, out, safe, show_question
from react_cli.wording import counted


def show_turn(turn: Result, verbosity: Verbosity, steps: Iterable[Step] | None = None) -> None:
    """`steps`, if given, stand in for the recorded ones. They may prompt the user."""
    if verbosity != "quiet":
        show_question(turn.question.text)
    screen = make_screen(verbosity)
    screen.pause()
    try:
        for number, step in enumerate(turn.steps if steps is None else steps, 1):
            screen.show(Thinking(number))
            for event in _events_of(step):
                screen.show(event)
            screen.pause()
        if turn.answer:
            screen.show(Finished(turn))
    finally:
        screen.close()
    if turn.status != "answered":
        note(f"({turn.status}) {turn.error or ''}".strip())


def _events_of(step: Step) -> Iterator[Event]:
    """With the steps of any agent that it called."""
    for call in step.calls:
        for number, inner in enumerate(call.steps, 1):
            yield from (nested(call.tool, each) for each in (Thinking(number), *_events_of(inner)))
    yield StepDone(step)
    yield from (Notice(text, warning=True) for text in step.notices)


def last_used(conversation: Listed) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(conversation.updated))


def print_conversations(conversations: Iterable[Listed]) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for each in conversations:
        out(safe(f"{each.id}  {last_used(each)}  {each.title}")[: width and max(width, 60)])
        if each.excerpt:
            out(safe("    " + " ".join(each.excerpt.split())[:200]))


def make_screen(verbosity: Verbosity, shows_answer: bool = True) -> QuietScreen:
    if verbosity == "quiet" and not (sys.stdout.isatty() and shows_answer):
        return QuietScreen(shows_answer)
    from react_cli.ui.screen import Screen

    return Screen(verbosity, shows_answer)


def describe_resumed(conversation: Conversation, model: str) -> str:
    turns = conversation.turns
    title = " ".join(turns[0].question.text[:200].split())[:50] if turns else ""
    length = counted(len(turns), "turn")
    return f'Resumed {conversation.id} ("{title}", {length}) with {model}.'
