"""Split delimited text into rows of cells, whatever its separator and however it is quoted."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from react_cli.files.numbers import readings
from react_cli.files.workspace import refuse_private_key

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_LONGEST_CELL = 20_000_000
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's hint
_FENCE = re.compile(r"```\w*\s*")  # around a table that was copied from a chat
_QUOTED = r'"((?:[^"\\]|""|\\.)*)"'


class Row(NamedTuple):
    cells: list[str]
    line: int = 0
    follows_gap: bool = False  # the line above is blank
    flaw: str = ""  # how its quotes were read, where that is in doubt
    is_spaced: bool = False  # a space follows each separator, as in prose
    values: Sequence[Any] = ()  # the cells as stored: with their spaces, or their types

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def split_rows(
    lines: Iterable[str], separator: str, number: int = 1, with_values: bool = False
) -> Iterator[Row]:
    """The rows that are not blank. `number` is that of the first line."""
    csv.field_size_limit(_LONGEST_CELL)
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line.replace("\0", "")

    def start() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)

    reader, follows_gap = start(), False
    while True:
        flaw = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A quote that never closes would swallow the lines below it, so read those again.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader, (cells, flaw) = start(), _split_loosely(taken[0], separator)
        if len(taken) > 1 and all(0 < line.count(separator) == len(cells) - 1 for line in taken):
            flaw = "has quotes that join the lines below it into one row"
        if "PRIVATE KEY" in taken[0] or len(taken) > 1:
            refuse_private_key("".join(taken) + "A" * 16, "The file")
        cells = [cell.strip() for cell in cells]
        if any(cells) and not _is_markup(taken[0], number):
            is_spaced = 0 < taken[0].count(f"{separator} ") == len(cells) - 1
            values = _unstripped(taken, separator, cells) if with_values else ()
            yield Row(cells, number, follows_gap, flaw, is_spaced, values)
        follows_gap, number = not any(cells), number + len(taken)
        taken.clear()


def _unstripped(lines: list[str], separator: str, cells: list[str]) -> list[str]:
    pairs = zip(cells, chain(next(csv.reader(lines, delimiter=separator)), cells), strict=False)
    return [raw if raw.strip() == cell else cell for cell, raw in pairs]


def _is_markup(line: str, number: int) -> bool:
    return bool(_FENCE.fullmatch(line) or (number == 1 and _DECLARED.fullmatch(line)))


def _split_loosely(line: str, separator: str) -> tuple[list[str], str]:
    """Quotes count only where they enclose a whole cell."""
    mark = re.escape(separator)
    found = re.findall(rf"(?: *{_QUOTED} *|([^{mark}]*)){mark}", line.rstrip("\r\n") + separator)
    cells = [bare or re.sub(r'["\\]"', '"', quoted) for quoted, bare in found]
    is_open = any(bare.lstrip().startswith('"') and bare.count('"') % 2 for _, bare in found)
    return cells, "has a quote that never closes, which was kept as text" if is_open else ""


def find_separator(lines: list[str]) -> str:
    """From a file's first lines: the separator that splits most of them alike."""
    if declared := _DECLARED.fullmatch(lines[0] if lines else ""):
        return declared[1]
    below = [line for line in lines if line.strip()][1:]
    if below and "," not in lines[0] and all(map(readings, below)):
        return "\t" if "\t" in lines[0] else ";"  # one column, whose commas are in its numbers
    return max(_SEPARATORS, key=lambda separator: _score(lines, separator))


def _is_prose(rows: list[Row]) -> bool:
    """One column of phrases, only some of which have commas."""
    below = list(dropwhile(lambda row: len(row.cells) == 1, rows))
    is_spaced = all(row.is_spaced or len(row.cells) == 1 for row in below)
    has_numbers = any(readings(cell) for row in below for cell in row.cells)
    return is_spaced and not has_numbers and len({len(row.cells) for row in below}) > 1


def _score(lines: list[str], separator: str) -> tuple[bool, bool, float, int]:
    rows = list(islice(split_rows(lines, separator), _SAMPLE_ROWS))
    if not rows:
        return False, False, 0, 0
    widths = Counter(len(row.cells) for row in rows)
    is_split = [len(row.cells) > 1 for row in rows]
    # Titles can outnumber the rows of a short table, and rows can stop short of their header.
    splits = is_split[0] or (sum(is_split) > max(1, len(rows) / 3) and not _is_prose(rows))
    usual = max(widths, key=lambda width: ((width > 1) == splits, widths[width], width))
    # Decimal commas can split rows evenly too, but into cells that hold the true separator.
    others = _SEPARATORS.replace(separator, "").replace(",", "")
    first = next(row for row in rows if len(row.cells) == usual)
    is_whole = not any(re.search(rf'\d[{others}]|[{others}]["\d]', cell) for cell in first.cells)
    has_heading = any(len(row.cells) >= usual and row.line < first.line for row in rows)
    share = sum(is_split) + widths[usual] if splits else widths[1]
    is_led = has_heading or first is rows[0] or not splits
    return splits, splits and is_whole, (share + is_led / 2) / len(rows), usual
