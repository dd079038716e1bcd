"""Everything that can happen in a run. The screen, JSON, the store and the library read these."""

from dataclasses import dataclass
from typing import Literal

from react_cli.messages import Result, Spend, Step, ToolCall, ToolResult


@dataclass(frozen=True)
class Thinking:
    """The model has been asked."""

    step: int


@dataclass(frozen=True)
class Delta:
    """A piece of text as it streams. Provisional: `Thought` and `Finished` have the last word."""

    kind: Literal["thought", "answer"]
    text: str


@dataclass(frozen=True)
class Restart:
    """A second try went another way: forget this step's deltas so far."""


@dataclass(frozen=True)
class Waiting:
    """A request failed, and will be sent again after a pause."""

    reason: str
    seconds: float


@dataclass(frozen=True)
class Thought:
    """The model's turn is over; `final` when it went on to answer."""

    text: str
    final: bool
    seconds: float
    spent: tuple[Spend, ...]


@dataclass(frozen=True)
class Action:
    call: ToolCall


@dataclass(frozen=True)
class Observation:
    result: ToolResult


@dataclass(frozen=True)
class StepDone:
    step: Step


@dataclass(frozen=True)
class Notice:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Progress:
    """Part of a long job is done, such as a download."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class Finished:
    result: Result


Event = (
    Thinking
    | Delta
    | Restart
    | Waiting
    | Thought
    | Action
    | Observation
    | StepDone
    | Notice
    | Progress
    | Finished
)
