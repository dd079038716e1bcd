"""The worker processes of one agent: one for each source, so that a crash costs no other."""

import sys
import threading
from collections.abc import Callable

from react_cli.config.environment import Environment
from react_cli.tools.sources import Source
from react_cli.tools.worker import Worker

_Slot = tuple[str, str, tuple[str, ...]]  # a source's name and stamp, and the keys that it may see


class Pool:
    def __init__(self, env: Environment, python_for: Callable[[Source], str]) -> None:
        self._env, self._python_for = env, python_for
        self._workers: dict[_Slot, Worker] = {}
        self._spare: Worker | None = None
        self._lock = threading.RLock()
        self.show_prints = False

    def start(self, python: str = sys.executable, keys: tuple[str, ...] = ()) -> Worker:
        """A new worker, which the caller must close."""
        return Worker(self._env.for_tools(keys), python, self.show_prints)

    def warm(self) -> None:
        """Have a worker waiting, so that the first call need not start one."""
        with self._lock:
            self._spare = self._spare or self.start()

    def worker(self, source: Source, keys: tuple[str, ...]) -> Worker:
        with self._lock:
            worker = self._workers.get(slot := (source.name, source.stamp, keys))
            if worker is None or not worker.usable:
                python = self._python_for(source)
                if self._spare and self._spare.usable and not keys and python == sys.executable:
                    worker, self._spare = self._spare, None
                else:
                    worker = self.start(python, keys)
                self._workers[slot] = worker
            return worker

    def keep_only(self, sources: list[Source]) -> None:
        current = {(source.name, source.stamp) for source in sources}
        with self._lock:
            for slot in [slot for slot in self._workers if slot[:2] not in current]:
                self._workers.pop(slot).close()

    def stop(self, source: Source) -> None:
        """Kill whatever a source is running."""
        with self._lock:
            for slot in [slot for slot in self._workers if slot[0] == source.name]:
                self._workers.pop(slot).kill()

    def close(self) -> None:
        with self._lock:
            self.keep_only([])
            if self._spare:
                self._spare.close()
            self._spare = None
