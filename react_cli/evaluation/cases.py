"""Read a table of questions and expected answers."""

import re
from collections.abc import Callable
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.evaluation.scoring import Case, as_date, numbers_in
from react_cli.files.numbers import CURRENCY, readings
from react_cli.files.tables.formats import kind_of
from react_cli.files.tables.rows import read_rows

_COLUMNS = {
    "question": ("question", "questions", "input", "prompt", "query"),
    "expected": ("expected", "expectedanswer", "answer", "expectedoutput", "target", "output"),
    "match": ("match", "matchtype"),
    "tools": ("tools", "tool", "expectedtools"),
}
_MATCHES = ("number", "exact", "contains", "regex")
_DRESS = re.compile(rf"[-+−]?(?:{CURRENCY})?[-\s]*(?:{CURRENCY})?")  # around a number


def read_cases(path: Path, note: Callable[[str], None] = lambda _: None) -> list[Case]:
    """`note` is told what was set aside or assumed."""
    table = read_rows(path, known=_COLUMNS["question"])
    place = "record" if kind_of(path) == "json" else "line"
    cases = []
    for row in table.rows:
        try:
            cases.append(_case(dict(zip(table.header, row.cells, strict=True)), table.separator))
        except (ValueError, re.error) as error:
            raise ConfigError(f"{path.name}, {place} {row.line}: {error}.") from error
    if not cases:
        raise ConfigError(f"{path.name} has no rows. It needs a question and an expected column.")
    for text in table.notes:
        note(text)
    return cases


def _fields(row: dict[str, str]) -> dict[str, str]:
    plain = {re.sub(r"[\W_]", "", key.lower()): v.strip() for key, v in row.items() if v.strip()}
    return {
        column: plain[name]
        for column, names in _COLUMNS.items()
        for name in reversed(names)
        if name in plain
    }


def _case(row: dict[str, str], separator: str) -> Case:
    fields = _fields(row)
    question, expected = fields.get("question"), fields.get("expected")
    if not (question and expected):
        has = ", ".join(key for key in row if row[key])[:200] or "neither"
        raise ValueError(f'each row needs a "question" and an "expected" answer; this has {has}')
    if separator == ";" and len(set(readings(expected).values())) > 1:
        raise ValueError(f"{expected} can be read two ways. Drop the mark or add a 0")
    numbers = numbers_in(expected)
    is_number = len(numbers) == 1 and _DRESS.fullmatch(expected.replace(numbers[0].text, "", 1))
    match = fields.get("match", "number" if is_number else "contains").lower()
    match = {"substring": "contains", "numeric": "number"}.get(match, match)
    if match not in _MATCHES:
        raise ValueError(f"match must be one of {', '.join(_MATCHES)}, not {match!r}")
    if match == "number" and not numbers:
        raise ValueError(f"{expected!r} is not a number")
    day = as_date(expected) if match == "contains" else None
    if day and len({reading[1:] for reading in day.readings}) > 1:
        raise ValueError(f"{expected} may be day first or month first. Write it as YYYY-MM-DD")
    if match == "regex":
        re.compile(expected)
    return Case(question, expected, match, tuple(re.findall(r"[\w-]+", fields.get("tools", ""))))
