"""Find rows such as Count and Min below a table, by their arithmetic and whatever their labels."""

import math
import statistics
from collections.abc import Callable
from itertools import takewhile

from react_cli.files.tables.cells import Seems, seems
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.header import cell
from react_cli.files.tables.totals import Totals, label, number

MOST_ROWS = 12  # in one block
_MOST_BLOCKS = 8  # the last ones
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "count": len,
    "sum": sum,
    "least": min,
    "most": max,
    "mean": statistics.fmean,
    "median": statistics.median,
    "deviation": statistics.stdev,
}
_LARGEST = 1e100  # beyond it, sums and squares could overflow
_SLIM_CHANCE = 0.06
# How much less likely in data are a row with fewer cells than any other, and a value out of range.
_BARE, _OUTLYING = 0.1, 0.25


def find(rows: list[Row], table: Totals) -> dict[int, bool]:
    """By line, the rows that hold statistics of those above: False where it may be by chance."""
    found: dict[int, bool] = {}
    if (gaps := sum(row.follows_gap for row in rows[1:])) * 2 > len(rows):
        return found  # a gap means nothing where lines are double-spaced
    starts = [at for at, row in enumerate(rows) if at and (row.follows_gap or table.labelled[at])]
    for start in starts[-_MOST_BLOCKS:]:
        below = takewhile(lambda row: not row.follows_gap, rows[start + 1 : start + MOST_ROWS])
        block = [row for row in (rows[start], *below) if table.amounts(row)]
        if all(label(row) or row.line in found for row in block):
            continue
        above = [at for at in range(start) if not (table.labelled[at] or rows[at].line in found)]
        chance = min(_chance(block, above, table, mark) for mark in ".,")
        if chance < 1 and all(_has_its_own_label(row, rows[:start]) for row in block):
            fewest = min(rows[at].filled for at in above)
            chance *= _BARE if all(row.filled < fewest for row in block) else 1
            # Many gaps are many tries, and a sign that they only part groups of data.
            found |= {row.line: chance * max(1, gaps) ** 2 < _SLIM_CHANCE for row in block}
    return found


def _has_its_own_label(row: Row, above: list[Row]) -> bool:
    words = ((n, text) for n, text in enumerate(row.cells) if seems(text) is Seems.WORDS)
    return any(all(cell(each, n) != text for each in above) for n, text in words)


def _chance(block: list[Row], above: list[int], table: Totals, mark: str) -> float:
    """That rows of data would fit as well. It is 1 unless each is one statistic throughout."""
    chance, used = 1.0, set[str]()
    for row in block:
        fitting, luck = set(_STATISTICS), float(len(_STATISTICS))
        for n in table.amounts(row):
            column, own = table.values(n, mark), number(row.cells[n], mark)
            values = [value for at in above if abs(value := column[at]) < _LARGEST]
            if len(values) < 2:
                return 1
            fitting = {name for name in fitting if _rounds_to(_STATISTICS[name](values), own)}
            if not fitting:
                return 1
            luck *= _chance_of_value(own, values)
        chance *= min(1, luck)
        used |= fitting
    return chance if len(used) >= len(block) else 1


def _chance_of_value(own: float, values: list[float]) -> float:
    """By how fine the column's values are against their range, or how often this one recurs."""
    step = math.gcd(*(round(value * 10_000) for value in (own, *values))) / 10_000 or 1
    least, most = min(values), max(values)
    chance = max(step / (most - least + step), (values.count(own) - 1) / len(values))
    return chance if least <= own <= most else chance * _OUTLYING


def _rounds_to(exact: float, written: float) -> bool:
    places = len(f"{written:.10g}".partition(".")[2])
    return abs(exact - written) <= min(0.51 * 0.1**places, 0.05 * abs(exact))
