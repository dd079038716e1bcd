"""Child processes that end when we do, however we end.

A child's standard input is its lifeline: the kernel closes it even if we die of kill -9.
"""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

_GRACE_SECONDS = 0.3


def spawn(
    module: str,
    env: Mapping[str, str],
    python: str = sys.executable,
    stderr: int | None = subprocess.DEVNULL,
) -> "subprocess.Popen[bytes]":
    """Run a module's `main()` in a process group of its own, out of the terminal's reach."""
    here = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    # -P keeps the working folder, which may be a stranger's, off the import path.
    start = f"import sys; sys.path.append({here!r}); from {module} import main; main()"
    return subprocess.Popen(
        [python, "-P", "-c", start],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=env,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def kill_descendants(pid: int, spare: int | None = None) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            if child.pid != spare:
                with suppress(psutil.Error):
                    child.kill()


def kill_tree(pid: int) -> None:
    """End a spawned process, what it started, and the orphans left in its group."""
    kill_descendants(pid, spare=os.getpid())
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def start_watchdog() -> int | None:
    """In a child: fork a process that ends us once the lifeline closes, and return its id.

    A thread would not do, since a tool can hold the interpreter's lock for ever.
    """
    if sys.platform == "win32":
        return None
    watched = os.getpid()
    exited, alive = os.pipe()
    if watchdog := os.fork():
        os.close(exited)
        return watchdog
    for descriptor in (alive, 1, 2):
        os.close(descriptor)
    lifeline = select.poll()
    lifeline.register(0, select.POLLHUP)
    lifeline.poll()
    if select.select([exited], [], [], _GRACE_SECONDS)[0]:  # it left in good order
        os.killpg(watched, signal.SIGKILL)
    kill_tree(watched)
    os._exit(0)
