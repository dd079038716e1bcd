"""Long texts: the model sees the start, and pages through the rest."""

from react_cli.messages import ToolCall, ToolResult, ToolSpec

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
    returns="str",
)
_FOOTER_CHARS = 120
_LEAD_CHARS = 100


class Pages:
    def __init__(self) -> None:
        self._texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self.size = 8000  # characters a page

    def __bool__(self) -> bool:
        return bool(self._texts)

    def clip(self, text: str, size: int) -> str:
        if len(text) <= size + _FOOTER_CHARS:
            return text
        if text not in self._numbers:
            self._texts.append(text)
            self._numbers[text] = len(self._texts)
        return self._page(self._numbers[text], 0, size)

    def read(self, call: ToolCall) -> ToolResult:
        number, start = call.args["id"], max(0, call.args.get("start", 0))
        if not 1 <= number <= len(self._texts):
            return call.result(f"Error: no text has id {number}.", ok=False)
        if phrase := call.args.get("find"):
            found = self._texts[number - 1].lower().find(phrase.lower(), start)
            if found < 0:
                return call.result("That phrase is not there.", ok=True)
            start = max(0, found - _LEAD_CHARS)
        page = self._page(number, start, self.size) or "That is past the end."
        return call.result(page, ok=True)

    def _page(self, number: int, start: int, size: int) -> str:
        text, end = self._texts[number - 1], start + size
        if end >= len(text):
            return text[start:]
        left = len(text) - end
        more = f"{READ_MORE.name}(id={number}, start={end})"
        return f"{text[start:end]}\n[clipped: {left} more characters; use {more}]"
