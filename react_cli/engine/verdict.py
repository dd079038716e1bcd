"""Whether an answer will do, and what it comes to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from react_cli.engine.answer_schema import AnswerSchema, instruction
from react_cli.engine.loop import Run
from react_cli.engine.receipts import find_receipts, sources_of
from react_cli.messages import Question, Receipt, Result

_CHECK = "These are in no tool result and not in the question: "


class Verdict:
    def __init__(self, strict: bool, schema: AnswerSchema | None) -> None:
        self._strict, self.schema = strict, schema

    def begin(self, earlier: Sequence[Result], question: Question, system: str) -> Question:
        """Note what an answer may draw on, and return the question as the model should get it."""
        self._earlier, self._question, self._system = list(earlier), question, system
        if self.schema is None:
            return question
        return replace(question, text=question.text + instruction(self.schema.schema))

    def objection(self, run: Run, answer: str) -> str:
        """What the model must mend before we take this answer, or nothing."""
        try:
            answer = self._read(answer)[0]
        except ValueError as error:
            return f"That answer does not fit the schema ({str(error)[:500]}). Send only the JSON."
        if self._strict and not any(step.note.startswith(_CHECK) for step in run.steps):
            unsourced = [r.text for r in self._receipts(run, answer) if r.source is None]
            if unsourced:
                advice = "Check them with a tool or leave them out, then answer again."
                return f"{_CHECK}{', '.join(unsourced[:20])}. {advice}"
        return ""

    def conclude(self, turn: Result, run: Run) -> Result:
        answer, status, value = run.last.answer or "", run.status, None
        try:
            answer, value = self._read(answer)
        except ValueError:
            status = "stuck" if status == "answered" else status
        receipts = self._receipts(run, answer)
        return replace(
            turn, answer=answer, status=status, value=value, receipts=receipts, echo=run.last.echo
        )

    def _read(self, answer: str) -> tuple[str, Any]:
        return self.schema.read(answer) if self.schema else (answer, None)

    def _receipts(self, run: Run, answer: str) -> tuple[Receipt, ...]:
        if not any(step.calls for step in run.steps):
            return ()
        turns = [*self._earlier, Result(self._question, steps=tuple(run.steps))]
        return find_receipts(answer, sources_of(turns, self._system))
