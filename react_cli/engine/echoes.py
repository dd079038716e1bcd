"""Tell what a tool found out from what the model itself put into the call."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import permutations

from react_cli.engine.figures import Figure, figures_in
from react_cli.files.units import PER_CENT, UNITS
from react_cli.messages import ToolResult

# These quote a text that was there already, so a figure is no echo for having been asked for.
_QUOTING = {"read_file", "read_more", "search_documents", "search_files", "recall"}
_QUOTING |= {"fetch_url", "web_search", "search_wikipedia"}
# What only picks rows or items, or sets the decimal places, puts no figure into the result.
_PICKING_IN_SQL = r"""(?isx)
    \b(?:where|having|on|(?:group|order)\s+by)\b .*?
        (?=\b(?:select|union)\b | \)\s*(?:as\b|[-+*/,]) | $)
  | \bwhen\b .*? \bthen\b(?:\s+[01]\b)? | \belse\s+[01]\b | \b(?:limit|offset)\s+\d+
  | (?:[<>]=?|=)\s*-?[\d.]+ | ,\s*(?:\d|0\.\d+)\)"""
_PICKING_IN_PYTHON = r"""(?x)
    (?:[<>]=?|[=!]=)\s*-?[\d.]+ | \brange\([^)]*\) | (?<=[\w)\]])\[[-\d:, ]+\]
  | :[<>,\d]*\.\d[f%]\} | ,\s*\d\) | \#[^\n]*"""
# The argument that each of these computes with, and the parts of it that do not count.
_COMPUTING = {
    "calculator": ("expression", r"(?<=,) ?\d(?=\)$)"),
    "query_data": ("sql", _PICKING_IN_SQL),
    "run_python": ("code", _PICKING_IN_PYTHON),
}
_STRING = re.compile(r"""(f"[^"\n]*"|f'[^'\n]*')|'[^'\n]*'|"[^"\n]*\"""")
_ONE_NUMBER = re.compile(r"\W?[-\d.,]+ ?\w{0,3}")
_FACTORS = "24 32 52 60 180 360 365 366 1024 0.25 0.5 0.75 1.8 273.15 3.14 3.1416 3.14159"
_CONSTANTS = {
    *map(Decimal, [*range(13), *_FACTORS.split()]),
    *(Decimal(10) ** power for power in range(-3, 13)),
}
_UNIT_RATIOS = {
    a.size / b.size for a, b in permutations(set(UNITS.values()), 2) if a.measures == b.measures
}


def argument_values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from argument_values(each)
    else:
        yield str(value)


def is_echo(figure: Figure, call: ToolResult) -> bool:
    """Whether a figure of the call's result is in its arguments too."""
    if call.tool in _QUOTING:  # but it may begin "Nothing found for ..."
        opening = figure.within[:200].partition("\n")[0]
        asked = (re.escape(text) for text in argument_values(call.args) if figure.text in text)
        quoted = (re.search(rf"""(?:for:? |['"]){text}""", opening) for text in asked)
        return any(quote and quote.start() < figure.start < quote.end() for quote in quoted)
    text = _code(call) if call.tool in _COMPUTING else "\n".join(argument_values(call.args))
    sizes = {figure.digits, *figure.values} if figure.kind == "number" else set()
    return any(
        own.text == figure.text
        or set(own.parts) & set(figure.parts)
        or (own.kind == "number" and sizes & {own.digits, *own.values})
        for own in _figures_of(text)
    )


def was_stored(figure: Figure, earlier: Iterable[ToolResult]) -> bool:
    """Whether an earlier call wrote it down, in a file or a note, to be read back."""
    storing = (call for call in earlier if call.tool not in (*_QUOTING, *_COMPUTING))
    texts = (text for call in storing for text in argument_values(call.args) if figure.text in text)
    lines = (line.strip() for text in texts for line in text.split("\n") if figure.text in line)
    return any(len(line) > 3 and line in figure.excerpt(200) for line in lines)


def calculates(call: ToolResult) -> bool:
    """Whether it ran a sum, a query or a program. A query with no SQL only describes a table."""
    return call.tool in _COMPUTING and bool(call.args.get(_COMPUTING[call.tool][0]))


def operands(call: ToolResult) -> list[Figure]:
    """What a calculation's result rests on, apart from constants. Nothing, for any other call."""
    if call.tool in _COMPUTING:
        figures = _figures_of(_STRING.sub(r" \1", _code(call)))
    elif call.tool not in _QUOTING and _ONE_NUMBER.fullmatch(call.observation):
        # Any tool that turns numbers into one number is a calculation too.
        given = (text for text in argument_values(call.args) if not re.search(r"[^\W\d]", text))
        figures = [f for f in _figures_of("\n".join(given)) if not (f.is_year or f.parts)]
    else:
        figures = []
    return [f for f in figures if f.parts or (f.kind == "number" and not _is_constant(f))]


def forms_of(operand: Figure) -> Iterator[Figure]:
    """How a source may have given it: 1.15 may be a tip of 15%, and 1.78 be 178 cm."""
    yield (bare := replace(operand, sign=0))
    if operand.kind == "number" and operand.unit is None:
        yield replace(bare, unit=PER_CENT)
        if operand.digits < 2:
            change = abs(operand.digits - 1).scaleb(2)
            yield replace(bare, values=(change,), digits=change, unit=PER_CENT)
        for name in ("m", "km", "kg", "minute", "hour", "month", "year"):
            yield replace(bare, unit=UNITS[name])
        for power in (3, 6, 9):  # 13.96, in a sum that is all in millions
            yield replace(bare, values=(operand.digits.scaleb(power),))


def _code(call: ToolResult) -> str:
    argument, picking = _COMPUTING[call.tool]
    return re.sub(picking, " ", str(call.args.get(argument, "")))


@lru_cache(maxsize=64)
def _figures_of(code: str) -> list[Figure]:
    """In code, 9-2-3 and n-40 are sums rather than ids, and max(120,140) has two numbers."""
    code = re.sub(r"(?<=\w\()\d+(?:,[1-9]\d*)+(?=\))", lambda m: m[0].replace(",", ", "), code)
    code = re.sub(r"(\d{4}-\d\d-\d\d|\de-|\b[A-Z]+-)|-", lambda m: m[1] or " - ", code)
    return figures_in(re.sub(r"(?<![\d/])(\d+)/(?=\d+/\d{1,2}\b|\d+/[^12])", r"\1 / ", code))


def _is_constant(operand: Figure) -> bool:
    """Whether it is a small count, or what turns one unit into another."""
    if operand.unit == PER_CENT or operand.digits in _CONSTANTS:
        return operand.unit != PER_CENT
    exponent = int(operand.digits.as_tuple().exponent)
    reach = min(Decimal(1).scaleb(exponent) / 2, operand.digits / 150) if exponent < 0 else 0
    return any(abs(ratio - operand.digits) <= reach for ratio in _UNIT_RATIOS)
