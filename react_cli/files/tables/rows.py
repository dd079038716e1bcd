"""Any table as rows of text, exactly as written: for eval files and batches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from react_cli.errors import ConfigError, ToolError
from react_cli.files.tables.delimited import Row, find_separator, split_rows
from react_cli.files.tables.formats import kind_of, scratch_folder
from react_cli.files.tables.grid import Grid
from react_cli.files.tables.records import read_records
from react_cli.files.tables.sql import (
    PARQUET_READER,
    QueryError,
    as_text,
    connect,
    identifier,
    literal_path,
)
from react_cli.files.tables.sqlite import SQLite
from react_cli.files.tables.workbook import unpack
from react_cli.files.text import Encoding, detect

_SAMPLE_LINES = 200


class Rows(NamedTuple):
    header: list[str]
    rows: list[Row]
    notes: list[str]  # what was set aside or assumed
    separator: str = ""  # of delimited text


def read_rows(path: Path, known: Collection[str] = (), whole: bool = False) -> Rows:
    """A file's first table. `known` holds lower-case headings that mark its header.

    With `whole`, no row below the header is set aside, and each has its `values`.
    """
    kind = kind_of(path)
    with blaming(path):
        if kind == "delimited":
            return _from_text(path, text_encoding(path), "", known, whole)
        if kind == "workbook":
            with scratch_folder() as scratch:
                first, *others = unpack(path, scratch, with_values=whole)
                stored = first.values() if whole else None
                found = _from_text(first.file, Encoding("utf-8"), ",", known, whole, stored)
            notes = first.notes + found.notes + _unread([sheet.name for sheet in others])
            return found._replace(notes=notes, separator="")
        if kind == "json":
            records, *more = read_records(path, parse_float=_Spelled)
            names = list(dict.fromkeys(key for row in records.rows for key in row))
            values = ([row.get(name) for name in names] for row in records.rows)
            return _from_values(names, values, records.notes + _unread([r.name for r in more]))
        if kind == "parquet":
            with connect() as db:
                cursor = db.execute(PARQUET_READER.replace("$path", literal_path(path)))
                return _from_values([c[0] for c in cursor.description], cursor.fetchall(), [])
        with closing(SQLite(path)) as sqlite:
            if not (tables := sqlite.tables()):
                raise ConfigError("It is empty.")
            found = sqlite.run(f"SELECT * FROM {identifier(tables[0])}", _from_values)
            return found._replace(notes=sqlite.notes() + _unread(tables[1:]))


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Put the file's name on what its readers raise."""
    try:
        yield
    except (ConfigError, ToolError, QueryError, OSError) as error:
        reason = str(error)
        raise ConfigError(reason if file.name in reason else f"{file.name}: {reason}") from None


def text_encoding(file: Path) -> Encoding:
    if not (encoding := detect(file)).is_text:
        raise ConfigError("It is not a table, or is compressed. Unpack it, or save it as CSV.")
    return encoding


@contextmanager
def open_grid(
    file: Path, encoding: Encoding, separator: str, known: Collection[str] = (), whole: bool = False
) -> Iterator[tuple[Grid, str]]:
    """The first table in delimited text, and the separator, which is found if it is not given."""
    with encoding.open(file, newline="" if whole else None) as lines:
        sample = list(islice(lines, _SAMPLE_LINES))
        separator = separator or find_separator(sample)
        rows = split_rows(chain(sample, lines), separator, with_values=whole)
        yield Grid(rows, known, file.stat().st_size), separator


def _from_text(
    file: Path,
    encoding: Encoding,
    separator: str,
    known: Collection[str],
    whole: bool,
    stored: dict[int, list[Any]] | None = None,
) -> Rows:
    with open_grid(file, encoding, separator, known, whole) as (grid, separator):
        rows = list(grid.all_rows() if whole else grid.body())
        below = [f"the table at line {next(grid.rest).line}"] if grid.rest else []
    names = [name or f"column{n}" for n, name in enumerate(grid.names, 1)]
    kept = [n for n, name in enumerate(grid.names) if name or any(row.cells[n] for row in rows)]
    for at, row in enumerate(rows):
        values = [*(stored[row.line] if stored else row.values), *[""] * len(names)]
        values = [values[n] for n in kept] if whole else []
        rows[at] = Row([row.cells[n] for n in kept], row.line, values=values)
    notes = encoding.notes(file.name) + grid.notes + _unread(below)
    return Rows([names[n] for n in kept], rows, notes, separator)


class _Spelled(float):
    """A JSON number that remembers how it was written."""

    def __init__(self, text: str) -> None:
        self.text = text


def _from_values(names: list[str], rows: Iterable[Any], notes: Sequence[str] = ()) -> Rows:
    found = [
        Row([v.text if isinstance(v, _Spelled) else as_text(v) for v in row], number, values=row)
        for number, row in enumerate(rows, 1)
    ]
    return Rows(names, found, list(notes))


def _unread(names: list[str]) -> list[str]:
    return [f"Only the first table was read, and not: {', '.join(names)}."] if names else []
