"""The sets of tasks that `accuracy.py` runs. The public ones are read from a folder you name."""

import json
import os
import re
import string
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import rivals

from react_cli.evaluation.cases import read_cases
from react_cli.files.numbers import find_numbers
from react_cli.messages import Question, Result, Step, ToolResult, ToolSpec
from react_cli.tools.plugins.workers import BUILTIN_FOLDER
from react_cli.tools.schema import legal_name

TUNING = "atlas", "shop", "office", "library", "space", "travel"
HELD_OUT = "farm", "cinema", "bank", "school", "kitchen", "garage"
FRESH = "harbour", "clinic", "servers", "museum"
OWN = {"tuning": TUNING, "held-out": HELD_OUT, "fresh": FRESH}


@dataclass
class Task:
    question: str
    is_right: Callable[[str, list[dict]], bool]  # given the answer and the calls
    files: list[Path] = field(default_factory=list)  # of tools
    specs: list[ToolSpec] = field(default_factory=list)  # of tools that are only recorded


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def own(sets):
    tasks = []
    for name in sets:
        file = rivals.HERE / "tasks" / name / "tools.py"
        calculator = (
            [] if name in ("shop", "space", "kitchen") else [BUILTIN_FOLDER / "calculator.py"]
        )
        for case in read_cases(file.with_name("tasks.jsonl")):

            def is_right(answer, calls, case=case):
                made = tuple(ToolResult(**call, observation="", ok=True) for call in calls)
                return not case.failure(Result(Question(""), answer, steps=(Step(calls=made),)))

            tasks.append(Task(case.question, is_right, [file, *calculator]))
    return tasks


def gsm8k(data):
    def task(row):
        wanted = float(row["answer"].split("####")[1].replace(",", ""))
        return Task(
            row["question"],
            lambda answer, _: [figure.value for figure in find_numbers(answer)][-1:] == [wanted],
            [BUILTIN_FOLDER / "calculator.py"],
        )

    return [task(row) for row in _lines(data / "gsm8k.jsonl")]


def _plain(text):
    words = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def hotpotqa(data):
    """Right if the answer holds the expected words, since agents answer in sentences."""
    rows = _lines(data / "hotpotqa.jsonl")
    _serve_wikipedia({title: "".join(text) for row in rows for title, text in row["context"]})
    return [
        Task(
            row["question"],
            lambda answer, _, row=row: f" {_plain(row['answer'])} " in f" {_plain(answer)} ",
            [BUILTIN_FOLDER / "wikipedia.py"],
        )
        for row in rows
    ]


def _serve_wikipedia(articles):
    import sqlite3

    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute("CREATE VIRTUAL TABLE pages USING fts5 (title, extract)")
    index.executemany("INSERT INTO pages VALUES (?, ?)", articles.items())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            words = re.findall(
                r"\w+", parse_qs(urlsplit(self.path).query).get("gsrsearch", [""])[0]
            )
            query = "SELECT * FROM pages(?) ORDER BY bm25(pages, 5, 1) LIMIT 3"
            found = index.execute(query, [" OR ".join(f'"{word}"' for word in words or [""])])
            pages = [{"index": n, "title": t, "extract": e} for n, (t, e) in enumerate(found)]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"query": {"pages": pages}}).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["REACT_WIKIPEDIA_URL"] = f"http://127.0.0.1:{server.server_port}"


def _json_schema(node):
    if not isinstance(node, dict):
        return node
    fixed = {key: _json_schema(value) for key, value in node.items()}
    if isinstance(kind := fixed.get("type"), str):
        fixed["type"] = {
            "dict": "object",
            "float": "number",
            "tuple": "array",
            "any": "string",
        }.get(kind, kind)
    return fixed


def _same(given, accepted):
    if isinstance(given, str) and isinstance(accepted, str):
        return len({re.sub(r"[ ,./\-_*^]", "", text).lower() for text in (given, accepted)}) == 1
    if isinstance(given, list) and isinstance(accepted, list):
        return len(given) == len(accepted) and all(map(_same, given, accepted))
    if isinstance(given, dict) and isinstance(accepted, dict):
        return _fits(given, accepted)
    return given == accepted


def _fits(args, accepted):
    return args.keys() <= accepted.keys() and all(
        any(_same(args.get(name, ""), each) for each in options)
        for name, options in accepted.items()
    )


def bfcl(data, category):
    """Scored on the calls of the first step."""
    name = f"BFCL_v4_{category}.json"
    truths = data / "bfcl" / "possible_answer" / name
    truth = {row["id"]: row["ground_truth"] for row in _lines(truths)} if truths.exists() else {}

    def is_right(calls, wanted):
        return len(calls) == len(wanted) and all(
            any(c["tool"] == legal_name(tool) and _fits(c["args"], accepted) for c in calls)
            for each in wanted
            for tool, accepted in each.items()
        )

    return [
        Task(
            row["question"][0][-1]["content"],
            lambda _, calls, row=row: is_right(calls, truth.get(row["id"], [])),
            specs=[
                ToolSpec(legal_name(f["name"]), f["description"], _json_schema(f["parameters"]))
                for f in row["function"]
            ],
        )
        for row in _lines(data / "bfcl" / name)
    ]


def load(name, data):
    if name.startswith("bfcl-"):
        return bfcl(data, name.removeprefix("bfcl-"))
    if name in OWN:
        return own(OWN[name])
    return {"gsm8k": gsm8k, "hotpotqa": hotpotqa}[name](data)
