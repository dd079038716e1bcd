"""JSON and Python literals as models write them. What is cut off is never completed."""

import math
import re
from collections.abc import Callable
from typing import Any

from react_cli.files.text import well_formed
from react_cli.tools.arguments import Arguments, WrittenNumber

MAX_DEPTH = 64
QUOTES = {'"""': '"""', "'''": "'''", '"': '"', "'": "'", "“": "”", "‘": "’"}
_OPENING_QUOTE = re.compile("|".join(QUOTES))
_BODIES = {
    opener: re.compile(rf"((?:[^\\{closer[0]}]++|\\.|(?!{closer}){closer[0]})*+){closer}", re.S)
    for opener, closer in QUOTES.items()
}
_GAP = re.compile(r"(?:\s++|(?://|#)[^\n]*+|/\*.*?\*/)*+", re.S)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_WORD = re.compile(r"[^\W\d][\w-]*+")
_KEYWORD = re.compile(r"([^\W\d]\w*+)[ \t]*[=:][ \t]*")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.S)
_ESCAPES = dict(zip("nrtbf/\\\"'\n", "\n\r\t\b\f/\\\"'\n", strict=True))


class Unreadable(Exception):
    """The message tells the model what was wrong."""


class Scanner:
    """Reads values from a position in a text, and leaves `at` just after them."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at

    def take(self, token: str) -> bool:
        self._match(_GAP)
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def value(self, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise Unreadable(f"The arguments are nested more than {MAX_DEPTH} deep.")
        if self.take("{"):
            if self.text.startswith("{", self.at):  # braces doubled, as in a template
                inner = self.value(depth + 1)
                self._expect("}")
                return inner
            return dict(self._items("}", lambda: self._pair(depth + 1)))
        if self.take("["):
            return self._items("]", lambda: self.value(depth + 1))
        if quote := self._match(_OPENING_QUOTE):
            if body := self._match(_BODIES[quote[0]]):
                return _unescape(body[1])
            raise Unreadable("The arguments were cut off inside a string.")
        if number := self._match(_NUMBER):
            return _number(number[0])
        if (word := _WORD.match(self.text, self.at)) and word[0].lower() in _CONSTANTS:
            self.at = word.end()
            return _CONSTANTS[word[0].lower()]
        raise self._expected("a value")

    def arguments(self, closer: str) -> Arguments:
        """`1, b=2` up to the closing bracket, or to the text's end when `closer` is empty."""
        pairs = self._items(closer, self._argument)
        named = {name: value for name, value in pairs if name}
        return Arguments([value for name, value in pairs if not name], named)

    def _argument(self) -> tuple[str | None, Any]:
        keyword = self._match(_KEYWORD)
        return keyword[1] if keyword else None, self.value(1)

    def _pair(self, depth: int) -> tuple[str, Any]:
        word = self._match(_WORD)
        key = word[0] if word else self.value(depth)
        if not isinstance(key, str | int) or not (self.take(":") or self.take("=")):
            raise self._expected("a name and a colon")
        return str(key), self.value(depth)

    def _items(self, closer: str, read: Callable[[], Any]) -> list[Any]:
        items = []
        while not self._closes(closer):
            items.append(read())
            end = self.at
            on_next_line = not self.take(",") and "\n" in self.text[end : self.at]
            if self.text[self.at - 1] != "," and not on_next_line:
                self._expect(closer)
                break
        return items

    def _closes(self, closer: str) -> bool:
        return self.take(closer) and (bool(closer) or self.at == len(self.text))

    def _expect(self, closer: str) -> None:
        if not self._closes(closer):
            raise self._expected(f"a comma or {closer or 'the end'}")

    def _expected(self, what: str) -> Unreadable:
        if found := self.text[self.at : self.at + 20].strip():
            return Unreadable(f"The arguments are not valid JSON: expected {what} at {found!r}.")
        return Unreadable("The arguments were cut off before their end.")

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match


def whole_value(text: str) -> Any:
    """The value that is all of `text`."""
    scanner = Scanner(text)
    value = scanner.value()
    if rest := text[scanner.at :].strip():
        raise Unreadable(f"The arguments are followed by {rest[:20]!r}.")
    return value


def _number(written: str) -> int | float:
    if len(written) > 300 or not math.isfinite(float(written)):
        raise Unreadable("A number in the arguments is too large.")
    plain_integer = re.fullmatch(r"-?(0|[1-9]\d*)", written)
    return int(written) if plain_integer else WrittenNumber(written)


def _unescape(body: str) -> str:
    escapes = {match[1] for match in _ESCAPE.finditer(body)}
    if not escapes:
        return body
    # One escape that JSON lacks shows that the writer was not escaping: a path or a pattern.
    if any(len(e) == 1 and e not in _ESCAPES for e in escapes):
        return _ESCAPE.sub(lambda m: m[1] if m[1] in "\\\"'" else m[0], body)
    return well_formed(_ESCAPE.sub(lambda m: _ESCAPES.get(m[1]) or chr(int(m[1][1:], 16)), body))
