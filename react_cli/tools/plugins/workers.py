"""Our side of the worker processes: one for each source, so that a crash costs no other."""

import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from react_cli.config.environment import Environment
from react_cli.errors import ToolError
from react_cli.messages import Json
from react_cli.tools.functions import NOT_STARTED, ToolFailure
from react_cli.tools.processes import kill_tree, spawn
from react_cli.tools.running import Overdue, Source
from react_cli.tools.threads import result_of

_Slot = tuple[tuple[str, str], tuple[str, ...]]  # a source's version, and the keys that it may see


class Worker:
    def __init__(self, env: Mapping[str, str], python: str, show_prints: bool) -> None:
        stderr = None if show_prints else subprocess.DEVNULL
        self._process = spawn("react_cli.tools.plugins.worker_main", env, python, stderr)
        self._pending: dict[int, Future[Any]] = {}
        self._unwanted: set[int] = set()
        self._ids = itertools.count()
        self._writing = threading.Lock()
        self.usable, self._killed = True, False
        threading.Thread(target=self._listen, daemon=True).start()

    def request(self, message: Json, timeout: float, wanted: Future[None] | None = None) -> Any:
        """The worker's reply. Raises ToolError for a failure, and Overdue."""
        reply: Future[Any] = Future()
        number = next(self._ids)
        self._pending[number] = reply
        try:
            assert self._process.stdin is not None
            with self._writing:
                self._process.stdin.write(json.dumps(message | {"id": number}).encode() + b"\n")
                self._process.stdin.flush()
            if wanted:
                wanted.add_done_callback(lambda _: self._abandon(number))
            return result_of(reply, timeout)
        except TimeoutError:
            raise Overdue(lambda: self._killed) from None
        except (OSError, ValueError):
            raise ToolError("The tool's process had ended. Try again.") from None
        finally:
            del self._pending[number]
            if not self.usable:
                self.retire()

    def _abandon(self, number: int) -> None:
        if number in self._pending:
            self._unwanted.add(number)
            self.retire()

    def retire(self) -> None:
        """Take no more calls, and die once those that are still wanted have ended."""
        self.usable = False
        if set(self._pending) <= self._unwanted:
            self.kill()

    def kill(self) -> None:
        self.usable, self._killed = False, True
        if self._process.returncode is None:
            kill_tree(self._process.pid)

    def close(self) -> None:
        """Cut the lifeline: the worker leaves in good order, or its watchdog ends it."""
        self.usable = False
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as replies, suppress(ValueError):  # a line cut off by a kill
            for line in replies:
                message = json.loads(line)
                if reply := self._pending.get(message["id"]):
                    if message["ok"]:
                        reply.set_result(message["value"])
                    else:
                        reply.set_exception(ToolFailure(message["value"], message["traceback"]))
        self.close()
        code = self._process.wait()
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        for reply in list(self._pending.values()):
            if not reply.done():
                reply.set_exception(ToolError(f"The tool's process ended with {how}."))


class Pool:
    def __init__(self, env: Environment, python_for: Callable[[Source], str]) -> None:
        """`python_for` is asked before each worker starts, and may refuse with a ToolError."""
        self._env, self._python_for = env, python_for
        self._workers: dict[_Slot, Worker] = {}
        self._spare: Worker | None = None
        self._lock = threading.RLock()
        self.show_prints = self.closed = False
        self.keeps_spare = True

    def start(self, python: str = sys.executable, keys: tuple[str, ...] = ()) -> Worker:
        """A new worker, which the caller must close."""
        if self.closed:
            raise ToolError(NOT_STARTED)
        return Worker(self._env.for_tools(keys), python, self.show_prints)

    def warm(self) -> None:
        """Have a worker waiting, so that the first call need not start one."""
        with self._lock:
            if self.keeps_spare and not (self._spare or self.closed):
                self._spare = self.start()

    def worker(self, source: Source, keys: tuple[str, ...]) -> Worker:
        with self._lock:
            worker = self._workers.get(slot := (source.version, keys))
            if worker is None or not worker.usable:
                python = self._python_for(source)
                if self._spare and self._spare.usable and not keys and python == sys.executable:
                    worker, self._spare = self._spare, None
                else:
                    worker = self.start(python, keys)
                self._workers[slot] = worker
            return worker

    def is_running(self, source: Source) -> bool:
        worker = self._workers.get((source.version, ()))
        return worker is not None and worker.usable

    def keep_only(self, sources: list[Source]) -> None:
        current = {source.version for source in sources}
        with self._lock:
            for slot in [slot for slot in self._workers if slot[0] not in current]:
                self._workers.pop(slot).close()

    def stop(self, source: Source) -> None:
        """Kill a server's worker."""
        with self._lock:
            if worker := self._workers.pop((source.version, ()), None):
                worker.kill()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self.keep_only([])
            if self._spare:
                self._spare.close()
            self._spare = None
