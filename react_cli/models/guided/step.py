"""One step of ReAct as narrow prompts: think, then act or answer.

What ruins a small model is seeing what it does not need. The model writes every call: the code
here only offers, constrains and asks again.
"""

from dataclasses import replace
from functools import cached_property

from react_cli.engine.seams import Stream
from react_cli.events import Delta, Restart
from react_cli.messages import Prompt, Reply
from react_cli.models.guided import examples
from react_cli.models.guided.act import write_calls
from react_cli.models.guided.examples import NOT_FOUND, Lesson
from react_cli.models.guided.menu import Menu
from react_cli.models.guided.think import Choice, Thinker
from react_cli.models.guided.transcript import Transcript
from react_cli.models.guided.writer import Writer

_SECOND_LOOKS = 3  # steps after which giving up is no longer questioned


class GuidedStep:
    def __init__(self, writer: Writer, prompt: Prompt) -> None:
        self._writer, self._prompt = writer, prompt
        self._menu = Menu(prompt.tools)
        self._transcript = Transcript(prompt, self._menu)
        self._plain = Lesson(f"{examples.REPLY}\n\n{prompt.system}")

    def reply(self) -> Stream[Reply]:
        reply = yield from (self._solve() if (yield from self._is_a_puzzle()) else self._find_out())
        return replace(reply, text=reply.answer or "", spent=tuple(self._writer.spent))

    def _is_a_puzzle(self) -> Stream[bool]:
        transcript = self._transcript
        if not transcript.may_be_a_puzzle or (self._menu.own and not transcript.steps):
            return False  # the user's own tools get their chance first
        return (yield from self._writer.pick(examples.PUZZLE, transcript.question)) == "puzzle"

    def _solve(self) -> Stream[Reply]:
        """Offered other tools, a small model would go looking for the people in the story."""
        if self._transcript.results:
            return (yield from self._write(self._plain, self._transcript.for_concluding()))
        reply = yield from self._act((yield from self._thinker.whether_to_calculate()), tries=1)
        return reply if reply.calls else (yield from self._answer(""))

    def _find_out(self) -> Stream[Reply]:
        transcript, answer = self._transcript, None
        if transcript.has_passages and not transcript.draft:
            answer = yield from self._read()  # first, so that the passages are read only once
            transcript.gist = answer.thought or answer.answer or ""
        reply = Reply()
        if not _gives_up(answer):
            reply = yield from self._act((yield from self._thinker.choose()))
        if not reply.calls and not transcript.came_up_empty:
            answer = answer or (yield from self._answer(reply.thought))
        is_stuck = answer is None or _gives_up(answer)
        if not reply.calls and is_stuck and len(transcript.steps) < _SECOND_LOOKS:
            missing = answer and answer.answer
            reply = yield from self._act((yield from self._thinker.look_again(missing or "")))
        if not reply.calls:
            reply = answer or (yield from self._answer(""))
        elif answer:
            yield Restart()
        return reply

    @cached_property
    def _thinker(self) -> Thinker:
        """Made after any reading, which bears on what is offered."""
        return Thinker(self._writer, self._menu, self._transcript, self._prompt.last_turn)

    def _act(self, choice: Choice, tries: int = 2) -> Stream[Reply]:
        """A thought and its calls, if any. A tool that yields no new call makes way for another."""
        transcript, thought = self._transcript, choice.thought
        if not (spec := self._menu.tools.get(choice.tool)):
            return Reply(thought)
        if spec.role == "sums" and transcript.may_be_a_puzzle and not transcript.steps:
            # A small model reasons well only in words. The calculator then redoes its sums.
            talk = transcript.for_replying()
            thought = (yield from self._writer.write(self._plain, talk, None, "thought")).text
        calls = yield from write_calls(self._writer, self._menu, transcript, spec, thought)
        if not calls and tries > 1:
            return (yield from self._act((yield from self._thinker.instead_of(spec)), tries - 1))
        may_leak = spec.web and bool(self._menu.own or transcript.has_attached)
        confirm = may_leak and not transcript.has_run(spec.name)
        return Reply(thought.strip(), tuple(replace(call, confirm=confirm) for call in calls))

    def _read(self) -> Stream[Reply]:
        """An answer from passages, and as its thought the words that it rests on."""
        written = yield from self._writer.write(examples.READ, self._transcript.for_reading())
        quoted, _, answer = written.text.strip().removeprefix("Thought:").rpartition("Answer:")
        return Reply(quoted.strip(), answer=answer.strip(), cut_off=written.finish == "length")

    def _answer(self, thought: str) -> Stream[Reply]:
        transcript = self._transcript
        if transcript.has_passages:
            return (yield from self._read())
        if transcript.has_findings:
            return (
                yield from self._write(examples.ANSWER, transcript.for_answering(thought), thought)
            )
        if transcript.draft and self._prompt.answer_schema is None:
            # No tool was wanted to check its figures. It stands, and they are marked as unsourced.
            yield Delta("answer", transcript.draft)
            return Reply(thought, answer=transcript.draft)
        return (yield from self._write(self._plain, transcript.for_replying(), thought))

    def _write(self, lesson: Lesson, turns: list[str], thought: str = "") -> Stream[Reply]:
        written = yield from self._writer.write(lesson, turns, self._prompt.answer_schema)
        return Reply(thought, answer=written.text.strip(), cut_off=written.finish == "length")


def _gives_up(answer: Reply | None) -> bool:
    return answer is not None and NOT_FOUND in (answer.answer or "")
