"""What the model gets to see of a conversation that may not fit its window.

The view changes only when it must, and then by a lot, so that between two such times the prompt
only grows at its end and the provider's cache keeps hitting.
"""

from collections.abc import Iterable
from dataclasses import replace

from react_cli.engine.seams import Model, Stream, estimate_tokens
from react_cli.engine.summary import digest, summarise
from react_cli.errors import ProviderError
from react_cli.events import Notice
from react_cli.messages import (
    Answer,
    Json,
    Message,
    Prompt,
    Question,
    RequestUsage,
    Step,
    ToolCall,
    ToolResult,
    ToolSpec,
    to_json,
)

_FULL = 0.8  # of the window; the rest is for the reply
_AFTER_SHRINKING = 0.6  # of the room
_PAGE_CHARS = 8000
_OLD_OBSERVATION_CHARS = 100
_IMAGE_TOKENS = 800
READ_MORE = ToolSpec(
    "read_more",
    "Read on in a clipped text, from a position or from where a phrase next appears.",
    {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "start": {"type": "integer", "default": 0},
            "find": {"type": "string", "default": ""},
        },
        "required": ["id"],
    },
    returns="str",
)
_FOOTER_CHARS = 120
_LEAD_CHARS = 100


class Context:
    def __init__(
        self,
        system: str,
        tools: tuple[ToolSpec, ...],
        model: Model,
        summary: str = "",
        answer_schema: Json | None = None,
    ) -> None:
        self._system, self._tools, self._answer_schema = system, tools, answer_schema
        self._fixed = 150 + estimate_tokens(system + to_json([spec.definition for spec in tools]))
        self._model = model
        self.clipped = ClippedTexts()
        self.summary = summary  # of the turns that are no longer here
        self.turns_summarised = 0
        self._whole: list[Message] = []
        self._shown: list[Message] = []
        self._size = 0
        self._question_at = 0
        self._dropped: list[Step] = []  # of this turn

    @property
    def _room(self) -> int:
        return int(self._model.window * _FULL) - self._fixed - estimate_tokens(self.summary)

    @property
    def share_used(self) -> float:
        return min(
            1.0, (self._size + self._fixed + estimate_tokens(self.summary)) / self._model.window
        )

    def add(self, message: Message) -> None:
        if isinstance(message, Question):
            self._question_at = len(self._shown)
        self._whole.append(message)
        self._shown.append(self._clipped(message, self._room))
        self._size += _size(self._shown[-1])

    def prompt(self, last_turn: bool) -> Prompt:
        summary = f"\n\nEarlier in this conversation: {self.summary}" if self.summary else ""
        has_pager = any(spec.name == READ_MORE.name for spec in self._tools)
        tools = (*self._tools, READ_MORE) if self.clipped and not has_pager else self._tools
        return Prompt(self._system + summary, self._shown, tools, last_turn, self._answer_schema)

    def fit(self) -> Stream[list[RequestUsage]]:
        """Shrink, the least valuable first, until the prompt fits."""
        spent: list[RequestUsage] = []
        if self._size <= self._room:
            return spent
        goal = int(self._room * _AFTER_SHRINKING)
        self._reshow(range(len(self._shown) - 1), old=True)
        self._reshow({self._question_at, len(self._shown) - 1}, old=False)
        if self._size > goal and self._question_at:
            yield Notice("Summarising earlier turns to make room.")
            spent = self.summarise_turns(goal)
        if self._size > goal:
            self._drop_steps(goal)
        if self._size > self._room + self._model.window * (1 - _FULL) / 2:
            raise ProviderError(
                f"The question and the tools need about {self._size + self._fixed:,} tokens, which "
                f"is too many for {self._model.name}. Shorten the question, pipe long text in "
                "beside a short one, or offer fewer tools with --tools."
            )
        return spent

    def summarise_turns(self, goal: int) -> list[RequestUsage]:
        """Replace the oldest whole turns with a summary, until `goal` tokens remain."""
        cut, size = 0, self._size
        while cut < self._question_at and (
            size > goal or not isinstance(self._shown[cut], Question)
        ):
            size -= _size(self._shown[cut])
            cut += 1
        old = self._whole[:cut]
        self.summary, spent = summarise(self._model, self.summary, old)
        self.turns_summarised += sum(isinstance(message, Question) for message in old)
        del self._whole[:cut], self._shown[:cut]
        self._question_at -= cut
        self._size = size
        return spent

    def _drop_steps(self, goal: int) -> None:
        """Fold this turn's oldest steps, each with its results, into a note on the question."""
        first = self._question_at + 1
        while self._size > goal and first < len(self._shown) - 1:
            self._size -= _size(self._shown.pop(first))
            if isinstance(step := self._whole.pop(first), Step):
                self._dropped.append(step)
        self._reshow([self._question_at], old=False)

    def _reshow(self, indexes: Iterable[int], old: bool) -> None:
        for index in indexes:
            shown = self._clipped(self._whole[index], 0 if old else self._room)
            if index == self._question_at and self._dropped and isinstance(shown, Question):
                note = digest(self._dropped, max(self._room // 2, 0))
                shown = replace(shown, text=f"{shown.text}\n\nYour earlier steps:\n{note}")
            self._size += _size(shown) - _size(self._shown[index])
            self._shown[index] = shown

    def _clipped(self, message: Message, room: int) -> Message:
        """The message with its long parts cut to their share of `room` tokens."""
        if isinstance(message, Question):
            attached = self._clip(message.attached, room // 2)
            return replace(message, attached=attached, images=message.images if room else ())
        if isinstance(message, Answer):
            return message
        share = min(_PAGE_CHARS // 4, room // 3 // max(1, len(message.calls)))
        if room:
            self.clipped.size = max(_OLD_OBSERVATION_CHARS, min(_PAGE_CHARS, room // 3 * 4))
        calls = tuple(
            replace(call, observation=self._clip(call.observation, share)) for call in message.calls
        )
        shown = replace(message, calls=calls, rejected=message.rejected[: max(200, share * 2)])
        if room and _size(shown) < room // 2:
            return shown
        calls = tuple(replace(call, args=_short(call.args)) for call in calls)
        return replace(shown, thought=message.thought[:300], calls=calls)

    def _clip(self, text: str, tokens: int) -> str:
        sample = text[: tokens * 4]
        chars_a_token = 4 if sample.isascii() else len(sample) / estimate_tokens(sample)
        return self.clipped.clip(text, max(_OLD_OBSERVATION_CHARS, int(tokens * chars_a_token)))


def _short(args: Json) -> Json:
    return {k: f"{v[:300]}…" if isinstance(v, str) and len(v) > 300 else v for k, v in args.items()}


def _size(message: Message) -> int:
    if isinstance(message, Question):
        return 8 + estimate_tokens(message.whole) + _IMAGE_TOKENS * len(message.images)
    if isinstance(message, Answer):
        return 8 + estimate_tokens(message.text)
    calls = sum(40 + estimate_tokens(to_json(c.args) + c.observation) for c in message.calls)
    return 8 + calls + estimate_tokens(message.thought + message.note + message.rejected)


class ClippedTexts:
    def __init__(self) -> None:
        self._texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self.size = 8000  # characters a page

    def __bool__(self) -> bool:
        return bool(self._texts)

    def clip(self, text: str, size: int) -> str:
        if len(text) <= size + _FOOTER_CHARS:
            return text
        if text not in self._numbers:
            self._texts.append(text)
            self._numbers[text] = len(self._texts)
        return self._page(self._numbers[text], 0, size)

    def read(self, call: ToolCall) -> ToolResult:
        number, start = call.args["id"], max(0, call.args.get("start", 0))
        if not 1 <= number <= len(self._texts):
            return call.result(f"Error: no text has id {number}.", ok=False)
        if phrase := call.args.get("find"):
            found = self._texts[number - 1].lower().find(phrase.lower(), start)
            if found < 0:
                return call.result("That phrase is not there.", ok=True)
            start = max(0, found - _LEAD_CHARS)
        page = self._page(number, start, self.size) or "That is past the end."
        return call.result(page, ok=True)

    def _page(self, number: int, start: int, size: int) -> str:
        text, end = self._texts[number - 1], start + size
        if end >= len(text):
            return text[start:]
        left = len(text) - end
        more = f"{READ_MORE.name}(id={number}, start={end})"
        return f"{text[start:end]}\n[clipped: {left} more characters; use {more}]"
