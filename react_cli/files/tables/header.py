"""Find a table's header among its first rows: below titles, over units, in two rows, or absent."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, zip_longest
from typing import NamedTuple

from react_cli.files.tables.cells import CURRENCY, FIGURES, Seems, excerpt, seems
from react_cli.files.tables.delimited import Row

_MOST_ABOVE = 40  # lines of titles and export details
YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(rf"[(\[].*[)\]]|%|{CURRENCY}")
_COMMENT = re.compile(r"#[^\w#]*\s|##|//")
_RULE = re.compile(r"[-=:+]{3,}|")


class Header(NamedTuple):
    names: list[str]  # "" where a column has none
    above: list[Row]  # titles and the like, which are set aside
    rows: list[Row]  # that it was read from
    figures: list[int]  # the columns of numbers and dates
    note: str = ""


def cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def find_header(rows: list[Row], known: Collection[str] = ()) -> Header:
    """A row that holds a `known` heading is the header."""
    for at, row in enumerate(rows if known else ()):
        is_full = row.filled > 1 or all(len(each.cells) == 1 for each in rows[at:])
        if is_full and any(text.lower() in known for text in row.cells):
            return Header(row.cells, rows[:at], [row], [])
    at = _first_full_row(rows)
    at = _past_export_details(rows, at)
    at += _is_a_sentence(rows[at : at + 4])
    first, body = rows[at], _until_next_table(rows[at + 1 :])
    figures = _figure_columns(body)
    is_data = _is_data(first, body, figures)
    if is_data and at and not first.follows_gap and _could_head(rows[at - 1]):
        return Header(rows[at - 1].cells, rows[: at - 1], [rows[at - 1]], figures)
    if is_data:
        width = max(len(row.cells) for row in [first, *body])
        note = f"There is no header: line {first.line} is a row, and the columns are numbered."
        return Header([""] * width, rows[:at], [], figures, note)
    if len(body) > 1 and _continues_header(first, body[0], figures):
        if not _has_groups(first, body[0]):
            return Header(first.cells, [*rows[:at], body[0]], [first, body[0]], figures)
        at, first = at + 1, body[0]
    upper = rows[at - 1] if at and not first.follows_gap else None
    if upper and (names := _with_groups(upper, first)) != first.cells:
        note = f"Lines {upper.line} and {first.line} were joined into one header."
        return Header(names, rows[: at - 1], [upper, first], figures, note)
    is_proved = known or not body or any(seems(cell(first, n)) is Seems.WORDS for n in figures)
    is_proved = is_proved or any(_is_unlike(t, _column(body, n)) for n, t in _filled(first))
    note = "" if is_proved else f"Line {first.line} ({summary(first)}) was taken as the header."
    return Header(first.cells, rows[:at], [first], figures, note)


def summary(row: Row) -> str:
    return excerpt(", ".join(filter(None, row.cells)), 50)


def is_comment(row: Row) -> bool:
    return bool(_COMMENT.match(row.cells[0]))


def is_rule(row: Row) -> bool:
    """As below the header of a Markdown table."""
    return all(map(_RULE.fullmatch, row.cells))


def _first_full_row(rows: list[Row]) -> int:
    """A title leaves empty many of the columns that most rows fill."""
    start = next((at for at, row in enumerate(rows) if not _is_preamble(row)), 0)
    body = rows[start:]
    wide = [row for row in body if row.filled > 1] if _is_wide(body) else body
    counts = Counter(n for row in wide for n, text in enumerate(row.cells) if text)
    usual = {n for n, count in counts.items() if count * 2 > len(wide)}
    for at, row in enumerate(rows[: start + _MOST_ABOVE]):
        named = sum(bool(cell(row, n)) for n in usual) + (not row.cells[0] and 0 in usual)
        if at >= start and named > 0.7 * len(usual) and (row.filled > 1 or len(usual) < 3):
            # Some programs write the header itself as a comment.
            is_as_wide = at == start > 0 and len(rows[at - 1].cells) == len(row.cells) > 1
            return at - (is_as_wide and _has_figures(row) and not _has_figures(rows[at - 1]))
    return start


def _is_preamble(row: Row) -> bool:
    is_detail = row.filled == 2 and row.cells[0].endswith(":") and not row.cells[1].endswith(":")
    return is_detail or is_comment(row)


def _could_head(row: Row) -> bool:
    """Though it names few of the columns."""
    return row.filled > 1 and not (_has_figures(row) or row.is_spaced or _is_preamble(row))


def _is_wide(rows: list[Row]) -> bool:
    return rows[0].filled > 1 or sum(row.filled > 1 for row in rows) * 3 > len(rows)


def _has_figures(row: Row) -> bool:
    return any(seems(text) in FIGURES for text in row.cells)


def _past_export_details(rows: list[Row], at: int) -> int:
    """Lines such as `Made by,HR` look full too, but a gap and a header follow them."""
    for later in range(at + 1, min(at + _MOST_ABOVE, len(rows) - 1)):
        row, block = rows[later], rows[at:later]
        if not row.follows_gap or row.filled < max(each.filled for each in block):
            continue
        figures = _figure_columns(_until_next_table(rows[later + 1 :]))
        is_header = figures and all(seems(cell(row, n)) is Seems.WORDS for n in figures)
        is_wider = row.filled > max(each.filled for each in block) == 2 and not _has_figures(row)
        is_table = len(block) > 2 and not _has_figures(block[0]) and _figure_columns(block[1:], 1)
        if (is_header or is_wider) and not is_table and row.cells != rows[at].cells:
            return later
    return at


def _is_a_sentence(rows: list[Row]) -> bool:
    """A title with commas in it, right above the header."""
    if len(rows) < 3 or not rows[0].is_spaced or any(row.is_spaced for row in rows[1:]):
        return False
    return not _has_figures(rows[1]) and _has_figures(rows[2])


def _until_next_table(rows: list[Row]) -> list[Row]:
    for at, row in enumerate(rows):
        if at and row.follows_gap and not _has_figures(row) and _has_figures(rows[at - 1]):
            return rows[:at]
    return rows


def _figure_columns(body: list[Row], share: float = 0.5) -> list[int]:
    figures = []
    for n, column in enumerate(zip_longest(*(row.cells for row in body[:30]), fillvalue="")):
        kinds = [kind for kind in map(seems, column) if kind is not Seems.MISSING]
        if kinds and sum(kind in FIGURES for kind in kinds) >= share * len(kinds):
            figures.append(n)
    return figures


def _is_data(first: Row, body: list[Row], figures: list[int]) -> bool:
    """Whether a row is like those below it, and so no header."""
    if not body:
        return _has_figures(first)
    if not figures:
        others = [row for row in body if row.cells != first.cells]
        return any(_is_like(text, _column(others, n)) for n, text in _filled(first))
    kinds = {n: seems(cell(first, n)) for n in figures}
    if Seems.WORDS in kinds.values() or not set(kinds.values()) & {*FIGURES}:
        return False
    return not _are_labels(first, body, [n for n in figures if kinds[n] in FIGURES])


def _filled(row: Row) -> list[tuple[int, str]]:
    return [(n, text) for n, text in enumerate(row.cells) if text]


def _column(rows: list[Row], column: int) -> list[str]:
    return [text for row in rows if (text := cell(row, column))]


def _is_unlike(text: str, below: list[str]) -> bool:
    """A word above codes, small letters above capitals, or a new word above repeated ones."""
    if not below or re.search(r"[\d@]", text):
        return False
    is_above_codes = all(re.search(r"[\d@]", each) for each in below)
    is_small = text.islower() and not any(map(str.islower, below))
    return is_above_codes or is_small or len(set(below)) * 2 <= len(below)


def _is_like(text: str, below: list[str]) -> bool:
    """A value that comes again, an address above addresses, or a code above codes of its shape."""

    def shape(text: str) -> str:
        return "@" if "@" in text[1:] else re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "9", text))

    is_code = bool(re.search("[9@]", shape(text))) and {shape(text)} == set(map(shape, below))
    return is_code or below.count(text) * 5 > len(below)


def _are_labels(first: Row, body: list[Row], columns: list[int]) -> bool:
    """Years, dates, 1st or 10km, or 1, 2, 3, over columns of something else."""
    labels = [first.cells[n] for n in columns]
    below = [text for row in body for n in columns if (text := cell(row, n))]
    is_count = all(text.isdecimal() for text in labels)
    is_count = is_count and {int(b) - int(a) for a, b in pairwise(labels)} == {1}
    if all(map(YEAR.fullmatch, labels)):
        return is_count or (not all(map(YEAR.fullmatch, below)) and len(first.cells) > 1)
    if all(seems(text) is Seems.DATE for text in labels):
        return not any(seems(text) is Seems.DATE for text in below)
    if not any(text[-1].isdigit() for text in labels):
        return all(text[-1].isdigit() for text in below)
    return is_count and len(labels) > 2 and seems(first.cells[0]) not in FIGURES


def _continues_header(first: Row, second: Row, figures: list[int]) -> bool:
    """Words over columns of figures are units or a second row of headings, if not one odd value."""
    said = {n: text for n, text in _filled(second) if seems(text) is not Seems.MISSING}
    over = [said[n] for n in figures if n in said]
    if not over or second.follows_gap:
        return False
    if all(map(YEAR.fullmatch, over)) and len(over) > 1 and _has_groups(first, second):
        return not cell(second, 0) or cell(second, 0) == cell(first, 0)
    if _has_figures(second):
        return False
    is_unlabelled = len(first.cells) > len(figures) and len(said) == len(over)
    are_units = len(set(over)) > 1 and all(len(text) < 4 or not text.isalpha() for text in over)
    # Beside a label, A+, TBD and <5 are its values.
    are_units &= len(said) == len(over) or any(re.match(r"[^\d<>]*[a-zµ°%]", t) for t in over)
    are_headings = len(over) > 1 and _has_groups(first, second)
    return is_unlabelled or are_units or are_headings or all(map(_UNIT.fullmatch, over))


def _has_groups(upper: Row, lower: Row) -> bool:
    spans = any(a and a == b for a, b in pairwise(upper.cells))
    return spans or any(not cell(upper, n) for n, _ in _filled(lower))


def _with_groups(upper: Row, lower: Row) -> list[str]:
    """Headings that repeat, or are missing, need the merged cell above them."""
    is_title = upper.filled == 1 and upper.cells[0] and lower.cells[0]
    if is_title or is_comment(upper) or (upper.filled == 1 and len(upper.cells) == 1):
        return lower.cells
    repeats = len(set(filter(None, lower.cells))) < lower.filled
    names, group = [], ""
    for above, name in zip_longest(upper.cells, lower.cells, fillvalue=""):
        group = above or group
        is_grouped = repeats and name and group != name
        names.append(f"{group} {name}".strip() if is_grouped else name or above)
    return names if any(names[len(lower.cells) :]) else names[: len(lower.cells)]
