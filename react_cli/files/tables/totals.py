"""Tell a row that adds up other rows from a row that only bears such a name."""

import math
import re
from functools import cached_property
from itertools import accumulate

from react_cli.files.numbers import readings
from react_cli.files.tables.cells import NUMBER
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.header import cell

WORDS = (
    r"(?:grand |sub-? ?)?tota(?:ls?|le|al|ux)|(?:zwischen|gesamt)?summe|sum|(?:ins)?gesamt"
    r"|overall|average|mean|Итого|Всего|合计|合計|总计|總計|小计|小計|합계"
)
_ANYWHERE = re.compile(rf"\b(?:{WORDS})\b", re.IGNORECASE)
_ALONE = re.compile(rf"\W*(?:{WORDS})\W*", re.IGNORECASE)
_ENDING = re.compile(rf"\b(?:{WORDS})\W*$", re.IGNORECASE)
_ROUNDING = 0.001
_MOST_COLUMNS, _FEW = 12, 100
_SMALLEST_TELLING_SUM = 20  # below this, a row equals the sum of the others too often by chance


def label(row: Row) -> str:
    """The cell that calls this row a total, if any does."""
    leading = [text for text in row.cells[:8] if text][:2]
    return next((text for text in leading if len(text) < 60 and _ANYWHERE.search(text)), "")


def ends_as_one(row: Row) -> bool:
    """North total, as against Total Wine."""
    return bool(_ENDING.search(label(row)))


def _number(text: str, mark: str) -> float:
    found = NUMBER.fullmatch(text)
    values = readings(found["digits"]) if found else {}
    if not found or not values:
        return 0
    is_negative = (found["lead"] + (found["sign"] or "") + found["trail"]).strip("+")
    return float(values.get(mark, next(iter(values.values())))) * (-1 if is_negative else 1)


class Totals:
    """Judges rows against the first rows of their table, which are all of a short one."""

    def __init__(self, rows: list[Row], figures: list[int]) -> None:
        self._rows, self._figures = rows, figures
        self._place = {row.line: at for at, row in enumerate(rows)}
        self._sums: dict[tuple[int, str], list[float]] = {}

    @cached_property
    def _labelled(self) -> list[bool]:
        return [bool(label(row)) for row in self._rows]

    @cached_property
    def _counts(self) -> list[int]:
        return [0, *accumulate(not labelled for labelled in self._labelled)]

    @cached_property
    def _always_filled(self) -> list[int]:
        plain = [row for row in self._rows[:100] if row.filled > 1 and not label(row)]
        columns = range(max((len(row.cells) for row in plain), default=0))
        return [n for n in columns if sum(not cell(row, n) for row in plain) * 10 <= len(plain)]

    def is_total(self, row: Row, is_last: bool) -> bool:
        """For a row with a `label`."""
        at = self._place.get(row.line)
        is_alone = bool(_ALONE.fullmatch(label(row)))
        is_bare = self.is_bare(row)
        if is_bare and is_alone:
            return True
        if at is None:
            return (is_last or is_bare) and self._exceeds(row, self._rows)
        spans = [(0, at), (self._run_edge(at, -1) + 1, at)]
        spans += [(0, len(self._rows)), (at + 1, self._run_edge(at, 1))]  # totals can lead, too
        if any(self._adds_up(row, *span, _ROUNDING, 2 - is_alone) for span in spans):
            return True
        return is_last and (is_alone or is_bare) and self._exceeds(row, self._rows[:at])

    def is_bare(self, row: Row) -> bool:
        """It leaves empty a column that other rows fill."""
        return any(not cell(row, n) for n in self._always_filled)

    def dwarfs_the_rest(self, last: Row, before: Row | None) -> bool:
        """All that can be told of a last row with no label, in a table too long to add up."""
        if last.line in self._place or not before:
            return False
        return self._exceeds(last, [before, *self._rows[:_FEW]], times=_FEW)

    def equals_the_rest(self, last: Row) -> int:
        """In how many columns a last row with no label is exactly the sum of those above it."""
        at = self._place.get(last.line, 0)
        return self._adds_up(last, 0, at, 1e-9, 2, _SMALLEST_TELLING_SUM, is_sum=True)

    def _run_edge(self, at: int, step: int) -> int:
        at += step
        while 0 <= at < len(self._rows) and not self._labelled[at]:
            at += step
        return at

    def _running_sum(self, column: int, mark: str) -> list[float]:
        if (column, mark) not in self._sums:
            pairs = zip(self._rows, self._labelled, strict=True)
            values = (
                0 if labelled else _number(cell(row, column), mark) for row, labelled in pairs
            )
            self._sums[column, mark] = [0, *accumulate(values)]
        return self._sums[column, mark]

    def _adds_up(
        self,
        row: Row,
        start: int,
        end: int,
        tolerance: float,
        fewest_rows: int,
        least: float = 0,
        is_sum: bool = False,
    ) -> int:
        """In how many columns the row is the sum, or the mean, of a span of rows."""
        count = self._counts[end] - self._counts[start]
        is_mean = not is_sum and re.search("(?i)average|mean", label(row))

        def holds(column: int, mark: str) -> bool:
            if abs(value := _number(cell(row, column), mark)) <= least:
                return False
            sums = self._running_sum(column, mark)
            if is_mean:
                return math.isclose(value, (sums[end] - sums[start]) / count, rel_tol=0.01)
            return math.isclose(value, sums[end] - sums[start], rel_tol=tolerance)

        if count < fewest_rows:
            return 0
        return sum(holds(n, ".") or holds(n, ",") for n in self._figures[:_MOST_COLUMNS])

    def _exceeds(self, row: Row, others: list[Row], times: int = 1) -> bool:
        """A total may be out of date, but it is still larger than its parts."""
        columns = [n for n in self._figures[:_MOST_COLUMNS] if NUMBER.fullmatch(cell(row, n))]
        return bool(columns and others) and all(
            _number(row.cells[n], ".") > times * self._largest(others, n) for n in columns
        )

    def _largest(self, rows: list[Row], column: int) -> float:
        return max(abs(_number(cell(row, column), ".")) for row in rows[-_FEW:] + rows[:_FEW])
