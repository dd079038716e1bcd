"""What surrounds a reply without being part of it: think blocks, end tokens, a code fence."""

import re

from react_cli.replies.literals import Unreadable
from react_cli.replies.markers import marker_at
from react_cli.replies.tags import OPENER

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
