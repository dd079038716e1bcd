"""Any part of a file, by line. A log of any size is streamed, never loaded."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from react_cli.errors import ToolError
from react_cli.files.documents.reader import HEAD, LIMIT_MB, format_of, not_text, read_document
from react_cli.files.text import detect
from react_cli.files.workspace import refuse_private_key
from react_cli.wording import counted

_CHUNK = 1 << 20
_SEAM = 500  # enough to see the start of a key that lies across two chunks
_WINDOW = 400_000
_LONGEST_LINE = 20_000_000


def read_lines(file: Path, name: str, line: int, raw: bool) -> tuple[str, list[str]]:
    """The text from a line on, and notes. A negative line counts from the end."""
    with file.open("rb") as opened:
        kind = format_of(opened.read(HEAD))
    reopen: Callable[[], TextIO]
    if kind in (None, "mail") and (raw or file.stat().st_size > LIMIT_MB * 1_000_000):
        if not (encoding := detect(file)).is_text:
            raise not_text(name)
        reopen, notes = partial(encoding.open, file), encoding.notes(name)
    else:
        document = read_document(file, name)
        reopen, notes = partial(io.StringIO, document.text), document.notes
    with reopen() as stream:
        total = _count_lines(stream, name)
    first = max(1, line if line >= 0 else total + 1 + line)
    if not total:
        return f"{name} is empty.", notes
    if first > total:
        raise ToolError(f"Line {line} is past the end: {name} has {counted(total, 'line')}.")
    with reopen() as stream:
        text = _skip(stream, first - 1)
        text = text + stream.read(max(0, _WINDOW - len(text)))
        text += "" if text.endswith("\n") else stream.readline(_LONGEST_LINE)
        is_cut = not text.endswith("\n") and stream.read(1)
    last = first + text.count("\n", 0, -1)
    if is_cut:
        notes.append(f"Line {last} of {name} is cut at {_LONGEST_LINE:,} characters.")
    if last < total:
        notes.append(f"These are lines {first} to {last} of {total}. Go on with line={last + 1}.")
    return text, notes


def _chunks(stream: TextIO, size: int) -> Iterator[str]:
    return iter(partial(stream.read, size), "")


def _count_lines(stream: TextIO, name: str) -> int:
    count, before = 0, "\n"
    for chunk in _chunks(stream, _CHUNK):
        refuse_private_key(before + chunk, name)
        count, before = count + chunk.count("\n"), chunk[-_SEAM:]
    return count + (not before.endswith("\n"))


def _skip(stream: TextIO, lines: int) -> str:
    """Read past some lines. Returns what was read beyond them."""
    for chunk in _chunks(stream, _WINDOW):
        if (count := chunk.count("\n")) >= lines:
            return chunk.split("\n", lines)[-1]
        lines -= count
    return ""
