"""The names that the tables of a file or a folder go by in SQL."""

from collections import Counter
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.files.tables.formats import SQLITE_SUFFIXES, WORKBOOK_SUFFIXES, table_files
from react_cli.files.tables.loading import load
from react_cli.files.tables.sql import plain_name
from react_cli.files.tables.table import Table
from react_cli.wording import listed

_MOST_OPENED, _MOST_OPENED_MB = 30, 200
_MOST_REFUSALS, _MOST_NAMED = 5, 50
_SLOWER = 15  # than CSV, byte for byte


class Catalog:
    """Opens a folder's files only as they are asked for."""

    def __init__(self, target: Path, given: str) -> None:
        self.is_folder = target.is_dir()
        files = table_files(target) if self.is_folder else [target]
        if not files:
            raise ConfigError(
                f"There is no CSV, workbook, JSON, Parquet or SQLite file in {given}."
            )
        self._paths = {
            file: file.relative_to(target) if self.is_folder else Path(Path(given.strip()).name)
            for file in files
        }
        self._given = Path(given.strip())
        self._names = self._name_files()
        self._opened: dict[Path, list[Table]] = {}
        self._refused: dict[Path, str] = {}
        self.remarks: list[str] = []

    def _name_files(self) -> dict[Path, str]:
        """By its stem, unless that would stand for two files."""
        stems = Counter(plain_name(path.stem).lower() for path in self._paths.values())
        places = Counter(plain_name(str(p.with_suffix(""))).lower() for p in self._paths.values())
        names: dict[Path, str] = {}
        taken = set[str]()
        for file, path in self._paths.items():
            name, place = plain_name(path.stem), plain_name(str(path.with_suffix("")))
            if stems[name.lower()] > 1:
                name = place if places[place.lower()] == 1 else plain_name(str(path))
            while name.lower() in taken:
                name += "_"
            taken.add(name.lower())
            names[file] = name
        return names

    def find(self, schema: str, name: str) -> Table | None:
        """`FROM a.csv`, unquoted, means the table csv in the schema a."""
        asked = plain_name(f"{schema}.{name}" if schema not in ("", "main") else name).lower()
        aliases = {file: self._aliases(file) for file in self._names}
        named_files = [file for file, names in aliases.items() if asked in names]
        holders = (
            f for f, names in aliases.items() if any(asked.startswith(f"{n}_") for n in names)
        )
        for file in named_files or holders:
            self._open(file)
        if table := self._by_alias().get(asked):
            self._remark_on(table, asked)
            return table
        self.open_all()  # a sheet's bare name will do, if no other file has such a sheet
        parts = (table for tables in self._opened.values() for table in tables if table.name)
        named = [table for table in parts if plain_name(table.name).lower() == asked]
        return named[0] if len(named) == 1 else None

    def open_all(self) -> None:
        """As many as can be read in a few seconds."""
        spent = 0
        for file in self._names:
            is_packed = file.suffix.lower() in WORKBOOK_SUFFIXES | SQLITE_SUFFIXES | {".json"}
            cost = file.stat().st_size * (_SLOWER if is_packed else 1)
            is_full = len(self._opened) >= _MOST_OPENED or spent + cost > _MOST_OPENED_MB * 10**6
            if is_full and self.is_folder:
                continue
            spent += cost
            try:
                self._open(file)
            except ConfigError as error:
                if not self.is_folder:
                    raise
                self._refused[file] = str(error)

    def reload(self, table: Table) -> None:
        file = self._file_of(table)
        self._opened[file] = load(file, row_by_row=True)

    def tables(self) -> dict[str, Table]:
        """Those opened so far, each under the name to show."""
        named: dict[str, Table] = {}
        for file, tables in self._opened.items():
            for table in tables:
                name, part = self._names[file], table.name and plain_name(table.name)
                if part and (len(tables) > 1 or not self.is_folder):
                    name = f"{name}_{part}" if self.is_folder or part.isdigit() else part
                while name.lower() in map(str.lower, named):
                    name += "_"
                named[name] = table
        return named

    def notes(self) -> list[str]:
        """On the files that a listing of `tables` leaves out."""
        closed = [n for file, n in self._names.items() if file not in self._opened | self._refused]
        notes = list(self._refused.values())[:_MOST_REFUSALS]
        if others := [self._names[file] for file in self._refused][_MOST_REFUSALS:]:
            notes.append(f"Nor could these be read: {listed(others, _MOST_NAMED)}.")
        if closed:
            notes.append(f"There are also these tables: {listed(closed, _MOST_NAMED)}.")
        return notes

    def _remark_on(self, table: Table, asked: str) -> None:
        """A file's name stands for only the first of its tables."""
        file = self._file_of(table)
        names = [name for name, each in self.tables().items() if each in self._opened[file]]
        is_own = asked in map(str.lower, names) or plain_name(table.name).lower() == asked
        if len(names) > 1 and asked in self._aliases(file) and not is_own:
            self.remarks.append(f"{asked} is only the first of the tables {', '.join(names)}.")

    def _file_of(self, table: Table) -> Path:
        return next(file for file, tables in self._opened.items() if table in tables)

    def _open(self, file: Path) -> None:
        if file not in self._opened:
            self._opened[file] = load(file)

    def _aliases(self, file: Path) -> set[str]:
        path = self._paths[file]
        whole = self._given / path if self.is_folder else self._given
        return {plain_name(str(each)).lower() for each in (self._names[file], path, whole)}

    def _by_alias(self) -> dict[str, Table]:
        """Later kinds of name outrank earlier ones."""
        found: dict[str, Table] = {}
        for file, tables in self._opened.items():
            for alias in self._aliases(file):
                found |= {f"{alias}_{plain_name(t.name).lower()}": t for t in tables if t.name}
                found |= {alias: tables[0]} if tables else {}
        return found | {name.lower(): table for name, table in self.tables().items()}
