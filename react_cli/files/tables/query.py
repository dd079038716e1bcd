"""Run one query on a file or a folder of tables, and show, draw or save its result."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from react_cli.errors import ConfigError, ToolError
from react_cli.files.tables import chart as charts
from react_cli.files.tables import kept, save
from react_cli.files.tables.catalog import Catalog
from react_cli.files.tables.describe import description, named_values, near_misses, outline
from react_cli.files.tables.duck import Duck
from react_cli.files.tables.formats import kind_of
from react_cli.files.tables.sql import Database, QueryError, as_shown
from react_cli.files.tables.sqlite import SQLite
from react_cli.files.workspace import refuse_private_key, resolve, resolve_for_writing
from react_cli.messages import with_notes
from react_cli.wording import counted

_MOST_ROWS, _MOST_NOTES = 200, 12
_SAVED_ROWS_SHOWN = 5
_Rows = list[tuple[Any, ...]]


def describe(path: str, typed: Sequence[str] = (), question: str = "") -> str:
    """Each table's columns and what they hold, and the values that a question seems to name."""
    with _opened(path, typed) as db:
        text = "\n".join([description(db) or "It has no tables.", *named_values(db, question)])
        return _result(text, db.notes(), path)


def query(
    path: str, sql: str, save_as: str = "", chart: str = "", typed: Sequence[str] = ()
) -> str:
    try:
        return _query(path, sql, save_as, chart, typed)
    finally:
        kept.save()


def _query(path: str, sql: str, save_as: str, chart: str, typed: Sequence[str]) -> str:
    if not sql.strip():
        if save_as or chart:
            raise ToolError("Give sql too: its result is what is saved or drawn.")
        return describe(path, typed)
    if (chart := chart.strip().lower()) not in ("", *charts.KINDS):
        raise ToolError(f"chart must be one of {', '.join(charts.KINDS)}, or left out.")
    target = _target(save_as, chart, typed) if save_as.strip() else None
    with _opened(path, typed) as db:
        try:
            text, notes = _answer(db, sql.strip(), target, chart)
        except QueryError as error:
            text = f"{error}\n{outline(db, str(error))}"
            notes = [note for note in db.notes() if note not in text]
            raise ToolError(_result(text, notes, path)) from None
        return _result(text, notes + db.notes(), path)


@contextmanager
def _opened(path: str, typed: Sequence[str]) -> Iterator[Database]:
    kept.forget_stale()
    target = resolve(path, typed)
    try:
        if target.is_file() and kind_of(target) == "sqlite":
            with closing(SQLite(target)) as db:
                yield db
        else:
            yield Duck(Catalog(target, path))
    except (ConfigError, QueryError) as error:
        raise ToolError(str(error)) from None


def _result(text: str, notes: list[str], path: str) -> str:
    notes = list(dict.fromkeys(notes))
    if more := notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = [
            f"{counted(len(more), 'more note')}: query fewer columns to see all."
        ]
    refuse_private_key(result := with_notes(text, notes), path)
    return result


def _target(save_as: str, chart: str, typed: Sequence[str]) -> Path:
    target, suffixes = resolve_for_writing(save_as, typed), (*save.SUFFIXES, ".parquet")
    if target.exists():
        raise ToolError(f"{save_as} exists already, and was left as it is. Choose another name.")
    if target.suffix.lower() not in (*suffixes, *(charts.SUFFIXES if chart else ())):
        raise ToolError(
            f"save_as must end in {', '.join(suffixes)}; or, with a chart, in .svg or .png."
        )
    return target


def _answer(db: Database, sql: str, target: Path | None, chart: str) -> tuple[str, list[str]]:
    suffix = target.suffix.lower() if target else ""
    wanted = (charts.MOST_POINTS if chart else _MOST_ROWS) + 1
    notes: list[str] = []
    saved: list[int] = []  # how many rows, if any were to be

    def take(names: list[str], rows: Iterator[tuple[Any, ...]]) -> tuple[list[str], _Rows, Any]:
        """It may be started over, so it replaces what it noted before."""
        first = list(islice(rows, wanted))
        drawing = charts.Chart(chart, names, first) if chart and first else None
        if target and suffix in save.SUFFIXES:
            counter = count()  # which moves on by one for each row that is written
            streamed = (row for row, _ in zip(chain(first, rows), counter, strict=False))
            notes[:] = save.write_rows(target, names, streamed)
            saved[:] = [next(counter)]
        return names, first, drawing

    names, rows, drawing = db.run(sql, take)
    if target and suffix == ".parquet":
        with save.replacing(target) as draft:
            saved.append(db.write_parquet(sql, draft))
    most = _SAVED_ROWS_SHOWN if saved and not chart else _MOST_ROWS
    text = _as_csv(names, rows[:most])
    if len(rows) > most and not saved:
        notes.append(f"Only the first {most} rows are shown. Narrow the query, or give save_as.")
    if not rows or (len(rows) == 1 and not any(rows[0])):
        notes += near_misses(db, sql)
    if target and suffix in charts.SUFFIXES:
        if not drawing:
            raise ToolError(with_notes("The result has no rows to draw.", notes))
        drawing.save(target)
    if drawing:
        text = f"{drawing.as_text()}\n{text}"
        notes += drawing.notes
    if target:
        what = counted(saved[0], "row") if saved else "the chart"
        start = ", starting:" if saved and len(rows) > most else ":"
        text = f"Saved {what} in {target.relative_to(Path.cwd().resolve())}{start}\n{text}"
    return text, notes


def _as_csv(names: list[str], rows: _Rows) -> str:
    text = io.StringIO()
    rows = [("NULL",) if row == (None,) else row for row in rows]  # or the line would be blank
    csv.writer(text, lineterminator="\n").writerows([names, *(map(as_shown, row) for row in rows)])
    return text.getvalue().removesuffix("\n") if rows else f"{text.getvalue()}(no rows)"
