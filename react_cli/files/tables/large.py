"""Let DuckDB read a long text file, as it is or less the few lines that are not data.

Python splits rows many times slower than DuckDB, so here it only searches bytes for odd lines.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

from react_cli.files.tables.delimited import split_rows
from react_cli.files.tables.grid import Grid
from react_cli.files.tables.totals import WORDS
from react_cli.files.text import Encoding
from react_cli.files.workspace import refuse_private_key

_BLOCK = 1 << 18  # fits the processor's cache, for the several searches of it
_FOOT_LINES = 10


class Irregular(Exception):
    """Only reading the file row by row can tell what its lines are."""


def copy_if_untidy(
    file: Path, encoding: Encoding, separator: str, grid: Grid, out: IO[bytes]
) -> bool:
    """Write the body to `out` as UTF-8, unless DuckDB can read the file itself."""
    line, quotes = grid.head[0].line, 0
    is_plain_top = line - 1 == len(grid.header.rows) < 2
    is_copied = not (is_plain_top and encoding.is_clean_utf8)
    odd_start = _odd_start(separator, grid)
    blocks = chain(_blocks(file, encoding, grid), [b""])
    for count, (block, following) in enumerate(pairwise(blocks)):
        if b"Y" in block and b"PRIVATE KEY" in block:  # one byte is far quicker to rule out
            refuse_private_key((block + following[:500]).decode(errors="replace"), file.name)
        if b"\0" in block:
            raise Irregular
        kept, copied, counted = [], 0, 0
        for start, end in _odd_spans(block, odd_start, is_last=not following):
            line += block.count(b"\n", counted, start)
            quotes += block.count(b'"', counted, start)
            lines, counted = block[start:end].splitlines(keepends=True), start
            if quotes % 2 or any(each.count(b'"') % 2 for each in lines):
                raise Irregular  # it may lie inside a cell
            rows = split_rows((each.decode() for each in lines), separator, line)
            is_foot = not following and end == len(block)
            data = b"".join(lines[row.line - line] for row in grid.sift(rows, is_foot))
            if grid.rest:
                raise Irregular
            if data.strip(b"\r\n") != block[start:end].strip(b"\r\n"):
                kept += [block[copied:start], data]
                copied = end
        line += block.count(b"\n", counted)
        quotes += block.count(b'"', counted) if b'"' in block else 0
        if kept and not is_copied:
            out.writelines(islice(_blocks(file, encoding, grid), count))
            is_copied = True
        if is_copied:
            out.writelines([*kept, block[copied:]])
    return is_copied


def _blocks(file: Path, encoding: Encoding, grid: Grid) -> Iterator[bytes]:
    """Whole lines of the body, as UTF-8."""
    with encoding.open(file, newline="") as text:
        if re.search(r"\r[^\n]", text.read(_BLOCK)):
            raise Irregular  # its lines end as on old Macs
    is_raw = encoding.is_clean_utf8
    source: IO[Any] = file.open("rb") if is_raw else encoding.open(file, newline="")
    with source:
        for _ in range(grid.head[0].line - 1):
            source.readline()
        while block := source.read(_BLOCK) + source.readline():
            yield block if is_raw else block.encode()


def _odd_start(separator: str, grid: Grid) -> re.Pattern[bytes]:
    """A line of bare separators, a comment, the header again, or a total."""
    blank = f'[ \t"{re.escape(separator)}]'
    headings = [next(filter(None, row.cells)) for row in grid.header.rows]
    starts = ["#", "```", *(re.escape(each) + blank for each in headings), rf"(?i:{WORDS})(?!\w)"]
    initials = re.sub(r"\W", "", "".join(re.findall(r"(?:^|[|:?])(\w)", WORDS)))
    initials += f'{initials.upper()} \t"#`{separator}' + "".join(each[0] for each in headings)
    # Ruling a line out by its first byte halves the time.
    quick = b"\n(?=[%s])" % re.escape(initials.encode())
    return re.compile(quick + rf"(?:{blank}++(?=\r?\n)|{blank}*+(?:{'|'.join(starts)}))".encode())


def _odd_spans(block: bytes, odd_start: re.Pattern[bytes], is_last: bool) -> list[tuple[int, int]]:
    starts = {found.start() for found in odd_start.finditer(b"\n" + block)}
    for word in (b"otal", b"OTAL"):  # as in "North total", which may stand anywhere in its line
        if word[1:2] in block and word in block:
            starts |= {block.rfind(b"\n", 0, at.start()) + 1 for at in re.finditer(word, block)}
    foot = len(block)
    for _ in range(_FOOT_LINES if is_last else 0):
        above = block.rfind(b"\n", 0, max(0, foot - 1)) + 1
        foot = foot if block.count(b'"', above, foot) % 2 else above
    spans = [(at, block.find(b"\n", at) + 1 or len(block)) for at in sorted(starts) if at < foot]
    return spans + [(foot, len(block))] * (foot < len(block))
