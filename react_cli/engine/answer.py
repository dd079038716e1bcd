"""Whether an answer will do: it must fit its schema and, if strict, have a source."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from react_cli.engine.loop import Run
from react_cli.engine.shorthand import read_shorthand
from react_cli.errors import ConfigError
from react_cli.files.numbers import has_a_number
from react_cli.messages import Json, Message, Question, Receipt, Result, Step, to_json

_CHECK = "These are in no tool result and not in the question: "


class AnswerSchema:
    def __init__(self, shape: Any) -> None:
        """`shape` is a JSON Schema, its short form or a pydantic model."""
        shape = read_shorthand(shape) if isinstance(shape, str) else shape
        self._model = shape if hasattr(shape, "model_json_schema") else None
        self.schema: Json = shape.model_json_schema() if self._model else shape
        if self._model is None:
            import jsonschema
            from referencing import Registry

            try:
                if not isinstance(shape, dict):
                    raise jsonschema.SchemaError("it is not an object")
                validator = jsonschema.validators.validator_for(shape)
                validator.check_schema(shape)
            except jsonschema.SchemaError as error:
                raise ConfigError(f"That is not a JSON Schema: {error.message}.") from error
            self._validator = validator(shape, registry=Registry())  # which fetches no $ref

    def read(self, answer: str) -> tuple[str, Any]:
        """The JSON text and its value. A ValueError says what is wrong."""
        fenced = re.search(r"(?s)```(?:json)?\s*\n(.*)```", answer)
        text = (fenced[1] if fenced and answer.lstrip()[:1] not in '{["' else answer).strip()
        if self._model:
            return text, self._model.model_validate_json(text)
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            value = json.loads(text, parse_constant=int)  # int() refuses NaN, as JSON does
            error = best_match(self._validator.iter_errors(value))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        except Unresolvable as missing:
            raise ConfigError(
                f"The schema refers to {missing.ref}. Write that out in it."
            ) from None
        if error:
            raise ValueError(f"{error.json_path}: {error.message}")
        return text, value


@dataclass(frozen=True)
class AnswerCheck:
    strict: bool
    schema: AnswerSchema | None
    system: str  # what the instructions give an answer to draw on,
    said: Sequence[Message]  # and the conversation, up to the question
    agents: Collection[str]  # the tools that are other agents

    def posed(self, question: Question) -> Question:
        """The question as the model should get it."""
        if self.schema is None:
            return question
        return replace(question, text=question.text + instruction(self.schema.schema))

    def objection(self, run: Run, answer: str) -> str:
        """What the model must mend before we take this answer, or nothing."""
        try:
            answer = self._read(answer)[0]
        except ValueError as error:
            return f"That answer does not fit the schema ({str(error)[:500]}). Send only the JSON."
        if self.strict and not any(step.note.startswith(_CHECK) for step in run.steps):
            receipts = (r for r in self._receipts(run, answer) if r.source is None)
            unsourced = [r.text + f" ({r.excerpt})" * bool(r.excerpt) for r in receipts]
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
            turn,
            answer=answer,
            status=status,
            value=value,
            receipts=receipts,
            notices=(*turn.notices, *(_assumption(r) for r in receipts if r.assumed)),
            provider_data=run.last.provider_data,
        )

    def _read(self, answer: str) -> tuple[str, Any]:
        return self.schema.read(answer) if self.schema else (answer, None)

    def _receipts(self, run: Run, answer: str) -> tuple[Receipt, ...]:
        is_checked = self.strict or any(step.calls for step in run.steps)
        if not (is_checked and (has_a_number(answer) or "://" in answer)):
            return ()
        from react_cli.engine.receipts import find_receipts  # its patterns are slow to compile

        messages = map(self._first_hand, (*self.said, *run.steps))
        return find_receipts(answer, list(messages), self.system)

    def _first_hand(self, message: Message) -> Message:
        """Another agent's answer is a model's word. Only what its own tools gave is a source."""
        if not isinstance(message, Step):
            return message
        calls = (c for c in message.all_calls if not (c.steps or c.spent or c.tool in self.agents))
        return replace(message, calls=tuple(calls))


def _assumption(receipt: Receipt) -> str:
    return f"{receipt.text} was calculated from {', '.join(receipt.assumed)}, which nobody gave."


def instruction(schema: Json) -> str:
    """What follows the question."""
    return f"\n\nYour final answer must be only JSON that fits this schema: {to_json(schema)}"
