"""What an answer may draw on, and whether a figure there is the one that the answer claims."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import NamedTuple

from react_cli.engine.echoes import operands
from react_cli.engine.figures import PLACE_WORDS, Figure, figures_in
from react_cli.files.units import PER_CENT, UNITS
from react_cli.messages import ToolResult

_ROUND_ERROR = Decimal("0.05")  # "14,000,000" may stand for 13,960,000, but "100" not for 60
_FEW_FIGURES = 8  # among more, some figure rounds to any small number
_SLACK = Decimal("1e-9")  # for what is lost in dividing
_ONE, _HUNDRED = Decimal(1), Decimal(100)
_POINTING = (*PLACE_WORDS, "#", "number", "item")
_ROW_WORDS = re.compile(r"(?i)\b(?:row|record|entr|line|zeile|ligne|fila)")
_ID = re.compile(r"(?i:(?:^|_)(?:id|ref|sku|zip|code)|#)$|[a-z]Id$")
_LINE_REACH = 200
_MOST_LINES = 30


class Found(NamedTuple):
    figure: Figure
    value: Decimal = Decimal(0)  # in the claim's unit
    is_exact: bool = True


@dataclass(eq=False)
class Source:
    label: str
    text: str
    call: ToolResult | None = None
    chars_read: int = 0  # past these, only the lines that hold a claim's digits are read

    @property
    def is_long(self) -> bool:
        return len(self.text) > self.chars_read

    @cached_property
    def operands(self) -> list[Figure]:
        return operands(self.call) if self.call else []

    @cached_property
    def index(self) -> "Index":
        read = self.text[: self.chars_read]
        return Index(read.rstrip("0123456789.,") if self.is_long else read)

    def lines_with(self, needle: str) -> str:
        """The first few, under the text's first line, which may name their columns."""
        # The needle comes first, which lets the search skip ahead.
        written = re.escape(needle)
        end = r"(?![-:/]?\d)" if needle.isdigit() else ""
        hits = re.finditer(rf"{written}(?<!\d{written})(?<!\d[-:/.]{written}){end}", self.text)
        starts = (hit.start() for hit in islice(hits, _MOST_LINES))
        return "\n".join(map(self._line_at, (0, *starts)))

    def _line_at(self, at: int) -> str:
        first, last = max(0, at - _LINE_REACH), at + _LINE_REACH
        # Where the reach ends within a word, that word goes.
        before = re.sub(r"^\S*" if first else "^", "", self.text[first:at], count=1)
        after = self.text[at:last]
        after = after.rstrip("0123456789.,") if last < len(self.text) else after
        return before.rpartition("\n")[2] + after.partition("\n")[0]


def spellings(claim: Figure) -> list[str]:
    """How a long text is likely to have written it."""
    if claim.kind == "number":
        plain = f"{claim.values[0].normalize():f}"
        return [*dict.fromkeys((plain, f"{Decimal(plain):,}", claim.text))]
    if claim.kind == "date":
        year, month, day = claim.parts[0]
        iso = f"{year or ''}-{month:02}" + (f"-{day:02}" if day else "")
        return [*dict.fromkeys((iso, claim.text))]
    return [claim.text]


class Index:
    """A text's figures, sorted under every value that each may stand for."""

    def __init__(self, text: str) -> None:
        self.figures = figures_in(text)
        pairs = ((value, figure) for figure in self.figures for value in _values(figure))
        self._sorted = sorted(pairs, key=lambda pair: pair[0])
        self._values = [value for value, _ in self._sorted]

    def matches(self, claim: Figure) -> Iterator[Found]:
        """The exact ones first."""
        if claim.kind != "number":
            yield from map(Found, self._same(claim))
            return
        for low, high, factor, is_exact in _spans(claim, len(self.figures) > _FEW_FIGURES):
            for at in range(bisect_left(self._values, low), bisect_right(self._values, high)):
                value, figure = self._sorted[at]
                if factor in _factors(figure, claim) and _vouches(figure, value, claim):
                    yield Found(figure, value * factor, is_exact)

    def _same(self, claim: Figure) -> Iterator[Figure]:
        """A date, a time or a name, however it is spelled."""
        alike = [figure for figure in self.figures if figure.kind == claim.kind]
        if claim.kind == "name":
            yield from (figure for figure in alike if _plain(figure.text) == _plain(claim.text))
        for figure in alike:
            for ours, theirs in product(claim.parts, figure.parts):
                # A text may give its year once, apart from its days.
                year = ours[0] if theirs[0] is None and str(ours[0]) in figure.within else theirs[0]
                if all(a in (None, b) for a, b in zip(ours, (year, *theirs[1:]), strict=True)):
                    yield figure
        if not alike:  # it may be there in pieces: {"day": 23, "year": 2025}, or ISO 8601
            pieces = re.findall(r"\d+", claim.text)
            if claim.kind == "time":
                pieces = [f"{claim.parts[0][0]:02}{claim.parts[0][1]:02}"]
            held = {f.text: f for f in self.figures if f.kind == "number" and not f.unit}
            is_one_piece = claim.kind == "date" and claim.parts[0][0] is None
            if not is_one_piece and all(piece in held for piece in pieces):
                yield held[pieces[0]]


@lru_cache(maxsize=32)  # one claim is looked for in every source
def _spans(claim: Figure, among_many: bool) -> list[tuple[Decimal, Decimal, Decimal, bool]]:
    """Where a source's value may lie, what turns it into the claim's unit, and if it is exact."""
    spans, factors = [], _likely_factors(claim)
    for is_exact, wanted in product((True, False), claim.values):
        low, high = (wanted, wanted) if is_exact else rounded_from(claim, wanted)
        if among_many and not (claim.unit or is_exact):
            low, high = (
                max(low, wanted * (1 - _ROUND_ERROR)),
                min(high, wanted * (1 + _ROUND_ERROR)),
            )
        for factor in factors:
            ends = low / factor * (1 - _SLACK), high / factor * (1 + _SLACK)
            spans.append((*((low, high) if factor == 1 else ends), factor, is_exact))
    return spans


def rounded_from(claim: Figure, value: Decimal) -> tuple[Decimal, Decimal]:
    """The span of sizes that may fairly be written as the claim, taken as `value`."""
    _, digits, exponent = claim.digits.as_tuple()
    step = _ONE.scaleb(int(exponent)) * (value / claim.digits if claim.digits else 1)
    if claim.is_year or len(digits) > 20:
        return value, value
    if int(exponent) < 0:
        step += value.scaleb(-15)  # a float's last digits are noise
        is_maybe_cut = len(digits) > 3  # 66.66 for 66.667
        return value - step / 2, value + step * Decimal("0.999" if is_maybe_cut else "0.5")
    zeros = len(digits) - len(claim.digits.normalize().as_tuple().digits)
    reach = min(step.scaleb(zeros) / 2, value * _ROUND_ERROR) if value >= 100 else 0
    return value - max(step / 2, reach), value + max(step / 2, reach)


def _values(figure: Figure) -> tuple[Decimal, ...]:
    dated = {Decimal(n) for year, _, day in figure.parts for n in (year, day) if n}
    return tuple(dated) if figure.kind == "date" else figure.values


def _plain(name: str) -> str:
    return re.sub(r"^v(?=\d)|[-_]", "", name.lower())


def _likely_factors(claim: Figure) -> list[Decimal]:
    unit = claim.unit
    if unit is None or unit == PER_CENT:
        return [_ONE, _HUNDRED if unit else 1 / _HUNDRED]
    sizes = {other.size for other in UNITS.values() if other.measures == unit.measures}
    return [*dict.fromkeys([_ONE, *(size / unit.size for size in sorted(sizes))])]


def _factors(figure: Figure, claim: Figure) -> list[Decimal]:
    """What turns the figure's unit into the claim's. None does, where they measure other things."""
    if figure.unit is None:
        if claim.unit == PER_CENT:  # a ratio is small; 8 under "growth" is not 800%
            is_ratio = figure.digits < 2 or figure.within == figure.text
            return [_ONE, _HUNDRED] if is_ratio else [_ONE]
        headed = claim.unit and UNITS.get(figure.heading.lower().rpartition("_")[2])
        if claim.unit and headed and headed.measures == claim.unit.measures:
            return [_ONE, headed.size / claim.unit.size]
        return [_ONE]
    if claim.unit is None:
        if figure.unit != PER_CENT:
            return [_ONE]
        return [1 / _HUNDRED, _ONE] if claim.word_after == "points" else [1 / _HUNDRED]
    is_alike = figure.unit.measures == claim.unit.measures
    return [figure.unit.size / claim.unit.size] if is_alike else []


def _vouches(figure: Figure, value: Decimal, claim: Figure) -> bool:
    """Whether the figure is that quantity, and no mere digits of a date, an id or a place."""
    if figure.kind == "number":
        before, after = figure.line
        is_bracketed = before.rstrip("$€£").endswith("(") and after.startswith(")")  # in accounts
        sign = figure.sign or (-1 if is_bracketed and claim.sign < 0 else 1)
        if value and claim.sign not in (0, sign):
            return False
        is_key = not before.strip() and after.startswith(":")  # of a numbered line, perhaps
        is_id = claim.is_measure and not figure.unit and (is_key or _ID.search(figure.heading))
        # "Order 762 contains" is no count, if the key is order_id.
        return not is_id or figure.heading.lower().startswith(claim.word_before or " ")
    if value != claim.digits or claim.unit or claim.sign:
        return False
    match figure.kind:
        case "date":
            return claim.is_year or claim.is_ordinal
        case "place":
            return claim.is_ordinal or claim.word_before.removesuffix("s") in _POINTING
        case "rows":
            table = re.search(r"(\w{3,}?)s?\W*$", figure.line[0][-40:])
            is_named = table and claim.word_after.startswith(table[1].lower())
            return bool(is_named or _ROW_WORDS.search(claim.excerpt(20)))
    is_introduced = claim.word_before[:2] == figure.text[:2].lower()  # "invoice 2041" for INV-2041
    is_introduced |= claim.word_before in ("#", "version")
    return claim.is_year or (is_introduced and not claim.is_measure)
