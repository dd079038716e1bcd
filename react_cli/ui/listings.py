"""Lists that both a command and a slash command print."""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from react_cli.ui.plain import safe

if TYPE_CHECKING:
    from react_cli.history.store import Listed
    from react_cli.tools.plugins import Tool


def print_conversations(conversations: "Iterable[Listed]") -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for each in conversations:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.updated))
        print(safe(f"{each.id}  {when}  {each.title}")[: width and max(width, 60)])
        if each.excerpt:
            print(safe("    " + " ".join(each.excerpt.split())[:200]))


def print_tools(tools: "Iterable[Tool]") -> None:
    from react_cli.tools.arguments import signature

    bold, plain = ("\x1b[1m", "\x1b[0m") if _has_colour() else ("", "")
    for tool in tools:
        source = tool.source
        origin = "built in" if source and source.is_builtin else source.name if source else "code"
        asks = ", asks first" if tool.spec.confirm else ""
        summary = tool.spec.description.strip().partition("\n")[0]
        print(
            f"{bold}{safe(signature(tool.spec))}{plain}\n    " + safe(f"{summary} ({origin}{asks})")
        )


def _has_colour() -> bool:
    is_declined = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not is_declined
