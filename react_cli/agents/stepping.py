"""A turn driven from an event loop: the same generator, stepped on a thread of its own."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from react_cli.engine.seams import Model, Stream
from react_cli.events import Event, Finished
from react_cli.messages import Prompt, Reply, Request, Result
from react_cli.tools.approval import Approver
from react_cli.tools.functions import submit
from react_cli.tools.threads import Lane, in_background

T = TypeVar("T")
_GLANCE_SECONDS = 0.05
_WINDING_UP_SECONDS = 12


class Stepper:
    """Cancelling acts as Ctrl-C: whatever the turn waits for raises KeyboardInterrupt."""

    def __init__(self, start: Callable[["Stepper"], Stream[Result]]) -> None:
        self.loop, self.task = asyncio.get_running_loop(), asyncio.current_task()
        self.cancelled = threading.Event()
        self._turn, self._lane, self._context = start(self), Lane(), contextvars.copy_context()

    async def events(self) -> AsyncGenerator[Event, None]:
        """The turn moves only when the next event is asked for."""
        event = None
        try:
            while not (isinstance(event, Finished) or self.cancelled.is_set()):
                if (event := await self._outcome(self._on_lane(self._next))) is not None:
                    yield event
        finally:
            with suppress(TimeoutError):  # such as while a model loads; it will end by itself
                await asyncio.wait_for(self._outcome(self.cancel()), _WINDING_UP_SECONDS)

    def cancel(self) -> Future[None]:
        self.cancelled.set()
        return self._on_lane(self._turn.close)

    def wait_for(self, future: Future[T]) -> T:
        while not self.cancelled.is_set():
            if wait([future], _GLANCE_SECONDS).done:
                return future.result()
        raise KeyboardInterrupt

    def approver(self, ask: Approver) -> Approver:
        def until_cancelled(call: Request) -> Any:
            if not inspect.isawaitable(answer := ask(call)):
                return answer
            asking = submit(answer, self.loop)
            try:
                return self.wait_for(asking)
            finally:
                asking.cancel()

        return until_cancelled

    def model(self, model: Model) -> Model:
        return _Interruptible(model, self)

    def _next(self) -> Event | None:
        try:
            return next(self._turn)
        except StopIteration as end:
            return end.value and Finished(end.value)
        except KeyboardInterrupt:
            if not self.cancelled.is_set():
                raise
            return None

    def _on_lane(self, work: Callable[[], T]) -> Future[T]:
        return in_background(partial(self._context.run, work), self._lane.start)

    async def _outcome(self, future: Future[T]) -> T:
        done = asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed since
                self.loop.call_soon_threadsafe(done.set)

        future.add_done_callback(wake)
        await done.wait()
        return future.result()


class _Interruptible:
    """A model that we can stop waiting for, though no thread can be woken from a silent socket."""

    def __init__(self, model: Model, stepper: Stepper) -> None:
        self._model, self._stepper = model, stepper

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        lane, stream = Lane(), self._model.reply(prompt)
        step = partial(contextvars.copy_context().run, next, stream)
        try:
            while True:
                try:
                    event = self._stepper.wait_for(in_background(step, lane.start))
                except StopIteration as end:
                    reply: Reply = end.value
                    return reply
                yield event
        finally:
            in_background(stream.close, lane.start)
