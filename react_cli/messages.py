"""The values that a conversation is made of."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Status = Literal["answered", "max_steps", "stuck", "interrupted", "error"]


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def new_call_id() -> str:
    """Nine letters and digits: the one form that every provider accepts."""
    return os.urandom(5).hex()[:9]


@dataclass(frozen=True)
class ToolSpec:
    """What the model is told about a tool, and how we run it."""

    name: str
    description: str
    parameters: Json  # a JSON Schema
    returns: str = ""  # the result's Python type, where annotated
    confirm: bool = False
    timeout: float | None = None
    retries: int = 0
    keys: tuple[str, ...] = ()  # model keys that the tool may see
    url_argument: str | None = None  # holds an address, which must have a known source
    builtin: bool = False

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

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(f'{k}={to_json(v)}' for k, v in self.args.items())})"

    def result(self, observation: str, ok: bool, seconds: float | None = None) -> "ToolResult":
        return ToolResult(**vars(self), observation=observation, ok=ok, seconds=seconds)


@dataclass(frozen=True, kw_only=True)
class ToolResult(ToolCall):
    """A call together with what came of it."""

    observation: str
    ok: bool
    seconds: float | None = None  # None when the tool did not run


@dataclass(frozen=True)
class Decision:
    """What an approval callback may return, where True or False does not say enough."""

    run: bool = True
    args: Json | None = None  # run with these instead
    reason: str = ""  # why not: the model sees it
    observation: str | None = None  # stands in for the tool's result


@dataclass(frozen=True)
class Question:
    """The user's words, kept apart from material that they only passed along."""

    text: str
    attached: str = ""
    images: tuple[str, ...] = ()  # data: URLs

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
    provider_data: Json = field(default_factory=dict)  # what the model that wrote this needs back


@dataclass(frozen=True)
class Answer:
    text: str
    provider_data: Json = field(default_factory=dict)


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

    @property
    def cost_usd(self) -> float | None:
        if self.billed_usd is not None or self.vendor is None:
            return self.billed_usd
        tokens = self.input_tokens, self.output_tokens, self.cached_tokens
        return price(self.vendor, self.model, *tokens)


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
    excerpt: str = ""


@dataclass(frozen=True)
class Result:
    """One question and everything that came of it."""

    question: Question
    answer: str = ""
    status: Status = "interrupted"
    steps: tuple[Step, ...] = ()
    usage: Usage = Usage()
    receipts: tuple[Receipt, ...] = ()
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
    def messages(self) -> list[Message]:
        # Providers want an assistant's turn between two questions, however the first one ended.
        closing = self.answer or "(This turn ended before an answer.)"
        return [self.question, *self.steps, Answer(closing, self.provider_data)]


def price(vendor: str, model: str, tokens_in: int, tokens_out: int, cached: int) -> float | None:
    """US dollars, or None for a model that the table does not know."""
    from genai_prices import Usage, calc_price  # slow to load, so only when a cost is shown

    usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=cached)
    try:
        return float(calc_price(usage, model, provider_id=vendor).total_price)
    except (LookupError, ValueError):
        return None
