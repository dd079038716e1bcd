"""What a text states in digits: quantities, dates, times, ids, and numbers that only point."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, pairwise
from string import ascii_letters
from typing import Literal

from react_cli.files.dates import Parts, blanked, find_dates, find_times
from react_cli.files.links import without_urls
from react_cli.files.numbers import (
    CURRENCY,
    PERCENT,
    SCALES,
    Number,
    find_numbers,
    find_spelled_numbers,
    readings,
)
from react_cli.files.units import PER_CENT, Unit, unit_of

Kind = Literal["number", "date", "time", "name", "place", "rows"]

_CELL = "\0"  # stands for a comma that parts cells, so that the row 7,250 is two numbers
_QUOTED = re.compile(r'"[^"\n]*"')
_PARTS_CELLS = re.compile(r"[^\d\s],\S|\S,[^\d\s]")
_YEAR_AND_CELL = re.compile(r"(?:19|20)\d\d,\d")
_TIGHT_LIST = re.compile(r"\[[-\d.,]+\]")
_NUMBERING = re.compile(r"^[ \t>#*|]*+\(?(\d{1,3})[.)](?=[* \t])", re.MULTILINE)
_CITATION = r"(?<=\w\.)[A-Za-z]\w{0,7}:\d+(?:[-–]\d+)?"
# Numbers that point into a text, or count its rows.
_PLACES = re.compile(
    rf"{_CITATION}|(?<=[A-Za-z]):\d+(?=: )"
    r"|\b(?i:lines?|pages?|slide) \d+(?:(?:[-–]| of )\d+)?(?![.,]?\d)|^ +\d+(?=\t)|\[\d{1,3}\](?!,)"
    r"|(?P<rows>(?<![\d,.])\d[\d,]* rows?\b)",
    re.MULTILINE,
)
PLACE_WORDS = ("line", "page", "p", "pp", "slide", "row", "seite", "página")
_CITED_PLACE = re.compile(rf"(?i)\b(?:{'|'.join(PLACE_WORDS)})s?\.? \d+(?:[-–]\d+)?")
_NOT_CLAIMS = re.compile(
    r"^[ \t]*(```|~~~)(?P<data>json|csv|text)?.*?(?:^[ \t]*\1|\Z)"  # code, unless it is data
    r"|(?<!`)`(?=[^`\n]*(?:[=(){}\[\];<>_\\]| --?[a-z]|[a-z] [a-z]))[^`\n]*`(?!`)"
    rf"|{_CITATION}"
    r"|\b(?i:step|option|part) \d{1,2}\b|(?<!: )\[\^?\d{1,2}\]",
    re.DOTALL | re.MULTILINE,
)
# Ids, versions and the like, which mean something only when whole.
_NAMES = re.compile(
    rf"""(?<![\w])(?:
        [\da-f]{{8}}(?:-[\da-f]{{4,12}}){{4}}
      | (?!(?:{CURRENCY}|Rs|kr|x)\d) [A-Za-z][A-Za-z_]{{0,30}}+-?\d\w*+(?:[-.]\d\w*+)*+  # INV-204
      | (?<![.,]) (?: \d++(?![eEx]\d)[A-Za-z]++\d\w*+                                  # 4f9c2
                    | (?![1-9]\d{{0,2}}(?:\.\d{{3}})++(?!\.?\d)) \d++(?:\.\d++){{2,}}  # 2.14.1
                    | \d++(?:-\d++){{2,}} | \d{{3}}-0\d++ )                            # 555-0142
    )""",
    re.VERBOSE | re.ASCII,
)
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_RANGE = re.compile(rf" ?(?:[-–]|to|and|bis|à|a) ?(?:{CURRENCY})?")
# A heading that gives the scale of the numbers under it.
_HEADING = re.compile(
    r"(?:[(_$€£]|\bin )(thousand|million|billion|bn\b|mn\b|%|(?<=[$€£])[mk]\b)",
    re.IGNORECASE,
)
_LETTERS = {"k": 3, "m": 6}
_MILLION_OR_METRES = re.compile(r"m\b")
_SPACED = re.compile(r"\d+(?: [1-9]\d\d)+")
_ENGLISH = re.compile(r"\b(?:the|is|are|was|were|of|and|it|has|have|with|to|at|about)\b", re.I)
_PROSE = re.compile(r"[^\W\d_]{2} [^\W\d_]+ [^\W\d_]{2}|\d ?€")
_WORD = re.compile(r"[^\W\d_]+|#")
_YEAR = re.compile(r"(?:1[5-9]|2[01])\d\d")
# A plural after a number makes it a count, unless one of these words before it makes it a name.
_COUNTED = re.compile(r" [a-z]{2,}[a-rt-z]s\b| people\b")
_NAMING = {"in", "the", "for", "since", "#", "id", "number"}
_NAMING |= {"user", "order", "customer", "ticket", "invoice", "account", "item"}
_LEAST_NAME_DIGITS = 3  # H2O and GPT-4 claim nothing; a booking reference does
_LEAST_SPELLED = 13  # "one of the two" claims nothing


@dataclass(slots=True, eq=False)
class Figure:
    kind: Kind
    text: str
    start: int
    within: str  # the text that it stands in
    values: tuple[Decimal, ...] = ()  # each size that it may mean, the likeliest first; 8% is 8
    sign: int = 0
    unit: Unit | None = None
    digits: Decimal = Decimal(0)  # as written, which shows how it was rounded
    parts: tuple[Parts, ...] = ()  # of a date or a time

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def label(self) -> str:
        """What a receipt calls it. A place keeps its word, as in "page 2" or "lines 3-9"."""
        if self.kind == "number" and not self.unit:
            for place in _CITED_PLACE.finditer(self.within, max(0, self.start - 20), self.end + 10):
                if place.start() < self.start and self.end <= place.end():
                    return place[0]
        return self.text

    @property
    def word_before(self) -> str:
        return ["", *_WORD.findall(self.within, max(0, self.start - 20), self.start)][-1].lower()

    @property
    def word_after(self) -> str:
        return [*_WORD.findall(self.within, self.end, self.end + 20), ""][0].lower()

    @property
    def line(self) -> tuple[str, str]:
        """What comes before and after it on its line."""
        before = self.within[max(0, self.start - 2000) : self.start].rpartition("\n")[2]
        return before, self.within[self.end : self.end + 2000].partition("\n")[0]

    @property
    def heading(self) -> str:
        """The name of its column, or its key."""
        before, after = self.line
        if width := (before + after).count(_CELL):
            for line in self.within[:4000].splitlines():
                if line.count(_CELL) == width and "[" not in line:
                    return line.split(_CELL)[before.count(_CELL)]
        key = re.search(r"""([\w#]+)["']?[:= ]*["']?[-$€£]?$""", before[-40:])
        return key[1] if key else ""

    @property
    def is_measure(self) -> bool:
        """Whether it is written as an amount of something, as no id or year is."""
        is_count = _COUNTED.match(self.within, self.end) and self.word_before not in _NAMING
        return bool(self.unit or self.sign or self.values[0] != self.digits or is_count)

    @property
    def is_year(self) -> bool:
        return self.kind == "number" and bool(_YEAR.fullmatch(self.text)) and not self.is_measure

    @property
    def is_ordinal(self) -> bool:
        return self.within.startswith(("st", "nd", "rd", "th"), self.end)

    def excerpt(self, reach: int = 60) -> str:
        first, last = max(0, self.start - reach), self.end + reach
        shown = " ".join(self.within[first:last].replace(_CELL, ",").split())
        return "…" * (first > 0) + shown + "…" * (last < len(self.within))


def figures_in(text: str, is_answer: bool = False) -> list[Figure]:
    """In order. An answer's list numbering, code and citations are left out."""
    within = rest = _with_cells_marked(without_urls(text))
    found: list[Figure] = []

    def take(figures: list[Figure]) -> None:
        nonlocal rest
        found.extend(figures)
        rest = blanked(rest, [(figure.start, figure.end) for figure in figures])

    if is_answer:
        rest = re.sub(r"(?<!\w)_+", lambda emphasis: "*" * len(emphasis[0]), rest)
        rest = blanked(rest, [match.span() for match in _numbering(rest)])
        rest = blanked(rest, [m.span() for m in _NOT_CLAIMS.finditer(rest) if not m["data"]])
    take([Figure("date", d.text, d.start, within, parts=d.readings) for d in find_dates(rest)])
    if not is_answer:
        take([_marker("place", match, within) for match in _numbering(rest)])
        take([_marker("rows" if m["rows"] else "place", m, within) for m in _PLACES.finditer(rest)])
    take([Figure("time", t.text, t.start, within, parts=t.readings) for t in find_times(rest)])
    take([_marker("name", match, within) for match in _NAMES.finditer(rest)])
    found += _quantities(rest, within, is_answer)
    if is_answer:
        found = [f for f in found if f.kind != "name" or _has_many_digits(f.text)]
    return sorted(found, key=lambda figure: figure.start)


def claims_in(answer: str) -> list[Figure]:
    """The figures of an answer that need a source."""
    figures = figures_in(answer, is_answer=True)
    return [
        figure
        for figure in figures
        if figure.kind != "number"
        or figure.text[0] not in ascii_letters
        or figure.values[0] >= _LEAST_SPELLED
    ]


def _numbering(text: str) -> list[re.Match[str]]:
    """Of lists. With no 41 or 43 beside it, the 42 of "42. That is all" is no item's number."""
    items = list(_NUMBERING.finditer(text))
    counts = {int(item[1]) for item in items}
    return [
        item for item in items if int(item[1]) == 1 or counts & {int(item[1]) + n for n in (-1, 1)}
    ]


def _has_many_digits(name: str) -> bool:
    return sum(map(str.isdigit, name)) >= _LEAST_NAME_DIGITS


def _marker(kind: Kind, match: re.Match[str], within: str) -> Figure:
    values = tuple(map(Decimal, _DIGITS.findall(match[0].replace(",", ""))))
    return Figure(kind, match[0], match.start(), within, values)


def _with_cells_marked(text: str) -> str:
    text = _TIGHT_LIST.sub(lambda match: match[0].replace(",", _CELL), text)
    lines, widths = text.split("\n"), set()
    for at, line in enumerate(lines):
        bare = _QUOTED.sub(lambda match: "x" * len(match[0]), line) if '"' in line else line
        if "," not in bare or (", " in bare and len(bare.split()) > 3):
            continue
        if _PARTS_CELLS.search(bare) or (len(lines) > 1 and _YEAR_AND_CELL.match(bare)):
            widths.add(bare.count(","))
        if bare.count(",") in widths:
            ends = accumulate(len(cell) + 1 for cell in bare.split(","))
            lines[at] = _CELL.join(line[start : end - 1] for start, end in pairwise((0, *ends)))
    return "\n".join(lines)


def _quantities(text: str, within: str, is_answer: bool) -> Iterator[Figure]:
    numbers = list(find_numbers(text))
    words = find_spelled_numbers(blanked(text, [(n.start, n.end) for n in numbers]))
    headed = {_LETTERS.get(word.lower()) or SCALES[word.lower()] for word in _HEADING.findall(text)}
    # 1.326 is 1326 in much of the world, but not in English, nor in a program's output.
    is_foreign = not _ENGLISH.search(text) and _PROSE.search(text)
    may_group = is_foreign or (is_answer and not _ENGLISH.search(text))
    for number, following in pairwise((*numbers, *words, None)):
        assert number is not None
        powers = [number.power]
        if not number.power:
            powers += sorted(headed)
            if following and _RANGE.fullmatch(text, number.end, following.start):
                powers.append(following.power)  # 2 to 5 million
            if _MILLION_OR_METRES.match(text, number.end):
                powers.append(SCALES["million"])
        either_mark = is_foreign if "," in number.text else may_group
        sizes = [number.digits, *(readings(number.text).values() if either_mark else ())]
        values = [size.scaleb(p) if p > 0 else size for p in powers for size in sizes]
        if number.power == 0 and PERCENT in powers:
            values.append(number.digits.scaleb(PERCENT))
        unit = PER_CENT if number.power == PERCENT else unit_of(number, text)
        yield Figure(
            "number",
            number.text,
            number.start,
            within,
            tuple(dict.fromkeys(values)),
            number.sign,
            unit,
            number.digits,
        )
        if not (is_answer or is_foreign) and _SPACED.fullmatch(number.text):
            yield from _listed(number, within)


def _listed(number: Number, within: str) -> Iterator[Figure]:
    """120 140 may be two numbers."""
    for match in _DIGITS.finditer(within, number.start, number.end):
        digits = Decimal(match[0])
        yield Figure("number", match[0], match.start(), within, (digits,), digits=digits)
