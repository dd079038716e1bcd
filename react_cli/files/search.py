"""Search of the working folder, whose index is brought up to date each time."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files.documents.document import Document, Unreadable
from react_cli.files.documents.reader import read_document
from react_cli.files.index import VERSION, Excerpt, Index, Source, connect
from react_cli.files.storage import fingerprint, folder, make_private
from react_cli.files.text import well_formed
from react_cli.files.words import keywords
from react_cli.files.workspace import Skipped, refuse_private_key, walk

# A paragraph or section where one fits, since mixed topics blur a vector; else lines; else words.
_PASSAGE = re.compile(
    r".{80,600}?(?:(?<=[.!?。])\n\n|\n\n(?=#))|.{1,600}\Z|.{200,600}(?<!-)\n|.{1,600}\s|.{1,600}",
    re.DOTALL,
)
_RESULTS = 5
_MOST_CHARACTERS = 20_000_000
_RELATED = 0.15
_READ_SECONDS = 20.0
_SAVE_SECONDS = 1  # so that a first indexing that is stopped need not start over
_ONE_AT_A_TIME = threading.Lock()
_indexes: dict[Path, Index] = {}


def search(query: str) -> tuple[list[str], list[str]]:
    """The best passages, each under its citation, and notes on what was not searched."""
    file = folder("cache") / "documents" / f"{fingerprint(os.getcwd())}.db"
    with _ONE_AT_A_TIME:
        try:
            _indexes[file] = _indexes.get(file) or _open(file)
            return _search(_indexes[file], query)
        except (sqlite3.Error, OSError) as error:
            # It is only a cache. One that cannot be kept true must not stay, unless it is in use.
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                _erase(file)
            _indexes[file] = Index(connect())
            return _search(_indexes[file], query)


def _open(file: Path) -> Index:
    for each in file.parent.glob("*.db"):
        if not _is_current(each):
            _erase(each)
    if os.environ.get("REACT_NO_SAVE") == "1":
        copy = connect()
        if file.exists():  # start from what is saved, and take out of that what has been deleted
            with closing(connect(str(file))) as saved:
                Index(saved).keep_only(_stamps(Skipped()))
                saved.backup(copy)
        return Index(copy)
    make_private(file)
    index = Index(connect(str(file)))
    with index.db:
        index.db.execute("CREATE TABLE IF NOT EXISTS root AS SELECT ? AS path", (os.getcwdb(),))
    return index


def _is_current(file: Path) -> bool:
    """Whether an index has today's shape, and its folder is still there."""
    try:
        with closing(sqlite3.connect(file, timeout=0)) as db:
            [[version]] = db.execute("PRAGMA user_version")
            [[root]] = db.execute("SELECT path FROM root")
            return version == VERSION and os.path.isdir(root)
    except (sqlite3.Error, ValueError) as error:
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY


def _erase(file: Path) -> None:
    for each in (file, file.with_suffix(".db-journal")):
        with suppress(OSError):
            each.unlink()


def _search(index: Index, query: str) -> tuple[list[str], list[str]]:
    with index.lock:
        _update(index, skipped := Skipped())
        found, notes = index.search(query, _RESULTS, _RELATED)
        for source in index.remarks():
            if source.problem:
                skipped.add(source.problem, source.name)
            if source.note and any(excerpt.name == source.name for excerpt in found):
                notes.append(source.note)
    return [_cite(excerpt, keywords(query)) for excerpt in found], notes + skipped.notes()


def _cite(excerpt: Excerpt, asked: set[str]) -> str:
    lines = {at: line for at, line in enumerate(excerpt.text.split("\n")) if line.strip()}
    best = max(lines, key=lambda at: len(asked & keywords(lines[at])))
    place = f" page {excerpt.page}" if excerpt.page else f":{excerpt.line + best}"
    return f"{excerpt.name}{place}\n" + "\n".join(lines.values()).strip()


def _stamps(skipped: Skipped) -> dict[str, str]:
    stamps = {}
    for path in walk(None, skipped):
        try:
            stat = os.stat(path)
        except OSError:
            skipped.add("unreadable", path)
        else:
            stamps[path] = f"{stat.st_size:012} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    return stamps


def _update(index: Index, skipped: Skipped) -> None:
    stamps, deadline = _stamps(skipped), time.monotonic() + _READ_SECONDS
    # Stamps start with the size. Small files go first, so that most files are covered soonest.
    unread = sorted(index.keep_only(stamps), key=lambda path: stamps[path], reverse=True)
    while unread and time.monotonic() < deadline:
        index.add(_read_awhile(unread, stamps))
    for path in unread:
        skipped.add("not read yet, which the next search will go on with", path)


def _read_awhile(unread: list[str], stamps: dict[str, str]) -> Iterator[Source]:
    until = time.monotonic() + _SAVE_SECONDS
    while unread and time.monotonic() < until:
        path = unread.pop()
        yield _read(path, stamps[path])


def _read(path: str, stamp: str) -> Source:
    try:
        document = read_document(Path(path), path)
        refuse_private_key(text := document.text, path)
    except Unreadable as error:
        return Source(path, stamp, problem=error.why)
    except ToolError:
        return Source(path, stamp, problem="with a private key")
    except Exception:  # one file that trips a parser must not end the search of the others
        return Source(path, stamp, problem="damaged")
    if len(text) > _MOST_CHARACTERS:
        return Source(path, stamp, problem="too long to index, which search_files can search")
    note = " ".join([*document.left_out, *document.assumed])
    problem = "in part" if document.left_out else ""
    return Source(path, stamp, list(_split(document, path)), problem, well_formed(note))


def _split(document: Document, name: str) -> Iterator[Excerpt]:
    for page, text in enumerate(document.pages, 1):
        line = 1
        for passage in _PASSAGE.findall(well_formed(text)):
            if passage.strip():
                yield Excerpt(name, page * document.is_paged, line, passage)
            line += passage.count("\n")
