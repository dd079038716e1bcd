"""One step of ReAct as three narrow prompts: think, then act or answer.

What ruins a small model is seeing what it does not need. The model writes every call: the code
here only offers, constrains and asks again.
"""

import os
from dataclasses import replace

from react_cli.engine.seams import Stream
from react_cli.events import Delta, Restart
from react_cli.messages import Json, Prompt, Reply, ToolCall, ToolSpec, to_json
from react_cli.models.guided import examples
from react_cli.models.guided.examples import NO_TOOL, NOT_FOUND, Lesson, choice
from react_cli.models.guided.menu import (
    Menu,
    arguments_schema,
    describe_tables,
    describe_tool,
    likely_tables,
)
from react_cli.models.guided.transcript import Transcript
from react_cli.models.guided.writer import Writer
from react_cli.models.protocols.parsing.calls import ToolIndex

_MOST_CALLS = 8
_MOST_TABLES = 3  # that are described at once
_MOST_BYTES = 5_000_000  # of those together, since describing a table loads it
_THOUGHT_CHARS = 300
_WORD_PROBLEM_CHARS = 100
_SECOND_LOOKS = 3  # steps after which giving up is no longer questioned


class GuidedStep:
    def __init__(self, writer: Writer, prompt: Prompt) -> None:
        self._writer, self._prompt = writer, prompt
        self._menu = Menu(prompt.tools)
        self._transcript = Transcript(prompt, self._menu)
        self._offered = {} if prompt.last_turn else dict(self._menu.tools)
        if any(
            self._is_web(r) and r.seconds is None and not r.problem
            for r in self._transcript.results
        ):
            self._offered = {name: spec for name, spec in self._offered.items() if not spec.web}

    def reply(self) -> Stream[Reply]:
        turns = self._transcript.for_thinking()
        reply = yield from self._use_a_tool(turns)
        if not reply.calls:
            reply = yield from self._answer(reply.thought)
            gave_up = (reply.answer or "").startswith(NOT_FOUND)
            if gave_up and 0 < len(self._transcript.steps) < _SECOND_LOOKS:
                turns += [choice(reply.answer or ""), examples.LOOK_AGAIN]
                if (second := (yield from self._use_a_tool(turns))).calls:
                    yield Restart()
                    reply = second
        return replace(reply, spent=tuple(self._writer.spent))

    def _use_a_tool(self, turns: list[str]) -> Stream[Reply]:
        """A thought and its calls, if any. A tool that yields no new call makes way for another."""
        thought, offered = "", dict(self._offered)
        for _ in range(2 if offered else 0):
            thought, name = yield from self._think(turns, list(offered))
            if not (spec := offered.pop(name, None)):
                break
            if self._menu.hint(spec).sums and self._is_a_word_problem():
                thought = yield from self._work_out()
            if calls := (yield from self._act(spec, thought)):
                return Reply(thought, calls)
        return Reply(thought)

    def _think(self, turns: list[str], names: list[str]) -> Stream[tuple[str, str]]:
        """What is missing, and the tool that gives it."""
        schema = _record(
            thought={"type": "string", "maxLength": _THOUGHT_CHARS},
            tool={"enum": [*names, NO_TOOL]},
        )
        lesson = examples.THINK._replace(opening=self._menu.text)
        chosen = yield from self._writer.fill(lesson, turns, schema)
        return (chosen["thought"], chosen["tool"]) if chosen else ("", NO_TOOL)

    def _is_a_word_problem(self) -> bool:
        return not self._transcript.steps and len(self._transcript.question) > _WORD_PROBLEM_CHARS

    def _work_out(self) -> Stream[str]:
        """A small model reasons well only in words. The calculator then redoes its sums."""
        turns = self._transcript.for_replying()
        written = yield from self._writer.write(self._plain_lesson, turns, shown_as="thought")
        return written.text.strip()

    def _act(self, spec: ToolSpec, thought: str) -> Stream[tuple[ToolCall, ...]]:
        """The calls to one tool, less those that have been made."""
        if self._menu.hint(spec).reads == "tables":
            written = yield from self._write_query(spec, thought)
        else:
            written = yield from self._write_arguments(spec, thought)
        made = set(map(str, self._transcript.results))
        calls = {str(c): c for c in (ToolIndex([spec]).call(spec.name, a) for a in written)}
        ran = (r for r in self._transcript.all_results if r.seconds is not None)
        confirm = spec.web and self._menu.is_private and not any(map(self._is_web, ran))
        return tuple(replace(c, confirm=confirm) for key, c in calls.items() if key not in made)

    def _write_arguments(self, spec: ToolSpec, thought: str) -> Stream[list[Json]]:
        turns = [describe_tool(spec) + self._transcript.for_acting(thought)]
        schema = {"type": "array", "items": arguments_schema(spec), "maxItems": _MOST_CALLS}
        written = yield from self._writer.fill(examples.ACT, turns, schema | {"minItems": 1})
        if (
            written
            and not spec.builtin
            and (made_up := self._transcript.unmentioned(spec, written))
        ):
            turns += [to_json(written), examples.doubt(made_up)]
            written = yield from self._writer.fill(examples.ACT, turns, schema)
        return written or []

    def _write_query(self, spec: ToolSpec, thought: str) -> Stream[list[Json]]:
        # A first thought was had without seeing the table, and only misleads.
        task = self._transcript.for_acting(thought if self._transcript.results else "")
        tables = self._menu.files["tables"]
        if len(tables) > _MOST_TABLES or sum(map(os.path.getsize, tables)) > _MOST_BYTES:
            lines = likely_tables(tables, task)
            turns = ["\n".join(["Tables:", *lines.values(), "", task])]
            schema = _record(path={"enum": list(lines)})
            picked = yield from self._writer.fill(examples.PICK, turns, schema)
            tables = [picked["path"]] if picked else tables[:1]
        paths = [*tables, "."] if len(tables) > 1 else tables  # the folder is for joins
        query: Json = arguments_schema(spec) | {"required": ["path", "sql"]}
        query["properties"]["path"] = {"enum": paths}
        written = yield from self._writer.fill(
            examples.SQL, [describe_tables(tables) + task], query
        )
        return [written] if written else []

    def _answer(self, thought: str) -> Stream[Reply]:
        if self._transcript.results:
            lesson, turns = examples.ANSWER, self._transcript.for_answering()
        elif self._transcript.draft and self._prompt.answer_schema is None:
            # No tool was wanted to check its figures. It stands, and they are marked as unsourced.
            yield Delta("answer", self._transcript.draft)
            return Reply(thought, answer=self._transcript.draft)
        else:
            lesson, turns = self._plain_lesson, self._transcript.for_replying()
        written = yield from self._writer.write(lesson, turns, self._prompt.answer_schema)
        return Reply(thought, answer=written.text.strip(), cut_off=written.finish == "length")

    @property
    def _plain_lesson(self) -> Lesson:
        return Lesson(f"{examples.REPLY}\n\n{self._prompt.system}")

    def _is_web(self, call: ToolCall) -> bool:
        return any(spec.web and spec.name == call.tool for spec in self._prompt.tools)


def _record(**fields: Json) -> Json:
    closed = {"type": "object", "required": list(fields), "additionalProperties": False}
    return closed | {"properties": fields}
