"""Follow a reply as it streams: say what can be shown, and when to stop listening."""

import re
from collections.abc import Iterator
from typing import Literal

from react_cli.events import Delta
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.markers import OPENER, THINK_END, THINK_START, marker_at
from react_cli.models.protocols.parsing.reader import read_reply

_LOOKAHEAD = 24  # characters of a line that settle whether it starts with a marker
_LABELS = ("thought", "actioninput", "finalanswer", "answer", "observation", "tool", "step")
_UNFINISHED_TAG = re.compile(r"(?:<[/|\w=]{0,20}|\[[/A-Z_]{0,11})$")
_CALL_LIKE = re.compile(r"\s*(?:\{|\[\s*\{|```(?:json)?\s*$)")


def _may_become_a_label(line: str) -> bool:
    if len(line) >= _LOOKAHEAD:
        return False
    letters = re.sub(r"[\W\d_]", "", line).lower()
    return line.lstrip()[:1] in "<[`" or any(label.startswith(letters) for label in _LABELS)


class LiveReply:
    """The deltas are a preview. `read_reply` on the whole text is what counts."""

    def __init__(
        self, tools: ToolIndex, native: bool, prose: Literal["thought", "answer"] = "answer"
    ) -> None:
        """`prose` is what text with no label counts as."""
        self._tools, self._native, self._prose = tools, native, prose
        self._pieces: list[str] = []
        self._size = self._next_check = 0
        self._pending = ""
        self._at_line_start = True
        self._section = "opening"  # then thinking, thought, prose, answer or call
        self._fresh = True  # nothing of this section has been shown
        self.over = False  # the model has begun to invent an observation

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def feed(self, piece: str) -> Iterator[Delta]:
        self._pieces.append(piece)
        self._size += len(piece)
        lines = (self._pending + piece).split("\n")
        for line in lines[:-1]:
            yield from self._take(line + "\n")
            self._at_line_start = True
        self._pending = last = lines[-1]
        if last and not (self._at_line_start and _may_become_a_label(last)):
            tag = _UNFINISHED_TAG.search(last, max(0, len(last) - _LOOKAHEAD))
            cut = tag.start() if tag else len(last)
            yield from self._take(last[:cut])
            self._pending, self._at_line_start = last[cut:], False

    def flush(self) -> Iterator[Delta]:
        yield from self._take(self._pending)

    def _take(self, text: str) -> Iterator[Delta]:
        if self._section == "thinking":
            if end := THINK_END.search(text):
                yield from self._show(text[: end.start()])
                self._enter("opening")
                self._at_line_start, text = True, text[end.end() :]
            else:
                yield from self._show(text)
                return
        if self._section == "opening" and (start := THINK_START.match(text)):
            self._enter("thinking")
            yield from self._take(text[start.end() :])
            return
        if self._at_line_start and self._section != "answer" and text.strip():
            text = self._open_line(text)
        if self._section in ("prose", "thought") and (tag := OPENER.search(text)):
            yield from self._show(text[: tag.start()])
            self._enter("call")
        yield from self._show(text)

    def _open_line(self, line: str) -> str:
        """Move to the section that this line begins, and return the line without its label."""
        marker = marker_at(line, 0)
        if marker is None:
            if self._section == "opening":
                self._enter("call" if _CALL_LIKE.match(line) else "prose")
            return line
        if marker.kind == "observation" and self._section == "call":
            self._check_whether_over()
        elif marker.kind == "action":
            self._enter("call")
        elif marker.kind in ("thought", "answer") and self._section in ("opening", "thought"):
            self._enter(marker.kind)
            return line[marker.end :]
        return line

    def _check_whether_over(self) -> None:
        # The marker may lie inside an argument. Reading again only as the text doubles is linear.
        if self._size >= self._next_check:
            self._next_check = self._size * 2 if self._size > 4000 else 0
            calls = read_reply(self.text, self._tools, self._native).calls
            self.over = bool(calls) and not self._native

    def _enter(self, section: str) -> None:
        self._section, self._fresh = section, True

    def _show(self, text: str) -> Iterator[Delta]:
        text = text.lstrip() if self._fresh else text
        if text and self._section not in ("call", "opening"):
            self._fresh = False
            yield Delta(self._prose if self._section in ("prose", "answer") else "thought", text)
