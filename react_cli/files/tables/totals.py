"""Tell a row that adds up other rows from a row that only bears such a name."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, product

from react_cli.files.numbers import readings
from react_cli.files.tables.cells import DATE, NUMBER
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.header import YEAR, cell

WORDS = (
    r"(?:grand |sub-? ?)?tota(?:l[set]?|al|ux)|(?:zwischen|gesamt)?summe|sum|(?:ins)?gesamt"
    r"|overall|average|mean|razem|celkem|toplam|összesen|yhteensä|summa|suma"
    r"|Итого|Всего|合计|合計|总计|總計|小计|小計|합계"
)
_ANYWHERE = re.compile(rf"\b(?:{WORDS})\b", re.IGNORECASE)
_ALONE = re.compile(rf"\W*(?:{WORDS})\W*", re.IGNORECASE)
_ENDING = re.compile(rf"\b(?:{WORDS})\W*$", re.IGNORECASE)
_MEAN = re.compile("average|mean", re.IGNORECASE)
_ROUNDING, _OUT_OF_DATE = 0.001, 0.05
_MOST_COLUMNS, _FEW = 12, 100
_SMALLEST_TELLING_SUM = 20  # below this, a row equals the sum of the others too often by chance


def label(row: Row) -> str:
    """The cell that calls this row a total, if any does."""
    leading = [text for text in row.cells[:8] if text][:2]
    return next((text for text in leading if len(text) < 60 and _ANYWHERE.search(text)), "")


def ends_as_one(row: Row) -> bool:
    """North total, as against Total Wine."""
    return bool(_ENDING.search(label(row)))


def number(text: str, mark: str = ".", otherwise: float = 0.0) -> float:
    found = NUMBER.fullmatch(text)
    values = readings(found["digits"]) if found else {}
    if not found or not values:
        return otherwise
    is_negative = (found["lead"] + (found["sign"] or "") + found["trail"]).strip("+")
    return float(values.get(mark, next(iter(values.values())))) * (-1 if is_negative else 1)


def _is_a_time(text: str) -> bool:
    return bool(YEAR.fullmatch(text) or DATE.fullmatch(text))


class Totals:
    """Judges rows against the first rows of their table, which are all of a short one."""

    def __init__(self, rows: list[Row], figures: list[int]) -> None:
        self._rows, self._figures = rows, figures
        self._place = {row.line: at for at, row in enumerate(rows)}
        self._values: dict[tuple[int, str], list[float]] = {}
        self._sums: dict[tuple[int, str], list[float]] = {}

    @cached_property
    def labelled(self) -> list[bool]:
        return [bool(label(row)) for row in self._rows]

    @cached_property
    def _counts(self) -> list[int]:
        return [0, *accumulate(not labelled for labelled in self.labelled)]

    @cached_property
    def _always_filled(self) -> list[int]:
        plain = [row for row in self._rows[:100] if row.filled > 1 and not label(row)]
        columns = range(max((len(row.cells) for row in plain), default=0))
        return [n for n in columns if sum(not cell(row, n) for row in plain) * 10 <= len(plain)]

    def is_total(self, row: Row, is_last: bool) -> bool:
        """For a row with a `label`."""
        name, is_bare = label(row), self.is_bare(row)
        is_alone = bool(_ALONE.fullmatch(name))
        if is_bare and is_alone and (self.amounts(row) or not self._has_a_year(row)):
            return True
        if (at := self._place.get(row.line)) is None:
            return (is_last or is_bare) and self._exceeds(row, self._rows)
        if _MEAN.search(name):
            return (is_last or is_bare or ends_as_one(row)) and self._is_mean(row, at)
        if any(self._summed(row, *span, _ROUNDING, 2 - is_alone) for span in self._spans(at)):
            return ends_as_one(row) or not self._has_a_year(row)
        if not (is_last and (is_alone or is_bare)):
            return False
        sums = self._sums_of(row, 0, at)
        is_near = any(
            math.isclose(own, s, rel_tol=_OUT_OF_DATE, abs_tol=1e-9) for _, own, s in sums
        )
        return is_near or (is_alone and self._is_like_a_sum(row, at))

    def is_bare(self, row: Row) -> bool:
        """It leaves empty a column that other rows fill."""
        return any(not cell(row, n) for n in self._always_filled)

    def dwarfs_the_rest(self, last: Row, before: Row | None) -> bool:
        """All that can be told of a last row with no label, in a table too long to add up."""
        if last.line in self._place or not before:
            return False
        return self._exceeds(last, [before, *self._rows[:_FEW]], times=_FEW)

    def equals_the_rest(self, last: Row) -> int:
        """In how many columns a last row with no label is a sum that chance would not explain."""
        at, telling = self._place.get(last.line, 0), 0
        for n in self._summed(last, 0, at, 1e-9, 2) if at else ():
            first, second, value = (number(cell(row, n)) for row in (*self._rows[:2], last))
            is_a_series = at == 2 and second == 2 * first and last.cells[0]  # as 10, 20, 30
            telling += abs(value) > _SMALLEST_TELLING_SUM and not is_a_series
        return telling

    def amounts(self, row: Row) -> list[int]:
        """The columns of figures in which it has a number."""
        return [n for n in self._figures[:_MOST_COLUMNS] if NUMBER.fullmatch(cell(row, n))]

    def values(self, column: int, mark: str) -> list[float]:
        """For each row, with NaN where it has no number."""
        if (column, mark) not in self._values:
            cells = (cell(row, column) for row in self._rows)
            self._values[column, mark] = [number(text, mark, math.nan) for text in cells]
        return self._values[column, mark]

    def _has_a_year(self, row: Row) -> bool:
        """A year or date of its own, below others: so it is a record."""
        pairs = ((cell(row, n), cell(self._rows[0], n)) for n in self._figures)
        return any(own != first and _is_a_time(own) and _is_a_time(first) for own, first in pairs)

    def _spans(self, at: int) -> list[tuple[int, int]]:
        """The rows that one may be the total of. Totals can lead, too."""
        above, below = self._run_edge(at, -1) + 1, self._run_edge(at, 1)
        return [(0, at), (above, at), (0, len(self._rows)), (at + 1, below)]

    def _run_edge(self, at: int, step: int) -> int:
        at += step
        while 0 <= at < len(self._rows) and not self.labelled[at]:
            at += step
        return at

    def _running_sum(self, column: int, mark: str) -> list[float]:
        if (column, mark) not in self._sums:
            pairs = zip(self.values(column, mark), self.labelled, strict=True)
            parts = (0 if labelled or math.isnan(value) else value for value, labelled in pairs)
            self._sums[column, mark] = [0, *accumulate(parts)]
        return self._sums[column, mark]

    def _sums_of(self, row: Row, start: int, end: int) -> Iterator[tuple[int, float, float]]:
        """A column, the row's value and the sum of a span of rows, under each decimal mark."""
        for n, mark in product(self.amounts(row), ".,"):
            sums = self._running_sum(n, mark)
            yield n, number(row.cells[n], mark), sums[end] - sums[start]

    def _summed(self, row: Row, start: int, end: int, within: float, fewest: int) -> set[int]:
        """The columns in which the row is the sum of a span of at least `fewest` rows."""
        is_enough = self._counts[end] - self._counts[start] >= fewest
        sums = self._sums_of(row, start, end) if is_enough else ()
        return {n for n, own, total in sums if own and math.isclose(own, total, rel_tol=within)}

    def _is_mean(self, row: Row, at: int) -> bool:
        return any(
            math.isclose(own, total / count, rel_tol=0.01, abs_tol=0.5 * own.is_integer())
            for start, end in self._spans(at)
            if (count := self._counts[end] - self._counts[start]) > 1
            for _, own, total in self._sums_of(row, start, end)
        )

    def _is_like_a_sum(self, row: Row, at: int) -> bool:
        """One that is out of date is still nearer to the sum than to any of its parts."""
        parts = self._rows[:at]
        is_described = row.filled > 1 + len(self.amounts(row))  # as a record is
        sums = self._sums_of(row, 0, at) if not is_described and self._exceeds(row, parts) else ()
        return any(2 * own > total + self._largest(parts, n) for n, own, total in sums)

    def _exceeds(self, row: Row, others: list[Row], times: int = 1) -> bool:
        columns = self.amounts(row) if others else []
        return bool(columns) and all(
            number(row.cells[n]) > times * self._largest(others, n) for n in columns
        )

    def _largest(self, rows: list[Row], column: int) -> float:
        return max(abs(number(cell(row, column))) for row in rows[-_FEW:] + rows[:_FEW])
