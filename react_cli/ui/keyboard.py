"""Questions on the controlling terminal, which is there even when stdin and stdout are pipes.

prompt-toolkit and asyncio are slow to load, and most runs ask nothing, so they load when needed.
"""

import sys
from collections.abc import Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any

from react_cli.ui.terminal import controlling, output

if TYPE_CHECKING:
    from prompt_toolkit.input import Input
    from prompt_toolkit.key_binding import KeyPressEvent
    from prompt_toolkit.output import Output


@cache
def devices() -> "tuple[Input, Output]":
    from prompt_toolkit.input import create_input
    from prompt_toolkit.output import create_output

    terminal = controlling()
    assert terminal is not None
    return create_input(terminal[0]), create_output(terminal[1])


def wait_for(prompt: Coroutine[Any, Any, str]) -> str:
    """Run a prompt on select(): kqueue, the default on macOS, cannot watch /dev/tty."""
    import asyncio
    from selectors import SelectSelector

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(SelectSelector())) as runner:
        return runner.run(prompt)


def discard_typeahead() -> None:
    """Keys pressed before a question was shown are not an answer to it."""
    from prompt_toolkit.input.typeahead import clear_typeahead

    keys = devices()[0]
    clear_typeahead(keys)
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(keys.fileno(), termios.TCIFLUSH)


def ask(question: str, **options: Any) -> str:
    """One line. Raises EOFError on Ctrl-D, and KeyboardInterrupt."""
    from prompt_toolkit import PromptSession

    keys, screen = devices()
    *preamble, question = question.split("\n")
    for line in preamble:  # a prompt would cut these off at the screen's edge
        print(line, file=output(), flush=True)
    session: PromptSession[str] = PromptSession(input=keys, output=screen)
    return wait_for(session.prompt_async(question, **options)).strip()


def confirm(question: str) -> bool:
    """One key, with no Enter: y is yes, and any other is no."""
    from prompt_toolkit.key_binding import KeyBindings

    def answer(event: "KeyPressEvent") -> None:
        event.current_buffer.text = "y" if event.data.lower() == "y" else "n"
        event.current_buffer.validate_and_handle()

    keys = KeyBindings()
    keys.add("<any>")(answer)
    keys.add("c-d")(answer)
    return ask(question, key_bindings=keys) == "y"
