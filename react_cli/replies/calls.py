"""From a name and an input, in whatever form they were written, to a checked call."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from react_cli.errors import ToolError
from react_cli.messages import ToolCall, ToolSpec
from react_cli.replies.literals import QUOTES, Scanner, Unreadable, whole_value
from react_cli.tools.arguments import Arguments, bind, unknown_tool

ANSWER_NAMES = frozenset({"finalanswer", "finish", "answer", "final"})
_NOTHING = re.compile(r"\W*(none|null|n/?a|nothing|empty|no (input|arg|param)\w*( \w+)?)?\W*", re.I)
APOSTROPHE = re.compile(r"['‘](?:tis|twas|til|em|n|\d\ds?)\b[^'’\n]*$", re.I | re.M)  # no quote
_NAMESPACE = re.compile(r"^\W*(?:functions?|tools?|default_api)[./:]")
_KEYWORD = re.compile(r"(?:^|[,\n&;])[ \t]*(?:- )?([^\W\d]\w*+)[ \t]*[=:][ \t]*")
_OBJECT_START = re.compile(r"""\{\s*+(?:$|[{}"'“‘/#]|[\w-]++\s*+(?:[:=]|$))""")


def plain_name(written: str) -> str:
    """A tool's name without its decoration, case and separators."""
    return re.sub(r"[\W_]", "", _NAMESPACE.sub("", written.partition("<|")[0])).casefold()


def is_nothing(text: str) -> bool:
    return len(text) < 40 and bool(_NOTHING.fullmatch(text))


def starts_an_object(text: str, at: int = 0) -> bool:
    return bool(_OBJECT_START.match(text, at))


class Catalogue:
    """The tools on offer, found under any spelling of their names but never by likeness."""

    def __init__(self, specs: Iterable[ToolSpec]) -> None:
        self.specs = {spec.name: spec for spec in specs}
        self._by_plain_name: dict[str, ToolSpec | None] = {}
        for name, spec in self.specs.items():
            plain = plain_name(name)
            self._by_plain_name[plain] = None if plain in self._by_plain_name else spec

    def find(self, name: str) -> ToolSpec | None:
        return self.specs.get(name) or self._by_plain_name.get(plain_name(name))

    def call(self, name: str, given: Any) -> ToolCall:
        """`given` is an object, `Arguments`, one value, or text that is yet to be read."""
        spec = self.find(name)
        as_given = given if isinstance(given, dict) else {}
        if spec is None:
            return ToolCall(name[:64], as_given, problem=unknown_tool(name, self.specs))
        try:
            if isinstance(given, str):
                given = _read_text(spec, given)
                as_given = given if isinstance(given, dict) else {}
            return ToolCall(spec.name, bind(spec, given))
        except Unreadable as error:
            return ToolCall(spec.name, {}, problem=f"{error} Send them again as one JSON object.")
        except ToolError as error:
            return ToolCall(spec.name, as_given, problem=str(error))


def _read_text(spec: ToolSpec, text: str) -> Any:
    stripped = text.strip()
    if not stripped or (is_nothing(stripped) and _means_nothing(spec, stripped)):
        return {}
    if starts_an_object(stripped):
        return whole_value(stripped)
    if stripped[0] in QUOTES and not APOSTROPHE.match(stripped):
        scanner = Scanner(stripped)
        inner = scanner.value()  # raises if the quote is never closed
        if scanner.at == len(stripped):
            return whole_value(inner) if starts_an_object(inner) else inner
    listed = stripped[1:-1] if stripped[0] + stripped[-1] == "()" else stripped
    keyword = _KEYWORD.match(listed)
    named = keyword is not None and keyword[1] in spec.properties
    if named or len(spec.required) > 1:
        with suppress(Unreadable):
            return Scanner(listed).arguments("")
    return _read_unquoted_keywords(spec, listed) if named else text


def _means_nothing(spec: ToolSpec, text: str) -> bool:
    return not spec.required or text.lower() in ("none", "null", "n/a", "{}", "()")


def _read_unquoted_keywords(spec: ToolSpec, text: str) -> Arguments:
    """`title=Soup, body=leek and potato`: only the tool's own names divide it."""
    keywords = [match for match in _KEYWORD.finditer(text) if match[1] in spec.properties]
    ends = [match.start() for match in keywords[1:]] + [len(text)]
    named = {}
    for keyword, end in zip(keywords, ends, strict=True):
        value = text[keyword.end() : end].strip().removesuffix(",")
        if keyword[1] in named:
            raise Unreadable(f"The argument {keyword[1]} is given twice.")
        named[keyword[1]] = whole_value(value) if value[:1] in (*QUOTES, "[") else value
    return Arguments([], named)
