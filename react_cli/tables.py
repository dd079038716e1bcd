"""Find the table in a delimited text, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str]
    body_at: int  # where in the text the rows begin
    header_line: int


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], int, int]]:
    """Each row that is not blank, with the position and number of the line at which it ends."""
    csv.field_size_limit(2**31 - 1)
    stream = io.StringIO(text)
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cell.strip() for cell in row):
            yield [cell.strip() for cell in row], stream.tell(), reader.line_num


def find_layout(text: str, known: Collection[str] = ()) -> Layout | None:
    """None for a text with no rows. Titles and notes above the header are passed over.

    A row that holds a `known` heading is the header.
    """
    sample = text[:4_000_000]
    declared = _DECLARED.match(sample)
    best: tuple[tuple[bool, float, int], Layout] | None = None
    for separator in declared[1] if declared else _SEPARATORS:
        rows = list(islice(_rows(sample, separator), bool(declared), _SAMPLE_ROWS))
        if not rows:
            return None
        widths = Counter(len(row) for row, _, _ in rows)
        usual = max(
            widths,
            key=lambda width: (width > 1 and widths[width] * 3 > len(rows), widths[width], width),
        )
        # A title fills one or two cells, however many separators a spreadsheet puts after it.
        filled = [sum(map(bool, row)) for row, _, _ in rows]
        fullest = max(n for n, (row, _, _) in zip(filled, rows, strict=True) if len(row) == usual)
        least = (
            max(fullest * 0.7, min(fullest, 2))
            if fullest != 3
            else 3 - (not any(r[0] for r, _, _ in rows[:1]))
        )
        at = next(index for index, count in enumerate(filled) if count >= least)
        named = (
            i
            for i, (row, _, _) in enumerate(rows)
            if any(c.lower() in known for c in row) and filled[i] > 1
        )
        header, body_at, line = rows[next(named, at)]
        # Decimal commas can split the rows evenly too, but they leave numbers in the "header".
        wordy = not any(re.fullmatch(r"\d+[;\t|].*|.*[;\t|]\d+", cell) for cell in header)
        score = len(header) > 1 and wordy, widths[usual] / len(rows), usual
        if best is None or score > best[0]:
            best = score, Layout(separator, header, body_at, line)
    return best[1] if best else None


def body_rows(text: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header, each with its line number."""
    for row, _, line in _rows(text[layout.body_at :], layout.separator):
        yield layout.header_line + line, row
