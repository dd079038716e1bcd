"""The index of a folder or a file, kept in the cache between runs where that is possible."""

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from react_cli.files.index import VERSION, Index, Stamps
from react_cli.files.storage import fingerprint, folder, make_private, may_save

T = TypeVar("T")
_ONE_AT_A_TIME = threading.Lock()
_open: dict[Path, Index] = {}


def use(subject: Path, stamps: Stamps, work: Callable[[Index], T]) -> T:
    """`work` starts over on an index in memory if the saved one fails."""
    file = _file_for(subject)
    with _ONE_AT_A_TIME:
        try:
            _open[file] = _open.get(file) or _load(subject, stamps)
            with _open[file].lock:
                return work(_open[file])
        except (sqlite3.Error, OSError) as error:
            if not _is_busy(error):  # one that cannot be kept true must not stay
                _erase(file)
            _open[file] = Index(_connect())
            with _open[file].lock:
                return work(_open[file])


def prune(subject: Path, stamps: Stamps) -> None:
    """Erase from the saved index, if there is one, each source that is gone or has changed."""
    if not os.path.exists(file := _file_for(subject)):
        return
    with suppress(sqlite3.Error):
        if _is_current(file):
            with closing(_connect(file)) as db:
                Index(db).keep_only(stamps)
            return
    _erase(file)


def _file_for(subject: Path) -> Path:
    return folder("cache") / "documents" / f"{fingerprint(str(subject))}.db"


def _load(subject: Path, stamps: Stamps) -> Index:
    file = _file_for(subject)
    for each in file.parent.glob("*.db"):
        if not _is_current(each):
            _erase(each)
    if not may_save():
        prune(subject, stamps)
        copy = _connect()
        if file.exists():
            with closing(_connect(file)) as saved:
                saved.backup(copy)
        return Index(copy)
    make_private(file)
    index = Index(_connect(file))
    with index.db:
        index.db.execute("CREATE TABLE IF NOT EXISTS root AS SELECT ? AS path", (bytes(subject),))
    return index


def _connect(file: Path | str = ":memory:") -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=10, check_same_thread=False)


def _is_current(file: Path) -> bool:
    """Whether an index has today's shape, and its subject is still there."""
    try:
        with closing(sqlite3.connect(file, timeout=0)) as db:
            [[version]] = db.execute("PRAGMA user_version")
            [[subject]] = db.execute("SELECT path FROM root")
            return version == VERSION and os.path.exists(subject)
    except (sqlite3.Error, ValueError) as error:
        return _is_busy(error)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY


def _erase(file: Path) -> None:
    for each in (file, file.with_suffix(".db-journal")):
        with suppress(OSError):
            each.unlink()
