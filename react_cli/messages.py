"""The values that a conversation is made of."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Status = Literal["answered", "refused", "cut_off", "max_steps", "stuck", "interrupted", "error"]
Origin = Literal["user", "attached", "tool", "model"]
Role = Literal["", "documents", "tables", "memories", "sums", "catch-all"]
WORKED_OUT = "worked out"  # a receipt's source, where its excerpt is the working
PROGRAMS = ("run_shell", "run_python")  # the built-ins whose effects cannot be undone
_NOTE = re.compile(r"\[Note: (.*)\]")


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def new_call_id() -> str:
    """Nine letters and digits: the one form that every provider accepts."""
    return os.urandom(5).hex()[:9]


def with_notes(text: str, notes: Iterable[str]) -> str:
    """A tool's result, followed by what it skipped, cut or assumed: for the model and the user."""
    return "\n".join([text, *(f"[Note: {' '.join(note.split())}]" for note in notes)])


def split_notes(observation: str) -> tuple[str, list[str]]:
    """The reverse of `with_notes`."""
    notes, end = [], len(observation)
    while note := _NOTE.fullmatch(observation, start := observation.rfind("\n", 0, end) + 1, end):
        notes.append(note[1])
        end = max(0, start - 1)
    return observation[:end], notes[::-1]


@dataclass(frozen=True)
class ToolSpec:
    """What the model is told about a tool, and how we run it."""

    name: str
    description: str
    parameters: Json  # a JSON Schema
    confirm: bool = False
    timeout: float | None = None
    retries: int = 0
    keys: tuple[str, ...] = ()  # model keys that the tool may see
    url_argument: str | None = None  # holds an address, which must have a known source
    confirm_argument: str | None = None  # a call that gives this argument needs approval
    web: bool = False  # it sends its arguments out, and its results are links as the web gave them
    builtin: bool = False
    alone: bool = False  # it changes the folder, so no other call overlaps it or its approval
    hint: str = ""  # its line in a small model's menu
    role: Role = ""  # of a built-in: what it reads or is for, which decides when it is offered

    @property
    def definition(self) -> Json:
        """The part that is sent to a model."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    @property
    def properties(self) -> dict[str, Json]:
        declared = self.parameters.get("properties") or {}
        return {name: s if isinstance(s, dict) else {} for name, s in declared.items()}

    @property
    def required(self) -> list[str]:
        return list(self.parameters.get("required") or ())


@dataclass(frozen=True)
class ToolCall:
    """A call that the model asked for. One with a `problem` is answered but never run."""

    tool: str
    args: Json
    id: str = field(default_factory=new_call_id)
    problem: str | None = None
    confirm: bool = False  # the user is to be asked, whatever the tool

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(f'{k}={to_json(v)}' for k, v in self.args.items())})"

    def result(self, observation: str, ok: bool, seconds: float | None = None) -> "ToolResult":
        return ToolResult(**vars(self), observation=observation, ok=ok, seconds=seconds)

    def request(self, **details: Any) -> "Request":
        return Request(**vars(self), **details)


@dataclass(frozen=True, kw_only=True)
class Request(ToolCall):
    """A call as it is put to the user."""

    diff: str = ""  # of the file that it writes
    remark: str = ""  # what else they should know
    needs_own_yes: bool = False  # no rule covers it
    is_confined: bool = False  # it would run in the sandbox
    rules: tuple[str, ...] = ()  # those that an "always" would add


@dataclass(frozen=True)
class Change:
    """One write of a file, with what it takes to undo it."""

    path: str  # absolute, with links resolved
    was: str  # the digest of its bytes before, or "" if there was no file
    now: str
    diff: str
    earlier: bytes | None = field(default=None, repr=False)  # compressed
    is_private: bool = False  # the earlier bytes hold a secret, so they are never saved
    new_folders: int = 0  # how many were made for it


@dataclass(frozen=True, kw_only=True)
class ToolResult(ToolCall):
    """A call together with what came of it."""

    observation: str
    ok: bool
    seconds: float | None = None  # None when the tool did not run
    traceback: str = ""  # for the user's eyes: never sent or saved
    images: dict[str, str] = field(default_factory=dict)  # data: URLs, by where each was saved
    read: dict[str, str] = field(default_factory=dict)  # each file's digest, as it was read
    changes: tuple[Change, ...] = ()
    steps: tuple["Step", ...] = ()  # if the tool was another agent: its work, and its cost
    spent: tuple["RequestUsage", ...] = ()


@dataclass(frozen=True)
class Decision:
    """What an approval callback may return, where True or False does not say enough."""

    run: bool = True
    args: Json | None = None  # run with these instead
    reason: str = ""  # why not: the model sees it
    observation: str | None = None  # stands in for the tool's result
    always: bool = False  # and allow the request's `rules` for the rest of the conversation


class Passage(NamedTuple):
    """A text, and whose it is. Approval and receipts believe each origin to its own degree."""

    origin: Origin
    text: str
    call: ToolResult | None = None  # that gave it, or whose arguments it is


@dataclass(frozen=True)
class Question:
    """The user's words, kept apart from material that they only passed along."""

    text: str
    attached: str = ""
    images: tuple[str, ...] = ()  # data: URLs
    origin: Origin = "user"  # of `text`, which is "attached" if it was piped in
    notices: tuple[str, ...] = ()  # what was skipped or assumed in gathering it
    read: dict[str, str] = field(default_factory=dict, hash=False)  # each attached file's digest

    @property
    def passages(self) -> list[Passage]:
        return [Passage(self.origin, self.text), Passage("attached", self.attached)]

    @property
    def whole(self) -> str:
        return f"{self.attached}\n\n{self.text}" if self.attached else self.text


@dataclass(frozen=True)
class Step:
    """A thought and its calls; or a reply that we could not accept, and the note saying why."""

    thought: str = ""
    calls: tuple[ToolResult, ...] = ()
    note: str = ""
    rejected: str = ""
    provider_data: Json = field(default_factory=dict)  # what its model needs back

    @property
    def notices(self) -> list[str]:
        return [f"{c.tool}: {note}" for c in self.calls for note in split_notes(c.observation)[1]]

    @property
    def images(self) -> list[str]:
        return [url for call in self.calls for url in call.images.values() if url]

    @property
    def all_calls(self) -> list[ToolResult]:
        """With those of the agents that it called, in the order in which they ended."""
        return [
            each
            for call in self.calls
            for each in (*(inner for step in call.steps for inner in step.all_calls), call)
        ]

    @property
    def passages(self) -> list[Passage]:
        """What the model wrote comes first. A failed call gave only our words, or its output."""
        written = [Passage("model", to_json(call.args), call) for call in self.calls]
        gave = [c for c in self.calls if c.ok or (c.tool in PROGRAMS and c.seconds is not None)]
        given = [Passage("tool", split_notes(c.observation)[0], c) for c in gave]
        return [Passage("model", self.thought), *written, *given]


@dataclass(frozen=True)
class Answer:
    text: str
    provider_data: Json = field(default_factory=dict)

    @property
    def passages(self) -> list[Passage]:
        return [Passage("model", self.text)]


Message = Question | Step | Answer


@dataclass(frozen=True)
class Prompt:
    """What a model is asked, before a protocol gives it a form."""

    system: str
    messages: list[Message]
    tools: tuple[ToolSpec, ...]
    last_turn: bool = False  # the model must answer now
    answer_schema: Json | None = None

    @property
    def question_at(self) -> int:
        """The place of the latest question among the messages."""
        return max(at for at, each in enumerate(self.messages) if isinstance(each, Question))

    @property
    def question(self) -> Question:
        return next(each for each in reversed(self.messages) if isinstance(each, Question))


@dataclass(frozen=True)
class RequestUsage:
    """The tokens of one request."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    model: str = ""
    vendor: str | None = None  # as the price table names it
    billed_usd: float | None = None  # where the server itself says
    cache_write_tokens: int = 0

    @property
    def cost_usd(self) -> float | None:
        if self.billed_usd is not None or self.vendor is None:
            return self.billed_usd
        import genai_prices  # slow to load, so only when a cost is shown

        tokens = genai_prices.Usage(
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cache_read_tokens=self.cached_tokens,
            cache_write_tokens=self.cache_write_tokens,
        )
        try:
            price = genai_prices.calc_price(tokens, self.model, provider_id=self.vendor)
        except (LookupError, ValueError):
            return None
        return float(price.total_price)


@dataclass(frozen=True)
class Usage:
    requests: tuple[RequestUsage, ...] = ()
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.requests + other.requests, self.seconds + other.seconds)

    @property
    def input_tokens(self) -> int:
        return sum(request.input_tokens for request in self.requests)

    @property
    def output_tokens(self) -> int:
        return sum(request.output_tokens for request in self.requests)

    @property
    def cost_usd(self) -> float | None:
        """None when any part of it is unknown."""
        costs = [request.cost_usd for request in self.requests]
        return None if not costs or None in costs else sum(cost or 0.0 for cost in costs)


@dataclass(frozen=True)
class Reply:
    """One turn of the model, as read: calls, or an answer, or a problem to tell it about."""

    thought: str = ""
    calls: tuple[ToolCall, ...] = ()
    answer: str | None = None
    problem: str = ""
    text: str = ""  # as it was written
    provider_data: Json = field(default_factory=dict)
    spent: tuple[RequestUsage, ...] = ()
    cut_off: bool = False  # the answer ended at the output limit

    def as_step(self, results: tuple[ToolResult, ...]) -> Step:
        return Step(
            self.thought,
            results,
            self.problem,
            self.text if self.problem else "",
            self.provider_data,
        )


@dataclass(frozen=True)
class Receipt:
    """Where a figure or an address in the answer was found; `source` is None for nowhere."""

    text: str
    source: str | None = None
    excerpt: str = ""  # or its working, if it was worked out from figures that have a source
    assumed: tuple[str, ...] = ()  # what it was calculated from that nobody gave

    @property
    def assumptions(self) -> str:
        return f", from {' and '.join(self.assumed)}, which nobody gave" if self.assumed else ""


@dataclass(frozen=True)
class Result:
    """One question and everything that came of it."""

    question: Question
    answer: str = ""
    status: Status = "interrupted"
    steps: tuple[Step, ...] = ()
    usage: Usage = Usage()
    receipts: tuple[Receipt, ...] = ()
    notices: tuple[str, ...] = ()  # everything that was skipped, cut or assumed
    model: str = ""
    conversation: str | None = None
    entry: int | None = None  # its place in the store
    error: str | None = None
    value: Any = None  # the validated answer, when a schema was given
    provider_data: Json = field(default_factory=dict)

    @property
    def unsourced(self) -> list[str]:
        return [receipt.text for receipt in self.receipts if receipt.source is None]

    @property
    def calls(self) -> list[ToolResult]:
        return [call for step in self.steps for call in step.calls]

    @property
    def changes(self) -> list[Change]:
        return [each for step in self.steps for call in step.all_calls for each in call.changes]

    @property
    def messages(self) -> list[Message]:
        # Providers want an assistant's turn between two questions, however the first one ended.
        unfinished = self.status in ("interrupted", "error") or not self.answer
        closing = f"{self.answer} {'(This turn ended before an answer.)' * unfinished}".strip()
        return [self.question, *self.steps, Answer(closing, self.provider_data)]


@dataclass
class Conversation:
    id: str | None = None
    turns: list[Result] = field(default_factory=list)
    summary: str = ""  # stands in for the first `summarised` turns, in prompts only
    summarised: int = 0
    setup: Json = field(default_factory=dict)  # the model and the options that it was held with
