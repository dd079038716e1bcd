"""The terminal without Rich: text made safe and put on the right stream, and questions asked."""

import os
import re
import sys
import threading
from functools import cache
from typing import Any, Literal, TextIO

from react_cli.events import Event, Finished, Notice, Waiting
from react_cli.messages import Usage

Verbosity = Literal["quiet", "normal", "verbose"]
ending = threading.Event()  # set when a signal asks us to leave, so that nothing prompts again
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def safe(text: str) -> str:
    """Without anything that a terminal would obey rather than show."""
    return _CONTROL.sub("", text)


def revealed(text: str) -> str:
    """With every invisible character spelled out, for text that the user must approve."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def icon(symbol: str) -> str:
    """The symbol and a space, where the terminal's encoding has it."""
    return f"{symbol} " if "utf" in (sys.stderr.encoding or "").lower() else ""


def out(text: str) -> None:
    """To stdout: exactly as it is for a program, and made safe for a terminal."""
    print(safe(text) if sys.stdout.isatty() else text, flush=True)


def note(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def show_question(text: str) -> None:
    note(f"{icon('👤')}You: {text}")


def cost(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return "free" if usd == 0 else "<$0.0001" if usd < 0.0001 else f"${usd:.4f}"


def usage_line(usage: Usage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{tokens}, {usage.seconds:.1f} s, cost {cost(usage.cost_usd)}"


class QuietScreen:
    """Warnings and the answer, and nothing else. `Screen` builds on it."""

    thought = ""  # of the step in hand

    def __init__(self, shows_answer: bool = True) -> None:
        self.shows_answer = shows_answer

    def show(self, event: Event) -> None:
        match event:
            case Notice(text, warning=True):
                note(text)
            case Waiting(reason, seconds):
                note(f"{reason}; trying again in {seconds:.3g} s.")
            case Finished(result) if self.shows_answer:
                out(result.answer)

    def pause(self) -> None:
        """Leave the terminal to someone else, until the next event."""

    def close(self) -> None:
        """The run is over, however it ended."""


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
