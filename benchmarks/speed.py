"""Race `react` against its peers and a bare client, on one scripted server, in one run."""

import argparse
import itertools
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pexpect
import rivals
import scripted

from react_cli.tools.functions import Function
from react_cli.tools.schema import describe

TOOLS = rivals.HERE / "race_tools" / "race.py"
REACT = [sys.executable, "-m", "react_cli"]
WORK = {"one": "double 1 1", "fifty": "double 50 1", "parallel": "nap 1 8"}
COLUMNS = ["One call (s)", "50 steps (s)", "A step (ms)", "8 at once, less 0.5 (s)", "MB"]
BEST = "best peer"
# Who is measured against whom, and the most that each ratio should be.
RATIOS = [
    ("react ask", BEST, [0.33, 0.25, 0.33, 0.33, 0.6]),
    ("react library", BEST, [0.4, 0.4, 0.4, 0.4, None]),
    ("react chat, piped", BEST, [0.4, 0.4, 0.4, 0.4, None]),
    ("react ask", "the other react", []),
    ("react ask, OpenAI's SDK", BEST, []),
    ("react ask, OpenAI's SDK", "bare, OpenAI's SDK", []),
    ("react ask, Groq's SDK", BEST, []),
    ("react ask, Groq's SDK", "bare, Groq's SDK", []),
]
_RUNS = itertools.count()
# A child's peak memory starts from its parent's, so a small process has to be the parent.
_MEASURE = (
    "import os, sys, time; t = time.perf_counter();"
    "pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); usage = os.wait4(pid, 0)[2];"
    "print();"
    "print(usage.ru_utime + usage.ru_stime, time.perf_counter() - t, usage.ru_maxrss / 1024)"
)


def measure(command, stdin="", by_cpu=False):
    """Output, seconds and peak megabytes."""
    launcher = [sys.executable, "-S", "-c", _MEASURE, *command]
    done = subprocess.run(
        launcher, input=stdin, capture_output=True, text=True, start_new_session=True
    )
    time.sleep(0.1)  # let whatever it started finish leaving
    cpu, seconds, megabytes = map(float, done.stdout[-200:].split()[-3:])
    return done.stdout + done.stderr, cpu if by_cpu else seconds, megabytes


def contestants(environments, origin, other):
    url, functions = f"{origin}/v1", runpy.run_path(str(TOOLS))
    specs = [describe(Function(functions[name])).definition for name in ("double", "nap")]
    job = {"url": url, "key": "k", "tools": specs, "tools_file": str(TOOLS), "max_steps": 600}
    common = ["--quiet", "--max-steps", "600", "--tools-dir", str(TOOLS.parent)]
    ours = [*common, "-m", "m", "--base-url", url]
    llm = rivals.program(environments, "llm", "llm")
    apart = ["/usr/bin/env", "-u", "PYTHONPATH", f"REACT_HOME={os.environ['REACT_HOME']}-other"]

    def peer(name, **more):
        return lambda q: (rivals.command(environments, name, job | more | {"question": q}), "")

    def ask(*options, program=REACT):
        return lambda q: ([*program, "ask", *options, q], "")

    return {
        "react ask": ask(*ours),
        "react library": peer("library"),
        "react chat, piped": lambda q: ([*REACT, "chat", *ours], q),
        "react ask, text": ask(*ours, "--protocol", "text"),
        **({"the other react": ask(*ours, program=[*apart, other])} if other else {}),
        "llm": lambda q: ([llm, "-m", "m", "--functions", str(TOOLS), "--cl", "0", q], ""),
        **{name: peer(name) for name in ("smolagents", "pydantic_ai", "langchain")},
        "react ask, OpenAI's SDK": ask(*common, "-m", "openai"),
        "bare, OpenAI's SDK": peer("bare", sdk="openai"),
        "react ask, Groq's SDK": ask(*common, "-m", "groq"),
        "bare, Groq's SDK": peer("bare", sdk="groq"),
    }


def run(make, work):
    name = str(next(_RUNS))
    output, seconds, megabytes = measure(*make(f"run-{name} {work}"))
    arrivals = scripted.ARRIVALS[name]
    assert "finished" in output and len(arrivals) == int(work.split()[1]) + 1, output
    return seconds, megabytes, arrivals


def race(field, rounds):
    for make in field.values():
        run(make, WORK["one"])  # warm every cache
    runs = {(name, kind): [] for name in field for kind in WORK}
    for _, (name, kind) in itertools.product(range(rounds), runs):
        runs[name, kind].append(run(field[name], WORK[kind]))
    figures = {}
    for name in field:
        one, fifty, parallel = (runs[name, kind] for kind in WORK)
        figures[name] = [
            median(seconds for seconds, _, _ in one),
            median(seconds for seconds, _, _ in fifty),
            median((arrivals[-1][0] - arrivals[1][0]) / 49 * 1000 for _, _, arrivals in fifty),
            median(seconds - 0.5 for seconds, _, _ in parallel),
            median(megabytes for _, megabytes, _ in one),
            one[0][2][0][1] / 4,
            sum(size for _, size in one[0][2]) / 4,
        ]
    return figures


def report(figures):
    header = ["", *COLUMNS, "Prompt tokens, first request", "Prompt tokens, one call"]
    rows = [[n, *(f"{v:.2f}" for v in vs[:4]), *map(round, vs[4:])] for n, vs in figures.items()]
    rivals.print_table([header, *rows])
    peers = [figures[name] for name in rivals.PACKAGES if name in figures]
    known = figures | ({BEST: list(map(min, zip(*peers, strict=True)))} if peers else {})
    rows = []
    for ours, theirs, targets in RATIOS:
        if ours in known and theirs in known:
            ratios = [known[ours][at] / known[theirs][at] for at in range(len(COLUMNS))]
            cells = (
                f"{ratio:.2f}" + (f" ({most}{', missed' * (ratio > most)})" if most else "")
                for ratio, most in itertools.zip_longest(ratios, targets)
            )
            rows.append([f"{ours} / {theirs}", *cells])
    rivals.print_table([["Ratio (target)", *(name.partition(" (")[0] for name in COLUMNS)], *rows])


def until_prompt(command, prompt):
    started = time.perf_counter()
    child = pexpect.spawn(command[0], command[1:])
    child.expect_exact(prompt)
    seconds = time.perf_counter() - started
    child.close(force=True)
    return seconds


def start_up(llm, url, rounds):
    timers = {
        "react --help": lambda: measure([*REACT, "--help"])[1],
        "react history list": lambda: measure([*REACT, "history", "list"])[1],
        "llm --help": lambda: measure([llm, "--help"])[1],
        "react chat, to its prompt": lambda: until_prompt(
            [*REACT, "chat", "-m", "m", "--base-url", url], "You:"
        ),
        "llm chat, to its prompt": lambda: until_prompt([llm, "chat", "-m", "m"], "\n>"),
    }
    times = zip(*([timer() for timer in timers.values()] for _ in range(rounds)), strict=True)
    rivals.print_table(
        [["", "Seconds"], *([n, f"{median(t):.2f}"] for n, t in zip(timers, times, strict=True))]
    )


def long_run(make):
    times = [when for when, _ in run(make, "double 520 1")[2]]
    gaps = [(after - before) * 1000 for before, after in itertools.pairwise(times)]
    rivals.print_table(
        [
            ["Around step", "ms a step"],
            *([n, f"{median(gaps[n - 8 : n + 20]):.2f}"] for n in (10, 100, 500)),
        ]
    )


def furnish(home, origin):
    """Go to a folder where every built-in applies: it has a table, and a fact is remembered."""
    os.environ.update(REACT_HOME=str(home / "react"), LLM_USER_PATH=str(home))
    os.environ.update(GROQ_BASE_URL=origin, GROQ_API_KEY="k")
    os.environ.update(OPENAI_BASE_URL=f"{origin}/v1", OPENAI_API_KEY="k")
    (home / "extra-openai-models.yaml").write_text(
        f"- {{model_id: m, model_name: m, api_base: '{origin}/v1', supports_tools: true}}"
    )
    (home / "work").mkdir()
    os.chdir(home / "work")
    Path("sales.csv").write_text("item,price\ntea,3\n")
    Path("notes.md").write_text("The shop opens at nine.")
    subprocess.run([*REACT, "memory", "add", "I live in Oslo."], check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--environments", type=Path, default=Path(tempfile.gettempdir(), "react-peers")
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="*", help="contestants besides react ask")
    parser.add_argument("--against", type=os.path.abspath, help="another react executable to race")
    options = parser.parse_args()
    origin = scripted.serve()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or everyone compiles at each start
    with tempfile.TemporaryDirectory() as home:
        furnish(Path(home), origin)
        field = contestants(options.environments, origin, options.against)
        if options.only is not None:
            field = {name: field[name] for name in ("react ask", *options.only)}
        report(race(field, options.rounds))
        start_up(rivals.program(options.environments, "llm", "llm"), f"{origin}/v1", options.rounds)
        long_run(field["react ask"])


if __name__ == "__main__":
    main()
