"""Our handle on one worker process."""

import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from react_cli.errors import ToolError
from react_cli.messages import Json
from react_cli.processes import kill_tree, spawn


class Worker:
    def __init__(
        self, env: Mapping[str, str], python: str = sys.executable, show_prints: bool = False
    ) -> None:
        stderr = None if show_prints else subprocess.DEVNULL
        self._process = spawn("react_cli.tools.worker_main", env, python, stderr)
        self._pending: dict[int, Future[Any]] = {}
        self._ids = itertools.count()
        self._writing = threading.Lock()
        self.usable = True
        threading.Thread(target=self._listen, daemon=True).start()

    def request(self, message: Json, timeout: float) -> Any:
        """The worker's reply. Raises ToolError for a failure, and TimeoutError."""
        reply: Future[Any] = Future()
        number = next(self._ids)
        self._pending[number] = reply
        try:
            assert self._process.stdin is not None
            with self._writing:
                self._process.stdin.write(json.dumps(message | {"id": number}).encode() + b"\n")
                self._process.stdin.flush()
            return reply.result(timeout)
        except TimeoutError:
            raise
        except (OSError, ValueError):
            raise ToolError("The tool's process had ended. Try again.") from None
        finally:
            del self._pending[number]
            if not self.usable:
                self.retire()

    def retire(self) -> None:
        """Take no more calls, and die once those that are still running have ended."""
        self.usable = False
        if not self._pending:
            self.kill()

    def kill(self) -> None:
        self.usable = False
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
                        reply.set_exception(ToolError(message["value"]))
        self.close()
        code = self._process.wait()
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        for reply in list(self._pending.values()):
            if not reply.done():
                reply.set_exception(ToolError(f"The tool's process ended with {how}."))
