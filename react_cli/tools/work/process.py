"""Run a command, with its output shown as it comes and kept at both ends."""

import json
import os
import queue
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from react_cli.errors import ToolError
from react_cli.files.text import decode
from react_cli.messages import Json
from react_cli.tools.processes import descendants, kill_tree, spawn
from react_cli.tools.running import Job

_KEPT_BYTES = 50_000  # at each end
_POLL_SECONDS = 0.05
# Text is cut between words: half of a key would not be known, and so not be hidden.
_FIRST_WORD, _LAST_WORD = re.compile(rb"^\S{0,500}"), re.compile(rb"\S{0,500}\Z")


def shell_command(line: str) -> list[str] | str:
    return line if os.name == "nt" else [shutil.which("bash") or "/bin/sh", "-c", line]


class Printed:
    """What a command printed, in bounded memory."""

    def __init__(self, most_unshown: int = 8000) -> None:
        self._most_unshown, self.ends_a_line = most_unshown, True
        self._head, self._tail, self._unshown, self._size = b"", b"", b"", 0
        self._lock = threading.Lock()

    def add(self, data: bytes) -> None:
        with self._lock:
            room = _KEPT_BYTES - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]
            self._size += len(data)
            self.ends_a_line = data.endswith(b"\n") if data else self.ends_a_line
            self._unshown += data
            if len(self._unshown) > self._most_unshown:
                latest = _FIRST_WORD.sub(b"", self._unshown[-self._most_unshown :])
                self._unshown = b"\n[...]\n" + latest

    def take_new(self) -> str:
        with self._lock:
            whole_words = _less_last_word(self._unshown)
            self._unshown = self._unshown[len(whole_words) :]
        return whole_words.decode(errors="replace")

    def kept(self) -> tuple[str, list[str]]:
        """The text, and a note if its middle is gone."""
        if self._size <= 2 * _KEPT_BYTES:
            return _as_text(self._head + self._tail), []
        head = _less_last_word(self._head)
        tail = _FIRST_WORD.sub(b"", self._tail)
        gone = f"{self._size - len(head) - len(tail):,} bytes"
        note = f"{gone} from the middle of the output were not kept."
        return f"{_as_text(head)}\n[{gone} left out]\n{_as_text(tail)}", [note]


def _less_last_word(data: bytes) -> bytes:
    return data[:-500] + _LAST_WORD.sub(b"", data[-500:])


def _as_text(data: bytes) -> str:
    return decode(data).replace("\r\n", "\n").replace("\0", "␀").strip("\n")


class Process:
    def __init__(
        self,
        command: list[str] | str,
        env: Mapping[str, str],
        policy: Json | None = None,
        reads_input: bool = False,
    ) -> None:
        """`policy` is the sandbox's. Unless it `reads_input`, its standard input is closed."""
        self._runner = spawn("react_cli.tools.work.runner_main", env, stderr=subprocess.PIPE)
        self._chunks: queue.Queue[bytes] = queue.Queue(16)  # so that a flood waits for us
        self._is_closed = False
        threading.Thread(target=self._read, daemon=True).start()
        self.send({"command": command, "policy": policy, "reads_input": reads_input})
        self._watchdog: int = self._report().get("watchdog", self._runner.pid)

    @property
    def is_running(self) -> bool:
        return self._runner.poll() is None

    def send(self, message: Json) -> None:
        assert self._runner.stdin is not None
        with suppress(OSError):  # it has ended, which `follow` will find
            self._runner.stdin.write(json.dumps(message).encode() + b"\n")
            self._runner.stdin.flush()

    def follow(self, listen: Callable[[bytes], object], job: Job | None = None) -> bool:
        """Pass on its output until `listen` returns true, or else it ends. Returns which."""
        started = time.monotonic()
        while not (job and (job.wanted.done() or time.monotonic() > started + job.timeout)):
            had_ended = not self.is_running
            try:
                chunk = self._chunks.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if had_ended:  # something out of our reach holds the pipe open
                    return False
                continue
            if not chunk or listen(chunk):
                return bool(chunk)
        self.close()
        why = (
            "was interrupted"
            if job.wanted.done()
            else f"timed out after {job.timeout:g} s (--tool-timeout)"
        )
        raise ToolError(f"It {why}, and was stopped. It may have had an effect.")

    def ending(self) -> tuple[int, int]:
        """Its exit code, and how many processes that it left behind were ended."""
        report = self._report()
        if "error" in report:
            raise ToolError(f"It could not be started: {report['error']}")
        return report.get("code", self._runner.wait()), report.get("left", 0)

    def set_paused(self, paused: bool) -> None:
        """A process may start another just before it is paused, so we look again."""
        import psutil

        done: set[psutil.Process] = set()
        while found := set(descendants(self._runner.pid, self._watchdog)) - done:
            for each in found:
                with suppress(psutil.Error):
                    each.suspend() if paused else each.resume()
            done |= found

    def close(self) -> None:
        self._is_closed = True
        if self.is_running:
            kill_tree(self._runner.pid)
        for pipe in filter(None, (self._runner.stdin, self._runner.stderr)):
            with suppress(OSError):
                pipe.close()
        self._runner.wait()

    def _report(self) -> Json:
        assert self._runner.stderr is not None
        for line in self._runner.stderr:
            with suppress(ValueError):  # Python's own warnings come this way too
                return dict(json.loads(line))
        return {}

    def _read(self) -> None:
        assert self._runner.stdout is not None
        with self._runner.stdout as pipe:
            chunk = b"start"
            while chunk and not self._is_closed:
                chunk = os.read(pipe.fileno(), 1 << 16)
                while not self._is_closed:
                    with suppress(queue.Full):
                        self._chunks.put(chunk, timeout=_POLL_SECONDS)
                        break
