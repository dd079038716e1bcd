"""A table of questions and expected answers, and whether a result meets one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_cli.errors import ConfigError
from react_cli.figures import figures, signed, spelled_figures
from react_cli.messages import Result
from react_cli.tables import body_rows, find_layout, read_table_text

_COLUMNS = {
    "question": ("question", "questions", "input", "prompt", "query"),
    "expected": ("expected", "expectedanswer", "answer", "expectedoutput", "target", "output"),
    "match": ("match", "matchtype"),
    "tools": ("tools", "tool", "expectedtools"),
}
_MATCHES = ("number", "exact", "contains", "regex")
_ONE_NUMBER = re.compile(r"[-+−]?[$€£]? ?[\d.,'\s]*\d(?:[eE][-+]?\d+)? ?[%€]?")


@dataclass(frozen=True)
class Case:
    question: str
    expected: str
    match: str
    tools: tuple[str, ...] = ()  # that must be called; ("none",) for no call at all

    def failure(self, result: Result) -> str | None:
        """Why the result is wrong, or None if it is right."""
        called = {call.tool for call in result.calls if call.ok}
        if result.error:
            return result.error
        if self.tools == ("none",):
            if result.calls:
                return "it called a tool"
        elif missing := [tool for tool in self.tools if tool not in called]:
            return f"it did not call {', '.join(missing)}"
        return None if self._matches(result.answer) else f"expected {self.expected}"

    def _matches(self, answer: str) -> bool:
        if self.match == "regex":
            return bool(re.search(self.expected, answer))
        if self.match == "number":
            return self._has_the_number(answer)
        got, wanted = (" ".join(text.casefold().split()) for text in (answer, self.expected))
        return wanted in got if self.match == "contains" else got.rstrip(".") == wanted.rstrip(".")

    def _has_the_number(self, answer: str) -> bool:
        figure = next(figures(self.expected))
        wanted = signed(figure, self.expected)
        tolerance = figure.step / 2 if figure.step < 0.1 else 1e-9  # 33.33 stands for 33.333…
        given = [signed(f, answer) for f in [*figures(answer)] or spelled_figures(answer)]
        if any(f.value == figure.value for f in figures(self.question)):
            given = given[-1:]  # restating the question is not answering it
        return any(abs(value - wanted) <= tolerance + abs(wanted) * 1e-14 for value in given)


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
    decoder, gap = json.JSONDecoder(parse_float=str), re.compile(r"(?:[\s,\[\]]|(?:#|//).*)*")
    at = counted = 0
    line = 1
    while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            row, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {line}: this is not JSON ({error})") from error
        yield line, row


def _table_rows(text: str) -> Iterator[tuple[int, Any]]:
    layout = find_layout(text, known=_COLUMNS["question"])
    for cells, _, line in body_rows(text, layout) if layout else ():
        assert layout is not None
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
        raise ValueError('each row needs a "question" and an "expected" answer')
    is_number = _ONE_NUMBER.fullmatch(expected) and len([*figures(expected)]) == 1
    match = str(fields.get("match") or ("number" if is_number else "contains")).strip().lower()
    match = {"substring": "contains", "numeric": "number"}.get(match, match)
    if match not in _MATCHES:
        raise ValueError(f"match must be one of {', '.join(_MATCHES)}, not {match!r}")
    if match == "number" and not any(figures(expected)):
        raise ValueError(f"{expected!r} is not a number")
    if match == "regex":
        re.compile(expected)
    return Case(
        question, expected, match, tuple(re.findall(r"[\w-]+", str(fields.get("tools", ""))))
    )
