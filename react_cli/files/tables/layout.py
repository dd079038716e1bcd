"""Find the table in a delimited text, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from react_cli.files.text import read_text

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS, _SAMPLE_CHARS = 200, 4_000_000
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)  # Excel's hint
_NUMERIC = re.compile(r"[-+]?[\d.,]+")


class Row(NamedTuple):
    cells: list[str]
    end: int  # its position in the text
    line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    separator: str
    header: Row


def read_table_text(path: Path, limit_mb: int = 50) -> str:
    """Without the code fence that a table copied from a chat comes in."""
    text = read_text(path, limit_mb)
    if fence := re.match(r"\s*```\w*(?=\n)", text):
        return text[fence.end() :].rstrip().removesuffix("```")
    return text


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not blank."""
    csv.field_size_limit(2**31 - 1)
    stream = io.StringIO(text)
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if (row := Row([cell.strip() for cell in cells], stream.tell(), reader.line_num)).filled:
            yield row


def find_layout(text: str, known: Collection[str] = ()) -> Layout | None:
    """None for a text with no rows. A row that holds a `known` heading is the header."""
    sample = text[:_SAMPLE_CHARS]
    declared = _DECLARED.match(sample)
    scored = []
    for separator in declared[1] if declared else _SEPARATORS:
        rows = list(islice(_rows(sample, separator), bool(declared), _SAMPLE_ROWS))
        if not rows:
            continue
        widths = Counter(len(row.cells) for row in rows)
        # The width of most rows; but titles can outnumber the rows of a short table.
        usual = max(widths, key=lambda w: (w > 1 and widths[w] * 3 > len(rows), widths[w], w))
        header = _header([row for row in rows if len(row.cells) <= usual + 1], known)
        # Decimal commas can split rows evenly too, but into cells that hold the true separator.
        is_wordy = not any(re.search(r"\d[;\t|]|[;\t|]\d", cell) for cell in header.cells)
        score = usual > 1 and is_wordy, widths[usual] / len(rows), usual
        scored.append((score, Layout(separator, header)))
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _header(rows: list[Row], known: Collection[str]) -> Row:
    for row in rows:
        if row.filled > 1 and any(cell.lower() in known for cell in row.cells):
            return row
    # A title fills few cells, however many separators a spreadsheet puts after it.
    counts = Counter(row.filled for row in rows)
    fullest = max((n for n in counts if counts[n] > 1 < n), default=max(counts))
    full = [row for row in rows if row.filled + (not row.cells[0]) > 0.7 * fullest]
    has_numbers = [any(map(_NUMERIC.fullmatch, row.cells)) for row in full[:3]]
    # A title with commas in it looks full too, but a blank line and more words follow it.
    first, second = next(pairwise(full), (full[0], full[0]))
    is_title = second.line > first.line + 1 and has_numbers[1:] == [False, True]
    return second if is_title else first


def body_rows(text: str, layout: Layout) -> Iterator[Row]:
    for row in _rows(text[layout.header.end :], layout.separator):
        yield row._replace(line=layout.header.line + row.line)
