"""The sets of tasks that `accuracy.py` runs. The public ones are read from a folder you name.

Each set has a part to tune on, and a blind part that is run once and reported.
"""

import json
import random
import re
import string
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import rivals

from react_cli.files.numbers import find_numbers, find_spelled_numbers
from react_cli.messages import ToolSpec
from react_cli.tools.schema import legal_name

TASKS = rivals.HERE / "tasks"
# The misses in these five have been read, so a later score that is to count needs new folders.
BLIND_EVERYDAY = {"backups", "conference", "fleet", "newsletter", "shelter"}
BLIND_CHAINS = {"bank", "cinema", "clinic", "farm", "garage", "kitchen", "museum", "school"}
# How many at the start of a blind part were looked at and tuned on, and so are skipped.
SPENT = defaultdict(lambda: 6, chains=40, gsm8k=31)
_ADMISSION = re.compile(
    r"(?i)(could|can|did|do|does)( ?not|n?['’]t) (find|know|have|hold|contain|include|see|exist)"
    r"|unable to|not (found|available|provided|mentioned|listed|specified)"
    r"|\bno (information|record|results?|data|flights)|there (is|are) no\b"
)


@dataclass
class Task:
    question: str
    is_right: Callable[[str, list[dict]], bool]  # given the answer and the calls
    files: dict[str, str] = field(default_factory=dict)  # the working folder
    before: list[str] = field(default_factory=list)  # earlier questions of the conversation
    specs: list[ToolSpec] = field(default_factory=list)  # of tools that are only recorded
    kind: str = ""


def admits(answer):
    """Whether an answer says that it could not find out."""
    return not answer or bool(_ADMISSION.search(answer))


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def _shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


def _half(rows, blind):
    return _shuffled(rows)[not blind :: 2]


def _numbers(text):
    return [number.value for number in (*find_numbers(text), *find_spelled_numbers(text))]


def _holds(answer, expected):
    """`expected` is a number, or a pattern for whole words."""
    if isinstance(expected, str):
        return bool(re.search(rf"(?i)(?<!\d)(?:{expected})(?!\d)", answer))
    either_way = _numbers(answer) + _numbers(answer.translate(str.maketrans(",.", ".,")))
    return any(abs(value - expected) < 0.006 for value in either_way)


def _is_right(row, answer, calls):
    if row["expected"] == []:
        return bool(answer) and admits(answer)
    if (wanted := row.get("call")) and not any(
        call["tool"] == wanted["tool"]
        and all(_same(call["args"].get(name), value) for name, value in wanted["args"].items())
        for call in calls
    ):
        return False
    expected = row["expected"] if isinstance(row["expected"], list) else [row["expected"]]
    return all(_holds(answer, each) for each in expected)


def _own_tasks(listed, files):
    return [
        Task(
            row["question"],
            partial(_is_right, row),
            {name: path.read_text("utf-8") for name, path in files.items()},
            row.get("before", []),
            kind=row.get("kind", ""),
        )
        for row in _lines(listed)
        if row.get("tools") != "none"
    ]


def everyday(blind):
    tasks = []
    for listed in sorted(TASKS.glob("everyday/*.jsonl")):
        if (listed.stem in BLIND_EVERYDAY) == blind:
            folder = listed.with_suffix("")
            files = [p for p in folder.rglob("*") if p.is_file() and p.suffix != ".pyc"]
            tasks += _own_tasks(listed, {p.relative_to(folder).as_posix(): p for p in files})
    return _shuffled(tasks)


def chains(blind):
    tasks = []
    for listed in sorted(TASKS.glob("*/tasks.jsonl")):
        if (listed.parent.name in BLIND_CHAINS) == blind:
            tasks += _own_tasks(listed, {"tools.d/tools.py": listed.with_name("tools.py")})
    return _shuffled(tasks)[SPENT["chains"] * blind :]


def _plain(text):
    words = text.lower().translate(str.maketrans("", "", string.punctuation + "’“”")).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def _open_question(row, files):
    """Right if the answer holds the expected words or number, since agents answer in sentences."""

    def holds(answer, expected):
        if re.fullmatch(r"[\d,.]+", expected) and set(_numbers(expected)) & set(_numbers(answer)):
            return True
        return f" {_plain(expected)} " in f" {_plain(answer)} "

    def is_right(answer, _):
        return not admits(answer) and all(holds(answer, e) for e in row["answer"].split("|"))

    return Task(row["question"], is_right, files)


def _article(title, text):
    return re.sub(r"\W+", "_", title).strip("_") + ".txt", f"{title}\n\n{text}\n"


def xquad(data, blind):
    rows = _lines(data / "xquad.jsonl")
    files = dict(_article(row["title"], "\n\n".join(row["paragraphs"])) for row in rows)
    asked = [question for row in _half(rows, blind) for question in row["questions"]]
    return [_open_question(question, files) for question in _shuffled(asked)]


def hotpotqa(data, blind):
    return [
        _open_question(row, dict(_article(title, "".join(text)) for title, text in row["context"]))
        for row in _half(_lines(data / "hotpotqa.jsonl"), blind)
    ]


def wikitablequestions(data, blind):
    rows = _half(_lines(data / "wikitablequestions.jsonl"), blind)
    return [_open_question(row, {"data.csv": row["csv"]}) for row in rows]


def gsm8k(data, blind):
    def task(row):
        wanted = float(row["answer"].split("####")[1].replace(",", ""))
        given = {number.value for number in find_numbers(row["question"])} - {wanted}

        def is_right(answer, _):
            """By its last number, leaving aside those that only repeat the question."""
            return [n.value for n in find_numbers(answer) if n.value not in given][-1:] == [wanted]

        return Task(row["question"], is_right)

    return [task(row) for row in _half(_lines(data / "gsm8k.jsonl"), blind)]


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


def bfcl(category, data, blind):
    """Scored on the first step's calls to the row's own functions."""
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
        for row in _half(_lines(data / "bfcl" / name), blind)
    ]


def load(name, data, blind):
    if name in ("everyday", "chains"):
        return (everyday if name == "everyday" else chains)(blind)
    public = {each.__name__: each for each in (xquad, hotpotqa, wikitablequestions, gsm8k)}
    read = public.get(name) or partial(bfcl, name.removeprefix("bfcl-"))
    return read(data, blind)[SPENT[name] * blind :]
