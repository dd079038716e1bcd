"""A full-text index of the working folder, brought up to date before each search."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files.documents.reader import read_document
from react_cli.files.storage import fingerprint, folder, make_private
from react_cli.files.workspace import _SECRET_NAME as SECRET_NAME
from react_cli.files.workspace import refuse_private_key, resolve

_SUFFIXES = (".txt", ".md", ".markdown", ".mdx", ".rst", ".adoc", ".org", ".tex", ".text", ".pdf")
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
_MOST_FILES = 200_000
# Whole lines where they fit, and otherwise whole words.
_PASSAGE = re.compile(r".{1,600}\Z|.{200,600}\n|.{1,600}\s|.{1,600}", re.DOTALL)
_RESULTS = 5
_COMMIT_SECONDS = 2  # so that a first indexing that is stopped need not start over
_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f])")  # indexed sign by sign
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5 (
    words, path, page UNINDEXED, line UNINDEXED, body UNINDEXED, tokenize = 'porter unicode61'
);
"""


def search(query: str) -> list[str]:
    terms = re.findall(r"\w+", _UNSPACED.sub(r" \1 ", query))[:50]
    if not terms:
        return []
    index = folder("cache") / "documents" / f"{fingerprint(os.getcwd())}.db"
    try:
        return _search(index, terms)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):
            raise
        index.unlink()  # damaged, and only a cache
        return _search(index, terms)


def _search(index: Path, terms: list[str]) -> list[str]:
    make_private(index)
    with closing(sqlite3.connect(index, timeout=60)) as db:
        db.executescript(_SCHEMA)
        _update(db)
        rows = db.execute(
            "SELECT path, page, line, body FROM passages(?) ORDER BY rank LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), _RESULTS),
        )
        return [_cite(terms, *row) for row in rows]


def _cite(terms: list[str], path: str, page: int, line: int, body: str) -> str:
    lines = body.lower().split("\n")
    stems = [term.lower()[: max(4, len(term) - 3)] for term in terms]
    line += max(range(len(lines)), key=lambda at: sum(len(s) for s in stems if s in lines[at]))
    place = f"{path} page {page}" if path.lower().endswith(".pdf") else f"{path}:{line}"
    return f"{place}\n{body.strip()}"


def _update(db: sqlite3.Connection) -> None:
    present = dict(_documents())
    known = dict(db.execute("SELECT path, stamp FROM files"))
    changed = [
        path for path in present.keys() | known.keys() if present.get(path) != known.get(path)
    ]
    committed = time.monotonic()
    for path in sorted(changed):
        for span in db.execute(
            "DELETE FROM files WHERE path = ? RETURNING first, last", (path,)
        ).fetchall():
            db.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", span)
        if path in present:
            add = "INSERT INTO passages VALUES (?, ?, ?, ?, ?)"
            ids = [db.execute(add, row).lastrowid for row in _passages(path)] or [0]
            db.execute(
                "INSERT INTO files VALUES (?, ?, ?, ?)", (path, present[path], ids[0], ids[-1])
            )
        if time.monotonic() > committed + _COMMIT_SECONDS:
            db.commit()
            committed = time.monotonic()
    db.commit()


def _documents() -> Iterator[tuple[str, str]]:
    """Each document's path and stamp. Links to folders are not followed."""
    seen = 0
    for parent, folders, files in os.walk("."):
        folders[:] = [name for name in folders if name[0] != "." and name not in _SKIPPED_FOLDERS]
        if (seen := seen + len(files)) > _MOST_FILES:
            raise ToolError(f"This folder holds over {_MOST_FILES:,} files. Work in a smaller one.")
        for name in files:
            if name.lower().endswith(_SUFFIXES) and not SECRET_NAME.fullmatch(name):
                path = os.path.join(parent, name)[2:]
                try:
                    stat = os.stat(path)
                except OSError:
                    continue
                if path.isprintable():
                    yield path, f"{stat.st_mtime_ns}.{stat.st_size}.{stat.st_ino}"


def _passages(path: str) -> Iterator[tuple[str, str, int, int, str]]:
    try:
        pages = read_document(resolve(path), path).pages
        refuse_private_key("".join(pages), path)
    except (ToolError, OSError):
        return
    for page, text in enumerate(pages, 1):
        line = 1
        for body in _PASSAGE.findall(text):
            yield _UNSPACED.sub(r" \1 ", body), path, page, line, body
            line += body.count("\n")
