"""Carry out a step's calls: check them, ask where we must, and run them side by side."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from react_cli.engine.context import READ_MORE, ClippedTexts
from react_cli.engine.seams import Stream, drain
from react_cli.errors import ToolError
from react_cli.events import Action, Observation
from react_cli.files.links import comparable_url, urls
from react_cli.messages import Decision, Message, Question, Step, ToolCall, ToolResult, to_json
from react_cli.tools.arguments import bind, unknown_tool
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox

Approver = Callable[[ToolCall], bool | Decision]
NO_ONE_TO_ASK = Decision(run=False, reason="it needs approval, and there is no one to ask")


class Executor:
    def __init__(
        self,
        toolbox: Toolbox,
        pages: ClippedTexts,
        approve: Approver | None,
        review: Approver | None,
    ) -> None:
        """`approve` is asked about calls that need it; `review`, if given, about every call."""
        self.toolbox, self._clipped = toolbox, pages
        self._approve, self._review = approve, review
        self._seen: list[Message] = []

    def observe(self, message: Message) -> None:
        self._seen.append(message)

    def begin(self, calls: tuple[ToolCall, ...]) -> "Batch":
        return Batch(self, calls)

    def carry_out(self, calls: tuple[ToolCall, ...]) -> tuple[ToolResult, ...]:
        """For when no one is watching the events."""
        batch = self.begin(calls)
        try:
            drain(batch.run())
        finally:
            results = batch.finish()
        return results

    def clear(self, call: ToolCall) -> ToolCall:
        """The call as it may run, or its result if it is not to run."""
        if call.problem:
            return call.result(f"Error: {call.problem}", ok=False)
        if call.tool not in self.toolbox.tools:
            if call.tool == READ_MORE.name:
                return self._clipped.read(call)
            return call.result(f"Error: {unknown_tool(call.tool, self.toolbox.tools)}", ok=False)
        ask = self._review or (self._approve if self._needs_approval(call) else lambda _: True)
        decision = ask(call) if ask else NO_ONE_TO_ASK
        if not isinstance(decision, Decision):
            decision = Decision(run=bool(decision))
        if decision.observation is not None:
            return call.result(decision.observation, ok=True)
        if not decision.run:
            reason = f": {decision.reason}" if decision.reason else "."
            return call.result(f"This call was declined and not run{reason}", ok=False)
        if decision.args is None:
            return call
        try:
            return replace(call, args=bind(self.toolbox.tools[call.tool].spec, decision.args))
        except ToolError as error:
            return call.result(f"Error: {error}", ok=False)

    def run(self, call: ToolCall) -> ToolResult:
        has_url = self.toolbox.tools[call.tool].spec.url_argument
        return self.toolbox.run(call, self._typed_urls(call) if has_url else [])

    def _needs_approval(self, call: ToolCall) -> bool:
        spec = self.toolbox.tools[call.tool].spec
        if spec.confirm or call.confirm or call.args.get(spec.confirm_argument or ""):
            return True
        if not spec.url_argument:
            return False
        # A page can talk a model into putting private data into an address of its own making.
        wanted = comparable_url(str(call.args.get(spec.url_argument, "")))
        return not (self._typed_urls(call) or wanted in map(comparable_url, self._held_urls()))

    def _typed_urls(self, call: ToolCall) -> list[str]:
        """The call's address, if the user typed it, with or without its scheme."""
        url = str(call.args.get(self.toolbox.tools[call.tool].spec.url_argument or "", ""))
        for message in self._seen:
            if isinstance(message, Question):
                words = (word.lstrip("(<`") for word in message.text.split())
                bare = (f"http://{word}" for word in words if "." in word or ":" in word)
                typed = urls(" ".join((message.text, *bare)))
                if comparable_url(url) in map(comparable_url, typed):
                    return [url]
        return []

    def _held_urls(self) -> Iterator[str]:
        written = ""  # a tool that echoes its input does not vouch for an address in it
        for message in self._seen:
            if isinstance(message, Question):
                yield from urls(message.attached)
            elif isinstance(message, Step):
                for call in message.calls:
                    written += to_json(call.args).casefold()
                    held = urls(call.observation) if call.ok else ()
                    yield from (url for url in held if url.casefold() not in written)


class Batch:
    """The calls of one step, reported in the order in which they were asked for."""

    def __init__(self, executor: Executor, calls: tuple[ToolCall, ...]) -> None:
        self._executor, self._calls = executor, list(calls)
        self._running: dict[int, Future[ToolResult]] = {}

    def run(self) -> Stream[None]:
        for index, call in enumerate(self._calls):
            yield Action(call)
            self._calls[index] = self._executor.clear(call)
        for index, call in enumerate(self._calls):
            if not isinstance(call, ToolResult):
                self._running[index] = in_background(partial(self._executor.run, call))
        for index, call in enumerate(self._calls):
            yield Observation(
                call if isinstance(call, ToolResult) else self._running[index].result()
            )

    def finish(self) -> tuple[ToolResult, ...]:
        """A result for every call. Those that are still running are stopped."""
        results = [self._result(index, call) for index, call in enumerate(self._calls)]
        for index, running in self._running.items():
            if not running.done():
                self._executor.toolbox.stop(self._calls[index])
        return tuple(results)

    def _result(self, index: int, call: ToolCall) -> ToolResult:
        if isinstance(call, ToolResult):
            return call
        if index not in self._running:
            return call.result("Interrupted by the user before it ran.", ok=False)
        if self._running[index].done():
            return self._running[index].result()
        return call.result(
            "Interrupted by the user while running. It may have had an effect.", ok=False
        )
