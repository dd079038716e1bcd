"""Give a column of text its type, judging by the values seen so far.

A long table is judged by its first rows. A later value that does not fit stops the query, and is
then taken into account: so a type is never wrong, and a clean file is read only once.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from react_cli.files.tables.cells import MISSING, Seems, excerpt, seems
from react_cli.files.tables.dates import read_dates
from react_cli.files.tables.quantities import read_numbers
from react_cli.files.tables.reading import Context, Reading, shapes_of
from react_cli.files.tables.sql import quoted

MISFIT = "A value does not fit its column"
_CODE = re.compile(r"(?=\S*\d|\S+[a-z][A-Z])(?=\S*[a-z])[\w+/=-]+")  # such as qT7z
_TIME_LIKE = r"(?<![^\0])(?:\d+\.? )?[^\W\d]{3,9}\.? \d{4}(?![^\0])|\d+:\d\d ?[A-Za-z]+|\d+/\d{4}"
_GLANCE = 50


def _glance_at(values: Collection[str]) -> list[str]:
    return list(values)[:: len(values) // _GLANCE + 1]


class Column:
    def __init__(self, name: str, sample: Iterable[str | None]) -> None:
        self.name = name
        self._seen: dict[str, None] = {}  # a set, in the order of the file
        self._missing: list[str] = []
        self.see(filter(None, sample))
        self._first_reading: Reading | None = None
        self._is_text = False
        self.reading = Reading()

    def read(self, db: Any, context: Context) -> None:
        values = {value: None for value in self._seen if value not in self._missing}
        glanced = _glance_at(values)
        reading = None
        if not values:
            reading = Reading(unsettled="false")
        elif all(value.lower() in ("true", "false") for value in values):
            reading = Reading("CASE lower(v) WHEN 'true' THEN true WHEN 'false' THEN false END")
        elif not self._is_text and any(seems(value) is not Seems.WORDS for value in glanced):
            reading = read_dates(db, values, context) or read_numbers(values, context)
        if reading is None and (first := self._first_reading) and first.value:
            kind = "date" if "strptime" in first.value else "number"
            reading = context.spoiled(reversed(values), kind, first.value)
        self.reading = reading or Reading()
        self._first_reading = self._first_reading or self.reading

    def learn(self, misfits: list[str]) -> None:
        """Values seen before that still do not fit never will."""
        self._is_text = all(value in self._seen for value in misfits)
        self.see(misfits)

    def see(self, values: Iterable[str]) -> None:
        self._seen |= dict.fromkeys(values)
        self._missing = [value for value in self._seen if value.lower() in MISSING]

    @property
    def is_misfit(self) -> str:
        """A condition on `v` that holds if the value calls for another reading."""
        fits = f"{self.reading.value} IS NOT NULL" if self.reading.value else self.reading.unsettled
        return f"NOT ({self._is_empty} OR {fits})" if fits else "false"

    @property
    def _is_empty(self) -> str:
        return " OR ".join(["v IS NULL", *(f"v = {quoted(mark)}" for mark in self._missing)])

    @property
    def sql(self) -> str:
        if not self.reading.value:
            return self._as_text
        stop = f"CASE WHEN NOT ({self._is_empty}) THEN error({quoted(MISFIT)} || left(v, 0)) END"
        return f"coalesce({self.reading.value}, {stop})"

    @property
    def twins(self) -> dict[str, str]:
        """Further columns, which exist for a query that names them."""
        return {
            f"{self.name}_{end}": sql for end, sql in {"text": "v", **self.reading.twins}.items()
        }

    @property
    def read_as(self) -> list[str]:
        """The names under which a query depends on its reading."""
        return [self.name, *(f"{self.name}_{end}" for end in self.reading.twins)]

    @property
    def _as_text(self) -> str:
        spaced = "replace(v, chr(160), ' ')" if self._example(r"\xa0") else "v"
        # Words are compared without case, as in the spreadsheet that they came from.
        return f"nfc_normalize({spaced})" + " COLLATE NOCASE" * self.ignores_case

    @property
    def ignores_case(self) -> bool:
        glanced = _glance_at(self._seen)
        are_codes = sum(bool(_CODE.fullmatch(value)) for value in glanced) * 2 > len(glanced)
        return not (self.reading.value or are_codes)

    def _example(self, pattern: str) -> str:
        return found[0] if (found := re.search(pattern, "\0".join(self._seen))) else ""

    def notes(self, is_ordered: bool) -> list[str]:
        notes = [self.reading.note] if self.reading.note else []
        if self.reading.value:
            marks = ", ".join(map(repr, self._missing))
            return notes + [f"In {self.name}, {marks} was read as empty."] * bool(marks)
        if is_ordered and (pair := self._misordered()):
            notes.append(f"{self.name} is sorted as text, so {pair[0]!r} comes before {pair[1]!r}.")
        elif is_ordered and not self.reading.twins and (when := self._example(_TIME_LIKE)):
            notes.append(
                f"{self.name} is sorted as text, not by time, as {when!r} is no full date."
            )
        spellings: dict[str, str] = {}
        for value in self._seen if self.ignores_case else ():
            value = unicodedata.normalize("NFC", value)
            if (other := spellings.setdefault(value.lower(), value)) != value:
                same = f"{excerpt(other)} and {excerpt(value)} count as the same"
                return [*notes, f"In {self.name}, {same} ({self.name}_text tells them apart)."]
        return notes

    def _misordered(self) -> tuple[str, str] | None:
        """Two values that the numbers in them would put in the other order."""
        if len(shapes := shapes_of(self._seen)[0]) > 1000 or not self._example(r"\d"):
            return None
        as_text = sorted(shapes.values(), key=str.lower)
        padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), v.lower()) for v in as_text]
        wrong = (at for at in range(len(padded) - 1) if padded[at] > padded[at + 1])
        return next(((as_text[at], as_text[at + 1]) for at in wrong), None)
