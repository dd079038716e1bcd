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

from react_cli.tools.toolbox import function_tool

TOOLS = rivals.HERE / "race_tools" / "race.py"
REACT = str(Path(sys.executable).with_name("react"))
WORK = {"one": "double 1 1", "fifty": "double 50 1", "parallel": "nap 1 8"}
_RUNS = itertools.count()
# A child's peak memory starts from its parent's, so a small process has to be the parent.
_MEASURE = (
    "import os, sys, time; t = time.perf_counter();"
    "pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); usage = os.wait4(pid, 0)[2];"
    "print(); print(time.perf_counter() - t, usage.ru_maxrss / 1024)"
)


def measure(command, stdin=""):
    """Output, seconds and peak megabytes."""
    launcher = [sys.executable, "-S", "-c", _MEASURE, *command]
    done = subprocess.run(
        launcher, input=stdin, capture_output=True, text=True, start_new_session=True
    )
    time.sleep(0.15)  # let whatever it started finish leaving
    return done.stdout + done.stderr, *map(float, done.stdout.split()[-2:])


def contestants(environments, origin):
    url, functions = f"{origin}/v1", runpy.run_path(str(TOOLS))
    specs = [function_tool(functions[name]).spec.definition for name in ("double", "nap")]
    job = {"url": url, "key": "k", "tools": specs, "tools_file": str(TOOLS), "max_steps": 600}
    common = ["--quiet", "--max-steps", "600", "--tools-dir", str(TOOLS.parent)]
    ours = [*common, "-m", "m", "--base-url", url]
    llm = rivals.program(environments, "llm", "llm")

    def peer(name):
        return lambda question: (
            rivals.command(environments, name, job | {"question": question}),
            "",
        )

    return {
        "react ask": lambda q: ([REACT, "ask", *ours, q], ""),
        "llm": lambda q: ([llm, "-m", "m", "--functions", str(TOOLS), "--cl", "0", q], ""),
        **{name: peer(name) for name in ("smolagents", "pydantic_ai", "langchain", "bare")},
        "react ask, two tools": lambda q: ([REACT, "ask", *ours, "--tools", "double,nap", q], ""),
        "react ask, Groq": lambda q: ([REACT, "ask", *common, "-m", "groq", q], ""),
        "react ask, text": lambda q: ([REACT, "ask", *ours, "--protocol", "text", q], ""),
        "react chat": lambda q: ([REACT, "chat", *ours], q),
        "react library": peer("library"),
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
            sum(size for _, size in one[0][2]) / 4,
        ]
    header = [
        "",
        "One call (s)",
        "50 steps (s)",
        "A step (ms)",
        "8 at once, less 0.5 (s)",
        "MB",
        "Prompt tokens",
    ]
    rows = [[n, *(f"{v:.2f}" for v in vs[:4]), *map(round, vs[4:])] for n, vs in figures.items()]
    best = [
        min(column)
        for column in zip(*(figures[n] for n in rivals.PACKAGES if n in field), strict=True)
    ]
    for label, ours, theirs in (
        ("react / best peer", "react ask", best),
        ("bare / best peer", "bare", best),
        ("react / bare", "react ask", figures["bare"]),
    ):
        rows.append(
            [label, *(f"{a / b:.2f}" for a, b in zip(figures[ours][:5], theirs, strict=False)), ""]
        )
    rivals.print_table([header, *rows])


def until_prompt(command, prompt):
    started = time.perf_counter()
    child = pexpect.spawn(command[0], command[1:])
    child.expect_exact(prompt)
    seconds = time.perf_counter() - started
    child.close(force=True)
    return seconds


def start_up(llm, url, rounds):
    timers = {
        "react --help": lambda: measure([REACT, "--help"])[1],
        "react history list": lambda: measure([REACT, "history", "list"])[1],
        "llm --help": lambda: measure([llm, "--help"])[1],
        "react chat, to its prompt": lambda: until_prompt(
            [REACT, "chat", "-m", "m", "--base-url", url], "You:"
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--environments", type=Path, default=Path(tempfile.gettempdir(), "react-peers")
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--only", nargs="*", help="contestants besides react ask, smolagents and bare"
    )
    options = parser.parse_args()
    origin = scripted.serve()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or everyone compiles at each start
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        os.environ.update(
            REACT_HOME=f"{home}/react", LLM_USER_PATH=home, GROQ_BASE_URL=origin, GROQ_API_KEY="k"
        )
        Path("extra-openai-models.yaml").write_text(
            f"- {{model_id: m, model_name: m, api_base: '{origin}/v1', supports_tools: true}}"
        )
        field = contestants(options.environments, origin)
        if options.only is not None:
            field = {
                name: field[name] for name in ("react ask", "smolagents", "bare", *options.only)
            }
        race(field, options.rounds)
        start_up(rivals.program(options.environments, "llm", "llm"), f"{origin}/v1", options.rounds)
        long_run(field["react ask"])


if __name__ == "__main__":
    main()
