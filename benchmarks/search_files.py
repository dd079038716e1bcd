"""search_files against bare ripgrep, on a made-up tree of 50,000 source files.

python benchmarks/search_files.py
"""

import random
import subprocess
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

from react_cli import Agent, ToolCall
from react_cli.files.grep import program
from react_cli.testing import ScriptedModel

FILES, RUNS = 50_000, 5
CASES = {
    "A rare word": ({"pattern": "needle"}, ["needle"]),
    "A word in every file": ({"pattern": "return"}, ["return"]),
    "A regular expression, with a glob": (
        {"pattern": r"def \w+_99\d\(", "glob": "*.py"},
        [r"def \w+_99\d\(", "--glob=*.py"],
    ),
    "A pathological pattern": ({"pattern": r"^(\w+\s?)+!$"}, [r"^(\w+\s?)+!$"]),
    "Names alone": ({"glob": "*.py"}, ["--files", "--glob=*.py"]),
}


def make_tree():
    chance = random.Random(0)
    for number in range(FILES):
        path = Path(
            f"pkg{number % 50}/part{number % 2000}/m{number}.{'py' if number % 3 else 'js'}"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [f"def step_{chance.randrange(9999)}(x):\n    return x + {n}\n" for n in range(40)]
        path.write_text("".join(lines) + "# needle\n" * (number % 5000 == 0))


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ours(args):
    """As the agent times the call, so with the trip to its worker."""
    script = [ToolCall("search_files", args), "Done."] * RUNS
    with Agent(ScriptedModel(script), ["search_files"]) as agent:
        calls = [agent.run("Search.").calls[0] for _ in range(RUNS)]
    assert all(call.ok for call in calls)
    return median(call.seconds for call in calls)


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_tree()
        print("| Search | search_files | ripgrep | Ratio |\n|---|---|---|---|")
        for name, (args, options) in CASES.items():
            command = [program(), "--no-config", "--line-number", *options, "."]
            bare = partial(subprocess.run, command, stdout=subprocess.PIPE)
            theirs, mine = median(seconds(bare) for _ in range(RUNS)), ours(args)
            print(f"| {name} | {mine:.2f} s | {theirs:.2f} s | {mine / theirs:.1f} |")


if __name__ == "__main__":
    main()
