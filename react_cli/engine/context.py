"""What the model gets to see of a conversation that may not fit its window.

The view changes only when it must, and then by a lot, so that between two such times the prompt
only grows at its end and the provider's cache keeps hitting.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from react_cli.engine.offer import FIND_TOOLS, Offer, find_tools
from react_cli.engine.paging import READ_MORE, ClippedTexts
from react_cli.engine.seams import Model, OwnTool, Stream, Tools, estimate_tokens
from react_cli.engine.summary import summarise, transcript
from react_cli.errors import ProviderError
from react_cli.events import Notice
from react_cli.messages import (
    PROGRAMS,
    Answer,
    Conversation,
    Json,
    Message,
    Prompt,
    Question,
    RequestUsage,
    Step,
    ToolResult,
    ToolSpec,
    to_json,
)

_REPLY_SHARE, _MOST_REPLY_TOKENS = 0.2, 16_000  # of the window, kept free
_AFTER_SHRINKING = 0.6  # of the room
_LEAST_PAGE_TOKENS, _MOST_PAGE_TOKENS = 2000, 25_000
_OLD_OBSERVATION_CHARS = 100
_IMAGE_TOKENS = 800
_PROTOCOL_TOKENS = 150  # of the words that a protocol adds to the system prompt
_READ_EARLIER = f"Use {READ_MORE.name}(id=0) to read or search those turns in full."


class Context:
    def __init__(
        self,
        system: str,
        tools: Tools,
        model: Model,
        earlier: Conversation,
        answer_schema: Json | None = None,
    ) -> None:
        self._system, self._tools, self._answer_schema = system, tools, answer_schema
        self._offer = Offer()
        self._offered: tuple[ToolSpec, ...] = ()
        self._fixed = self._without_tools = _PROTOCOL_TOKENS + estimate_tokens(system)
        self._update_offer()
        self._model = model
        self.summary, self.summarised = earlier.summary, earlier.summarised
        self._gone = [m for turn in earlier.turns[: self.summarised] for m in turn.messages]
        self._may_summarise = True
        self._clipped = ClippedTexts(lambda: transcript(self._gone))
        self._whole: list[Message] = []
        self._shown: list[Message] = []
        self._size = self._question_at = 0
        self._dropped: list[Step] = []  # of this turn
        for turn in earlier.turns[self.summarised :]:
            for message in turn.messages:
                self.add(message)

    @property
    def own_tools(self) -> dict[str, OwnTool]:
        ours: dict[str, OwnTool] = {
            READ_MORE.name: lambda call: self._clipped.read(call, self._page_chars),
            FIND_TOOLS: lambda call: find_tools(self._tools.specs, call),
        }
        return {name: run for name, run in ours.items() if self._tools.spec(name) is None}

    @property
    def share_used(self) -> float:
        used = self._size + self._fixed + estimate_tokens(self.summary)
        return min(1.0, used / self._model.window)

    @property
    def _for_the_reply(self) -> int:
        return int(min(self._model.window * _REPLY_SHARE, _MOST_REPLY_TOKENS))

    @property
    def _room(self) -> int:
        taken = self._for_the_reply + self._fixed + estimate_tokens(self.summary)
        return self._model.window - taken

    @property
    def _page_chars(self) -> int:
        return max(_OLD_OBSERVATION_CHARS, min(self._page_tokens, self._room // 3) * 4)

    @property
    def _page_tokens(self) -> int:
        """The most of one observation that is shown: a sixteenth of the window, within bounds."""
        return min(max(self._model.window // 16, _LEAST_PAGE_TOKENS), _MOST_PAGE_TOKENS)

    def add(self, message: Message) -> None:
        if isinstance(message, Question):
            self._question_at = len(self._shown)
        elif isinstance(message, Step):
            self._offer.observe(message)
        self._whole.append(message)
        self._shown.append(self._fitted(message, self._room))
        self._size += _size(self._shown[-1])

    def prompt(self, last_turn: bool) -> Prompt:
        system, tools = self._system, self._offered
        if self._gone:
            summary = self.summary or "(left out)"
            system += f"\n\nEarlier in this conversation: {summary}\n{_READ_EARLIER}"
        if (self._clipped or self._gone) and all(spec.name != READ_MORE.name for spec in tools):
            tools += (READ_MORE,)
        return Prompt(system, self._shown, tools, last_turn, self._answer_schema)

    def fit(self) -> Stream[list[RequestUsage]]:
        """Shrink, the least valuable first, until the prompt fits. Say what was cut."""
        spent: list[RequestUsage] = []
        self._update_offer()
        if self._size > self._room:
            spent = yield from self._shrink()
        if self._size > self._room + self._for_the_reply / 2:
            raise ProviderError(
                f"The question and the tools need about {self._size + self._fixed:,} tokens, which "
                f"is too many for {self._model.name}. Shorten the question, pipe long text in "
                "beside a short one, or offer fewer tools with --tools."
            )
        for at in sorted({self._question_at, len(self._shown) - 1}):
            for what, whole, shown in _long_parts(self._whole[at], self._shown[at]):
                if len(shown) < len(whole):
                    cut = f"{what} has {len(whole):,} characters, too many to send whole."
                    rest = "The model gets a part, and can page through or search the rest."
                    yield Notice(f"{cut} {rest}", warning=True)
        return spent

    def compact(self) -> None:
        """Replace every turn with a summary."""
        self._question_at = len(self._shown)
        self._summarise(self._question_at)

    def _update_offer(self) -> None:
        if (offered := self._offer.among(self._tools.specs)) != self._offered:
            definitions = to_json([spec.definition for spec in offered])
            self._offered, self._fixed = offered, self._without_tools + estimate_tokens(definitions)

    def _shrink(self) -> Stream[list[RequestUsage]]:
        spent: list[RequestUsage] = []
        self._reshow(range(len(self._shown) - 1), room=0)
        self._reshow([len(self._shown) - 1], self._room)
        self._reshow_question()
        question = min(self._room, _size(self._shown[self._question_at]))
        goal = question + int((self._room - question) * _AFTER_SHRINKING)
        if len(self._shown) > 2 or self._question_at:
            yield Notice("Older parts of the conversation are shortened to fit the window.", True)
        if self._size > goal and self._question_at:
            cut = self._oldest_turns(self._size - goal)
            try:
                if self._may_summarise:
                    yield Notice("Summarising earlier turns to make room.")
                    spent, cut = self._summarise(cut), 0
            except ProviderError as error:
                self._may_summarise = False
                left_out = "so they are left out for this question, and stay readable"
                yield Notice(f"Could not summarise earlier turns, {left_out}. {error}", True)
            self._leave_out(cut)
        if self._size > goal:
            self._drop_steps(goal)
        return spent

    def _oldest_turns(self, tokens: int) -> int:
        """How many messages, in whole turns, hold that many tokens."""
        for at, message in enumerate(self._shown[: self._question_at]):
            if tokens <= 0 and isinstance(message, Question):
                return at
            tokens -= _size(message)
        return self._question_at

    def _summarise(self, count: int) -> list[RequestUsage]:
        self.summary, spent = summarise(self._model, self.summary, self._whole[:count])
        self.summarised += sum(isinstance(message, Question) for message in self._whole[:count])
        self._leave_out(count)
        return spent

    def _leave_out(self, count: int) -> None:
        self._gone += self._whole[:count]
        self._size -= sum(map(_size, self._shown[:count]))
        self._question_at -= count
        del self._whole[:count], self._shown[:count]

    def _drop_steps(self, goal: int) -> None:
        """Fold this turn's oldest steps, each with its results, into a note on the question."""
        first = self._question_at + 1
        while self._size > goal and first < len(self._shown) - 1:
            self._size -= _size(self._shown.pop(first))
            if isinstance(step := self._whole.pop(first), Step):
                self._dropped.append(step)
        self._reshow_question()

    def _reshow_question(self) -> None:
        """Once there are steps, an attachment has to leave them room."""
        at = self._question_at
        has_steps = at < len(self._shown) - 1
        shown = self._fitted(self._whole[at], self._room * 3 // 5 if has_steps else self._room)
        if self._dropped and isinstance(shown, Question):
            note = transcript(self._dropped, max(self._room // 3, 0))
            shown = replace(shown, text=f"{shown.text}\n\nYour earlier steps:\n{note}")
        self._show(at, shown)

    def _reshow(self, indexes: Iterable[int], room: int) -> None:
        for at in indexes:
            self._show(at, self._fitted(self._whole[at], room))

    def _show(self, at: int, shown: Message) -> None:
        self._size += _size(shown) - _size(self._shown[at])
        self._shown[at] = shown

    def _fitted(self, message: Message, room: int) -> Message:
        """The message with its long parts cut to their share of `room` tokens."""
        if isinstance(message, Question):
            if len(message.attached) < room * 8 and _size(message) <= room:
                return message
            attached = self._clip(message.attached, room // 2)
            return replace(message, attached=attached, images=message.images if room else ())
        if isinstance(message, Answer):
            return message
        share = room // 3 // max(1, len(message.calls))
        calls = tuple(self._fitted_call(call, share) for call in message.calls)
        shown = replace(message, calls=calls, rejected=message.rejected[: max(200, share * 2)])
        if room and _size(shown) < room // 2:
            return shown
        calls = tuple(replace(call, args=_short(call.args)) for call in calls)
        return replace(shown, thought=message.thought[:300], calls=calls)

    def _fitted_call(self, call: ToolResult, share: int) -> ToolResult:
        # Half of a skill would be followed as if it were all, and a command's verdict comes last.
        tokens = share if call.tool == "read_skill" else min(share, self._page_tokens)
        observation = self._clip(call.observation, tokens, with_end=call.tool in PROGRAMS)
        images = call.images if share >= _IMAGE_TOKENS // 2 else {}
        return replace(call, observation=observation, images=images)

    def _clip(self, text: str, tokens: int, with_end: bool = False) -> str:
        sample = text[: max(1, tokens * 4)]
        chars = tokens * len(sample) // estimate_tokens(sample)
        return self._clipped.clip(text, max(_OLD_OBSERVATION_CHARS, chars), with_end)


def _long_parts(whole: Message, shown: Message) -> Sequence[tuple[str, str, str]]:
    """What each part that may be clipped is called, and its text: whole, and as it is shown."""
    if isinstance(whole, Question) and isinstance(shown, Question):
        return [("The attached text", whole.attached, shown.attached)]
    if isinstance(whole, Step) and isinstance(shown, Step):
        pairs = zip(whole.calls, shown.calls, strict=True)
        return [
            (f"The result of {a.tool}", a.observation, b.observation)
            for a, b in pairs
            if a.tool != READ_MORE.name
        ]
    return []


def _short(args: Json) -> Json:
    return {k: f"{v[:300]}…" if isinstance(v, str) and len(v) > 300 else v for k, v in args.items()}


def _size(message: Message) -> int:
    if isinstance(message, Question):
        return 8 + estimate_tokens(message.whole) + _IMAGE_TOKENS * len(message.images)
    if isinstance(message, Answer):
        return 8 + estimate_tokens(message.text)
    calls = sum(40 + estimate_tokens(to_json(c.args) + c.observation) for c in message.calls)
    calls += _IMAGE_TOKENS * len(message.images)
    return 8 + calls + estimate_tokens(message.thought + message.note + message.rejected)
