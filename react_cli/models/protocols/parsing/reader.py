"""Find the one thing that a reply says to do, and hand it to its dialect's reader.

The first action or answer wins. All that lies inside it is data, and so is all that follows it,
but for further actions.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from react_cli.messages import Reply, ToolCall
from react_cli.models.protocols.parsing.actions import read_action
from react_cli.models.protocols.parsing.calls import ToolIndex, name_key, read_blobs, read_tags
from react_cli.models.protocols.parsing.literals import Scanner, Unreadable
from react_cli.models.protocols.parsing.markers import (
    OPENER,
    Marker,
    inline_markers,
    line_end,
    marker_at,
    skip,
    split_thinking,
    strip_leftovers,
    unfence,
)

MAX_CALLS = 128
_MOST_CANDIDATES = 50  # things tried as a call and found to be data; keeps reading linear
_ILLUSTRATES = re.compile(r"(?i)example|e\.g\.|format|like (?:this|so)|looks? like|would|could")
_MENTIONS = re.compile(r"(?i)(?:\b(?:an?|the|my|no|your|write|say|give|with|use|next)|[\"'`]) ?$")
_AFTER_CALL = re.compile(r"(?:\s++|```|<\|\w+\|>|</\w+>|PAUSE\b)*+")
_BETWEEN_CALLS = re.compile(r"(?:\s++|```\w*+|(?:\*\*|`)(?!\w)|-{3,}+|,)*+")
_JSON_START = re.compile(r"[ \t]*+(?:```(?:json)?[ \t]*+)?(?=\{|\[\s*+\{)")
_INDENT = re.compile(r"[ \t]*")
_TAG_BODY = re.compile(r"[\s>=]*[<{\[]|\w+\[")
_CALL_SYNTAX = re.compile(r"\s*+\[?([\w.]++)\(")

Found = tuple[Reply, int]  # a reading, and where its text ends


def read_reply(written: str, tools: ToolIndex, native: bool = False) -> Reply:
    """Read a whole reply. `native` is for a model that was never asked to use the markers."""
    reasoning = ""
    try:
        reasoning, text = split_thinking(written)
        reply = _Reader(unfence(strip_leftovers(text)), tools, native).read()
    except Unreadable as error:
        reply = Reply(problem=str(error))
    if len(reply.calls) > MAX_CALLS:
        reply = Reply(problem=f"That is more than {MAX_CALLS} calls in one step.")
    elif not (reply.calls or reply.answer or reply.problem):
        reply = Reply(reply.thought, problem="The reply had neither an action nor an answer.")
    return replace(reply, thought=reply.thought or reasoning, text=written)


class _Reader:
    def __init__(self, text: str, tools: ToolIndex, native: bool) -> None:
        self.text, self.tools = text, tools
        first = marker_at(text, 0)
        # Prose may well hold a line such as "Answer: B". Only a reply in the format is held to it.
        self.in_format = first is not None and first.word in ("thought", "action", "final answer")
        self.native = native and not self.in_format
        self.tries = 0

    def read(self) -> Reply:
        if self._is_only_data():
            return Reply(answer=self.text)
        for find in (self._at_line_starts, self._within_lines):
            for start, (reply, end) in find():
                if reply.calls:
                    reply = replace(reply, calls=self._with_later_calls(reply.calls, end))
                return replace(reply, thought=reply.thought or _thought(self.text[:start]))
        if self.in_format:
            return Reply(_thought(self.text))
        return self._bare_calls() or Reply(answer=self.text)

    def _is_only_data(self) -> bool:
        """Valid JSON that is not itself a step is the answer, whatever lies inside it."""
        if not (start := _JSON_START.match(self.text)):
            return False
        try:
            value = json.loads(self.text[start.end() :].removesuffix("```"))
            found = read_blobs(self.text, start.end(), self.tools)
        except (ValueError, RecursionError):
            return False
        # A model that was never asked for the format means "answer" as a field like any other.
        wraps_its_answer = isinstance(value, dict) and not name_key(value)
        return found is None or (self.native and wraps_its_answer and not found[0].calls)

    def _lines(self, at: int = 0) -> Iterator[tuple[int, int, int | None]]:
        """Each line's start and end, and the start of the code fence that it lies in."""
        fence = None
        while at < len(self.text):
            end = line_end(self.text, at)
            line = self.text[at:end].strip()
            if line.startswith("```") and line.count("```") == 1:
                fence = at if fence is None else None
            yield at, end, fence
            at = end + 1

    def _at_line_starts(self) -> Iterator[tuple[int, Found]]:
        resume = 0
        for at, _, fence in self._lines():
            if at < resume or self.tries > _MOST_CANDIDATES:
                continue
            marker = marker_at(self.text, at)
            if marker and marker.kind == "thought":
                self.in_format = self.in_format or (fence is None and not self.native)
            elif marker and marker.kind == "answer":
                if fence is None and self._is_the_answer(marker):
                    yield at, self._answer(marker)
            elif found := self._call_on_line(marker, at):
                reply, resume = found
                if not (reply.calls or reply.answer):  # `Action: None`
                    if answer := self._answer_beside(resume):
                        yield at, answer
                elif self._is_meant(start := at if fence is None else fence, resume, marker, fence):
                    yield start, found

    def _call_on_line(self, marker: Marker | None, at: int) -> Found | None:
        text = self.text
        if marker:
            return self._action(marker) if marker.kind == "action" else None
        if OPENER.match(text, start := skip(_INDENT, text, at)):
            self.tries += 1
            return read_tags(text, start, self.tools)
        if blob := _JSON_START.match(text, at):
            self.tries += 1
            return read_blobs(text, blob.end(), self.tools)
        return None

    def _action(self, marker: Marker) -> Found | None:
        """An action; in prose only if it is plainly a call, since minutes have actions too."""
        self.tries += 1
        rest = self.text[marker.end : marker.end + 300]
        name = re.match(r"\W*([\w.\\-]*)", rest)
        plain = self.in_format and marker.word == "action"
        if plain or re.search(r"(?i)action.?input|^[\s`]*(?:json)?\s*\{|^\s*finish\[", rest):
            return read_action(self.text, marker, self.tools)
        if name and self.tools.find(name[1]):
            try:
                return read_action(self.text, marker, self.tools)
            except Unreadable:
                if re.match(r"\W*[\w.\\-]*(?:[(\[]|\W*\n)", rest):
                    raise
        return None

    def _is_meant(self, start: int, end: int, marker: Marker | None, fence: int | None) -> bool:
        """Tell a call from an illustration of one."""
        before = self.text[max(0, start - 200) : start].strip()
        if marker and fence is None:
            return True
        if _ILLUSTRATES.search(before.rpartition("\n")[2]) and before.endswith(":"):
            return False
        after = skip(_AFTER_CALL, self.text, end)
        following = marker_at(self.text, after)
        if following and following.kind == "answer" and marker:
            return not before  # a sample in the thought, and then the real answer
        tagged = fence is None and bool(OPENER.search(self.text, start, start + 80))
        return not before or tagged or after == len(self.text) or following is not None

    def _is_the_answer(self, marker: Marker) -> bool:
        if self.in_format:
            return True
        if marker.word != "answer":
            return not self.native
        others = (
            marker_at(self.text, at) for at, _, _ in self._lines(line_end(self.text, marker.end))
        )
        self.tries += 1
        in_a_quiz = any(other and other.word == "answer" for other in others)
        self.native = self.native or in_a_quiz
        return not self.native

    def _answer(self, marker: Marker) -> Found:
        answer = self.text[marker.end :].strip()
        first, newline, rest = answer.partition("\n")
        if marker.unclosed:
            answer = first.rstrip().removesuffix(marker.unclosed) + newline + rest
        return Reply(answer=answer.strip()), len(self.text)

    def _answer_beside(self, at: int) -> Found | None:
        marker = marker_at(self.text, at)
        return self._answer(marker) if marker and marker.kind == "answer" else None

    def _within_lines(self) -> Iterator[tuple[int, Found]]:
        """For a step written on one line, where a marker counts unless it is being talked about."""
        text = self.text
        for at, end, fence in self._lines():
            if fence is not None or self.tries > 2 * _MOST_CANDIDATES:
                continue
            tag = OPENER.search(text, at, end)
            for marker in inline_markers(text, at, tag.start() if tag else end):
                if self._is_quoted(at, marker.start):
                    continue
                if marker.kind == "answer" and not self.native:
                    ends_a_sentence = text[at : marker.start].rstrip()[-1:] in ".!?。"
                    if ends_a_sentence or (self.in_format and marker.word != "answer"):
                        yield marker.start, self._answer(marker)
                elif marker.kind == "action":
                    found = self._action(marker)
                    if found and (found[0].calls or found[0].answer) and self._ends_step(found[1]):
                        yield marker.start, found
            if tag and not self._is_quoted(at, tag.start()):
                self.tries += 1
                if _TAG_BODY.match(text, tag.end()):
                    found = read_tags(text, tag.start(), self.tools)
                    if self._ends_step(found[1]):
                        yield tag.start(), found

    def _is_quoted(self, line_start: int, at: int) -> bool:
        before = self.text[line_start:at]
        inside = before.count('"') % 2 or before.count("`") % 2
        return bool(inside or _MENTIONS.search(before[-12:]))

    def _ends_step(self, at: int) -> bool:
        after = skip(_AFTER_CALL, self.text, at)
        return after == len(self.text) or marker_at(self.text, after) is not None

    def _with_later_calls(self, calls: tuple[ToolCall, ...], at: int) -> tuple[ToolCall, ...]:
        """Add the actions that follow, up to anything that depends on a result."""
        while len(calls) <= MAX_CALLS:
            at = skip(_BETWEEN_CALLS, self.text, at)
            marker = marker_at(self.text, at)
            if marker and marker.kind == "thought":
                at = line_end(self.text, at)
                continue
            found = self._call_on_line(marker, at)
            if not found or not found[0].calls:
                break
            calls, at = calls + found[0].calls, found[1]
        return calls

    def _bare_calls(self) -> Reply | None:
        """A reply that is nothing but `[tool(a=1), ...]`, as Llama writes calls."""
        scanner, calls = Scanner(self.text), []
        while (call := _CALL_SYNTAX.match(self.text, scanner.at)) and self.tools.find(call[1]):
            scanner.at = call.end()
            try:
                calls.append(self.tools.call(call[1], scanner.arguments(")")))
            except Unreadable:
                return None
            scanner.take(",")
        return Reply(calls=tuple(calls)) if calls and self.text[scanner.at :] in ("", "]") else None


def _thought(text: str) -> str:
    """The words before the action, without their labels or an observation of the model's own."""
    lines = []
    for line in text.split("\n"):
        marker = marker_at(line, 0)
        if marker is None or marker.kind == "thought":
            lines.append(line[marker.end :].strip() if marker else line)
    return "\n".join(lines).strip()
