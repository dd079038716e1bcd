"""The program between us and a command. It confines the command, and leaves nothing running."""

import ctypes
import json
import os
import subprocess
import sys
from typing import Any

from react_cli.tools.processes import kill_descendants, start_watchdog

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    """The job is the first line of the input. Our own reports go to stderr, a line each."""
    watchdog = start_watchdog()
    with open(0, "rb", buffering=0, closefd=False) as unbuffered:
        job = json.loads(unbuffered.readline())
    reports = os.fdopen(os.dup(2), "w", buffering=1)
    print(json.dumps({"watchdog": watchdog}), file=reports)
    os.dup2(1, 2)
    if not job["reads_input"]:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform == "linux":  # a daemon then becomes our child, and stays within reach
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        ending: dict[str, Any] = {"code": _run(job["command"], job["policy"])}
    except Exception as error:
        ending = {"error": str(error)}
    print(json.dumps(ending | {"left": kill_descendants(os.getpid(), watchdog)}), file=reports)


def _run(command: Any, policy: dict[str, Any] | None) -> int:
    if policy is None:
        return subprocess.call(command, shell=isinstance(command, str), stdin=0, stdout=1, stderr=1)
    from sandlock import Sandbox

    result = Sandbox(**policy).popen(command).wait()
    return int(result.exit_code)
