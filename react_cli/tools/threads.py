"""Work on another thread."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")
_GLANCE_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait for a lock, so each is short
Start = Callable[[Callable[[], None]], object]  # has a job done, on some thread


def _on_new_thread(job: Callable[[], None]) -> None:
    # A daemon, so that work which hangs cannot keep us from exiting.
    threading.Thread(target=job, daemon=True).start()


def in_background(work: Callable[[], T], start: Start = _on_new_thread) -> Future[T]:
    outcome: Future[T] = Future()

    def job() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    start(job)
    return outcome


def result_of(future: Future[T], timeout: float | None = None) -> T:
    """As `future.result`, but Ctrl-C ends it on any platform."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while not future.done() and (left := deadline - time.monotonic()) > 0:
        with suppress(TimeoutError):
            future.exception(min(left, _GLANCE_SECONDS))  # which only waits
    return future.result(0)


class Turns:
    """A lock that is given in the order in which it was asked for."""

    def __init__(self) -> None:
        self._waiting: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def take(self) -> Iterator[None]:
        self._waiting.append(ticket := object())
        try:
            with self._moved:
                while self._waiting[0] is not ticket:
                    self._moved.wait(_GLANCE_SECONDS)
            yield
        finally:
            with self._moved:
                self._waiting.remove(ticket)
                self._moved.notify_all()


class Lane:
    """One lasting thread, which does jobs in the order given. It starts at the first."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._unstarted = [partial(_work_through, self._jobs)]  # only one caller can pop it

    def start(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        with suppress(IndexError):
            _on_new_thread(self._unstarted.pop())

    def __del__(self) -> None:
        self._jobs.put(None)


def _work_through(jobs: "queue.SimpleQueue[Callable[[], None] | None]") -> None:
    while job := jobs.get():
        job()
        del job  # it may be all that keeps the lane alive
