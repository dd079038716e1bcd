"""Copy a text for the user."""

import base64

import pyperclip

from react_cli.errors import ConfigError
from react_cli.ui import terminal


def copy(text: str) -> str:
    """Returns which clipboard took it."""
    try:
        pyperclip.copy(text)
    except pyperclip.PyperclipException:
        if not terminal.controlling():
            raise ConfigError("There is no clipboard here. Use /export.") from None
        # Over SSH the clipboard is on the terminal's side, and OSC 52 reaches it.
        encoded = base64.b64encode(text.encode()).decode()
        print(f"\x1b]52;c;{encoded}\a", end="", file=terminal.output(), flush=True)
        return "the terminal's clipboard"
    return "the clipboard"
