"""Questions to the user, on the controlling terminal, since stdin may be a pipe."""

import os
import sys
from functools import cache
from typing import Any, TextIO


@cache
def controlling() -> tuple[TextIO, TextIO] | None:
    """The terminal's input and output, or None if there is no one to ask."""
    names = ("CONIN$", "CONOUT$") if sys.platform == "win32" else ("/dev/tty", "/dev/tty")
    try:
        keys = open(names[0])  # noqa: SIM115  (both stay open for as long as we run)
        screen = open(names[1], "w", errors="replace", encoding=sys.stderr.encoding)  # noqa: SIM115
        if sys.platform != "win32" and os.tcgetpgrp(keys.fileno()) != os.getpgrp():
            return None  # a background job
    except OSError:
        return None
    return keys, screen


def output() -> TextIO:
    terminal = controlling()
    assert terminal is not None
    return terminal[1]


def discard_typeahead() -> None:
    """Keys pressed before a question was shown are not an answer to it."""
    if sys.platform != "win32" and (terminal := controlling()):
        import termios

        termios.tcflush(terminal[0], termios.TCIFLUSH)


def ask(question: str, **options: Any) -> str:
    """One line. Raises EOFError on Ctrl-D, and KeyboardInterrupt."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.input import create_input
    from prompt_toolkit.output import create_output

    terminal = controlling()
    assert terminal is not None
    session: PromptSession[str] = PromptSession(
        input=create_input(terminal[0]), output=create_output(terminal[1])
    )
    return session.prompt(question, **options).strip()
