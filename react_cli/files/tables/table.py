"""A table that DuckDB can read, and the SQL that gives its columns their types."""

import re
import shutil
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from react_cli.files.tables.columns import Column
from react_cli.files.tables.reading import Context
from react_cli.files.tables.sql import identifier, literal_path
from react_cli.files.tables.statement import Statement

_SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 50_000, 200
_MOST_MISFITS = 2000
_QUICK_TO_SCAN = 10_000_000  # bytes
_CAN_REOPEN = sys.platform == "linux"  # a file that has no name
_CELL = re.compile(r"'(?:[^']|'')*'|\b(v)\b")
Data = Path | IO[bytes]  # the user's file; or a nameless copy, which no crash can leave behind


@dataclass(eq=False)
class Table:
    name: str  # within its file: a sheet's, say, or "" for the only one
    data: Data
    reader: str  # a query of `$path`, which gives the columns c0, c1, ...
    names: list[str]
    notes: list[str]
    separator: str = ""
    typed: Collection[int] = ()  # the columns that are not text to begin with
    fill: Callable[[IO[bytes]], None] | None = None  # writes its copy, when that is first needed
    is_unchecked: bool = False  # DuckDB will be the first to see most of its lines
    is_partly_seen: bool = False
    columns: dict[int, Column] = field(default_factory=dict)
    _source: str = ""
    _bytes: int = 0
    _compared: set[int] = field(default_factory=set)
    _examined: set[int] = field(default_factory=set)  # every value of these columns fits

    def place(self, scratch: Path) -> Path:
        """Put the data where DuckDB can open it."""
        path = self.data
        if self.fill and not isinstance(path, Path):
            path.truncate(path.seek(0))  # an earlier try may have been stopped
            self.fill(path)
            self.fill = None
        if not isinstance(path, Path) and _CAN_REOPEN:
            number = path.fileno()  # which moves a short copy out of memory
            path.flush()
            path = Path(f"/proc/self/fd/{number}")
        elif not isinstance(path, Path):
            path.seek(0)
            with (copy := scratch / str(id(self))).open("wb") as out:
                shutil.copyfileobj(path, out, 1 << 20)
            path = copy
        self._source = f"({self.reader.replace('$path', literal_path(path), 1)})"
        self._bytes = path.stat().st_size
        return path

    def sample(self, db: Any) -> None:
        """Judge the columns by the first rows, if that is not done yet."""
        untyped = [n for n in range(len(self.names)) if n not in self.typed]
        if self.columns or not untyped:
            return
        budget = _SAMPLE_CELLS // (4 if self.is_unchecked else 1)
        most = max(_FEWEST_SAMPLE_ROWS, budget // len(untyped))
        cells = ", ".join(map(_cell, untyped))
        rows = db.execute(f"SELECT {cells} FROM {self._source} LIMIT {most}").fetchall()
        self.is_partly_seen = len(rows) == most
        samples = zip(*rows, strict=True) if rows else [()] * len(untyped)
        pairs = zip(untyped, samples, strict=True)
        self.columns = {n: Column(self.names[n], sample) for n, sample in pairs}
        self._read(db, list(self.columns.values()))

    def compare_case(self, db: Any, numbers: list[int]) -> None:
        """Show these columns two words that they merge, wherever in the table those are."""
        for n in numbers if self._bytes < _QUICK_TO_SCAN else ():
            if self.columns[n].ignores_case and n not in self._compared:
                pair = f"SELECT min(c{n}) a, max(c{n}) b FROM {self._cells} GROUP BY lower(c{n})"
                self.columns[n].see(db.execute(f"{pair} HAVING a != b LIMIT 1").fetchone() or ())
                self._compared.add(n)

    def examine(self, db: Any, numbers: list[int]) -> bool:
        """Show these columns the values that do not fit them. False if there are none."""
        numbers = [n for n in numbers if self.columns[n].is_misfit != "false"]
        numbers = [n for n in numbers if n not in self._examined]
        if not numbers:
            return False
        cases = (_of(n, f"CASE WHEN {self.columns[n].is_misfit} THEN v END") for n in numbers)
        found = (f"approx_top_k({case}, {_MOST_MISFITS})" for case in cases)
        [misfits] = db.execute(f"SELECT {', '.join(found)} FROM {self._cells}").fetchall()
        taught = [(self.columns[n], new) for n, new in zip(numbers, misfits, strict=True) if new]
        self._examined |= {n for n, new in zip(numbers, misfits, strict=True) if not new}
        for column, new in taught:
            column.learn(new)
        self._read(db, [column for column, _ in taught])
        return bool(taught)

    def view(self, statement: Statement) -> str:
        """The query for its rows, with those twin columns that the statement names."""
        listed = {name.lower(): f"c{n} AS {identifier(name)}" for n, name in enumerate(self.names)}
        for n, column in self.columns.items():
            # DuckDB would cut the median of 0.01 and 0.02 to 0.01.
            cast = "::DOUBLE" * (statement.interpolates and "AS DECIMAL" in column.reading.value)
            listed[column.name.lower()] = f"{_of(n, column.sql)}{cast} AS {identifier(column.name)}"
            for name, sql in column.twins.items():
                if name.lower() in statement.columns:
                    listed.setdefault(name.lower(), f"{_of(n, sql)} AS {identifier(name)}")
        return f"SELECT {', '.join(listed.values())} FROM {self._cells}"

    @property
    def _cells(self) -> str:
        cells = (
            f"{_cell(n)} AS c{n}" if n in self.columns else f"c{n}" for n in range(len(self.names))
        )
        return f"(SELECT {', '.join(cells)} FROM {self._source})"

    def _read(self, db: Any, columns: list[Column]) -> None:
        """A column that can be read two ways follows what the others prove."""
        for column in columns:
            column.read(db, Context(column.name, self.separator))
        proved = frozenset(column.reading.proves for column in self.columns.values()) - {""}
        for column in columns if proved else ():
            if column.reading.is_open:
                column.read(db, Context(column.name, self.separator, proved))


def _cell(number: int) -> str:
    return f"nullif(trim(c{number}), '')"


def _of(number: int, sql: str) -> str:
    """A column's SQL, with its own cell in place of `v`."""
    return _CELL.sub(lambda found: f"c{number}" if found[1] else found[0], sql)
