"""Sort the rows of a sheet or text file into header, data, and lines that are set aside."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from react_cli.errors import ConfigError
from react_cli.files.tables import summaries, totals
from react_cli.files.tables.cells import Seems, seems
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.header import cell, find_header, is_comment, is_rule, summary
from react_cli.wording import counted

_HEAD_CELLS = 60_000
_TOO_LONG_TO_ADD = 2_000_000  # bytes, from which fewer first rows serve as well
_HEADER_SEARCH_ROWS = 200
_MOST_NAMED = 5
_MOST_HELD = 30
_REMARK = re.compile(r"[#*(]|[^\W\d][\w ]*:\s")  # how a closing note starts
_AFTER_TOTAL = re.compile(r"(?i)(?:vat|tax|m(?:ax|in)(?:imum)?|median|count)[\W\d]*")
_SET_ASIDE, _TOTAL = "Set aside, as not data", "Set aside, as a total of other rows"
_SUMMARY = "Set aside, as a count, extreme or average of the rows above"
_APART = "Counted as data, though it stands apart like a summary"


class Grid:
    """The first table in some rows. Once `body` has been read, `rest` holds any below it."""

    def __init__(self, rows: Iterator[Row], known: Collection[str] = (), size: int = 0) -> None:
        head, cells, most = [], 0, _HEAD_CELLS // (10 if size > _TOO_LONG_TO_ADD else 1)
        for row in rows:
            head.append(row)
            if (cells := cells + len(row.cells)) > most and len(head) > 50:
                break
        if not head:
            raise ConfigError("It is empty.")
        self.header = header = find_header(head[:_HEADER_SEARCH_ROWS], known)
        self.names = header.names
        self.rest: Iterator[Row] | None = None
        below = max((row.line for row in (*header.above, *header.rows)), default=0)
        self.head = [row for row in head if row.line > below]
        self._rows = chain(self.head, rows)
        self._totals = totals.Totals(self.head, header.figures)
        self._summaries = summaries.find(self.head, self._totals) if header.figures else {}
        self._first_gap = next((row.line for row in self.head[1:] if row.follows_gap), 0)
        self._apart: list[Row] = []  # the first rows of data below that gap
        self._headings = [[*filter(None, row.cells)] for row in header.rows]
        filled = sorted(row.filled for row in self.head) or [0]
        self._usual_filled = filled[len(filled) // 2]
        self._usual_length = max([len(self.names), *(len(row.cells) for row in header.rows)])
        if all(len(row.cells) > len(self.names) for row in self.head[:3]):
            self._usual_length += 1  # each row ends in a separator
        self._latest: Row | None = None  # of the data
        self._named: dict[str, list[str]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)
        for row in header.above:
            self._name(_SET_ASIDE, row)

    @property
    def notes(self) -> list[str]:
        notes = [self.header.note] if self.header.note else []
        for what, named in self._named.items():
            more = self._counts[what] - len(named)
            rest = f" and {counted(more, 'more line')}" if more else ""
            notes.append(f"{what}: {', '.join(named)}{rest}.")
        return notes

    def body(self) -> Iterator[Row]:
        return self.sift(self._rows, ends_table=True)

    def all_rows(self) -> Iterator[Row]:
        """In place of `body`, where whatever stands below the header is data."""
        self._summaries = {}
        return (self._fitted(row) for row in self._rows if not is_rule(row))

    def sift(self, rows: Iterable[Row], ends_table: bool) -> Iterator[Row]:
        """The rows that are data, each as wide as the header."""
        held: list[Row] = []  # odd rows, which mean something else at the foot of a table
        previous = None  # of the usual kind, but the last of those may be a total with no label
        rows = iter(rows)
        for row in rows:
            if row.follows_gap and not self._first_gap and row.line > self.head[0].line:
                self._first_gap = row.line
            if self._is_header_again(row):  # so what stands above it is a foot, or its title
                yield from [self._fitted(previous)] if previous else ()
                yield from self._judged(held, are_last=True)
                previous, held = None, []
                self._name(_SET_ASIDE, row)
            elif row.cells[0][:1] in "-=:+" and is_rule(row):
                self._name(_SET_ASIDE, row)
            elif self._is_odd(row, held) and len(held) < _MOST_HELD:
                held.append(row)
            elif self._starts_a_table(row, held):
                self.rest = chain([row], rows)
                break
            else:
                if previous:
                    yield self._fitted(previous)
                yield from self._judged(held, are_last=False)
                previous, held = (None, [row]) if len(held) >= _MOST_HELD else (row, [])
        if previous and not (ends_table and self._is_unlabelled_total(previous)):
            yield self._fitted(previous)
        yield from self._judged(held, ends_table)
        if ends_table:
            self._name_short_foot()

    def _name_short_foot(self) -> None:
        """A few rows below a table's only gap may sum it up in a way that we cannot check."""
        above = sum(row.line < self._first_gap for row in self.head)
        if self._apart and self._apart[-1] is self._latest and len(self._apart) < above:
            for row in self._apart:
                words = sum(seems(text) is Seems.WORDS for text in row.cells)
                if words == 1 and self._totals.amounts(row) and row.line not in self._summaries:
                    self._name(_APART, row)

    def _name(self, what: str, row: Row) -> None:
        self._counts[what] += 1
        if len(self._named[what]) < _MOST_NAMED:
            self._named[what].append(f"line {row.line} ({summary(row)})")

    def _is_header_again(self, row: Row) -> bool:
        """As where files were joined end to end. In one column of words it may be a value."""
        could_be_data = len(self.names) == 1 and not self.header.figures
        return not could_be_data and any(
            row.cells[0] in ("", heading[0]) and [*filter(None, row.cells)] == heading
            for heading in self._headings
        )

    def _is_odd(self, row: Row, held: list[Row]) -> bool:
        if self._summaries.get(row.line) or (held and self._follows_a_total(row)):
            return True
        is_apart = row.follows_gap or held
        is_sparse = row.filled == 1 or (is_apart and row.filled * 2 <= self._usual_filled)
        return bool((is_sparse and self._usual_filled > 1) or totals.label(row)) or is_comment(row)

    def _follows_a_total(self, row: Row) -> bool:
        """Whether it looks the part: a tax, a statistic, or a label in a column of numbers."""
        n, text = next((n, text) for n, text in enumerate(row.cells) if text)
        is_misplaced = seems(text) is Seems.WORDS and seems(cell(self.head[0], n)) is Seems.NUMBER
        return bool(_AFTER_TOTAL.fullmatch(text)) or (n > 0 and is_misplaced)

    def _starts_a_table(self, row: Row, held: list[Row]) -> bool:
        if not (row.follows_gap or any(each.follows_gap for each in held)):
            return False
        words = [text for text in row.cells if text]
        if len(set(words)) < max(2, len(words)) or any(seems(t) is not Seems.WORDS for t in words):
            return False
        over_figures = sum(bool(cell(row, n)) for n in self.header.figures)
        is_unlike = any(row.cells[len(self.names) :]) or bool({*words} & {*self.names})
        is_titled = any(each.follows_gap and each.filled == 1 for each in held)
        return over_figures > 1 or (over_figures == 1 and (is_unlike or is_titled))

    def _judged(self, held: list[Row], are_last: bool) -> Iterator[Row]:
        is_closed = False  # by a gap or a total, so that what follows is a note
        for row in held:
            is_closed |= are_last and row.follows_gap
            is_labelled = totals.label(row) and self.header.figures
            if self._summaries.get(row.line):
                is_closed = are_last
                self._name(_TOTAL if is_labelled else _SUMMARY, row)
            elif is_labelled and self._totals.is_total(row, are_last):
                is_closed = are_last
                self._name(_TOTAL, row)
            elif are_last and not is_labelled and self._is_unlabelled_total(row):
                is_closed = True
            elif self._is_note(row, are_last, is_closed):
                self._name(_SET_ASIDE, row)
            else:
                if is_labelled and (are_last or totals.ends_as_one(row)):
                    self._name("Counted as data, though named like a total", row)
                elif are_last and row.filled == 1 and len(row.cells[0].split()) > 2:
                    self._name("Counted as data, though it may be a note", row)
                yield self._fitted(row)

    def _is_note(self, row: Row, is_last: bool, is_closed: bool) -> bool:
        if is_closed and self._follows_a_total(row):
            return True
        text, figures = row.cells[0], self.header.figures
        is_misplaced = 0 in figures and seems(text) is Seems.WORDS
        has_figures = any(seems(cell(row, n)) not in (Seems.WORDS, Seems.MISSING) for n in figures)
        if has_figures or row.filled * 2 > max(2, self._usual_filled):
            return is_comment(row) and bool(figures) and not has_figures
        if len(self.names) == 1:
            return is_misplaced and is_comment(row)
        # With the separators that empty cells leave, it must be far wordier than those above it.
        usual = len(self.head[0].cells[0].split())
        is_wordy = len(text.split()) > (2 if len(row.cells) == 1 else 4 + usual)
        is_remark = _REMARK.match(text) or is_wordy
        return is_comment(row) or (is_last and bool(is_closed or is_remark or is_misplaced))

    def _is_unlabelled_total(self, last: Row) -> bool:
        if self._totals.dwarfs_the_rest(last, self._latest):
            is_bare = self._totals.is_bare(last)
            self._name(_TOTAL if is_bare else "Counted as data, though as large as a total", last)
            return is_bare
        columns = self._totals.equals_the_rest(last)
        is_nameless = not last.cells[0] and all(row.cells[0] for row in self.head[:2])
        has_an_id = columns < last.filled and any(map(str.isdigit, last.cells[0]))  # or a date
        if (columns > 1 and not has_an_id) or (columns and is_nameless):
            self._name(_TOTAL, last)
            return True
        if columns:
            self._name("Counted as data, though it equals the sum of the rows above", last)
        return False

    def _fitted(self, row: Row) -> Row:
        width, self._latest = len(self.names), row
        if row.line in self._summaries:
            self._name(_APART, row)
        if self._first_gap and 0 <= row.line - self._first_gap < summaries.MOST_ROWS:
            self._apart.append(row)
        if row.flaw:
            self._name(f"A line {row.flaw}", row)
        if len(row.cells) == width:
            return row
        if any(row.cells[width:]):
            raise ConfigError(
                f"The row on line {row.line} ({summary(row)}) has more cells than the header. "
                "Quote the cells that hold the separator, or add a heading."
            )
        if len(row.cells) > self._usual_length:
            self._name("Has more cells than the header, so its values may be shifted", row)
        elif len(row.cells) < width and any(self.names[len(row.cells) :]):
            self._name("Has fewer cells than the header, so its last columns are empty", row)
        return row._replace(cells=(row.cells + [""] * width)[:width])
