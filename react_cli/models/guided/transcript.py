"""The conversation, cut down to what each narrow prompt needs."""

import re
from functools import cached_property

from react_cli.engine.answer import instruction
from react_cli.files.numbers import find_numbers, find_spelled_numbers
from react_cli.files.words import stems
from react_cli.messages import (
    Answer,
    Json,
    Prompt,
    Question,
    Step,
    ToolResult,
    ToolSpec,
    split_notes,
    to_json,
    with_notes,
)
from react_cli.models.guided.examples import COPY, choice
from react_cli.models.guided.menu import Menu

_EARLIER_TURNS = 3
_EARLIER_CHARS = 300
_GLIMPSE_CHARS = 1000  # of attached text, which is enough to choose a tool by
_PASSAGES_CHARS = 1500


class Transcript:
    def __init__(self, prompt: Prompt, menu: Menu) -> None:
        self._prompt, self._menu = prompt, menu
        self.steps = [m for m in prompt.messages[prompt.question_at :] if isinstance(m, Step)]
        self.results = [call for step in self.steps for call in step.calls]
        self._all_results = [c for m in prompt.messages if isinstance(m, Step) for c in m.calls]
        self.draft = self.steps[-1].rejected if self.steps else ""  # an answer that was sent back
        text = prompt.question.text
        if prompt.answer_schema is not None:  # which concerns only the answer
            text = text.replace(instruction(prompt.answer_schema), "")
        self.question = f"Question: {text}"

    def for_thinking(self) -> list[str]:
        """Each step as a turn of its own, so that the prompt only grows at its end."""
        turns = [self._background(_GLIMPSE_CHARS) + self.question]
        for step in self.steps:
            if step.calls:
                lines = [*map(self._line, step.calls), step.note]
                turns += [choice(step.thought, step.calls[0].tool), "\n".join(lines).strip()]
            else:
                turns += [choice(step.rejected[-_EARLIER_CHARS:]), step.note]
        return turns

    def for_acting(self, thought: str) -> str:
        lines = [self.question, *map(self._line, self.results)]
        lines += [f"To check: {self.draft}"] if self.draft and not self.results else []
        lines += [f"Next: {thought}"] if thought else []
        return self._background() + "\n".join(lines)

    def for_answering(self, thought: str) -> list[str]:
        """Errors from before the last success are left out: they read as a reason to give up."""
        last = max((at for at, s in enumerate(self.steps) if any(c.ok for c in s.calls)), default=0)
        lines = [
            self._line(call)
            for at, step in enumerate(self.steps)
            for call in step.calls
            if at >= last or not self._was_a_detour(call)
        ]
        found = "\n".join([*lines, f"So: {thought}"] if thought else lines)
        first = self.steps[0]
        if "\n" in (working := first.rejected or first.thought):  # of a word problem
            found = f"{working}\n\n{found}"
        asked = f"{self._background()}{found}\n\nQuestion: {self._prompt.question.text}"
        if not self.draft:
            return [asked]
        # Shown a wrong figure again, a small model copies it.
        return [f"{asked}\n{self.steps[-1].note if self._prompt.answer_schema else COPY}"]

    def for_replying(self) -> list[str]:
        """The whole conversation as plain talk."""
        turns: list[str] = []
        for message in self._prompt.messages:
            if isinstance(message, Question):
                turns.append(message.whole)
            elif isinstance(message, Answer):
                turns.append(message.text)
            elif message.rejected:
                turns += [message.rejected, message.note]
            else:
                turns[-1] += "".join(f"\n\n{self._line(call)}" for call in message.calls)
        return turns

    @cached_property
    def _said(self) -> str:
        asked = [m.whole for m in self._prompt.messages if isinstance(m, Question)]
        return "\n".join([self._prompt.system, *asked, *(r.observation for r in self._all_results)])

    @cached_property
    def numbers(self) -> set[float]:
        """Those that the user or a tool gave."""
        return _numbers(self._said)

    @property
    def has_an_address(self) -> bool:
        """Whether the user or a tool gave what may be one, with or without its scheme."""
        return bool(re.search(r"://|\w\.[a-z]{2}|\w:\d{4}", self._said))

    def has_run(self, tool: str) -> bool:
        return any(r.tool == tool and r.seconds is not None for r in self._all_results)

    def calls_that_stand(self) -> set[str]:
        """This turn's calls, since the last that may have changed what they would give."""
        calls: set[str] = set()
        for result in self.results:
            if result.ok and (spec := self._menu.tools.get(result.tool)) and spec.confirm:
                calls.clear()
            calls.add(str(result))
        return calls

    def unmentioned(self, spec: ToolSpec, written: list[Json]) -> list[str]:
        """The arguments whose values occur in neither the conversation nor the tool's schema."""
        definition = to_json(spec.definition)
        words = set(stems(f"{self._said}\n{definition}"))
        values = {0, 1} | self.numbers | _numbers(definition)

        def is_mentioned(value: object) -> bool:
            if isinstance(value, str):
                return words.issuperset(stems(value))
            return not isinstance(value, int | float) or value in values

        pairs = (pair for arguments in written for pair in arguments.items())
        return [f"{name}={to_json(value)}" for name, value in pairs if not is_mentioned(value)]

    def _background(self, most_attached: int | None = None) -> str:
        """The user's instructions, the latest turns in brief, and what came with the question."""
        turns: list[list[str]] = []
        for message in self._prompt.messages[: self._prompt.question_at]:
            if isinstance(message, Question):
                turns.append([f"Earlier question: {message.whole[-_EARLIER_CHARS:]}"])
            elif isinstance(message, Answer):
                turns[-1].append(f"Earlier answer: {message.text[:_EARLIER_CHARS]}")
            else:
                turns[-1] += [
                    self._line(call)[:_EARLIER_CHARS] for call in message.calls if call.ok
                ]
        earlier = "\n".join(line for turn in turns[-_EARLIER_TURNS:] for line in turn)
        attached = self._prompt.question.attached
        if most_attached and len(attached) > most_attached:
            attached = f"{attached[:most_attached]}… (You will see the rest when you answer.)"
        parts = self._prompt.system.strip(), earlier, attached
        return "".join(f"{part}\n\n" for part in parts if part)

    def _was_a_detour(self, call: ToolResult) -> bool:
        """Whether a built-in's lookup failed. A failed action is never kept from the answer."""
        spec = self._menu.tools.get(call.tool)
        return not call.ok and spec is not None and spec.builtin and not spec.confirm

    def _line(self, result: ToolResult) -> str:
        text, spec = result.observation, self._menu.tools.get(result.tool)
        if spec and self._menu.reads(spec) == "documents":
            text = _best_passages(text)
        elif spec and self._menu.reads(spec) == "tables" and "sql" in result.args:
            return f"{result.args['sql']} gave: {text}"  # free of JSON's escapes
        return f"{result} gave: {text}"


def _numbers(text: str) -> set[float]:
    found = *find_numbers(text), *find_spelled_numbers(text)
    return {float(value) for number in found for value in (number.digits, number.amount)}


def _best_passages(observation: str) -> str:
    """The first of a search's passages: the rest are slow to read, and mislead a small model."""
    text, notes = split_notes(observation)
    if (end := text.find("\n\n", _PASSAGES_CHARS)) < 0:
        return observation
    return with_notes(text[:end], [*notes, "Weaker matches are left out."])
