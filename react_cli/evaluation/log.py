"""The records of finished questions, kept on disk until the run is over, so that it can go on."""

import json
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from react_cli.errors import ConfigError, StoreError
from react_cli.files.storage import fingerprint, folder, make_private
from react_cli.messages import Json

_OPENING = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -256;
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, record TEXT);
"""


class Log:
    def __init__(self, subject: object, job: object) -> None:
        """A run goes on only with the same `job`. Logs of one `subject` know of each other."""
        self._prefix = fingerprint(repr(subject))
        self._file = folder("cache") / "runs" / f"{self._prefix}-{fingerprint(repr(job))}.db"
        self._lock = threading.Lock()
        self.problem = ""
        try:
            make_private(self._file)
            self._db = _open(self._file)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise ConfigError("The same run is under way already. Wait for it.") from None
            _remove(self._file)  # if it is damaged, the next run has a new one
            self._db = _open("")  # which lasts as long as the process
            self.problem = (
                f"If this run is interrupted it cannot go on: {self._file.parent} "
                f"could not be used ({error})."
            )

    @property
    def others(self) -> list[Path]:
        """The logs of other unfinished jobs on the same subject."""
        return [
            each for each in self._file.parent.glob(f"{self._prefix}-*.db") if each != self._file
        ]

    def get(self, key: str) -> Json | None:
        found = self._run("SELECT record FROM records WHERE key = ?", key)
        return dict(json.loads(found[0])) if found else None

    def put(self, key: str, record: Json) -> None:
        self._run("REPLACE INTO records VALUES (?, ?)", key, json.dumps(record))

    def clear(self) -> None:
        self._run("DELETE FROM records")

    def close(self) -> None:
        """A log that holds nothing leaves no file."""
        with suppress(StoreError):
            if not self._run("SELECT 1 FROM records"):
                self.forget()
        with self._lock:
            self._db.close()

    def forget(self, others_too: bool = False) -> None:
        with self._lock:
            self._db.close()
        for file in [self._file, *(self.others if others_too else ())]:
            _remove(file)

    def _run(self, sql: str, *values: str) -> tuple[str] | None:
        try:
            with self._lock:
                found: tuple[str] | None = self._db.execute(sql, values).fetchone()
                return found
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot keep the answers in {self._file}: {error}. Check the disk's free space; "
                "if the file is damaged, delete it."
            ) from error


def _open(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)
    db.executescript(_OPENING)
    return db


def _remove(file: Path) -> None:
    for part in (file, file.with_name(f"{file.name}-wal")):
        with suppress(OSError):
            part.unlink()
