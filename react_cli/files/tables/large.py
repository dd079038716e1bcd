"""Let DuckDB read a long text file, as it is or less the few lines that are not data.

Python reads rows many times slower than DuckDB, so here it only looks for odd lines.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO

from react_cli.files.tables.delimited import split_rows
from react_cli.files.tables.grid import Grid
from react_cli.files.tables.totals import WORDS
from react_cli.files.text import Encoding
from react_cli.files.workspace import refuse_private_key

_BLOCK = 1 << 20
_FOOT_LINES = 10


class Irregular(Exception):
    """Only reading the file row by row can tell what its lines are."""


def copy_if_untidy(
    file: Path, encoding: Encoding, separator: str, grid: Grid, out: IO[bytes]
) -> bool:
    """Write the body to `out` as UTF-8, unless DuckDB can read the file itself."""
    skipped = grid.head[0].line - 1

    def blocks() -> Iterator[str]:
        with encoding.open(file) as text:
            refuse_private_key("".join(islice(text, skipped)), file.name)
            while block := text.read(_BLOCK):
                yield block + text.readline()

    is_copied = skipped > 1 or not encoding.is_clean_utf8
    odd_start = _odd_start(separator, grid)
    line, quotes = skipped + 1, 0
    for count, (block, following) in enumerate(pairwise(chain(blocks(), [""]))):
        if "PRIVATE KEY" in block:
            refuse_private_key(block + following[:500], file.name)
        if "\0" in block:
            raise Irregular
        kept, copied, counted = [], 0, 0
        for start, end in _odd_spans(block, odd_start, is_last=not following):
            line += block.count("\n", counted, start)
            quotes += block.count('"', counted, start)
            lines, counted = re.findall(r".*\n|.+", block[start:end]), start
            if quotes % 2 or any(each.count('"') % 2 for each in lines):
                raise Irregular  # it may lie inside a cell
            rows = grid.sift(
                split_rows(lines, separator, line), not following and end == len(block)
            )
            data = "".join(lines[row.line - line] for row in rows)
            if grid.rest:
                raise Irregular
            if data.strip("\n") != block[start:end].strip("\n"):
                kept += [block[copied:start], data]
                copied = end
        if following:
            line += block.count("\n", counted)
            quotes += block.count('"', counted) if '"' in block else 0
        if kept and not is_copied:
            out.writelines(earlier.encode() for earlier in islice(blocks(), count))
            is_copied = True
        if is_copied:
            out.write("".join([*kept, block[copied:]]).encode())
    return is_copied


def _odd_start(separator: str, grid: Grid) -> re.Pattern[str]:
    """A line of bare separators, a comment, the header again, or a total."""
    blank = f'[ \t"{re.escape(separator)}]'
    headings = [re.escape(next(filter(None, row.cells))) for row in grid.header.rows]
    headings = [rf"{heading}{blank}" for heading in headings]
    starts = "|".join([r"\#", "```", *headings, rf"(?i:{WORDS})\b"])
    first_letters = "".join(
        {*re.findall(r"\w", WORDS), *(each.lstrip("\\")[0] for each in headings)}
    )
    quick = f'(?=[ \t"#`{re.escape(separator + first_letters + first_letters.upper())}])'
    return re.compile(rf"\n{quick}(?:{blank}++(?=\n)|{blank}*+(?:{starts}))")


def _odd_spans(block: str, odd_start: re.Pattern[str], is_last: bool) -> list[tuple[int, int]]:
    starts = {found.start() for found in odd_start.finditer(f"\n{block}")}
    for word in ("otal", "OTAL"):  # as in "North total", which is cheap to find anywhere
        if word[-1] in block:
            starts |= {block.rfind("\n", 0, at.start()) + 1 for at in re.finditer(word, block)}
    foot = len(block)
    for _ in range(_FOOT_LINES if is_last else 0):
        above = block.rfind("\n", 0, max(0, foot - 1)) + 1
        foot = foot if block.count('"', above, foot) % 2 else above
    spans = [(at, block.find("\n", at) + 1 or len(block)) for at in sorted(starts) if at < foot]
    return spans + [(foot, len(block))] * (foot < len(block))
