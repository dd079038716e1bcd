"""Read a table of questions and expected answers, in CSV or JSON Lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from react_cli.errors import ConfigError
from react_cli.evaluation.scoring import Case
from react_cli.files.numbers import find_numbers
from react_cli.files.tables.layout import body_rows, find_layout, read_table_text
from react_cli.models.protocols.parsing.markers import skip

_COLUMNS = {
    "question": ("question", "questions", "input", "prompt", "query"),
    "expected": ("expected", "expectedanswer", "answer", "expectedoutput", "target", "output"),
    "match": ("match", "matchtype"),
    "tools": ("tools", "tool", "expectedtools"),
}
_MATCHES = ("number", "exact", "contains", "regex")
_ONE_NUMBER = re.compile(r"[-+−]?[$€£]? ?[\d.,'\s]*\d(?:[eE][-+]?\d+)? ?[%€]?")
_BETWEEN_ROWS = re.compile(r"(?:[\s,\[\]]|(?:#|//).*)*")


def read_cases(path: Path) -> list[Case]:
    text = read_table_text(path)
    is_json = text.lstrip().startswith(("{", "[")) or path.suffix.lower() in (".jsonl", ".ndjson")
    cases = []
    try:
        for line, row in _json_rows(text) if is_json else _table_rows(text):
            try:
                cases.append(_case(row))
            except (ValueError, re.error) as error:
                raise ValueError(f"line {line}: {error}") from error
    except ValueError as error:
        raise ConfigError(f"{path.name}, {error}.") from error
    if not cases:
        raise ConfigError(f"{path.name} has no rows. It needs a question and an expected column.")
    return cases


def _json_rows(text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(parse_float=str)
    at = counted = 0
    line = 1
    while (at := skip(_BETWEEN_ROWS, text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            row, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {line}: this is not JSON ({error})") from error
        yield line, row


def _table_rows(text: str) -> Iterator[tuple[int, Any]]:
    layout = find_layout(text, known=_COLUMNS["question"])
    if layout is None:
        return
    for cells, _, line in body_rows(text, layout):
        if any(cells[len(layout.header.cells) :]):
            raise ValueError(
                f"line {line}: too many cells. Quote those that hold {layout.separator!r}"
            )
        row = dict(zip(layout.header.cells, cells, strict=False))
        expected = _fields(row).get("expected", "")
        if layout.separator == ";" and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", expected):
            raise ValueError(
                f"line {line}: {expected} can be read two ways. Drop the mark or add a 0"
            )
        if cells != layout.header.cells:
            yield line, row


def _fields(row: dict[str, Any]) -> dict[str, Any]:
    plain = {re.sub(r"[\W_]", "", key.lower()): v for key, v in row.items() if v is not None}
    return {
        column: plain[name]
        for column, names in _COLUMNS.items()
        for name in reversed(names)
        if name in plain
    }


def _case(row: Any) -> Case:
    fields = _fields(row) if isinstance(row, dict) else {}
    question, expected = (str(fields.get(key, "")).strip() for key in ("question", "expected"))
    if not (question and expected):
        filled = [key for key in row if row[key] != ""] if isinstance(row, dict) else []
        has = ", ".join(filled)[:200] or "neither"
        raise ValueError(f'each row needs a "question" and an "expected" answer; this has {has}')
    is_number = _ONE_NUMBER.fullmatch(expected) and len([*find_numbers(expected)]) == 1
    match = str(fields.get("match") or ("number" if is_number else "contains")).strip().lower()
    match = {"substring": "contains", "numeric": "number"}.get(match, match)
    if match not in _MATCHES:
        raise ValueError(f"match must be one of {', '.join(_MATCHES)}, not {match!r}")
    if match == "number" and not any(find_numbers(expected)):
        raise ValueError(f"{expected!r} is not a number")
    if match == "regex":
        re.compile(expected)
    return Case(
        question, expected, match, tuple(re.findall(r"[\w-]+", str(fields.get("tools", ""))))
    )
