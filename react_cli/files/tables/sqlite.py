"""Read-only SQL over a SQLite file, in its own dialect and with its own indexes."""

import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.files.tables.save import write_parquet
from react_cli.files.tables.sql import READ_ONLY, Consumer, Outcome, QueryError, identifier, rows_of
from react_cli.files.text import decode
from react_cli.files.workspace import refuse_private_key

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
_READING |= {sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"data_version", "table_info", "page_size"}  # full-text tables use these
_SAMPLE_ROWS = 100_000


class SQLite:
    def __init__(self, file: Path) -> None:
        self._name, self._notes, self._read = file.name, set[str](), set[str]()
        self._columns: dict[str, list[tuple[str, str]]] = {}
        try:
            self._db = db = sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
            db.text_factory = self._as_text
            listed = db.execute(
                """SELECT name FROM sqlite_master t
                WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' AND NOT EXISTS (
                    SELECT 1 FROM sqlite_master v WHERE v.sql LIKE 'CREATE VIRTUAL%'
                    AND t.sql LIKE 'CREATE TABLE _' || v.name || '~_%' ESCAPE '~')"""
            ).fetchall()
        except sqlite3.Error as error:
            raise ConfigError(f"{file.name} is damaged or locked ({error}).") from None
        for (table,) in listed:
            with suppress(sqlite3.Error):  # it needs a module that we lack: a query will say so
                about = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
                self._columns[table] = db.execute(about, [table]).fetchall()
        db.set_authorizer(self._authorize)

    def close(self) -> None:
        self._db.close()

    def tables(self, only_used: bool = True) -> list[str]:
        used = [table for table in self._columns if table in self._read]
        return used if used and only_used else list(self._columns)

    def columns(self, table: str) -> list[tuple[str, str]]:
        return self._columns[table]

    def commonest(self, table: str, column: str, most: int) -> str:
        sample = f"SELECT {identifier(column)} v FROM {identifier(table)} LIMIT {_SAMPLE_ROWS}"
        ranked = f"SELECT v FROM ({sample}) WHERE typeof(v) NOT IN ('null', 'blob') GROUP BY v"
        return f"(SELECT json_group_array(v) FROM ({ranked} ORDER BY count(*) DESC LIMIT {most}))"

    def run(self, sql: str, consume: Consumer[Outcome], is_ours: bool = False) -> Outcome:
        try:
            cursor = self._db.execute(sql)
            if cursor.description is None:
                raise QueryError(READ_ONLY)
            return consume([column[0] for column in cursor.description], rows_of(cursor))
        except (sqlite3.Error, sqlite3.Warning) as error:
            is_refused = "authoriz" in str(error) or "one statement" in str(error)
            raise QueryError(READ_ONLY if is_refused else str(error)) from None

    def write_parquet(self, sql: str, path: Path) -> int:
        return self.run(sql, partial(write_parquet, path))

    def notes(self) -> list[str]:
        return list(self._notes)

    def _authorize(self, action: int, subject: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and subject:
            self._read.add(subject)
        is_pragma = action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS
        return sqlite3.SQLITE_OK if action in _READING or is_pragma else sqlite3.SQLITE_DENY

    def _as_text(self, data: bytes) -> str:
        if b"PRIVATE KEY" in data:
            refuse_private_key(decode(data), self._name)
        try:
            return data.decode()
        except UnicodeDecodeError:
            self._notes.add(f"Some text in {self._name} is not UTF-8, so its letters are a guess.")
            return decode(data)
