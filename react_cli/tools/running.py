"""A tool, wherever it runs; and those that run in our own process, as the library's do."""

import os
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from react_cli.errors import ConfigError, ToolError
from react_cli.messages import Json, ToolSpec
from react_cli.tools.functions import Function, submit, wait_here
from react_cli.tools.schema import describe
from react_cli.tools.sharing import Mode, modes
from react_cli.tools.threads import Lane, in_background, result_of

BUILTIN_FOLDER = Path(__file__).resolve().parent / "builtin"


class Source(NamedTuple):
    """A plugin file or an MCP server."""

    name: str  # a file's path, or "mcp:" and a server's name
    stamp: str  # changes whenever the source's tools may have
    server: Json | None = None
    trust: str | None = None  # the part of the project that has to be trusted for it to run
    pins: dict[str, str] | None = None  # the digest of each file of that part, when it was

    @property
    def version(self) -> tuple[str, str]:
        return self.name, self.stamp

    @property
    def target(self) -> Json:
        """What a worker loads."""
        return {"name": self.name, "server": self.server, "pins": self.pins}

    @property
    def is_builtin(self) -> bool:
        return os.path.dirname(self.name) == str(BUILTIN_FOLDER)


class Overdue(TimeoutError):
    """A call that outlasted its limit, and may be running still."""

    def __init__(self, has_ended: Callable[[], bool]) -> None:
        self.has_ended = has_ended


class Job(NamedTuple):
    """One call, as its tool gets it."""

    args: Json
    typed: list[str]  # those of the arguments that the user typed
    timeout: float
    wanted: "Future[None]"  # cancelled once nobody waits for the result
    loop: Any  # the caller's event loop, if it has one
    id: str  # the call's
    effects: Json  # fields of the result, besides its text, for the tool to fill in


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Job], str]
    source: Source | None = None
    mode: Mode = "parallel"


class FunctionTools:
    """Functions as tools. They are taken together, since they may share state."""

    def __init__(self, targets: Iterable[Any]) -> None:
        self._functions = list(map(Function, targets))
        self._specs = list(map(_spec_of, self._functions))

    @cached_property
    def tools(self) -> list[Tool]:
        """Settled at the first question, by when a script has made what its functions use."""
        each = zip(self._functions, self._specs, modes(self._functions), strict=True)
        lane = Lane()
        return [Tool(spec, partial(_run, f, mode, lane), mode=mode) for f, spec, mode in each]


def _spec_of(function: Function) -> ToolSpec:
    try:
        return describe(function)
    except (ToolError, TypeError, ValueError, NameError) as error:
        raise ConfigError(f"{function.name} cannot be a tool: {error}.") from error


def _run(function: Function, mode: Mode, lane: Lane, job: Job) -> str:
    def on_shared_loop(awaitable: Awaitable[Any]) -> Any:
        task = submit(awaitable, job.loop)
        job.wanted.add_done_callback(lambda _: task.cancel())
        return task.result()

    def call() -> str:
        wait = wait_here if mode == "home" and not job.loop else on_shared_loop
        return function(job.args, job.typed, lambda: not job.wanted.done(), wait)

    if mode == "home" and not job.loop:
        return call()  # we are on the caller's thread: see `Toolbox.needs_caller`
    if mode == "home" and not function.is_async:
        outcome = in_background(call, job.loop.call_soon_threadsafe)
    elif mode == "turns":
        outcome = in_background(call, lane.start)
    else:
        outcome = in_background(call)
    try:
        return result_of(outcome, job.timeout)
    except TimeoutError:  # no thread can be killed
        raise Overdue(outcome.done) from None
