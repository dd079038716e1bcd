"""Time each command, and each built-in that needs no network, at a usual size and ten times it."""

import argparse
import itertools
import json
import math
import os
import random
import sys
import tempfile
from pathlib import Path

import rivals
import scripted
from speed import REACT, measure

RANDOM = random.Random(7)
WORDS = ["".join(RANDOM.choices("abcdefghiklmnoprstuvy", k=2 + n % 8)) for n in range(5000)]
LINES = [
    f"{' '.join(RANDOM.choices(WORDS, k=14))} {RANDOM.random() * 1e4:.2f}." for _ in range(5000)
]
SIZES = (1, 10)
LIBRARY = (
    "import sys, react_cli; "
    "print(react_cli.Agent(yes=True, save=True, tools_dirs=['../tools']).run(sys.argv[1]).answer)"
)
TERMINAL = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
OPTIONS = ["--yes", "--tools-dir", "../tools"]
DOORS = {
    "ask": lambda question: ([*REACT, "ask", *OPTIONS, question], ""),
    "chat": lambda question: ([*REACT, "chat", *OPTIONS], question),
    "library": lambda question: ([sys.executable, "-c", LIBRARY, question], ""),
}
_RUNS = itertools.count()


def prose(kilobytes):
    return "\n".join(RANDOM.choices(LINES, k=kilobytes * 10))


def question(tool="none", args=None, steps=None, answer="finished, at 4,512.07 and 17 more"):
    run = f"w{next(_RUNS)}"
    scripted.ARGUMENTS[run], scripted.ANSWERS[run] = args, answer
    return f"run-{run} {tool} {int(tool != 'none') if steps is None else steps} 1"


def furnish(home, size):
    """A home and a working folder of their own for each size."""
    for name in ("tools", "react", "work/notes"):
        (home / name).mkdir(parents=True)
    os.chdir(home / "work")
    Path("../tools/dump.py").write_text("def dump(path: str):\n    return open(path).read()")
    Path("../react/memory.txt").write_text(prose(5 * size))
    Path("big.log").write_text(prose(1000 * size))
    Path("code.py").write_text("".join(f"v{n} = {n}\n" for n in range(2000 * size)))
    rows = (f"{n},{WORDS[n % 50]},{n * 7 % 1000}.5\n" for n in range(20_000 * size))
    Path("sales.csv").write_text("id,region,amount\n" + "".join(rows))
    for n in range(20 * size):
        Path(f"notes/{n}.md").write_text(prose(3))
    scripted.PAGES[f"/{size}"] = "<html><body><p>" + prose(30 * size).replace("\n", "</p><p>")


def builtins(size, origin):
    """By name, what makes a call's arguments. It is asked anew for each door."""
    page, sql = f"{origin}/{size}", "SELECT region, sum(amount) FROM sales GROUP BY 1"
    return {
        "calculator, 20 terms": lambda: {"expression": " + ".join(["1.5 * 7"] * 10 * size)},
        "word_count, 10 KB": lambda: {"text": prose(10 * size)},
        "read_file, 1 MB": lambda: {"path": "big.log", "line": -50},
        "search_files, 1 MB": lambda: {"pattern": WORDS[4007]},
        "search_documents, 1 MB": lambda: {"query": " ".join(WORDS[4005:4008])},
        "query_data, 20,000 rows": lambda: {"path": "sales.csv", "sql": sql},
        "fetch_url, 30 KB": lambda: {"url": page},
        "recall, 50 facts": lambda: {"query": WORDS[4006]},
        "remember, 50 facts": lambda: {"fact": RANDOM.choice(LINES)},
        "write_file, 20 KB": lambda: {"path": f"{next(_RUNS)}.out", "content": prose(20 * size)},
        "edit_file, 2,000 lines": lambda: {
            "path": "code.py",
            "old": f"\nv{(n := next(_RUNS))} = {n}\n",
            "new": f"\nv{n} = 0\n",
        },
        "run_shell, 1 MB printed": lambda: {"command": "cat big.log"},
        "run_python, 1 MB printed": lambda: {"code": "print(open('big.log').read())"},
        "dump, a plugin that gives 1 MB": lambda: {"path": "big.log"},
    }


def commands(size):
    """In order, since the later ones read what the earlier saved."""
    code = "".join(f"x{n} = [{n}, 'text']\n" for n in range(2500 * size))
    Path("rows.txt").write_text("".join(f"{question()}\n" for _ in range(20 * size)))
    cases = (
        {"question": question(answer="finished"), "expected": "finished"} for _ in range(10 * size)
    )
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    yield "ask, 1 MB piped", ["ask", question()], prose(1000 * size)
    yield "ask, 1 MB attached", ["ask", question(), "@big.log"], ""
    yield "ask, 4.9 MB piped", ["ask", question()], prose(4800 * size)
    yield "ask -c, after that", ["ask", "-c", question()], ""
    yield "ask in a terminal, an answer of 20 KB", ["ask", question(answer=prose(20 * size))], ""
    yield (
        "ask in a terminal, a code block of 50 KB",
        ["ask", question(answer=f"```python\n{code}```")],
        "",
    )
    yield "ask --each, 20 rows", ["ask", "--each", "rows.txt", "{line}"], ""
    yield "eval, 10 questions", ["eval", "cases.jsonl"], ""
    yield "chat, 10 questions", ["chat"], "\n".join(question() for _ in range(10 * size))
    steps = ["--max-steps", "999", "--tools-dir", str(rivals.HERE / "race_tools")]
    yield "ask, 20 steps", ["ask", *steps, question("double", steps=20 * size)], ""
    yield "history show, of those", ["history", "show"], ""
    yield "history export", ["history", "export", "--json", "-o", "steps.json"], ""
    yield "replay", ["replay", "steps.json"], ""
    for line in ("history list", "history search finished", "memory list", "tools list", "doctor"):
        yield line, line.split(), ""
    yield "tools run", ["tools", "run", "read_file", "big.log"], ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose names hold this")
    parser.add_argument("--cpu", action="store_true", help="the main process's, for a busy machine")
    options, origin, cells = parser.parse_args(), scripted.serve(), {}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Offline, so that nothing is downloaded: search is by meaning only if its model is here.
    os.environ.update(REACT_MODEL="m", REACT_BASE_URL=f"{origin}/v1", HF_HUB_OFFLINE="1")
    os.environ["TERM"] = "xterm-256color"

    def note(name, door, command, stdin):
        output, seconds, megabytes = measure(command, stdin, options.cpu)
        if "Error" in output or "Traceback" in output:
            print(f"{name} failed through {door}: {output[-600:]}", file=sys.stderr)
            seconds = math.nan
        cells.setdefault(name, {}).setdefault(door, []).append((seconds, megabytes))

    with tempfile.TemporaryDirectory() as top:
        for size in SIZES:
            furnish(Path(top, str(size)), size)
            os.environ["REACT_HOME"] = f"{top}/{size}/react"
            measure(*DOORS["ask"](question()))  # which notes what the tools are
            for (name, make), door in itertools.product(builtins(size, origin).items(), DOORS):
                if options.only in name:
                    args = make()  # an address on this machine opens only if the user typed it
                    asked = f"{question(name.split(',')[0], args)} {args.get('url', '')}"
                    note(name, door, *DOORS[door](asked))
            for name, words, stdin in commands(size):
                if options.only in name:
                    terminal = TERMINAL * ("terminal" in name)
                    note(name, "command", [*terminal, *REACT, *words], stdin)
    for doors in (list(DOORS), ["command"]):
        header = ["Usual size", *(f"{door}: s, and at ten times" for door in doors), "Most MB"]
        rows = [
            [
                name,
                *(", ".join(f"{seconds:.2f}" for seconds, _ in taken[door]) for door in doors),
                round(max(megabytes for each in taken.values() for _, megabytes in each)),
            ]
            for name, taken in cells.items()
            if doors[0] in taken
        ]
        rivals.print_table([header, *rows])


if __name__ == "__main__":
    main()
