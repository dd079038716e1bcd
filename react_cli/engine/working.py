"""Show how a figure follows from others, unless so many sums could be made that one had to fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations, permutations
from typing import NamedTuple

from react_cli.engine.figures import Figure
from react_cli.engine.sources import rounded_from
from react_cli.files.units import PER_CENT, UNITS, Unit

# The highest odds that a wrong figure of the same size and precision would fit some sum too.
_MOST_ODDS = {False: 0.03, True: 0.003}  # lower where the answer does not cite the terms
_DEGREES = UNITS["°c"], UNITS["°f"]  # which no product or ratio gives
_LARGEST = 10**13  # that a float holds to the cent
_MOST_OPERANDS, _MOST_TERMS_SHOWN = 16, 8


class Sum(NamedTuple):
    value: float
    working: str
    unit: Unit | None = None


class Workings:
    def __init__(self, cited: Sequence[Figure], others: Sequence[Figure]) -> None:
        """`cited` have a source and are in the answer or the question; `others` are in results."""
        cited = cited if len(cited) <= _MOST_OPERANDS else ()
        self._close = [*_pairs(cited), *_runs(cited)]
        few = others if len(others) <= _MOST_OPERANDS else ()
        self._columns = [*_columns(others)]
        self._far = [*_pairs([*cited, *few])]

    def of(self, claim: Figure) -> str | None:
        if claim.kind != "number" or claim.is_year or not 0 < claim.values[0] < _LARGEST:
            return None
        return (
            _fitting(claim, self._close)
            or _fitting(claim, self._columns)
            or _fitting(claim, self._far, is_far=True)
        )


def _fitting(claim: Figure, sums: list[Sum], is_far: bool = False) -> str | None:
    """The working of a sum that gives the claim, if few others could have by chance."""
    plainest_last = sorted(sums, key=lambda each: (each.value < 0, len(each.working)))[::-1]
    for value in claim.values:
        wanted, (low, high) = float(value), map(float, rounded_from(claim, value))
        step = float(value / claim.digits) * 10.0 ** int(claim.digits.as_tuple().exponent)
        if high - low <= 10 * step:  # one zero at its end is no sign of rounding
            low, high = wanted - step / 2, wanted + step / 2
        near = {
            round(abs(each.value), 9): each
            for each in plainest_last
            if wanted / 2 <= abs(each.value) <= wanted * 2
            and each.value * claim.sign >= 0
            and _suits(each.unit, claim.unit)
            and (each.unit or claim.unit not in _DEGREES)
        }
        best = min(near, key=lambda size: abs(size - wanted), default=0)
        # How much of the span from half the claim to twice it is taken up by sums.
        if is_far:
            taken = len(near) * max(high - low, step)
        elif best == wanted:  # only others that are as round could have matched as well
            taken = (sum(round(size / step, 6).is_integer() for size in near) - 1) * step
        elif claim.unit in (PER_CENT, UNITS["°f"]):  # which are nearly always rounded
            taken = (len(near) - 1) * (high - low)
        else:  # any other sum that is only near is suspect
            taken = (len(near) + (step >= 1)) * (high - low)
        if near and low <= best <= high and taken / (1.5 * wanted) <= _MOST_ODDS[is_far]:
            sign = "%" * (claim.unit == PER_CENT)
            return f"{near[best].working} = {_shown(near[best].value)}{sign}"
    return None


def _suits(ours: Unit | None, theirs: Unit | None) -> bool:
    return ours == theirs or (None in (ours, theirs) and PER_CENT not in (ours, theirs))


def _is_operand(figure: Figure) -> bool:
    is_label = not figure.unit and figure.within[figure.end : figure.end + 1].isupper()  # 6A
    return figure.kind == "number" and 1e-9 < figure.values[0] < _LARGEST and not is_label


def _size(figure: Figure) -> float:
    return float(figure.values[0]) * (figure.sign or 1)


def _shown(value: float) -> str:
    return f"{value:,.10g}"


def _term(figure: Figure) -> str:
    text = _shown(_size(figure)) + "%" * (figure.unit == PER_CENT)
    return figure.text if figure.is_year else f"({text})" if figure.sign < 0 else text


def _pairs(figures: Sequence[Figure]) -> Iterator[Sum]:
    for kind, unit in (("date", UNITS["day"]), ("time", UNITS["minute"])):
        moments = [(f, at) for f in figures if f.kind == kind and (at := _position(f)) is not None]
        for (early, start), (late, end) in permutations(moments, 2):
            if start < end:
                yield Sum(end - start, f"{late.text} - {early.text}", unit)
    # Adding 0 or multiplying by 1 would only pass a figure off with another sign or unit.
    numbers = {(_size(f), f.unit): f for f in figures if _is_operand(f)}
    for figure in numbers.values():
        if figure.unit == UNITS["°c"]:
            yield Sum(_size(figure) * 1.8 + 32, f"{_term(figure)} × 1.8 + 32", UNITS["°f"])
        elif figure.unit == UNITS["°f"]:
            yield Sum((_size(figure) - 32) / 1.8, f"({_term(figure)} - 32) / 1.8", UNITS["°c"])
    for first, second in permutations(numbers.values(), 2):
        yield from _combined(first, second)


def _position(moment: Figure) -> int | None:
    """In days or in minutes."""
    first, second, third = moment.parts[0]
    if moment.kind == "time":
        return (first or 0) * 60 + (second or 0)
    return date(first, second, third).toordinal() if first and second and third else None


def _combined(first: Figure, second: Figure) -> Iterator[Sum]:
    a, b, left, right = _size(first), _size(second), _term(first), _term(second)
    if first.is_year and second.is_year:
        yield Sum(a - b, f"{left} - {right}")
    if (first.is_year or second.is_year) and first.word_before in ("in", "since", "from"):
        return
    unit = first.unit or second.unit
    if _suits(first.unit, second.unit):
        yield Sum(a + b, f"{left} + {right}", unit)
        yield Sum(a - b, f"{left} - {right}", unit)
    if _suits(first.unit, second.unit) and unit != PER_CENT:
        yield Sum((a - b) / b * 100, f"({left} - {right}) / {right}", PER_CENT)
        yield Sum(a / b * 100, f"{left} / {right}", PER_CENT)
        if a > 0 < b:
            yield Sum(a / (a + b) * 100, f"{left} / ({left} + {right})", PER_CENT)
    if first.unit != PER_CENT and 1 not in (abs(a), abs(b)):
        if second.unit == PER_CENT:
            yield Sum(a * b / 100, f"{left} × {right}", first.unit)
        else:
            yield Sum(a / b, f"{left} / {right}")
            if not (first.unit and first.unit == second.unit):
                yield Sum(a * b, f"{left} × {right}")


def _runs(figures: Sequence[Figure]) -> Iterator[Sum]:
    """Totals of figures that follow each other."""
    numbers = [figure for figure in figures if _is_operand(figure) and not figure.is_year]
    for unit in dict.fromkeys(figure.unit for figure in numbers):
        alike = [figure for figure in numbers if figure.unit == unit]
        for start, end in combinations(range(len(alike) + 1), 2):
            if end - start > 2:
                yield from _totals(alike[start:end])


def _columns(figures: Sequence[Figure]) -> Iterator[Sum]:
    columns = defaultdict(list)
    for figure in figures:
        if figure.kind == "number":
            columns[id(figure.within), figure.heading, figure.unit].append(figure)
    for column in columns.values():
        if len(column) > 1:
            yield from _totals(column)


def _totals(figures: Sequence[Figure]) -> Iterator[Sum]:
    total, count, unit = sum(map(_size, figures)), len(figures), figures[0].unit
    terms = " + ".join(map(_term, figures[:_MOST_TERMS_SHOWN]))
    terms += f" + … ({count} figures)" * (count > _MOST_TERMS_SHOWN)
    yield Sum(total, terms, unit)
    yield Sum(total / count, f"({terms}) / {count}", unit)
