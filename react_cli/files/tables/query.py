"""Read-only SQL over one data file, with no way out to another file or the network."""

import csv
import io
import re
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from react_cli.errors import ConfigError, ToolError
from react_cli.files.tables.columns import identifier
from react_cli.files.tables.delimited import load_delimited
from react_cli.files.workspace import resolve

_MOST_ROWS = 200
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
_READING |= {sqlite3.SQLITE_RECURSIVE}
_READ_ONLY = "Only one SELECT statement can be run."


def query(path: str, sql: str) -> str:
    file = resolve(path)
    if file.is_dir():
        raise ToolError(f"{path} is a folder. Name a file in it.")
    with file.open("rb") as opened:
        start = opened.read(16)
    if start.startswith(b"SQLite format 3"):
        return _query_sqlite(file, sql.strip())
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ToolError(f"{path} is a workbook or an archive. Save the sheet as CSV first.")
    return _query_duckdb(file, Path(path.strip()).stem, start.startswith(b"PAR1"), sql.strip())


def _query_sqlite(file: Path, sql: str) -> str:
    columns = ""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
        try:
            tables = db.execute(
                """SELECT t.name, group_concat(trim(c.name || ' ' || c.type), ', ')
                FROM sqlite_master t, pragma_table_info(t.name) c GROUP BY t.name"""
            )
            columns = "\n".join(f"Table {name}: {listed}" for name, listed in tables)
            db.set_authorizer(lambda action, *_: 0 if action in _READING else sqlite3.SQLITE_DENY)
            return _as_text(db.execute(sql)) if sql else columns
        except (sqlite3.Error, sqlite3.Warning) as error:
            reason = _READ_ONLY if "authoriz" in str(error) else error
            raise ToolError(f"{reason}\n{columns}") from None


def _query_duckdb(file: Path, stem: str, is_parquet: bool, sql: str) -> str:
    import duckdb

    columns = ""
    try:
        stat = file.stat()
        db, columns, notes = _load(file, stem, is_parquet, (stat.st_mtime_ns, stat.st_size))
        columns = "\n".join([columns, *notes])
        if not sql:
            return columns
        statements = duckdb.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise ToolError(_READ_ONLY)
        with db.cursor() as cursor:
            return "\n".join([_as_text(cursor.execute(sql)), *notes])
    except duckdb.PermissionException:
        raise ToolError(f"The SQL may read only this file's table.\n{columns}") from None
    except (duckdb.Error, ConfigError) as error:
        reason = str(error).partition("\n")[0]
        raise ToolError(f"{reason}\n{columns}".strip()) from None


@lru_cache(maxsize=2)
def _load(file: Path, stem: str, is_parquet: bool, stamp: object) -> tuple[Any, str, list[str]]:
    import duckdb

    closed_off = (
        "autoinstall_known_extensions",
        "autoload_known_extensions",
        "python_enable_replacements",
    )
    db = duckdb.connect(config={"temp_directory": "", **dict.fromkeys(closed_off, False)})
    name = re.sub(r"\W+", "_", stem)
    table, notes = identifier(name), []
    if is_parquet:
        literal_path = re.sub(r"([*?\[])", r"[\1]", str(file))
        db.execute(f"CREATE TABLE {table} AS FROM read_parquet(?)", [literal_path])
    else:
        notes = load_delimited(db, file, table)
    for alias in {stem, file.name} - {name}:
        db.execute(f"CREATE VIEW {identifier(alias)} AS FROM {table}")
    with suppress(duckdb.Error):  # unquoted, FROM a.csv means the table csv in the schema a
        dotted = f"{identifier(file.stem)}.{identifier(file.suffix[1:])}"
        db.execute(
            f"CREATE SCHEMA {identifier(file.stem)}; CREATE VIEW {dotted} AS FROM main.{table}"
        )
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    described = db.execute(f"DESCRIBE {table}").fetchall()
    listed = ", ".join(f"{_as_written(column)} {kind}" for column, kind, *_ in described)
    rows = db.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]
    return db, f"Table {_as_written(name)}, {rows} rows: {listed}", notes


def _as_written(name: str) -> str:
    return name if name.isidentifier() else identifier(name)


def _as_text(cursor: Any) -> str:
    rows = cursor.fetchmany(_MOST_ROWS + 1)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(column[0] for column in cursor.description or ())
    for row in rows[:_MOST_ROWS]:
        writer.writerow(f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row)
    more = f"(only the first {_MOST_ROWS} rows; narrow the query)" if len(rows) > _MOST_ROWS else ""
    return (text.getvalue() + (more if rows else "(no rows)")).strip()
