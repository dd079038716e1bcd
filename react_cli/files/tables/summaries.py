"""Find rows such as Count and Min below a table, by their arithmetic and whatever their labels."""

import math
from itertools import takewhile

from react_cli.files.tables import totals
from react_cli.files.tables.cells import NUMBER, Seems, seems
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.header import cell

MOST_ROWS = 12  # in one block
_MOST_BLOCKS = 8  # the last ones
_PROOF = 3  # points of `_evidence`; rows with fewer cells than any above get 2 more


def find(rows: list[Row], table: totals.Totals) -> dict[int, bool]:
    """By line, the rows that hold statistics of those above: False where it may be by chance."""
    found: dict[int, bool] = {}
    if sum(row.follows_gap for row in rows) * 2 > len(rows):
        return found  # a gap means nothing where lines are double-spaced
    starts = [at for at, row in enumerate(rows) if at and (row.follows_gap or table.labelled[at])]
    for start in starts[-_MOST_BLOCKS:]:
        below = takewhile(lambda row: not row.follows_gap, rows[start + 1 : start + 1 + MOST_ROWS])
        block = [row for row in (rows[start], *below) if table.amounts(row)]
        if all(totals.label(row) or row.line in found for row in block):
            continue
        above = [
            row
            for at, row in enumerate(rows[:start])
            if not (table.labelled[at] or row.line in found)
        ]
        if points := max(_evidence(block, above, table, mark) for mark in ".,"):
            is_bare = all(row.filled < min(each.filled for each in above) for row in block)
            found |= {row.line: points + 2 * is_bare >= _PROOF for row in block}
    return found


def _evidence(block: list[Row], above: list[Row], table: totals.Totals, mark: str) -> int:
    """0 unless each row is one statistic throughout, under a label that no row above has.

    A value that no row above holds, such as a count, scores 2. One that a single row holds, such
    as a maximum, scores 1. A commoner one could be anyone's.
    """
    columns: dict[int, list[float]] = {}
    points = 0
    for row in block:
        words = [(n, text) for n, text in enumerate(row.cells) if seems(text) is Seems.WORDS]
        if all(any(cell(each, n) == text for each in above) for n, text in words):
            return 0
        shared: set[str] | None = None
        for n in table.amounts(row):
            if n not in columns:
                cells = filter(NUMBER.fullmatch, (cell(each, n) for each in above))
                columns[n] = sorted(totals.number(text, mark) for text in cells)
            own = totals.number(row.cells[n], mark)
            statistics = _statistics(columns[n])
            fitting = {name for name, value in statistics.items() if _rounds_to(value, own)}
            if not (shared := fitting if shared is None else shared & fitting):
                return 0
            points += max(0, 2 - columns[n].count(own))
    return points


def _statistics(ordered: list[float]) -> dict[str, float]:
    if (count := len(ordered)) < 2:
        return {}
    mean = sum(ordered) / count
    return {
        "count": count,
        "sum": sum(ordered),
        "mean": mean,
        "median": (ordered[count // 2] + ordered[~(count // 2)]) / 2,
        "least": ordered[0],
        "most": ordered[-1],
        "deviation": math.dist(ordered, [mean] * count) / math.sqrt(count - 1),
    }


def _rounds_to(exact: float, written: float) -> bool:
    places = len(f"{written:.10g}".partition(".")[2])
    return abs(exact - written) <= min(0.51 * 0.1**places, 0.05 * abs(exact))
