"""Write rows to a file of the kind that its name says, with text kept as text."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import IO, Any

from react_cli.errors import ConfigError
from react_cli.files.storage import draft_of
from react_cli.files.tables.formats import scratch_folder
from react_cli.files.tables.sql import (
    as_json,
    as_text,
    connect,
    distinct_names,
    identifier,
    literal_path,
    quoted,
)
from react_cli.wording import counted

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
# A signed number or a phone number computes nothing, and so is left as it is.
_FORMULA = re.compile(r"\s*(?![-+][\d\s.,()%]*$)[-+=@]")
_CALL = re.compile(r"\s*(?:=|[-+@].*(?:\w\(|\|))", re.DOTALL)
_SHEET_ROWS, _CELL_CHARS, _SHEET_DIGITS = 1_048_576, 32_767, 15
_Rows = Iterable[Sequence[Any]]


class Copied(str):
    """A cell of the user's own table, to be given back as it was unless it can call something."""


def write_rows(path: Path, header: Sequence[str], rows: _Rows) -> list[str]:
    """Returns what the user should be told. The file is replaced in one move."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise ConfigError(f"Cannot write {path.name}. End its name in {', '.join(SUFFIXES)}.")
    with replacing(path) as draft:
        if suffix == ".xlsx":
            return _write_workbook(draft, header, rows)
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as out:
            if suffix in (".csv", ".tsv"):
                return _write_delimited(out, header, rows, "," if suffix == ".csv" else "\t")
            records = json_records(header, rows)
            if suffix == ".jsonl":
                out.writelines(f"{record}\n" for record in records)
            else:
                out.write("[")
                out.writelines(f"{',' * (n > 0)}\n{record}" for n, record in enumerate(records))
                out.write("\n]\n")
            return []


def write_parquet(path: Path, header: list[str], rows: _Rows) -> int:
    """For rows with no declared types: a column is text unless all its values are numbers."""
    names = distinct_names(header)
    kinds: list[set[type]] = [set() for _ in names]
    with scratch_folder() as scratch, connect(scratch) as db:
        with (records := scratch / "rows").open("w", encoding="utf-8") as out:
            for row in rows:
                for seen, value in zip(kinds, row, strict=True):
                    seen.add(type(value))
                out.write(json.dumps([None if v is None else as_text(v) for v in row]) + "\n")
        listed = []
        for n, (name, seen) in enumerate(zip(names, kinds, strict=True)):
            kind = "VARCHAR" if seen & {str, bytes} else "DOUBLE" if float in seen else "BIGINT"
            listed.append(f"CAST(json ->> {n} AS {kind}) AS {identifier(name)}")
        source = f"SELECT {', '.join(listed)} FROM read_ndjson_objects({literal_path(records)})"
        [(count,)] = db.execute(f"COPY ({source}) TO {quoted(path)} (FORMAT parquet)").fetchall()
        return int(count)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft of one of the user's files. A failure to write it is a plain message."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path) as draft:
            yield draft
    except OSError as error:
        raise ConfigError(f"Cannot write {path.name}: {error.strerror}.") from error


def json_records(header: Sequence[str], rows: _Rows) -> Iterator[str]:
    keys = [json.dumps(name, ensure_ascii=False) for name in distinct_names(header)]

    def encoded(value: object) -> str:
        if isinstance(value, Decimal):
            return as_text(value)
        if isinstance(value, float) and not math.isfinite(value):
            value = str(value)
        return json.dumps(value, ensure_ascii=False, default=as_json)

    for row in rows:
        yield "{" + ", ".join(f"{k}: {encoded(v)}" for k, v in zip(keys, row, strict=False)) + "}"


def _write_delimited(out: IO[str], header: Sequence[str], rows: _Rows, separator: str) -> list[str]:
    guarded = 0

    def safe(value: object) -> str:
        nonlocal guarded
        dangerous = _CALL if isinstance(value, Copied) else _FORMULA
        if isinstance(value, str) and dangerous.match(value):
            guarded += 1
            return f"'{value}"
        return as_text(value)

    writer = csv.writer(out, delimiter=separator)
    writer.writerow(map(safe, header))
    writer.writerows(map(safe, row) for row in rows)
    note = (
        f"A leading ' was put on {counted(guarded, 'text value')} that a spreadsheet would run as "
        "a formula. An .xlsx or .json file keeps such text as it is."
    )
    return [note] if guarded else []


def _write_workbook(path: Path, header: Sequence[str], rows: _Rows) -> list[str]:
    import xlsxwriter

    with path.open("wb") as out, xlsxwriter.Workbook(out, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        patterns = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
        styles = {kind: book.add_format({"num_format": each}) for kind, each in patterns.items()}
        sheet.set_column(0, max(0, len(header) - 1), 18)  # or dates show as ####
        for at, row in enumerate(chain([header], rows)):
            if at >= _SHEET_ROWS:
                raise ConfigError(f"A sheet holds {_SHEET_ROWS:,} rows at most. Save it as CSV.")
            for column, value in enumerate(row):
                if isinstance(value, bool):
                    sheet.write_boolean(at, column, value)
                elif _fits_a_cell(value) and type(value) in styles:
                    sheet.write_datetime(at, column, value, styles[type(value)])
                elif _fits_a_cell(value):
                    sheet.write_number(at, column, value)
                elif len(text := as_text(value)) > _CELL_CHARS:
                    raise ConfigError(f"A cell holds {_CELL_CHARS:,} letters at most. Use CSV.")
                elif text:
                    sheet.write_string(at, column, text)
    return []


def _fits_a_cell(value: object) -> bool:
    """As a number or date. A sheet has no time zones, no long numbers and nothing before 1900."""
    if isinstance(value, date | time):
        return not getattr(value, "tzinfo", None) and getattr(value, "year", 2000) > 1900
    if isinstance(value, int | Decimal):  # a product's far places need not survive
        return sum(map(str.isdigit, as_text(Decimal(f"{Decimal(value):.4f}")))) <= _SHEET_DIGITS
    return isinstance(value, float) and math.isfinite(value)
