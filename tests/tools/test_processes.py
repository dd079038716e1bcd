"""The watchdog, with what each platform lacks taken away."""

import os
import subprocess
import sys

import psutil
import pytest
from conftest import eventually

LACKS = {"macOS": "del select.poll, select.epoll", "Windows": "del os.fork, os.killpg, select.poll"}
CHILD = """
import subprocess, sys
from react_cli.tools.processes import start_watchdog
start_watchdog()
print(len(sys.stdin.readline()), subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid, flush=True)
9**9**9**9
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it simulates the others")
@pytest.mark.parametrize("platform", LACKS)
def test_a_child_that_is_stuck_ends_with_its_lifeline(platform, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import os, select, subprocess\n{LACKS[platform]}")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        [sys.executable, "-c", CHILD],
        stdin=pipe,
        stdout=pipe,
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
    )
    try:
        child.stdin.write(b"x" * 999_999 + b"\n")
        child.stdin.flush()
        length, grandchild = map(int, child.stdout.readline().split())
        child.stdin.write(b"never read" * 100_000)
        child.stdin.close()
        assert length == 1_000_000 and child.wait(20) < 0
    finally:
        child.kill()
    alive = lambda p: p.pid == grandchild and p.info["status"] != psutil.STATUS_ZOMBIE  # noqa: E731
    eventually(lambda: not any(map(alive, psutil.process_iter(["status"]))))
