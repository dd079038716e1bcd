"""Child processes that end when we do, however we end.

A child's standard input is its lifeline: the kernel closes it even if we die of kill -9.
"""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_GRACE_SECONDS = 0.3
_CAN_FORK = hasattr(os, "fork")  # Windows cannot, and has no process groups to kill either


def _command(python: str, module: str, call: str) -> list[str]:
    here = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    # -P keeps the working folder, which may be a stranger's, off the import path.
    start = f"import sys; sys.path.append({here!r}); import {module}; {module}.{call}"
    return [python, "-P", "-c", start]


def spawn(
    module: str,
    env: Mapping[str, str],
    python: str = sys.executable,
    stderr: int | None = subprocess.DEVNULL,
) -> "subprocess.Popen[bytes]":
    """Run a module's `main()` in a process group of its own, out of the terminal's reach."""
    return subprocess.Popen(
        _command(python, module, "main()"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=env,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def descendants(pid: int, spare: int) -> "list[psutil.Process]":
    """`spare` keeps its relatives: on Windows, a venv's Python is a launcher and its child."""
    import psutil

    spared = []
    with suppress(psutil.Error):
        process = psutil.Process(spare)
        spared = [process, *process.parents()]
        spared += process.children() if spare != os.getpid() else []
    found, living = [], []
    with suppress(psutil.Error):
        found = psutil.Process(pid).children(recursive=True)
    for child in found:
        with suppress(psutil.Error):
            if child not in spared and child.status() != psutil.STATUS_ZOMBIE:
                living.append(child)
    return living


def kill_descendants(pid: int, spare: int) -> int:
    """Returns how many there were. One may start another as it goes, so we look again."""
    import psutil

    killed: set[psutil.Process] = set()
    while found := [each for each in descendants(pid, spare) if each not in killed]:
        killed.update(found)
        for child in found:
            with suppress(psutil.Error):
                child.kill()
    return len(killed)


def kill_tree(pid: int) -> None:
    """End a spawned process, what it started, and the orphans left in its group."""
    kill_descendants(pid, spare=os.getpid())
    with suppress(OSError):
        if _CAN_FORK:
            os.killpg(pid, signal.SIGKILL)
        else:
            os.kill(pid, signal.SIGTERM)


def start_watchdog() -> int:
    """In a child: start a process that ends us once the lifeline closes, and return its id.

    A thread would not do, since a tool can hold the interpreter's lock for ever. Only a reader
    learns on every platform that a pipe has closed, so our input now comes through the watchdog.
    """
    watched = os.getpid()
    ours, its = os.pipe()
    if not _CAN_FORK:
        command = _command(sys.executable, __name__, f"watch({watched}, 1)")
        watchdog = subprocess.Popen(command, stdin=0, stdout=its, stderr=subprocess.DEVNULL).pid
    elif not (watchdog := os.fork()):
        for descriptor in (ours, 1, 2):
            os.close(descriptor)
        watch(watched, its)
    os.dup2(ours, 0)
    os.close(ours)
    os.close(its)
    return watchdog


def watch(watched: int, onward: int) -> None:
    """The watchdog's life: pass the input on, and once it ends, end the watched process."""
    unsent: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def pass_on() -> None:  # on a thread, since the watched process may have stopped reading
        with suppress(OSError), open(onward, "wb") as pipe:
            while data := unsent.get():
                pipe.write(data)
                pipe.flush()

    try:
        threading.Thread(target=pass_on, daemon=True).start()
        is_there = _presence(watched)
        with suppress(OSError):
            while data := os.read(0, 1 << 16):
                unsent.put(data)
        unsent.put(b"")
        time.sleep(_GRACE_SECONDS)  # for it to leave in good order
        if is_there():
            kill_tree(watched)
        elif _CAN_FORK:
            os.killpg(watched, signal.SIGKILL)  # its orphans
    finally:
        os._exit(0)


def _presence(watched: int) -> Callable[[], bool]:
    """A test of whether the watched process lives, which another with its id cannot pass."""
    if _CAN_FORK:
        return lambda: os.getppid() == watched
    import psutil

    return psutil.Process(watched).is_running
