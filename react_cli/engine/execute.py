"""Carry out a step's calls: check them, ask where we must, and run them side by side."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial
from typing import Any

from react_cli.engine.seams import Stream, Tools, drain
from react_cli.errors import ToolError
from react_cli.events import Action, Observation
from react_cli.messages import Decision, Message, ToolCall, ToolResult
from react_cli.tools.approval import NO_ONE_TO_ASK, Approver, Provenance, as_decision
from react_cli.tools.arguments import bind, unknown_tool
from react_cli.tools.threads import in_background

_AT_ONCE = 32
_DECLINED = "This call was declined and not run"
_NOT_STARTED = "Interrupted before it ran."
_UNFINISHED = "Interrupted while running. It may have had an effect."


def was_refused(call: ToolResult) -> bool:
    """Whether it needed approval when there was nobody to ask."""
    return not call.ok and call.observation == f"{_DECLINED}: {NO_ONE_TO_ASK.reason}"


class Executor:
    def __init__(
        self,
        tools: Tools,
        approve: Approver | None,
        review: Approver | None = None,
        own_tools: Mapping[str, Callable[[ToolCall], ToolResult]] | None = None,
    ) -> None:
        """`approve` is asked about calls that need it; `review`, if given, about every call."""
        self.tools, self._own_tools = tools, own_tools or {}
        self._approve, self._review = approve, review
        self.provenance = Provenance()
        self.save: Callable[[ToolResult], None] = lambda _: None  # as a call starts, and ends
        self.loop: Any = None  # the caller's event loop, for a callback that is async

    def observe(self, message: Message) -> None:
        self.provenance.add(message.passages)

    def carry_out(self, calls: tuple[ToolCall, ...]) -> tuple[ToolResult, ...]:
        """For when no one is watching the events."""
        batch = Batch(self, calls)
        try:
            drain(batch.run())
        finally:
            results = batch.finish()
        return results

    def clear(self, call: ToolCall) -> ToolCall:
        """The call as it may run, or its result if it is not to run."""
        if call.problem:
            return call.result(f"Error: {call.problem}", ok=False)
        if (spec := self.tools.spec(call.tool)) is None:
            if call.tool in self._own_tools:
                return self._own_tools[call.tool](call)
            names = (each.name for each in self.tools.specs)
            return call.result(f"Error: {unknown_tool(call.tool, names)}", ok=False)
        decision = self._decide(call)
        if decision.observation is not None:
            return call.result(decision.observation, ok=True)
        if not decision.run:
            reason = f": {decision.reason}" if decision.reason else "."
            return call.result(_DECLINED + reason, ok=False)
        if decision.args is None:
            return call
        try:
            return replace(call, args=bind(spec, decision.args))
        except ToolError as error:
            return call.result(f"Error: {error}", ok=False)

    def start(self, call: ToolCall) -> Future[ToolResult]:
        spec = self.tools.spec(call.tool)
        typed = self.provenance.typed(call, spec) if spec else []
        self.save(call.result(_UNFINISHED, ok=False))
        return in_background(partial(self.tools.run, call, typed))

    def _decide(self, call: ToolCall) -> Decision:
        if not (self._review or self.provenance.needs_approval(call, self.tools.spec)):
            return Decision()
        ask = self._review or self._approve
        return as_decision(ask(call), self.loop) if ask else NO_ONE_TO_ASK


class Batch:
    """The calls of one step, reported in the order in which they were asked for."""

    def __init__(self, executor: Executor, calls: tuple[ToolCall, ...]) -> None:
        self._executor, self._calls = executor, list(calls)  # each is replaced by its result
        self._running: dict[Future[ToolResult], int] = {}

    def run(self) -> Stream[None]:
        calls = self._calls
        for index, call in enumerate(calls):
            yield Action(call)
            calls[index] = self._executor.clear(call)
        # Calls start only from this thread, so none can start after Ctrl-C.
        waiting = deque(at for at, call in enumerate(calls) if not isinstance(call, ToolResult))
        for index in range(len(calls)):
            while not isinstance(result := calls[index], ToolResult):
                while waiting and len(self._running) < _AT_ONCE:
                    at = waiting.popleft()
                    self._running[self._executor.start(calls[at])] = at
                # With a time limit, since Windows cannot interrupt a wait that has none.
                for ended in wait(self._running, 0.1, FIRST_COMPLETED).done:
                    calls[self._running[ended]] = ended.result()
                    del self._running[ended]
                    self._executor.save(ended.result())
            yield Observation(result)

    def finish(self) -> tuple[ToolResult, ...]:
        """A result for every call. Those that are still running are stopped."""
        calls, unfinished = self._calls, []
        for running, at in self._running.items():
            if running.done():
                calls[at] = running.result()
            else:
                unfinished.append(calls[at])
                calls[at] = calls[at].result(_UNFINISHED, ok=False)
        for call in unfinished:
            self._executor.tools.stop(call)
        return tuple(
            call if isinstance(call, ToolResult) else call.result(_NOT_STARTED, ok=False)
            for call in calls
        )
