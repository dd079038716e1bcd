"""What the two SQL engines share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol, TypeVar

from react_cli.errors import ConfigError

_CLOSED_OFF = (
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "python_enable_replacements",
)
# Or a folder such as year=2024 would add a column.
PARQUET_READER = "FROM read_parquet($path, hive_partitioning = false)"
READ_ONLY = "Only one SELECT statement can be run."
Outcome = TypeVar("Outcome")
Consumer = Callable[[list[str], Iterator[tuple[Any, ...]]], Outcome]


class QueryError(Exception):
    """The SQL failed, so its writer should be shown what there is to query."""


class Database(Protocol):
    def tables(self, only_used: bool = True) -> list[str]:
        """The names of those that are open; or, after a query, of only those that it used."""

    def columns(self, table: str) -> list[tuple[str, str]]:
        """Each one's name and type."""

    def commonest(self, table: str, column: str, most: int) -> str:
        """SQL for a column's commonest values as a JSON list, to select among aggregates."""

    def run(self, sql: str, consume: Consumer[Outcome], is_ours: bool = False) -> Outcome:
        """Give the result's names and rows to `consume`, which may be started over."""

    def write_parquet(self, sql: str, path: Path) -> int:
        """Returns the number of rows."""

    def notes(self) -> list[str]:
        """What was set aside or assumed, as far as it bears on the last query not of ours."""


@contextmanager
def connect(scratch: Path | None = None) -> Iterator[Any]:
    """DuckDB, with a memory cap and no extensions. What does not fit spills into `scratch`."""
    try:
        import duckdb
    except ImportError:
        raise ConfigError(
            "This needs the duckdb package, which is not installed and has no build for some "
            "systems, such as Alpine. Try `pip install duckdb`. SQLite files work without it."
        ) from None
    settings: dict[str, Any] = {"memory_limit": "600MB", "temp_directory": str(scratch or "")}
    settings |= dict.fromkeys(_CLOSED_OFF, False)
    try:
        with duckdb.connect(config=settings) as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield db
    except duckdb.Error as error:
        raise QueryError(str(error).partition("\n")[0][:400]) from None


def literal_path(file: Path) -> str:
    """DuckDB takes a path as a pattern."""
    return quoted(re.sub(r"([*?\[])", r"[\1]", str(file)))


def quoted(text: str | Path, mark: str = "'") -> str:
    return mark + str(text).replace(mark, mark * 2) + mark


def identifier(name: str) -> str:
    return quoted(name, '"')


def plain_name(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_") or "data"


def rows_of(cursor: Any) -> Iterator[tuple[Any, ...]]:
    while rows := cursor.fetchmany(256):
        yield from rows


def as_text(value: object) -> str:
    """A value of a result, in full."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else repr(value)
    if isinstance(value, Decimal):  # a product has more places than it needs
        return re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", f"{value:f}")
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=as_json)
    return value.hex() if isinstance(value, bytes) else "" if value is None else str(value)


def as_json(value: object) -> object:
    """What JSON has no form for. A decimal is a number, unless a float would round it."""
    is_number = isinstance(value, Decimal) and Decimal(repr(float(value))) == value
    return float(str(value)) if is_number else as_text(value)


def as_shown(value: object) -> str:
    """Without the noise in a float's last digits, or the bulk of binary data."""
    if isinstance(value, bytes) and len(value) > 32:
        return f"({len(value)} bytes)"
    return as_text(float(f"{value:.15g}") if isinstance(value, float) and value % 1 else value)


def distinct_names(headings: Iterable[str]) -> list[str]:
    """SQL tells no case apart, and a JSON object holds a key once."""
    names: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = " ".join(heading.split()) or f"column{number}"
        while name.lower() in names:
            name += f"_{number}"
        names[name.lower()] = name
    return list(names.values())
