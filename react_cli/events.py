"""Everything that can happen in a run. The screen, JSON, the store and the library read these."""

from typing import Literal, NamedTuple

from react_cli.messages import RequestUsage, Result, Step, ToolCall, ToolResult


class Thinking(NamedTuple):
    """The model has been asked."""

    step: int


class Delta(NamedTuple):
    """A piece of text as it streams. Provisional: `Thought` and `Finished` have the last word."""

    kind: Literal["thought", "answer"]
    text: str


class Restart(NamedTuple):
    """A second try went another way: forget this step's deltas so far."""


class Waiting(NamedTuple):
    """A request failed, and will be sent again after a pause."""

    reason: str
    seconds: float


class Thought(NamedTuple):
    """The model's turn is over; `final` when it went on to answer."""

    text: str
    final: bool
    seconds: float
    spent: tuple[RequestUsage, ...]


class Action(NamedTuple):
    call: ToolCall


class Output(NamedTuple):
    """What a running command has printed. Provisional: its `Observation` has the last word."""

    text: str


class Observation(NamedTuple):
    result: ToolResult


class StepDone(NamedTuple):
    step: Step


class Notice(NamedTuple):
    text: str
    warning: bool = False


class Progress(NamedTuple):
    """Part of a long job is done, such as a download."""

    label: str
    done: int
    total: int


class Nested(NamedTuple):
    """An event in the run of an agent that this one called."""

    agent: str
    event: "Event"


class Finished(NamedTuple):
    result: Result


Event = (
    Thinking
    | Delta
    | Restart
    | Waiting
    | Thought
    | Action
    | Output
    | Observation
    | StepDone
    | Notice
    | Progress
    | Nested
    | Finished
)


def nested(agent: str, event: Event) -> Event:
    """An event of a called agent, as its caller passes it on. What is for the user stays bare."""
    if isinstance(event, Notice):
        return event._replace(text=f"{agent}: {event.text}")
    return event if isinstance(event, Progress | Waiting) else Nested(agent, event)
