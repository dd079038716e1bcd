"""The labels of the ReAct format, in the spellings and decorations that models give them."""

import re
from typing import Literal, NamedTuple

Kind = Literal["thought", "action", "input", "observation", "answer"]

_WORDS = (
    r"(?P<input>(?:action|tool)[ _\\-]{0,2}(?:\d{1,3} )?input|input|arguments|args|parameters)"
    r"|(?P<action>action|tool(?:[ _]name)?)|(?P<thought>thought)"
    r"|(?P<observation>observation|tool (?:result|output))"
    r"|(?P<answer>(?:final[ _\\-]{0,2})?answer)"
)
_LINE = re.compile(
    rf"""[ \t]*+(?P<heading>\#{{1,6}}[ ])?(?:>[ ]?|[-*•][ ]|\d{{1,2}}[.)][ ]|step[ ]\d+[:.][ ])?
    (?P<open>[*_`]{{0,3}})(?-x:{_WORDS})(?:[ ]?\#?\d{{1,3}})?
    (?:(?P<closed>(?P=open)[ ]?[:：]|[ ]?[:：](?P=open))|[ ]?[:：]
      |(?(heading)(?P=open)(?=[ \t]*\r?\n)|(?!)))""",
    re.IGNORECASE | re.VERBOSE,
)
_INLINE = re.compile(
    r"(?<=[\s.。])(?P<open>\*\*|)(?:(?P<input>Action[ _]Input)|(?P<action>Action)"
    r"|(?P<observation>Observation)|(?P<answer>Final Answer|Answer))(?: \d{1,3})?"
    r"(?P<closed>(?P=open)[:：]|[:：](?P=open))",
    re.IGNORECASE,
)
_KINDS: tuple[Kind, ...] = ("input", "action", "observation", "answer", "thought")


class Marker(NamedTuple):
    kind: Kind
    start: int
    end: int
    word: str
    unclosed: str  # a decoration that wraps the value too, as in `**Answer: 4**`


def _marker(match: re.Match[str] | None) -> Marker | None:
    if match is None:
        return None
    kind = next(kind for kind in _KINDS if match[kind])
    unclosed = match["open"] if match["closed"] is None else ""
    return Marker(kind, match.start(), match.end(), match[kind].lower(), unclosed)


def marker_at(text: str, at: int) -> Marker | None:
    """The marker that begins at `at`, which is taken to be the start of a line."""
    return _marker(_LINE.match(text, at))


def inline_markers(text: str, start: int, end: int) -> list[Marker]:
    """Markers within a line. The cap keeps a reply made of nothing else quick to read."""
    matches = zip(range(20), _INLINE.finditer(text, start, end), strict=False)
    return [marker for _, match in matches if (marker := _marker(match))]


def line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
