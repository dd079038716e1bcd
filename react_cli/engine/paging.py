"""What does not fit in a prompt is left where the model can page through it, or search it."""

import re
from collections.abc import Callable

from react_cli.errors import ToolError
from react_cli.messages import ToolCall, ToolResult, ToolSpec, split_notes, with_notes
from react_cli.tools.arguments import bind

READ_MORE = ToolSpec(
    "read_more",
    "Read on in a clipped text, from a position or from where a phrase next appears.",
    {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "start": {"type": "integer", "default": 0},
            "find": {"type": "string", "default": ""},
        },
        "required": ["id"],
    },
)
_FOOTER_CHARS = 120
_LEAD_CHARS = 100


class ClippedTexts:
    def __init__(self, earlier_turns: Callable[[], str]) -> None:
        """The text with the id 0 is `earlier_turns`: those that a summary stands in for."""
        self._earlier_turns = earlier_turns
        self._ids: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._ids)

    def clip(self, text: str, size: int, with_end: bool = False) -> str:
        """The start of the text, and how to read on. A tool's notes are never what is cut."""
        if len(text) <= size + _FOOTER_CHARS:
            return text
        body, notes = split_notes(text)
        if len(text) - len(body) > max(size, 1000):
            body, notes = text, []
        number = self._ids.setdefault(body, len(self._ids) + 1)
        if with_end and len(body) > size:
            end = len(body) - size * 2 // 3
            return with_notes(f"{_page(body[:end], number, 0, size // 3)}\n{body[end:]}", notes)
        return with_notes(_page(body, number, 0, size), notes)

    def read(self, call: ToolCall, size: int) -> ToolResult:
        try:
            args = bind(READ_MORE, call.args)
        except ToolError as error:
            return call.result(f"Error: {error}", ok=False)
        number, start = args["id"], max(0, args.get("start", 0))
        if not 0 <= number <= len(self._ids):
            return call.result(f"Error: no text has id {number}.", ok=False)
        text = list(self._ids)[number - 1] if number else self._earlier_turns()
        if phrase := args.get("find"):
            found = re.compile(re.escape(phrase), re.IGNORECASE).search(text, start)
            if found is None:
                where = ", after that start" if start else ""
                return call.result(f"That phrase is not there{where}.", ok=True)
            start = max(start, found.start() - min(_LEAD_CHARS, size // 2))
        return call.result(_page(text, number, start, size) or "That is past the end.", ok=True)


def _page(text: str, number: int, start: int, size: int) -> str:
    if (end := start + size) >= len(text):
        return text[start:]
    more = f"{READ_MORE.name}(id={number}, start={end})"
    return f"{text[start:end]}\n[clipped: {len(text) - end} more characters; use {more}]"
