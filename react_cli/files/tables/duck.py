"""Read-only SQL over the tables of a file or folder, with no way to another file or the network."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from react_cli.files.tables.catalog import Catalog
from react_cli.files.tables.columns import MISFIT
from react_cli.files.tables.formats import scratch_folder
from react_cli.files.tables.sql import (
    Consumer,
    Outcome,
    QueryError,
    connect,
    identifier,
    literal_path,
    quoted,
    rows_of,
)
from react_cli.files.tables.statement import Statement, parse
from react_cli.files.tables.table import Table

_UNREADABLE = re.compile(r"CSV (?:Error|Parser)|[Ii]nvalid unicode")


class Duck:
    """Each query gets a connection of its own, which sees only the tables that it names."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._statement: Statement | None = None
        self._used: list[Table] = []

    def tables(self, only_used: bool = True) -> list[str]:
        if not self._used:
            self._catalog.open_all()
        named = self._catalog.tables()
        used = [name for name, table in named.items() if table in self._used]
        return used if used and only_used else list(named)

    def columns(self, table: str) -> list[tuple[str, str]]:
        described = f"SELECT column_name, column_type FROM (DESCRIBE {identifier(table)})"
        found = self.run(described, lambda _, rows: list(rows), is_ours=True)
        return [(name, re.sub(r"(?<=DECIMAL)\(.*?\)", "", kind)) for name, kind in found]

    def commonest(self, table: str, column: str, most: int) -> str:
        return (
            f"to_json(approx_top_k(left({identifier(column)}::VARCHAR, 200), {most * 20})[:{most}])"
        )

    def run(self, sql: str, consume: Consumer[Outcome], is_ours: bool = False) -> Outcome:
        def fetch(db: Any, scratch: Path) -> Outcome:
            cursor = db.execute(sql)
            return consume([column[0] for column in cursor.description], rows_of(cursor))

        return self._until_it_fits(sql, fetch, is_ours)

    def write_parquet(self, sql: str, path: Path) -> int:
        def write(db: Any, scratch: Path) -> int:
            db.sql(sql).write_parquet(result := str(scratch / "result"))
            [(rows,)] = db.execute("SELECT count(*) FROM read_parquet(?)", [result]).fetchall()
            shutil.move(result, path)
            return int(rows)

        return self._until_it_fits(sql, write, is_ours=False)

    def notes(self) -> list[str]:
        statement = self._statement or Statement(has_star=True)
        owners: dict[str, list[str]] = defaultdict(list)
        named = self._catalog.tables()
        shown = {name: t for name, t in named.items() if t in self._used or not self._used}
        for name, table in shown.items():
            own = list(table.notes)
            for column in table.columns.values():
                if any(map(statement.uses, column.read_as)):
                    own += column.notes(column.name.lower() in statement.picked_by)
            for note in own:
                owners[note].append(name)
        notes = [
            f"{', '.join(of)}: {note}" if len(shown) > 1 else note for note, of in owners.items()
        ]
        return (self._catalog.remarks if self._used else self._catalog.notes()) + notes

    def _until_it_fits(
        self, sql: str, act: Callable[[Any, Path], Outcome], is_ours: bool
    ) -> Outcome:
        """A value or a line that a table's first rows did not foretell means another try."""
        must_examine = False
        while True:
            tables: list[Table] = []
            try:
                with scratch_folder() as scratch, connect(scratch / "spill") as db:
                    statement = parse(db, sql)
                    views = self._find(statement)
                    tables = list(dict.fromkeys(views.values()))
                    if not is_ours:
                        self._statement, self._used = statement, tables
                    _confine(db, [table.place(scratch) for table in tables], scratch)
                    _settle(db, tables, statement, must_examine, not is_ours)
                    if not is_ours:
                        _refuse_text_order(tables, statement)
                    for (schema, name), table in views.items():
                        _create_view(db, schema, name, table.view(statement))
                    return act(db, scratch)
            except QueryError as error:
                unchecked = [table for table in tables if table.is_unchecked]
                if MISFIT in str(error) and tables:
                    must_examine = True
                elif _UNREADABLE.search(str(error)) and unchecked:
                    for table in unchecked:
                        self._catalog.reload(table)
                elif str(error).startswith("Permission Error"):
                    raise QueryError(
                        "The SQL may read only these tables, by their names."
                    ) from None
                else:
                    raise

    def _find(self, statement: Statement) -> dict[tuple[str, str], Table]:
        found = {asked: self._catalog.find(*asked) for asked in sorted(statement.tables)}
        for (schema, name), table in found.items():
            if table is None and schema != "information_schema" and name != "sqlite_master":
                advice = " To use several files, give their folder as the path."
                asked = f"{schema}.{name}".lstrip(".")
                raise QueryError(f"No such table: {asked}.{advice * (not self._catalog.is_folder)}")
        if found and all(found.values()):
            return {asked: table for asked, table in found.items() if table}
        self._catalog.open_all()  # as for SHOW TABLES
        return {("", name): table for name, table in self._catalog.tables().items()}


def _confine(db: Any, paths: list[Path], scratch: Path) -> None:
    allowed = ", ".join(f"{quoted(path)}, {literal_path(path)}" for path in paths)
    db.execute(
        f"""SET allowed_paths = [{allowed}]; SET allowed_directories = [{quoted(scratch)}];
        SET enable_external_access = false; SET lock_configuration = true"""
    )


def _settle(
    db: Any, tables: list[Table], statement: Statement, must_examine: bool, is_users: bool
) -> None:
    """Look past the first rows where they leave a column open, or proved wrong."""
    has_learned = False
    for table in tables:
        table.sample(db)
        used = [
            n for n, column in table.columns.items() if any(map(statement.uses, column.read_as))
        ]
        if must_examine:
            has_learned |= table.examine(db, used)
        elif table.is_partly_seen:
            table.examine(db, [n for n in used if table.columns[n].reading.unsettled])
            named = [n for n in used if table.names[n].lower() in statement.columns]
            table.compare_case(db, named if is_users else [])
    is_stuck = must_examine and not has_learned  # the column was used without being named
    if is_stuck and not any(table.examine(db, list(table.columns)) for table in tables):
        raise QueryError("A value could not be read as the type of its column.")


def _refuse_text_order(tables: list[Table], statement: Statement) -> None:
    """The largest of '870' and '1240' is '870'."""
    for column in (column for table in tables for column in table.columns.values()):
        if column.reading.twins and column.name.lower() in statement.picked_by:
            raise QueryError(
                f"{column.reading.note} Compare by that column, or, for the order of text, by "
                f"{column.name}_text."
            )


def _create_view(db: Any, schema: str, name: str, query: str) -> None:
    within = identifier(schema or "main")
    if schema:
        db.execute(f"CREATE SCHEMA IF NOT EXISTS memory.{within}")
    db.execute(f"CREATE OR REPLACE VIEW memory.{within}.{identifier(name)} AS {query}")
