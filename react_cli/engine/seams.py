"""What the loop needs of a model and of its tools. Anything that fits will do."""

from collections.abc import Callable, Generator
from typing import Protocol, TypeVar

from react_cli.events import Event
from react_cli.messages import Prompt, Reply, Request, ToolCall, ToolResult, ToolSpec
from react_cli.tools.rules import Rules

T = TypeVar("T")
Stream = Generator[Event, None, T]  # yields events as it works, then returns its result
OwnTool = Callable[[ToolCall], ToolResult | Stream[ToolResult]]  # runs on the loop's own thread


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def window(self) -> int:
        """How many tokens, as `estimate_tokens` counts them, a request and its reply may hold.

        A model lowers it before it raises `ContextOverflow`.
        """

    def prepare(self) -> None:
        """Do the slow part of starting up, such as importing an SDK."""

    def connect(self) -> Stream[None]:
        """Get ready for a question, and settle `window`."""

    def reply(self, prompt: Prompt) -> Stream[Reply]: ...

    def close(self) -> None: ...


class Tools(Protocol):
    def spec(self, name: str) -> ToolSpec | None: ...

    @property
    def specs(self) -> tuple[ToolSpec, ...]: ...

    @property
    def rules(self) -> Rules: ...

    def preview(self, call: ToolCall) -> Request:
        """What the call would do. Raises ToolError if it is bound to fail."""

    def new_output(self) -> str:
        """What a running command has printed since the last look."""

    def run(self, call: ToolCall, typed: list[str]) -> ToolResult:
        """`typed` holds those of the call's arguments that the user typed. Never raises."""

    def needs_caller(self, call: ToolCall) -> bool:
        """Whether it has to run on the thread that drives the run."""

    def stop(self, call: ToolCall) -> None:
        """End a call that is still running, if that can be done."""


def estimate_tokens(text: str) -> int:
    """About four bytes a token. A server's own counts correct this through `Model.window`."""
    return (len(text) if text.isascii() else len(text.encode(errors="replace"))) // 4 + 1


def drain(stream: Stream[T], listen: Callable[[Event], object] = lambda _: None) -> T:
    """Run a stream to its end, and return its result."""
    while True:
        try:
            listen(next(stream))
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
