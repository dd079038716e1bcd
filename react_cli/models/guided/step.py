"""One step of ReAct as three narrow prompts: think, then act or answer.

What ruins a small model is seeing what it does not need. The model writes every call: the code
here only offers, constrains and asks again.
"""

import re
from dataclasses import replace

from react_cli.engine.seams import Stream
from react_cli.events import Delta, Restart
from react_cli.files.words import keywords
from react_cli.messages import Json, Prompt, Question, Reply, ToolCall, ToolSpec, to_json
from react_cli.models.guided import examples
from react_cli.models.guided.examples import NO_TOOL, NOT_FOUND, Lesson, choice
from react_cli.models.guided.menu import (
    Menu,
    arguments_schema,
    describe_table,
    describe_tool,
    likely_tables,
    record,
    table_schema,
)
from react_cli.models.guided.transcript import Transcript
from react_cli.models.guided.writer import Writer
from react_cli.models.protocols.parsing.calls import ToolIndex

_MOST_CALLS = 8
_MOST_SEARCHES = 2
_THOUGHT_CHARS = 300
_WORD_PROBLEM_CHARS = 100
_SECOND_LOOKS = 3  # steps after which giving up is no longer questioned
_QUERY = re.compile(r"(?ms)^(?:(?i:SELECT)|WITH|FROM)\b.*?(?=```|\n\n|\Z)")  # among any prose


class GuidedStep:
    def __init__(self, writer: Writer, prompt: Prompt) -> None:
        self._writer, self._prompt = writer, prompt
        self._menu = Menu(prompt.tools)
        self._transcript = Transcript(prompt, self._menu)
        attached = (m.attached for m in prompt.messages if isinstance(m, Question))
        self._is_private = bool(self._menu.own) or any(attached)
        self._offered = {n: spec for n, spec in self._menu.tools.items() if self._may_use(spec)}

    def reply(self) -> Stream[Reply]:
        turns = self._transcript.for_thinking()
        if self._transcript.draft and not self._transcript.results:  # it answered from memory
            turns[-1] += self._reminder
        elif self._transcript.draft and self._prompt.answer_schema is None:
            sums = (name for name, spec in self._offered.items() if spec.role == "sums")
            turns[-1] += "".join(f" If you worked it out yourself, redo it with {n}." for n in sums)
        reply = yield from self._use_a_tool(turns, self._offered, tries=2)
        if not reply.calls:
            reply = yield from self._answer(reply.thought)
            gave_up = (reply.answer or "").startswith(NOT_FOUND)
            if gave_up and len(self._transcript.steps) < _SECOND_LOOKS:
                turns += [choice(reply.answer or ""), examples.LOOK_AGAIN + self._reminder]
                own = {n: spec for n, spec in self._offered.items() if n in self._menu.own}
                if (second := (yield from self._use_a_tool(turns, own or self._offered))).calls:
                    yield Restart()
                    reply = second
        return replace(reply, text=reply.answer or "", spent=tuple(self._writer.spent))

    def _may_use(self, spec: ToolSpec) -> bool:
        if self._prompt.last_turn:
            return False
        if spec.url_argument and not self._transcript.has_an_address:  # it would make one up
            return False
        if spec.web:  # one refusal stands for them all
            web = {each.name for each in self._prompt.tools if each.web}
            unrun = (r for r in self._transcript.results if r.seconds is None and not r.ok)
            return not any(result.tool in web and not result.problem for result in unrun)
        return spec.role != "sums" or bool(self._transcript.numbers)

    def _use_a_tool(
        self, turns: list[str], tools: dict[str, ToolSpec], tries: int = 1
    ) -> Stream[Reply]:
        """A thought and its calls, if any. A tool that yields no new call makes way for another."""
        thought, offered = "", dict(tools)
        for _ in range(tries if offered else 0):
            thought, name = yield from self._think(turns, list(offered))
            if name in offered and self._overlooks_the_users_own(offered[name]):
                again = [*turns, choice(thought, name), examples.OWN_FIRST + self._reminder]
                names = [each for each in offered if each == name or each in self._menu.own]
                thought, name = yield from self._think(again, names)
            elif name == NO_TOOL and (searches := self._searches_passed_over(offered)):
                again = [*turns, choice(thought), examples.DOCUMENTS_FIRST]
                thought, name = yield from self._think(again, searches)
            if not (spec := offered.pop(name, None)):
                break
            if spec.role == "sums" and self._is_a_word_problem():
                thought = yield from self._work_out()
            if calls := (yield from self._act(spec, thought)):
                return Reply(thought, calls)
        return Reply(thought)

    def _think(self, turns: list[str], names: list[str]) -> Stream[tuple[str, str]]:
        """What is missing, and the tool that gives it."""
        schema = record(
            thought={"type": "string", "maxLength": _THOUGHT_CHARS},
            tool={"enum": [*names, NO_TOOL]},
        )
        lesson = examples.THINK._replace(opening=self._menu.text)
        chosen = yield from self._writer.fill(lesson, turns, schema)
        return (chosen["thought"], chosen["tool"]) if chosen else ("", NO_TOOL)

    @property
    def _reminder(self) -> str:
        return self._menu.reminder(self._transcript.question)

    def _overlooks_the_users_own(self, spec: ToolSpec) -> bool:
        """Whether it turns to a catch-all, or after an error to any general tool."""
        if not self._menu.own or spec.name in self._menu.own:
            return False
        failed = any(not result.ok for result in self._transcript.results[-1:])
        return failed or spec.role == "catch-all"

    def _searches_passed_over(self, offered: dict[str, ToolSpec]) -> list[str]:
        """Where it would answer a question from memory. Small talk is left alone."""
        text = self._prompt.question.text.strip()
        if self._transcript.steps or not (text.endswith(("?", "\uff1f")) and keywords(text)):
            return []
        return [name for name, spec in offered.items() if self._menu.reads(spec) == "documents"]

    def _is_a_word_problem(self) -> bool:
        return not self._transcript.steps and len(self._transcript.question) > _WORD_PROBLEM_CHARS

    def _work_out(self) -> Stream[str]:
        """A small model reasons well only in words. The calculator then redoes its sums."""
        turns = self._transcript.for_replying()
        written = yield from self._writer.write(self._plain_lesson, turns, shown_as="thought")
        return written.text.strip()

    def _act(self, spec: ToolSpec, thought: str) -> Stream[tuple[ToolCall, ...]]:
        """The calls to one tool, less those that have been made."""
        if spec.role == "tables":
            written = yield from self._write_query(thought)
        else:
            written = yield from self._write_arguments(spec, thought)
        calls = {str(c): c for c in (ToolIndex([spec]).call(spec.name, a) for a in written)}
        made = self._transcript.calls_that_stand()
        confirm = spec.web and self._is_private and not self._transcript.has_run(spec.name)
        return tuple(replace(c, confirm=confirm) for key, c in calls.items() if key not in made)

    def _write_arguments(self, spec: ToolSpec, thought: str) -> Stream[list[Json]]:
        turns = [describe_tool(spec) + self._transcript.for_acting(thought)]
        most = _MOST_SEARCHES if self._menu.reads(spec) else _MOST_CALLS
        schema = {"type": "array", "items": arguments_schema(spec), "maxItems": most}
        written = yield from self._writer.fill(examples.ACT, turns, schema | {"minItems": 1})
        if not spec.builtin and (made_up := self._transcript.unmentioned(spec, written or [])):
            turns += [to_json(written), examples.doubt(made_up)]
            written = yield from self._writer.fill(examples.ACT, turns, schema)
        return written or []

    def _write_query(self, thought: str) -> Stream[list[Json]]:
        """First the table; then, with its columns in view, the SQL."""
        task = self._transcript.for_acting(thought)
        tables = likely_tables(self._menu.files["tables"], task)
        schema = table_schema(list(tables), self._transcript.question)
        turns = ["\n".join([*tables.values(), "", task])]
        if not (picked := (yield from self._writer.fill(examples.TABLE, turns, schema))):
            return []
        if not self._transcript.results:  # that thought was had before seeing the table
            task = self._transcript.for_acting("")
        # Not as JSON, inside which a small model loses track of SQL's quotation marks.
        turns = [describe_table(picked["path"]) + task]
        written = yield from self._writer.write(examples.SQL, turns, shown_as=None)
        query = _QUERY.search(written.text) if written.finish != "length" else None
        return [picked | {"sql": query[0].strip()}] if query else []

    def _answer(self, thought: str) -> Stream[Reply]:
        if self._transcript.results:
            lesson, turns = examples.ANSWER, self._transcript.for_answering(thought)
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
