"""Read a column as numbers, if that loses nothing."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from react_cli.files.numbers import GROUPERS, UNSIGNED, read_number
from react_cli.files.tables.cells import CURRENCY, NUMBER, excerpt
from react_cli.files.tables.reading import MOSTLY, Context, Reading, matches, shapes_of
from react_cli.files.tables.sql import quoted

_OCTET = r"(?:0|[1-9]\d{0,2})"
# Postcodes, long ids, phone numbers and IP addresses.
_CODE = rf"-?0\d.*|-?\d{{19,}}|\+(?:\d ?){{7,}}|{_OCTET}(?:\.{_OCTET}){{3}}"
_PLAIN = r"-?(?:0|[1-9]\d{0,17})"
_VERSION_HEADING = re.compile(r"(?i)(?<![a-z])(?:ver|versions?|release|section|clause)(?![a-z])")
_DATE_HEADING = re.compile(r"(?i)date|datum|born|birth|(?:day|due|start|end|when|ed|_at|_on)$")
_EXACT_PLACES = 4  # enough for money; finer fractions are measurements
_MARKS, _ORDINAL = ".,", {"st", "nd", "rd", "th"}
_Parts = dict[str, re.Match[str]]  # by shape


class _Cast(NamedTuple):
    sql: str
    fraction: str  # a pattern for what may follow a plain number's whole part
    too_fine: str  # further branches of a pattern, for the numbers that it would round


_FLOAT = _Cast("TRY_CAST({} AS DOUBLE)", r"(?:\.\d+)?(?:e[-+]\d+)?", "")


def read_numbers(values: Collection[str], context: Context) -> Reading | None:
    """None if the values are not numbers for the most part."""
    example, counts = shapes_of(values)
    parts = {s: found for s in example if (found := NUMBER.fullmatch(s)) and _is_signed_once(found)}
    fitting = {
        mark: {s for s, found in parts.items() if re.fullmatch(UNSIGNED[mark], found["digits"])}
        for mark in _MARKS
    }
    mark = max(_MARKS, key=lambda mark: sum(counts[shape] for shape in fitting[mark]))
    if sum(counts[shape] for shape in fitting[mark]) < MOSTLY * counts.total():
        return None
    is_open = fitting["."] == fitting[","]
    mark = (context.the_proved(_MARKS) or mark) if is_open else mark
    codes = [shape for shape in example if re.fullmatch(_CODE, shape)]
    if _are_all_codes(example, codes) or fitting[mark] <= set(codes):
        return Reading()
    parts = {shape: parts[shape] for shape in example if shape in fitting[mark]}
    units = {
        shape: (found["before"] or "") + (found["after"] or "") for shape, found in parts.items()
    }
    loosely = _sql(parts, mark, is_strict=False)
    if strays := [shape for shape in example if shape in codes or shape not in parts]:
        return context.spoiled((example[shape] for shape in strays), "number", loosely)
    by_unit = {unit: example[shape] for shape, unit in units.items()}
    if by_unit.keys() <= _ORDINAL:
        return context.spoiled(by_unit.values(), "number", loosely)
    if len(by_unit) > 1 and not (len(by_unit) == 2 and _is_one_currency(by_unit)):
        mixed = context.spoiled(by_unit.values(), "number", loosely)
        return replace(mixed, note=f"The units differ, and none is converted. {mixed.note}")
    if version := _version_like(values, example, context):
        levels = "TRY_CAST(string_split(v, '.') AS BIGINT[])"
        note = (
            f"{context.name} is text, since a value like {version!r} may be a version. Sort "
            f"versions by {context.twin('parts')}; {context.twin('number')} has them as numbers."
        )
        return Reading(note=note, twins={"parts": levels, "number": loosely})
    notes = _remarks(parts, example, mark, "".join(by_unit), context)
    marked = [
        example[shape] for shape, found in parts.items() if re.search("[.,]", found["digits"])
    ]
    if is_open and marked and context.separator:
        if not context.the_proved(_MARKS) and _is_two_ways(parts, context):
            return _two_ways(parts, marked[0], context)
        if context.separator != "," or mark == "," or "," in "".join(marked):
            value = next(read_number(n["digits"], mark) for n in NUMBER.finditer(marked[0]))
            notes.append(f"{excerpt(marked[0])} was read as {value}")
    note = f"In {context.name}, {'; '.join(notes)}." if notes else ""
    return Reading(
        _sql(parts, mark, is_strict=True),
        note,
        is_open=is_open and bool(marked),
        proves="" if is_open else mark,
    )


def _is_signed_once(found: re.Match[str]) -> bool:
    signs = found["lead"] + (found["sign"] or "") + found["trail"]
    return signs == "()" or (len(signs) < 2 and signs not in ("(", ")"))


def _are_all_codes(shapes: dict[str, str], codes: list[str]) -> bool:
    """Of one length, so that they sort as they should, or of a kind that nobody adds up."""
    is_even = len(set(map(len, shapes))) == 1
    if is_even and re.fullmatch(r"\d{3}( \d{3}){2,}", next(iter(shapes))):
        return True
    is_even = is_even and all(map(str.isdecimal, shapes))
    return bool(codes) and (is_even or all(len(s) > 8 for s in shapes) or len(codes[0]) > 18)


def _is_one_currency(units: dict[str, str]) -> bool:
    """A sum of money may leave out its sign, but 0.5 beside 50% is another scale."""
    return "" in units and bool(re.fullmatch(CURRENCY, "".join(units)))


def _version_like(values: Collection[str], shapes: dict[str, str], context: Context) -> str:
    """A value such as 2.10 that differs from 2.1 in the same column, or under such a heading."""
    if not all(re.fullmatch(r"\d+(\.\d+)?", shape) for shape in shapes):
        return ""
    if _VERSION_HEADING.search(context.name):
        return next((value for value in values if re.fullmatch(r"\d+\.\d+0", value)), "")
    if any(not re.fullmatch(r"\d{1,2}\.(0|9\d?)", shape) for shape in shapes):
        return ""
    # There is no version 4.50 unless the others come near to it.
    minors = {value: int(value.partition(".")[2]) for value in values}
    reach = 10 + max((minor for minor in minors.values() if minor % 10), default=0)
    return next((v for v in values if v[-1] == "0" and v[:-1] in values and minors[v] <= reach), "")


def _is_two_ways(parts: _Parts, context: Context) -> bool:
    """Nobody writes 2.750 beside a plain 600 unless the point parts thousands."""
    digits = [found["digits"] for found in parts.values()]
    is_padded = any("." in each and each.endswith("0") for each in digits)
    return context.separator == ";" or (is_padded and any(map(str.isdecimal, digits)))


def _two_ways(parts: _Parts, value: str, context: Context) -> Reading:
    point, comma = (_sql(parts, mark, is_strict=False) for mark in _MARKS)
    twins = {"decimal": point, "thousands": comma}
    if "," in value:
        twins = {"decimal": comma, "thousands": point}
    note = (
        f"{context.name} is text, since {value!r} can be read two ways. The column "
        f"{context.twin('decimal')} takes its mark as decimal, and {context.twin('thousands')} "
        "as parting thousands. Ask the user which, if the question does not tell."
    )
    return Reading(
        note=note, twins=twins, unsettled=f"({point} + {comma}) IS NOT NULL", is_open=True
    )


def _remarks(
    parts: _Parts, example: dict[str, str], mark: str, unit: str, context: Context
) -> list[str]:
    remarks = [f"the values are in {unit}"] if unit else []
    if owed := [example[shape] for shape, found in parts.items() if found["trail"]]:
        remarks.append(f"{excerpt(owed[0])} was read as negative")
    fractions = {shape: found["digits"].partition(mark)[2] for shape, found in parts.items()}
    padded = [example[s] for s, digits in fractions.items() if digits == "90" and mark in s]
    if padded and not unit and "9" in fractions.values():
        remarks.append(f"{padded[0]!r} was read as a number ({context.twin('text')} is as written)")
    # A program's own floats have up to 17 digits, most of them in the fraction.
    sizes = {shape: len(re.sub(r"[eE].*|\D", "", shape).strip("0")) for shape in parts}
    is_long = any(size > (15 if len(fractions[s]) < 5 else 17) for s, size in sizes.items())
    if is_long and _cast_for(parts, mark) == _FLOAT:
        remarks.append(f"long numbers are rounded ({context.twin('text')} is as written)")
    are_serials = all(re.fullmatch(r"[34]\d{4}", value) for value in example.values())
    if are_serials and _DATE_HEADING.search(context.name):
        remarks.append("the numbers may be a spreadsheet's dates: DATE '1899-12-30' + n::INT")
    return remarks


def _cast_for(parts: _Parts, mark: str) -> _Cast:
    written = [re.sub(f"[^\\deE{mark}]", "", found["digits"]) for found in parts.values()]
    places = max(len(digits.partition(mark)[2]) for digits in written)
    is_long = any(len(digits.partition(mark)[0]) + places > 18 for digits in written)
    if "e" in "".join(written).lower() or places > _EXACT_PLACES or (places and is_long):
        return _FLOAT
    too_fine = rf"|.*[{mark}]\d{{{places + 1}}}.*|.*\d[eE][-+\d].*"
    if not places:
        return _Cast("TRY_CAST({} AS BIGINT)", "", too_fine)
    # Up to 18 digits are quick to read, but their products would be held to 18 as well.
    exact = f"TRY_CAST({{}} AS DECIMAL(18, {places}))::DECIMAL(19, {places})"
    return _Cast(exact, rf"(?:\.\d{{1,{places}}})?", too_fine)


def _sql(parts: _Parts, mark: str, is_strict: bool) -> str:
    """Strictly, a spelling that calls for another look at the column gives NULL."""
    cast, fraction, too_fine = _cast_for(parts, mark) if is_strict else _FLOAT
    plain = _PLAIN + fraction
    if is_strict and (mark == "." or not fraction) and all(re.fullmatch(plain, s) for s in parts):
        return f"CASE WHEN {matches('v', plain)} THEN {cast.format('v')} END"  # the quickest
    units = {unit for found in parts.values() for unit in (found["before"], found["after"]) if unit}
    unit = "(?:" + "|".join(re.escape(each) for each in sorted(units)) + ")?" if units else ""
    digits = f"[{GROUPERS}]*{UNSIGNED[mark]}[{GROUPERS}]*"
    signed = f"[-+−]?{unit} ?[-−]?{digits}{unit}|(?:\\({unit}|{unit} ?\\(){digits}{unit}\\)"
    fits = matches("v", f"{signed}|{unit}{digits}{unit}-")
    if is_strict and units and not re.fullmatch(CURRENCY, min(units)):
        fits += f" AND contains(v, {quoted(min(units))})"
    if is_strict:
        fits += f" AND NOT {matches('v', _CODE + too_fine)}"
    written, bare = "".join(parts), "v"
    seen = [space for space in GROUPERS if space in written]
    for dress in [*sorted(units, key=len, reverse=True), *seen, "," if mark == "." else "."]:
        bare = f"replace({bare}, {quoted(dress)}, '')"
    bare = f"replace({bare}, ',', '.')" if mark == "," else bare
    bare = f"replace({bare}, '−', '-')" if "−" in written else bare
    if any(found["trail"] for found in parts.values()):
        bare = rf"regexp_replace({bare}, '^\((.*)\)$|^(.*)-$', '-\1\2')"
    return f"CASE WHEN {fits} THEN {cast.format(bare)} END"
