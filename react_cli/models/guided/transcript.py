"""The conversation, cut down to what each narrow prompt needs."""

import csv
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, zip_longest

from react_cli.engine.answer import instruction
from react_cli.engine.receipts import find_receipts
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
from react_cli.models.guided.examples import CONCLUDE, COPY, I_NEED
from react_cli.models.guided.menu import Menu

_EARLIER_TURNS = 3
_EARLIER_CHARS = 300
_GLIMPSE_CHARS = 1000  # of attached text, which is enough to choose a tool by
_PASSAGES_CHARS = 1200
# An empty list or record, or what a search or a query gives when nothing matches.
_NOTHING = re.compile(r"|\[\]|\{\}|No results\..*|.*\n(?:\(no rows\)|NULL|0)")
_PUZZLE_CHARS = 100  # a shorter sum goes straight to the calculator
_LABELLED_ROWS = 5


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
        self.has_attached = any(m.attached for m in prompt.messages if isinstance(m, Question))
        self.is_first = len(prompt.messages) == 1  # step, of the first turn
        self.gist = ""  # what the model has just made of the last step's passages
        self._acted = [step for step in self.steps if step.calls]

    @property
    def has_passages(self) -> bool:
        """Whether the latest calls were searches of the documents."""
        return any(self._gave_passages(step) for step in self._acted[-1:])

    @property
    def may_be_a_puzzle(self) -> bool:
        """Whether it is a long question with numbers, for which nothing has been looked up."""
        only_sums = all(self._spec(call).role == "sums" for call in self.results)
        is_long = len(self.question) > _PUZZLE_CHARS and not self.has_attached
        return only_sums and is_long and bool(_numbers(self.question))

    @property
    def has_a_quote(self) -> bool:
        """Whether the model has just found words in the passages that bear on the question."""
        return '"' in self.gist

    @property
    def came_up_empty(self) -> bool:
        """Whether the last step was in vain, other than by a refusal to let it act."""
        calls = self.steps[-1].calls if self.steps and is_in_vain(self.steps[-1]) else ()
        return any(call in self.web_refusals or not _was_declined(call) for call in calls)

    @property
    def web_refusals(self) -> list[ToolResult]:
        return [call for call in self.results if _was_declined(call) and self._spec(call).web]

    @property
    def has_findings(self) -> bool:
        """Whether there is more to answer from than a refused general search, or a failed sum."""
        idle = [call for call in self.web_refusals if self._spec(call).role == "catch-all"]
        idle += [call for call in self.results if self._spec(call).role == "sums" and not call.ok]
        return any(call not in idle for call in self.results)

    def for_thinking(self, remark: str) -> str:
        """With a remark it starts afresh, and sees only what has worked."""
        steps = [step for step in self.steps if not (remark and is_in_vain(step))]
        lines = [*(line for step in steps for line in self._lines(step)), self.question, remark]
        if self.draft and self._prompt.answer_schema is None:
            lines += [f"Your answer: {self.draft[-_EARLIER_CHARS:]}", self.steps[-1].note]
        return self._background(_GLIMPSE_CHARS) + "\n".join(filter(None, lines))

    def for_acting(self, thought: str, tool: str = "") -> str:
        """Of the steps that were in vain, it sees only those of `tool`."""
        steps = (step for step in self.steps if not is_in_vain(step) or step.calls[0].tool == tool)
        lines = [self.question, *(line for step in steps for line in self._lines(step))]
        lines += [f"To check: {self.draft}"] if self.draft and not self.results else []
        lines += [f"Next: {thought}"] if thought else []
        return self._background() + "\n".join(lines)

    def for_reading(self) -> list[str]:
        *earlier, last = self._acted
        lines = [line for step in earlier for line in self._lines(step, only_ok=True)]
        return self._asked("\n\n".join([*lines, _best_passages(last.calls)]))

    def for_answering(self, thought: str) -> list[str]:
        """Errors from before the last success are left out: they read as a reason to give up."""
        last = max((at for at, s in enumerate(self.steps) if any(c.ok for c in s.calls)), default=0)
        lines = [line for at, s in enumerate(self.steps) for line in self._lines(s, at < last)]
        working = [f"{self._working}\n"] * ("\n" in self._working)  # of a long sum
        # It would copy a wrong figure from its own thought, rather than a result's right one.
        receipts = find_receipts(thought, self._prompt.messages, self._prompt.system)
        is_sound = bool(thought) and all(receipt.source for receipt in receipts)
        return self._asked("\n".join([*working, *lines, *[f"So: {thought}"] * is_sound]))

    def for_concluding(self) -> list[str]:
        """Its own working of a puzzle, and what the calculator made of it."""
        checked = [self._line(call) for call in self.results if call.ok]
        turns = [
            self._background() + self._prompt.question.text,
            self._working,
            "\n".join([*checked, CONCLUDE]),
        ]
        return [*turns, self.draft, self.steps[-1].note] if self.draft else turns

    @property
    def _working(self) -> str:
        return self.steps[0].rejected or self.steps[0].thought

    def _asked(self, found: str) -> list[str]:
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

    def unmentioned(self, spec: ToolSpec, written: list[Json]) -> list[tuple[str, object]]:
        """The arguments whose values occur in neither the conversation nor the tool's schema."""
        definition = to_json(spec.definition)
        words = set(stems(f"{self._said}\n{definition}"))
        values = {0, 1} | self.numbers | _numbers(definition)

        def is_mentioned(value: object) -> bool:
            if isinstance(value, str):
                return words.issuperset(stems(value))
            return not isinstance(value, int | float) or value in values

        pairs = (pair for arguments in written for pair in arguments.items())
        return [(name, value) for name, value in pairs if not is_mentioned(value)]

    def _background(self, most_attached: int | None = None) -> str:
        """The user's instructions, the latest turns in brief, and what came with the question."""
        turns: list[list[str]] = []
        for message in self._prompt.messages[: self._prompt.question_at]:
            if isinstance(message, Question):
                turns.append([f"Earlier question: {message.whole[-_EARLIER_CHARS:]}"])
            elif isinstance(message, Answer):
                turns[-1].append(f"Earlier answer: {message.text[:_EARLIER_CHARS]}")
            else:
                lookups = (c for c in message.calls if c.ok and self._spec(c).role != "sums")
                turns[-1] += [self._line(call)[:_EARLIER_CHARS] for call in lookups]
        # They are dropped several at a time, since the server must then read the rest again.
        dropped = max(0, len(turns) // _EARLIER_TURNS - 1) * _EARLIER_TURNS
        earlier = "\n".join(line for turn in turns[dropped:] for line in turn)
        attached = self._prompt.question.attached
        if most_attached and len(attached) > most_attached:
            attached = f"{attached[:most_attached]}… (You will see the rest when you answer.)"
        parts = self._prompt.system.strip(), earlier, attached
        return "".join(f"{part}\n\n" for part in parts if part)

    def _spec(self, call: ToolResult) -> ToolSpec:
        return self._menu.tools.get(call.tool) or ToolSpec(call.tool, "", {})

    def _gave_passages(self, step: Step) -> bool:
        """Given none to read, a small model would answer from those of its examples."""
        is_a_search = any(self._spec(call).role == "documents" for call in step.calls)
        return is_a_search and not is_in_vain(step) and self._prompt.answer_schema is None

    def _lines(self, step: Step, only_ok: bool = False) -> list[str]:
        """`only_ok` leaves out a built-in's failed lookup, but never a failed action."""
        if self._gave_passages(step):
            later = self.steps[self.steps.index(step) + 1 :]
            if gist := later[0].thought.rsplit(I_NEED, 1)[0].strip() if later else self.gist:
                return [f"{' and '.join(map(str, step.calls))} gave: {gist}"]
        return [
            self._line(call)
            for call in step.calls
            if call.ok or not only_ok or not self._spec(call).builtin or self._spec(call).confirm
        ]

    def _line(self, result: ToolResult) -> str:
        role = self._spec(result).role
        if role == "tables" and "sql" in result.args:  # free of JSON's escapes
            return f"{result.args['sql']} gave: {_labelled(result.observation)}"
        text = _best_passages([result]) if role == "documents" else result.observation
        return f"{result} gave: {text}"


def _was_declined(call: ToolResult) -> bool:
    return call.seconds is None and not call.ok and not call.problem


def is_in_vain(step: Step) -> bool:
    """Whether each of its calls failed or gave nothing."""
    gave = (split_notes(call.observation)[0] if call.ok else "" for call in step.calls)
    return bool(step.calls) and all(map(_NOTHING.fullmatch, gave))


def _numbers(text: str) -> set[float]:
    found = *find_numbers(text), *find_spelled_numbers(text)
    return {float(value) for number in found for value in (number.digits, number.amount)}


def _best_passages(searches: Sequence[ToolResult]) -> str:
    """The first of each search's passages: the rest are slow to read, and mislead a small model."""
    texts, notes = zip(*(split_notes(search.observation) for search in searches), strict=True)
    ranks = zip_longest(*(text.split("\n\n") for text in texts), fillvalue="")
    whole = "\n\n".join(dict.fromkeys(filter(None, chain(*ranks))))
    if (end := whole.find("\n\n", _PASSAGES_CHARS)) < 0:
        return with_notes(whole, chain(*notes))
    return with_notes(whole[:end], chain(*notes, ["Weaker matches are left out."]))


def _labelled(observation: str) -> str:
    """A few rows with each value beside its column's name, or a small model mixes them up."""
    text, notes = split_notes(observation)
    if not 1 <= text.count("\n") <= _LABELLED_ROWS or len(text) > _PASSAGES_CHARS:
        return observation
    names, *rows = csv.reader(text.split("\n"))
    if text.startswith(("Error", "Saved")) or any(len(row) != len(names) for row in rows):
        return observation
    lines = (", ".join(map(": ".join, zip(names, row, strict=True))) for row in rows)
    return with_notes("\n".join(lines), notes)
