"""What follows `Action:`, be it a name and an input, `tool[x]`, `tool(x)`, `tool: x` or a blob."""

import re
from contextlib import suppress
from typing import Any

from react_cli.messages import Json, Reply, ToolSpec
from react_cli.models.protocols.parsing.calls import (
    ANSWER_NAMES,
    APOSTROPHE,
    ToolIndex,
    answer_text,
    is_nothing,
    plain_name,
    read_declared,
    read_tags,
    starts_an_object,
)
from react_cli.models.protocols.parsing.literals import QUOTES, Scanner, Unreadable, whole_value
from react_cli.models.protocols.parsing.markers import (
    OPENER,
    Marker,
    inline_markers,
    line_end,
    marker_at,
    skip,
)
from react_cli.tools.arguments import Arguments

_BLANK = re.compile(r"\s*+")
_GAP = re.compile(r"(?:\s++|```\w*+[ \t]*+(?=\n))*+")
_FENCE = re.compile(r"(`{3,})(?:[\w+-]*+[ \t]*+\n|json\b)?|`(?=\{)|json\s(?=\s*\{)")
_LEAD_IN = r"(?:(?:I(?:'ll| will| should| need to) )?(?:use|using|call|calling|run) (?:the )?)?"
_NAME = re.compile(rf"""{_LEAD_IN}[\[<*`"'“ ]*+([\w.\\/-]++)(?:<\|\S*)?[*`"'”]*+""", re.I)
_NO_ACTION = re.compile(r"\W*(?:none|null|n/a|no\b|not needed|nothing|$)", re.IGNORECASE)
_HARMLESS_TAIL = re.compile(r"[\]>*`]*\s*(?:tool|function)?\s*(?:[.,;:!]?\s*$|[(#—–-]|to\b|with\b)")
_STOP_LINE = re.compile(r"\s*(?:PAUSE\b|```\s*$|O(?:b(?:s(?:e(?:rv?\w{0,5})?)?)?)?\s*$)")
_END_TOKEN = re.compile(r"<\|\w+\|>\s*(?:$|<\|)|[ \t]PAUSE\s*$", re.MULTILINE)
_BEFORE_A_BLOB = re.compile(r"`{0,3}(?:json)?\s*+(?=\[?\s*+\{)")
_BEFORE_AN_INPUT = re.compile(r"[ \t]*+(?:with(?: input| arguments)?:? )?")
_AFTER_A_BRACKET = re.compile(r"[\s.,;]*+")
_COLON = re.compile("[:：]")
_OPENS_A_QUOTE = re.compile(r"""["'].*["']|\(['"]""")
_LONG_TEXT = re.compile(r"code|script|sql|source|text|body|content|program")


def read_action(text: str, marker: Marker, tools: ToolIndex) -> tuple[Reply, int]:
    """The action and its end. The reply is empty for `Action: None`."""
    at = skip(_GAP, text, marker.end)
    if OPENER.match(text, at):
        return read_tags(text, at, tools)
    if blob := _BEFORE_A_BLOB.match(text, at):
        return read_declared(text, blob.end(), tools)
    if (labelled := marker_at(text, at)) and not tools.find(labelled.word):
        return Reply(), at  # an empty action, or `Action: Final Answer: ...`
    input_marker, head_end = _find_input(text, at)
    head = text[at:head_end].strip().removesuffix(marker.unclosed)
    name = _NAME.match(text, at, head_end)
    whole_head = tools.find(head) or plain_name(head) in ANSWER_NAMES
    if not (whole_head or (name and tools.find(name[1]))) and _NO_ACTION.match(head):
        return Reply(), line_end(text, input_marker.end) if input_marker else head_end
    if name is None:
        raise Unreadable("Action: must be followed by a tool's name.")
    tool = head if whole_head else name[1]
    answers = not tools.find(tool) and plain_name(tool) in ANSWER_NAMES
    if input_marker and answers:
        return Reply(answer=_answer_in(text[input_marker.end :].strip(), tools)), len(text)
    given: Any = ""
    if input_marker:
        if not (whole_head or _HARMLESS_TAIL.match(text, name.end(), head_end)):
            tool = head  # "lookup or ping" names no one tool
        given, end = _read_input(text, input_marker, tools, tool)
    if given == "" or (isinstance(given, str) and is_nothing(given) and "(" in head):
        end = input_marker.end if input_marker else head_end
        given, attached_end = _read_attached(text, head_end if whole_head else name.end(), answers)
        end = max(end, attached_end)
    if answers:
        return Reply(answer=answer_text(_sole_value(given), tools).strip() or None), end
    return Reply(calls=(tools.call(tool, given),)), end


def _sole_value(given: str | Json | Arguments) -> Any:
    """Of `finish("x")` and its like."""
    if isinstance(given, Arguments):
        given = given.named or next(iter(given.positional), "")
    return "" if given == {} else given


def _answer_in(text: str, tools: ToolIndex) -> str:
    with suppress(Unreadable):
        if text[:1] in ('"', "{"):
            return answer_text(whole_value(text), tools)
    return text


def _find_input(text: str, at: int) -> tuple[Marker | None, int]:
    """The action's `Action Input:`, if it has one, and where the words before it end."""
    end = line_end(text, at)
    for marker in inline_markers(text, at, min(end, at + 200)):
        if marker.kind == "observation" and _is_closed(text[at : marker.start]):
            return None, marker.start
        if marker.kind == "input" and not _OPENS_A_QUOTE.search(text, at, marker.start):
            return marker, marker.start
    below = marker_at(text, skip(_GAP, text, end))
    return (below if below and below.kind == "input" else None), end


def _read_attached(text: str, at: int, answers: bool) -> tuple[Any, int]:
    """An input with no marker of its own, straight after the name."""
    start = skip(_BEFORE_AN_INPUT, text, at)
    end = line_end(text, start) if answers else _step_end(text, start)
    opener = text[start : start + 1]
    if opener == "(":
        scanner = Scanner(text, start + 1)
        try:
            return scanner.arguments(")"), scanner.at
        except Unreadable:
            if start > at:
                return "", end  # an aside: `ping (to be sure)`
    if opener in ("(", "["):
        closer = ")" if opener == "(" else "]"
        close = _closing(text, start, len(text) if answers else end, closer)
        if close < 0 or (not answers and _depth(text[start : close + 1], opener, closer) > 0):
            raise Unreadable(f"The action was cut off before its closing {closer}.")
        return text[start + 1 : close], close + 1
    below = skip(_GAP, text, skip(_COLON, text, start))
    if starts_an_object(text, below):
        scanner = Scanner(text, below)
        return scanner.value(), scanner.at
    if answers and not marker_at(text, below):
        return text[below:], len(text)
    if opener in (":", "：", '"'):
        return _END_TOKEN.split(text[start + (opener != '"') : end], 1)[0].strip(), end
    if text[start:end].strip(" \t\r.*`]>"):
        raise Unreadable("After Action: write only the tool's name, then an Action Input: line.")
    return "", end


def _step_end(text: str, at: int) -> int:
    """The line's end, or the start of an observation that the model made up on the same line."""
    end = line_end(text, at)
    made_up = (m.start for m in inline_markers(text, at, end) if m.kind == "observation")
    return next((start for start in made_up if _is_closed(text[at:start])), end)


def _is_closed(text: str) -> bool:
    """Whether no bracket or quote is left open."""
    depths = (_depth(text, opener, closer) for opener, closer in ("()", "[]", "{}"))
    return max(depths) <= 0 and text.count('"') % 2 == 0


def _closing(text: str, start: int, end: int, closer: str) -> int:
    """The bracket that matches the one at `start` if a label follows it, and otherwise the last."""
    depth = 0
    for bracket in re.compile(rf"[\{text[start]}\{closer}]").finditer(text, start, end):
        depth += -1 if bracket[0] == closer else 1
        if depth == 0:
            if marker_at(text, skip(_AFTER_A_BRACKET, text, bracket.end())):
                return bracket.start()
            break
    return text.rfind(closer, start, end)


def _depth(text: str, opener: str, closer: str) -> int:
    return text.count(opener) - text.count(closer)


def _read_input(text: str, marker: Marker, tools: ToolIndex, tool: str) -> tuple[Any, int]:
    at = skip(_BLANK, text, marker.end)
    fence = _FENCE.match(text, at)
    scanner = Scanner(text, skip(_BLANK, text, fence.end()) if fence else at)
    if starts_an_object(text, scanner.at):
        return scanner.value(), scanner.at
    if fence and fence[1]:
        close = text.find(fence[1], fence.end())
        if close >= 0:
            return text[fence.end() : close].strip("\n"), close + len(fence[1])
        if text[fence.end() :].strip():
            raise Unreadable("The input was cut off before its closing fence.")
    if "\n" in text[marker.end : at] and _ends_input(text, at):
        return "", marker.end
    # A quoted string may run over lines that look like markers.
    if text[at : at + 1] in QUOTES and not APOSTROPHE.match(text, at):
        scanner.value()
    spec = tools.find(tool)
    has_paragraphs = spec is not None and any(map(_LONG_TEXT.search, spec.required))
    end = _bare_end(text, at, scanner.at, has_paragraphs)
    bare = _END_TOKEN.split(text[at:end], 1)[0].strip().removesuffix(marker.unclosed)
    if bare[:1] == bare[-1:] == "`" and bare.count("`") == 2:
        bare = bare[1:-1]
    if re.match(r"""\[\s*[{"']""", bare) or (bare[:1] == "[" and not _takes_text(spec)):
        with suppress(Unreadable):
            return whole_value(bare), end
    return bare, end


def _takes_text(spec: ToolSpec | None) -> bool:
    kinds = [spec.properties.get(name, {}).get("type") for name in spec.required] if spec else []
    return kinds == ["string"]


def _ends_input(text: str, at: int) -> bool:
    return bool(marker_at(text, at) or _STOP_LINE.match(text, at, line_end(text, at)))


def _bare_end(text: str, start: int, at: int, has_paragraphs: bool) -> int:
    end = line_end(text, at)
    step_is_on_one_line = "action:" in text[text.rfind("\n", 0, start) + 1 : start].lower()
    if step_is_on_one_line and (markers := inline_markers(text, at, end)):
        return markers[0].start
    while end < len(text) and not _ends_input(text, end + 1):
        following = line_end(text, end + 1)
        if not has_paragraphs and not text[end:following].strip():
            break
        end = following
    return end
