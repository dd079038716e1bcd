"""A reply's outline: ReAct's labels as models spell them, call tags, and what wraps it all."""

import re
from typing import Literal, NamedTuple

from react_cli.models.protocols.parsing.literals import Unreadable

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
OPENER = re.compile(
    r"<(?:tool_calls?|function_call|\|python_tag\||\|tool_call\|)>|\[TOOL_CALLS\]"
    r"""|<function(?:=|\s+name=)["']?(?P<function>[\w.\\-]+)["']?"""
    r"|(?:<\|start\|>assistant)?<\|channel\|>\w+ to=(?P<recipient>[\w.-]+)[^{]{0,60}<\|message\|>",
    re.IGNORECASE,
)
_KINDS: tuple[Kind, ...] = ("input", "action", "observation", "answer", "thought")
THINK_START = re.compile(
    r"\s*(?:<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis<\|message\|>)", re.I
)
THINK_END = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|end\|>", re.IGNORECASE)
_FINAL_CHANNEL = re.compile(r"^(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>")
_LEFTOVER = re.compile(
    r"(?:<[|｜][\w▁]+[|｜]>|</s>|<end_of_turn>|<eos>|<end_(?:code|action)>"
    r"|\n[ *]*Observ(?:ation|atio|ati|at|a)?(?: \d+)?[:*]*)$"
)
_NEXT_TURN = re.compile(r"<\|\w+\|>\s*<\|(?:im_start|start_header_id)\|>(?:user|assistant)")
_FENCED = re.compile(r"(`{3,})[\w-]*[ \t]*\n")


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


def split_thinking(written: str) -> tuple[str, str]:
    """A reply's private reasoning, and the rest."""
    text = written.replace("\r\n", "\n").removeprefix("\ufeff")
    if start := THINK_START.match(text):
        end = THINK_END.search(text, start.end())
        if end is None:
            raise Unreadable("The reply ended inside its thinking.")
        return text[start.end() : end.start()].strip(), text[end.end() :]
    # Some chat templates write the opening tag themselves.
    before, tag, after = text.partition("</think>")
    in_data = (
        "<think>" in before or before.count("```") % 2 or before.count("{") > before.count("}")
    )
    stands_alone = before.endswith("\n") or after.startswith("\n") or marker_at(after, 0)
    if tag and not in_data and (stands_alone or not before):
        return before.strip(), after
    return "", text


def strip_leftovers(text: str) -> str:
    text = _FINAL_CHANNEL.sub("", _NEXT_TURN.split(text, 1)[0].strip())
    for _ in range(8):
        leftover = _LEFTOVER.search(text, max(0, len(text) - 40))
        if not leftover or (leftover[0] == "</s>" and "<s>" in text):
            break
        text = text[: leftover.start()].rstrip()
    return text


def unfence(text: str) -> str:
    """Open a code fence that is wrapped around a whole step."""
    fence = _FENCED.match(text)
    if fence is None:
        return text
    inside = text[fence.end() :].lstrip()
    if not (marker_at(inside, 0) or OPENER.match(inside)):
        return text
    fences = list(re.finditer(rf"(?m)^{fence[1]}[\w-]*[ \t]*$", inside))
    if len(fences) % 2:  # ours was closed, by the last one or before the answer began
        closing = fences[-1] if fences[-1].end() == len(inside) else fences[0]
        inside = inside[: closing.start()] + inside[closing.end() :]
    return inside.strip()


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
