"""Text for a terminal that needs no Rich: made safe, and written to the right stream."""

import re
import sys
from typing import Literal

from react_cli.events import Event, Finished, Notice, Waiting
from react_cli.messages import Usage

Verbosity = Literal["quiet", "normal", "verbose"]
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


def make_screen(verbosity: Verbosity, shows_answer: bool = True) -> QuietScreen:
    if verbosity == "quiet" and not (sys.stdout.isatty() and shows_answer):
        return QuietScreen(shows_answer)
    from react_cli.ui.screen import Screen

    return Screen(verbosity, shows_answer)
