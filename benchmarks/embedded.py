"""Time a one-tool question: in a new process, with and without snapshots, and in a chat."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median

import psutil
import rivals

from react_cli import Agent
from react_cli.models.embedded.catalogue import models_folder

QUESTION = "What is {} multiplied by 17, then divided by 3?"
NUMBERS = 345, 456, 567


def ask(number):
    """Seconds, and the peak gigabytes of all its processes together."""
    question = QUESTION.format(number)
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "react_cli", "ask", "-q", "--no-save", "-m", "local", question]
    process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    assert str(number * 17 // 3) in process.stdout.read().replace(",", "")
    return time.perf_counter() - started, peak / 1e9


def chat():
    """Seconds for each question of a conversation but its first."""
    with Agent("local") as agent:
        return [agent.run(QUESTION.format(n)).usage.seconds for n in (234, *NUMBERS)][1:]


if __name__ == "__main__":
    shutil.rmtree(models_folder() / "prompts", ignore_errors=True)
    cold = ask(234)
    warm = [median(column) for column in zip(*map(ask, NUMBERS), strict=True)]
    rivals.print_table(
        [
            ["", "Seconds", "GB"],
            ["The first question ever", *(f"{figure:.1f}" for figure in cold)],
            ["A new process, median of 3", *(f"{figure:.1f}" for figure in warm)],
            ["In a chat, median of 3", f"{median(chat()):.1f}", ""],
        ]
    )
