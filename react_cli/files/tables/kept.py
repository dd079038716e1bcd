"""The tables of large files, kept between queries and runs for as long as a file is unchanged."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from react_cli import __version__
from react_cli.files.storage import fingerprint, folder, may_save, write_private
from react_cli.files.tables.table import Table

_SMALLEST, _MOST_FILES, _MOST_BYTES = 100_000, 8, 250_000_000
_SAVED = ("name", "reader", "names", "notes", "separator", "typed", "is_unchecked")
_INDEX = "tables.json"  # written last, so that an entry without it is unfinished
_open: dict[Path, tuple[str, list[Table]]] = {}
_unsaved: set[Path] = set()


def stamp_of(file: Path) -> str:
    """Changes with the file, and with the code that reads it."""
    with suppress(OSError):
        stat = file.stat()
        return f"{__version__} {file} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"
    return ""


def find(file: Path, stamp: str) -> list[Table] | None:
    if file in _open and _open[file][0] == stamp:
        return _open[file][1]
    entry = _entry(stamp)
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = json.loads((entry / _INDEX).read_bytes())["tables"]
        tables = [_restored(each, entry / str(n), file) for n, each in enumerate(saved)]
        _hold(file, stamp, tables)
        return tables
    return None


def keep(file: Path, stamp: str, tables: list[Table]) -> None:
    if file.stat().st_size > _SMALLEST:
        _hold(file, stamp, tables)
        _unsaved.add(file)


def save() -> None:
    """Write what this process has read to the cache folder."""
    while _unsaved and may_save():
        if (file := _unsaved.pop()) in _open:
            stamp, tables = _open[file]
            shutil.rmtree(entry := _entry(stamp), ignore_errors=True)
            try:
                _write(entry, file, tables)
            except OSError:  # it is only a cache
                shutil.rmtree(entry, ignore_errors=True)
            forget_stale()


def forget_stale() -> None:
    """Erase all that came from a file which has changed or gone, and the oldest of the rest."""
    for file in [file for file, (stamp, _) in _open.items() if stamp != stamp_of(file)]:
        del _open[file]
    current = []
    for entry in _entry("").parent.glob("*"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if entry == _entry(stamp_of(Path(json.loads((entry / _INDEX).read_bytes())["file"]))):
                current.append((entry.stat().st_mtime, entry))
                continue
        shutil.rmtree(entry, ignore_errors=True)
    for _, entry in sorted(current)[:-_MOST_FILES]:
        shutil.rmtree(entry, ignore_errors=True)


def _entry(stamp: str) -> Path:
    return folder("cache") / "tables" / fingerprint(stamp)


def _hold(file: Path, stamp: str, tables: list[Table]) -> None:
    _open[file] = stamp, tables
    if len(_open) > _MOST_FILES:
        del _open[next(iter(_open))]


def _write(entry: Path, file: Path, tables: list[Table]) -> None:
    copies = {n: table.data for n, table in enumerate(tables) if not isinstance(table.data, Path)}
    sizes = {n: copy.seek(0, os.SEEK_END) for n, copy in copies.items()}
    if sum(sizes.values()) > _MOST_BYTES:
        return
    entry.mkdir(0o700, parents=True)
    for n, copy in copies.items():
        copy.seek(0)
        with (entry / str(n)).open("wb") as out:
            shutil.copyfileobj(copy, out, 1 << 20)
    saved = [
        {name: getattr(table, name) for name in _SAVED} | {"size": sizes.get(n)}
        for n, table in enumerate(tables)
    ]
    write_private(entry / _INDEX, json.dumps({"file": str(file), "tables": saved}))


def _restored(saved: dict[str, Any], copy: Path, file: Path) -> Table:
    if (size := saved.pop("size")) is not None and size != copy.stat().st_size:
        raise ValueError("A crash has cut the copy short.")
    return Table(data=file if size is None else copy.open("rb"), **saved)
