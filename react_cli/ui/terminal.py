"""The terminal without Rich: text made safe and put on the right stream."""

import errno
import os
import re
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TextIO

from react_cli.events import Event, Finished, Notice, Waiting
from react_cli.messages import ToolCall, Usage

Verbosity = Literal["quiet", "normal", "verbose"]
ending = threading.Event()  # set when a signal asks us to leave, so that nothing prompts again
_noted_once: set[str] = set()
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


class OutputClosed(OSError):
    """Nothing more can be written to stdout, so the command is over."""


class Lossy:
    """A stream whose failure must not stop the run: nobody is left there to tell."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


def out(text: str, bold: bool = False) -> None:
    """To stdout: exactly as it is for a program, and made safe for a terminal."""
    if sys.stdout.isatty():
        text = f"\x1b[1m{safe(text)}\x1b[0m" if bold and _takes_styles() else safe(text)
    try:
        print(text, flush=True)
    except OSError as error:
        # Click leaves quietly on a broken pipe, which Windows calls an invalid argument.
        number = errno.EPIPE if error.errno == errno.EINVAL else error.errno
        raise OutputClosed(number, f"Cannot write to stdout: {error.strerror}.") from error


def _takes_styles() -> bool:
    if sys.platform == "win32" and "WT_SESSION" not in os.environ:
        return False  # the old console prints the codes
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def note(text: str) -> None:
    print(safe(text), file=Lossy(sys.stderr), flush=True)


def note_once(text: str) -> None:
    """For what we say at the start, and the agent then reports again."""
    _warn(text)
    _noted_once.update(text.splitlines())


def _warn(text: str) -> None:
    if lines := [line for line in text.splitlines() if line not in _noted_once]:
        note("\n".join(lines))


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
                _warn(text)
            case Waiting(reason, seconds):
                note(f"{reason}; trying again in {seconds:.3g} s.")
            case Finished(result) if self.shows_answer:
                out(result.answer)

    def was_shown(self, call: ToolCall) -> None:
        """The user has seen this call whole, and its thought, in being asked about it."""

    def pause(self) -> None:
        """Leave the terminal to someone else, until the next event."""

    def close(self) -> None:
        """The run is over, however it ended."""


@cache
def controlling() -> tuple[TextIO, TextIO] | None:
    """The terminal's input and output, or None if there is no one to ask."""
    try:
        if sys.platform == "win32":
            return _windows_console()
        keys = open("/dev/tty")  # noqa: SIM115  (both stay open for as long as we run)
        screen = open("/dev/tty", "w", errors="replace", encoding=sys.stderr.encoding)  # noqa: SIM115
        is_background_job = os.tcgetpgrp(keys.fileno()) != os.getpgrp()
    except OSError:
        return None
    return None if is_background_job else (keys, screen)


if sys.platform == "win32":
    import ctypes
    import msvcrt

    def _windows_console() -> tuple[TextIO, TextIO]:
        """Open the console, and point the process's standard handles at it.

        prompt-toolkit and Rich ask those handles about the console, whatever stream they are
        given, and fail when they are redirected. sys.stdin and sys.stdout keep their own.
        """
        keys = open("CONIN$", encoding="utf-8")  # noqa: SIM115
        screen = open("CONOUT$", "w", encoding="utf-8", errors="replace")  # noqa: SIM115
        for standard, stream in ((-10, keys), (-11, screen)):  # STD_INPUT_, STD_OUTPUT_HANDLE
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
            ctypes.windll.kernel32.SetStdHandle(standard, handle)
        return keys, screen


def output() -> TextIO:
    terminal = controlling()
    assert terminal is not None
    return terminal[1]
