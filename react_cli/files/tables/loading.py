"""From a file in any format to the tables in it."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import IO

from react_cli.errors import ConfigError
from react_cli.files.tables import kept
from react_cli.files.tables.formats import kind_of, scratch_folder
from react_cli.files.tables.grid import Grid
from react_cli.files.tables.large import Irregular, copy_if_untidy
from react_cli.files.tables.records import read_records
from react_cli.files.tables.rows import blaming, open_grid, text_encoding
from react_cli.files.tables.save import json_records
from react_cli.files.tables.sql import (
    PARQUET_READER,
    QueryError,
    connect,
    distinct_names,
    identifier,
    literal_path,
    quoted,
)
from react_cli.files.tables.sqlite import SQLite
from react_cli.files.tables.table import Data, Table
from react_cli.files.tables.workbook import unpack
from react_cli.files.text import Encoding, well_formed
from react_cli.files.workspace import refuse_private_key

_LARGE = 1_000_000  # bytes, from which DuckDB splits the rows and not Python
_MOST_COLUMNS, _MOST_TABLES = 2000, 100
_LINE_BYTES = 2_000_000
_WIDER_TYPES = {"JSON": "VARCHAR", "NULL": "VARCHAR", "UBIGINT": "HUGEINT"}


def load(file: Path, row_by_row: bool = False) -> list[Table]:
    stamp = kept.stamp_of(file)
    if not row_by_row and (tables := kept.find(file, stamp)):
        return tables
    kind = kind_of(file)
    is_large = file.stat().st_size > _LARGE and not row_by_row
    with blaming(file):
        if kind == "delimited":
            tables = _from_text(file, text_encoding(file), "", is_large)
        elif kind == "json":
            tables = (is_large and _from_large_json(file)) or _from_json(file)
        else:
            readers = {"workbook": _from_workbook, "parquet": _from_parquet, "sqlite": _from_sqlite}
            tables = readers[kind](file)
        if kind not in ("parquet", "sqlite"):  # which are quick to open
            kept.keep(file, stamp, tables)
    return tables


def _nameless_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_LARGE)


def _named(headings: Iterable[str]) -> list[str]:
    if len(names := distinct_names(headings)) > _MOST_COLUMNS:
        raise ConfigError(f"It is over the limit of {_MOST_COLUMNS:,} columns. Use a part of it.")
    return names


def _csv_reader(width: int, separator: str, options: str) -> str:
    columns = {f"c{n}": "VARCHAR" for n in range(width)}
    return f"""FROM read_csv($path, columns = {columns}, delim = {quoted(separator)}, quote = '"',
        escape = '"', auto_detect = false, compression = 'none', hive_partitioning = false,
        {options})"""


def _from_text(file: Path, encoding: Encoding, separator: str, is_large: bool) -> list[Table]:
    with open_grid(file, encoding, separator) as (grid, found):
        if is_large and grid.head and not any(row.flaw for row in grid.head):
            try:
                tables = [_as_it_is(file, encoding, found, grid)]
            except Irregular:
                return _from_text(file, encoding, separator, is_large=False)
        else:
            tables = [_rewritten(grid, "")]
        while grid.rest:
            if len(tables) == _MOST_TABLES:
                raise ConfigError(f"It holds over {_MOST_TABLES} tables, one below another.")
            grid = Grid(grid.rest)
            tables.append(_rewritten(grid, str(len(tables) + 1)))
    for table in tables:
        table.separator = "" if separator else found
        table.notes += encoding.notes(file.name)
    if len(tables) > 1:
        tables[0].notes.append("Another table starts below this one. Its name ends in _2.")
    return tables


def _as_it_is(file: Path, encoding: Encoding, separator: str, grid: Grid) -> Table:
    names, copy = _named(grid.names), _nameless_file()
    is_copied = copy_if_untidy(file, encoding, separator, grid, copy)
    has_header = grid.head[0].line > 1 and not is_copied
    is_ragged = any(len(row.cells) < len(names) for row in grid.head)
    options = f"header = {has_header}, null_padding = {is_ragged}"
    reader = _csv_reader(len(names), separator, options)
    reader += " WHERE c0 IS NOT NULL" * (len(names) == 1)  # where a blank line would be a row
    return Table("", copy if is_copied else file, reader, names, grid.notes, is_unchecked=True)


def _rewritten(grid: Grid, name: str) -> Table:
    """As plain CSV, less the columns that have neither heading nor values."""
    names, copy, longest = _named(grid.names), _nameless_file(), 0
    unused = [n for n, heading in enumerate(grid.names) if not heading]
    text = io.TextIOWrapper(copy, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    for row in grid.body():
        longest = max(longest, writer.writerow(row.cells))
        unused = [n for n in unused if not row.cells[n]] if unused else unused
    text.detach()
    used = [n for n in range(len(names)) if n not in unused] or [0]
    options = f"header = false, max_line_size = {max(_LINE_BYTES, 4 * longest)}"
    listed = ", ".join(f"c{old} AS c{new}" for new, old in enumerate(used))
    reader = f"SELECT {listed} {_csv_reader(len(names), ',', options)}"
    notes = grid.notes + ["It has a header but no rows."] * (not longest)
    return Table(name, copy, reader, [names[n] for n in used], notes)


def _from_workbook(file: Path) -> list[Table]:
    tables, problems = [], []
    with scratch_folder() as scratch:
        for sheet in unpack(file, scratch):
            try:
                found = _from_text(sheet.file, Encoding("utf-8"), ",", is_large=False)
            except ConfigError as error:
                problems.append(f"The sheet {sheet.name} was not read. {error}")
                continue
            for table in found:
                table.name = f"{sheet.name}_{table.name}" if table.name else sheet.name
                table.notes += sheet.notes
            tables += found
    if not tables:
        raise ConfigError(problems[0])
    for table in tables:
        table.notes += problems
    return tables


def _from_parquet(file: Path) -> list[Table]:
    reader = PARQUET_READER
    with connect() as db:
        described = db.execute(f"DESCRIBE {reader.replace('$path', literal_path(file))}").fetchall()
    names = _named(name for name, *_ in described)
    reader += f" AS t({', '.join(f'c{n}' for n in range(len(names)))})"
    return [Table("", file, reader, names, [], typed=list(range(len(names))))]


def _from_sqlite(file: Path) -> list[Table]:
    """For a join with other files. By itself, a SQLite file is queried where it is."""

    def copy_rows(name: str, copy: IO[bytes]) -> None:
        with closing(SQLite(file)) as db:
            db.run(
                f"SELECT * FROM {identifier(name)}",
                lambda *result: copy.writelines(f"{r}\n".encode() for r in json_records(*result)),
            )
            tables[name].notes += db.notes()

    tables: dict[str, Table] = {}
    with closing(SQLite(file)) as db:
        for name in db.tables():
            keys = dict.fromkeys(distinct_names(dict(db.columns(name))))
            tables[name] = _json_table(name, _nameless_file(), "newline_delimited", keys, [])
            tables[name].fill = partial(copy_rows, name)
    return list(tables.values())


def _from_json(file: Path) -> list[Table]:
    tables, lists = [], read_records(file)
    cut = [f"Only its {_MOST_TABLES} longest lists of {len(lists):,} were read."]
    for name, rows, notes in lists[:_MOST_TABLES]:
        notes = notes + cut * (len(lists) > _MOST_TABLES)
        copy = _nameless_file()
        lines = (json.dumps(row, ensure_ascii=False) for row in rows)
        copy.writelines(f"{well_formed(line)}\n".encode() for line in lines)
        keys: dict[str, object] = dict.fromkeys(key for row in rows for key in row)
        if any(isinstance(value, dict | list) for row in rows for value in row.values()):
            with scratch_folder() as scratch:
                path = Table("", copy, "", [], []).place(scratch)
                keys = _structure(path, "newline_delimited")
        tables.append(_json_table(name, copy, "newline_delimited", keys, notes))
    return tables


def _from_large_json(file: Path) -> list[Table]:
    """A plain list of records, or one on each line, which DuckDB reads without our help."""
    if not text_encoding(file).is_clean_utf8:
        return []
    with file.open(encoding="utf-8") as text:
        start = block = text.read(_LARGE)
        while block:
            block, earlier = text.read(_LARGE), block
            refuse_private_key(earlier + block[:500], file.name)  # a key may lie across the two
    for form, pattern in {"array": r"\s*\[\s*\{", "newline_delimited": r"\{.*\}\s*\n\{"}.items():
        if re.match(pattern, start):
            with suppress(QueryError):
                return [_json_table("", file, form, _structure(file, form), [])]
    return []


def _json_objects(path: str, form: str) -> str:
    options = f"format = '{form}', compression = 'uncompressed', hive_partitioning = false"
    return f"read_json_objects({path}, {options})"


def _structure(file: Path, form: str) -> dict[str, object]:
    """Every record's keys. DuckDB's own guess would also take any 01-02-03 for a date."""
    with connect() as db:
        objects = _json_objects(literal_path(file), form)
        # One record of each shape will do, and takes a fifth of the memory.
        [(found,)] = db.execute(
            f"""SELECT json_group_structure(example) FROM (
                SELECT any_value(json) example
                FROM (SELECT json, row_number() OVER () place FROM {objects})
                GROUP BY json_structure(json) ORDER BY min(place))"""
        ).fetchall()
    if not isinstance(structure := json.loads(found), dict):
        raise QueryError("Its records are not all objects.")
    return structure


def _json_table(
    name: str, data: Data, form: str, keys: dict[str, object], notes: list[str]
) -> Table:
    """Plain values are read as text, to be typed as any other. Nested ones keep their form."""
    if not keys:
        raise ConfigError("It is empty.")
    names, cells, nested = _named(keys), [], []
    for n, structure in enumerate(keys.values()):
        value = f"cells[{n + 1}]"
        if isinstance(structure, dict | list) and (kind := _nested_type(structure)):
            value = f"json_transform({value}, {quoted(json.dumps(kind))})"
            nested.append(n)
        cells.append(f"{value} AS c{n}")
    pointers = (quoted("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    extracted = f"json_extract_string(json, [{', '.join(pointers)}]) AS cells"
    source = f"FROM {_json_objects('$path', form)} SELECT {extracted}"
    reader = f"FROM ({source}) SELECT {', '.join(cells)}"
    return Table(name, data, reader, names, list(notes), typed=nested)


def _nested_type(structure: object) -> object:
    """Text where values are of mixed kinds, and whole numbers that can go below zero."""
    if isinstance(structure, list):
        return [_nested_type(each) for each in structure or ["JSON"]]
    if not isinstance(structure, dict):
        return _WIDER_TYPES.get(str(structure), structure)
    if not 0 < len({key.lower() for key in structure if key}) == len(structure) <= _MOST_COLUMNS:
        return "JSON"
    return {key: _nested_type(each) for key, each in structure.items()}
