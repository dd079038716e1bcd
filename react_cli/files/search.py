"""Search of the working folder, whose index is brought up to date each time."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files import indexes
from react_cli.files.documents.document import Document, Unreadable
from react_cli.files.documents.reader import read_document
from react_cli.files.index import Excerpt, Index, Source, Stamps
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


def search(query: str) -> tuple[list[str], list[str]]:
    """The best passages, each under its citation, and notes on what was not searched."""
    stamps = _stamps(skipped := Skipped())

    def look(index: Index) -> tuple[list[str], tuple[list[Excerpt], list[str]], list[Source]]:
        return _update(index, stamps), index.search(query, _RESULTS, _RELATED), index.remarks()

    unread, (found, notes), remarks = indexes.use(Path.cwd(), stamps, look)
    for path in unread:
        skipped.add("not read yet, which the next search will go on with", path)
    for source in remarks:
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


def _stamps(skipped: Skipped) -> Stamps:
    stamps = {}
    for path in walk(None, skipped):
        try:
            stat = os.stat(path)
        except OSError:
            skipped.add("unreadable", path)
        else:
            stamps[path] = f"{stat.st_size:012} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    return stamps


def _update(index: Index, stamps: Stamps) -> list[str]:
    """Returns the files that there was no time to read."""
    deadline = time.monotonic() + _READ_SECONDS
    # Stamps start with the size. Small files go first, so that most files are covered soonest.
    unread = sorted(index.keep_only(stamps), key=lambda path: stamps[path], reverse=True)
    while unread and time.monotonic() < deadline:
        index.add(_read_awhile(unread, stamps))
    return unread


def _read_awhile(unread: list[str], stamps: Stamps) -> Iterator[Source]:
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
