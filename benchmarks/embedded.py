"""Time a one-tool question in a new process, with and without the prompt's snapshot on disk."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import psutil
import rivals

from react_cli.models.embedded.catalogue import models_folder


def ask(number):
    """Seconds, and the peak gigabytes of all its processes together."""
    question = f"What is {number} multiplied by 17, then divided by 3?"
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "react_cli", "ask", "-q", "--no-save", "-m", "local", question]
    process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    assert str(number * 17 // 3) in process.stdout.read()
    return time.perf_counter() - started, peak / 1e9


if __name__ == "__main__":
    shutil.rmtree(models_folder() / "prompts", ignore_errors=True)
    cold, warm = ask(234), [ask(number) for number in (345, 456, 567, 678, 789)]
    rows = {
        "No snapshot": cold,
        "With it, median of 5": [median(c) for c in zip(*warm, strict=True)],
    }
    rivals.print_table(
        [["", "Seconds", "GB"], *([k, f"{s:.1f}", f"{gb:.1f}"] for k, (s, gb) in rows.items())]
    )
