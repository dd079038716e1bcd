"""Carry out a step's calls: check them, ask where we must, and run them side by side."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import cast

from react_cli.engine.seams import OwnTool, Stream, Tools, drain
from react_cli.errors import ToolError
from react_cli.events import Action, Nested, Observation, Output, StepDone
from react_cli.files import embeddings
from react_cli.messages import Decision, Message, Step, ToolCall, ToolResult, ToolSpec, with_notes
from react_cli.tools.approval import NO_ONE_TO_ASK, Approver, Provenance, as_decision
from react_cli.tools.arguments import bind, unknown_tool
from react_cli.tools.rules import Rule, offer
from react_cli.tools.threads import Lane, in_background

_AT_ONCE = 32
_WINDING_UP_SECONDS = 10
_BY_MEANING = ("search_documents", "recall")
_DECLINED = "This call was declined and not run"
_NOT_STARTED = "Interrupted before it ran."
_UNFINISHED = "Interrupted while running. It may have had an effect."


class _Denied(Exception):
    """A rule forbids the call."""


def was_refused(call: ToolResult) -> bool:
    """Whether it needed approval when there was nobody to ask."""
    return not call.ok and call.observation == f"{_DECLINED}: {NO_ONE_TO_ASK.reason}"


class Executor:
    def __init__(
        self,
        tools: Tools,
        approve: Approver | None,
        review: Approver | None = None,
        own_tools: Mapping[str, OwnTool] | None = None,
    ) -> None:
        """`approve` is asked about calls that need it; `review`, if given, about every call."""
        self.tools, self.own_tools = tools, dict(own_tools or {})
        self._approve, self._review = approve, review
        self.provenance = Provenance()
        self.save: Callable[[ToolResult], None] = lambda _: None  # as a call starts, and ends
        self.cancelled = threading.Event()  # set from any thread, it acts as Ctrl-C
        self.lane = Lane()  # for each step's first call: a new thread costs more than many a call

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
        spec = self.tools.spec(call.tool)
        if spec is None and call.tool not in self.own_tools:
            names = (each.name for each in self.tools.specs)
            return call.result(f"Error: {unknown_tool(call.tool, names)}", ok=False)
        try:
            if spec:  # a client, or a user's own `Model`, may have checked nothing
                call = replace(call, args=bind(spec, call.args))
            decision = self._decide(call, spec) if spec else Decision()
            if spec and decision.run and decision.args is not None:
                call = replace(call, args=bind(spec, decision.args))
                decision = self._decide(call, spec, is_users_own=True)
        except _Denied as denial:
            return call.result(with_notes(f"{_DECLINED}.", [str(denial)]), ok=False)
        except ToolError as error:
            return call.result(f"Error: {error}", ok=False)
        if decision.observation is not None:
            return call.result(decision.observation, ok=True)
        if not decision.run:
            reason = f": {decision.reason}" if decision.reason else "."
            return call.result(_DECLINED + reason, ok=False)
        return call

    def _decide(self, call: ToolCall, spec: ToolSpec, is_users_own: bool = False) -> Decision:
        """The one place that settles whether a call may run. The first reason that applies wins."""
        rules = self.tools.rules
        ruling = rules.judge(call, spec)
        if ruling.denied_by:
            raise _Denied(f"The user's rule denies {ruling.denied_by}.")
        doubt = ruling.doubt and f"It has {ruling.doubt}, so a deny rule may apply."
        if doubt and rules.yes and not self._review:
            raise _Denied(f"{doubt} Only a plain command can be checked.")
        request = self.tools.preview(call)
        is_coverable = not (doubt or request.needs_own_yes)
        if is_users_own:
            return Decision()
        if not self._review and (
            rules.yes
            or (is_coverable and (ruling.is_allowed or request.is_confined))
            or not (doubt or self.provenance.needs_approval(call, self.tools.spec))
        ):
            return Decision()
        if (ask := self._review or self._approve) is None:
            return NO_ONE_TO_ASK
        offered = offer(call) if is_coverable else ()
        remark = f"{request.remark} {doubt}".strip()
        decision = as_decision(ask(replace(request, remark=remark, rules=offered)))
        if decision.run and decision.always:
            rules.granted += map(Rule.parse, offered)
        return decision

    def runs_here(self, call: ToolCall) -> bool:
        return call.tool in self.own_tools or self.tools.needs_caller(call)

    def runs_alone(self, call: ToolCall) -> bool:
        return (spec := self.tools.spec(call.tool)) is not None and spec.alone

    def get_ready(self, call: ToolCall) -> Stream[None]:
        """A download that the call needs, outside its time limit."""
        if call.tool in _BY_MEANING and (spec := self.tools.spec(call.tool)) and spec.builtin:
            yield from embeddings.fetch()

    def start(self, call: ToolCall) -> Callable[[], ToolResult]:
        """Note that the call begins, and return its work."""
        spec = self.tools.spec(call.tool)
        typed = self.provenance.typed(call, spec) if spec else []
        self.save(call.result(_UNFINISHED, ok=False))
        return partial(self.tools.run, call, typed)


class Batch:
    """The calls of one step, reported in the order in which they were asked for."""

    def __init__(self, executor: Executor, calls: tuple[ToolCall, ...]) -> None:
        self._executor, self._calls = executor, list(calls)  # each is replaced by its result
        self._running: dict[Future[ToolResult], int] = {}

    def run(self) -> Stream[None]:
        """Side by side, but a call that changes the folder sees all that came before it done."""
        alone = [self._executor.runs_alone(call) for call in self._calls]
        for is_alone, places in groupby(range(len(alone)), alone.__getitem__):
            for group in [[at] for at in places] if is_alone else [list(places)]:
                yield from self._run_together(group)

    def _run_together(self, group: list[int]) -> Stream[None]:
        calls, executor = self._calls, self._executor
        for at in group:
            yield Action(calls[at])
            calls[at] = executor.clear(calls[at])
        waiting, here = deque[int](), deque[int]()
        for at in group:
            if not isinstance(calls[at], ToolResult):
                yield from executor.get_ready(calls[at])
                (here if executor.runs_here(calls[at]) else waiting).append(at)
        # Calls start only from this thread, so none can start after Ctrl-C.
        for index in group:
            while not isinstance(result := calls[index], ToolResult):
                if executor.cancelled.is_set():
                    raise KeyboardInterrupt
                if waiting and len(self._running) < _AT_ONCE:
                    self._start(waiting.popleft())
                elif here:
                    yield from self._run_here(here.popleft())
                else:
                    self._collect()
                    if self._running and (printed := executor.tools.new_output()):
                        yield Output(printed)
            yield Observation(result)

    def _start(self, at: int) -> None:
        work = self._executor.start(self._calls[at])
        lane = Lane() if self._running else self._executor.lane
        self._running[in_background(work, lane.start)] = at

    def _run_here(self, at: int) -> Stream[None]:
        call, executor = self._calls[at], self._executor
        self._calls[at], work = call.result(_UNFINISHED, ok=False), executor.start(call)
        own = executor.own_tools.get(call.tool)
        outcome = own(call) if own else work()
        if not isinstance(outcome, ToolResult):
            outcome = yield from self._follow(outcome, at)
        self._calls[at] = outcome
        executor.save(outcome)

    def _follow(self, events: Stream[ToolResult], at: int) -> Stream[ToolResult]:
        """Note another agent's work as it is done, so that after Ctrl-C it can still be undone."""
        unfinished, steps, ended = cast(ToolResult, self._calls[at]), list[Step](), []
        with closing(events):
            while True:
                try:
                    event = next(events)
                except StopIteration as end:
                    return cast(ToolResult, end.value)
                match event:
                    case Nested(_, Observation(result)):
                        ended.append(result)
                    case Nested(_, StepDone(step)):
                        steps, ended = [*steps, step], []
                if isinstance(event, Nested) and isinstance(event.event, Observation | StepDone):
                    begun = [Step(calls=tuple(ended))] if ended else []
                    self._calls[at] = so_far = replace(unfinished, steps=(*steps, *begun))
                    self._executor.save(so_far)
                yield event

    def _collect(self) -> None:
        # With a time limit, since Windows cannot interrupt a wait that has none.
        for ended in wait(self._running, 0.1, FIRST_COMPLETED).done:
            self._calls[self._running[ended]] = result = ended.result()
            del self._running[ended]  # only now, so that Ctrl-C cannot lose the result
            self._executor.save(result)

    def finish(self) -> tuple[ToolResult, ...]:
        """A result for every call. Those that are still running are stopped."""
        calls, executor = self._calls, self._executor
        unfinished = {running: at for running, at in self._running.items() if not running.done()}
        for running, at in unfinished.items():
            executor.tools.stop(calls[at])
            if executor.runs_alone(calls[at]):  # its own account says what it changed
                with suppress(KeyboardInterrupt):
                    wait([running], _WINDING_UP_SECONDS)
        for running, at in self._running.items():
            is_known = running not in unfinished or executor.runs_alone(calls[at])
            ended = is_known and running.done()
            calls[at] = running.result() if ended else calls[at].result(_UNFINISHED, ok=False)
        return tuple(
            call if isinstance(call, ToolResult) else call.result(_NOT_STARTED, ok=False)
            for call in calls
        )
