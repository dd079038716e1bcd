"""Arithmetic on exact fractions, read from a syntax tree and never passed to eval."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import Any

from react_cli.errors import ToolError
from react_cli.files.numbers import CURRENCY_SIGNS, GROUPERS, UNSIGNED
from react_cli.messages import with_notes
from react_cli.tools.builtin._dates import Duration, Instant, Timely, with_placeholders
from react_cli.tools.tool import tool

_Number = Fraction | float
_MAX_DIGITS = 4000
_MAX_LENGTH = 10_000
_SPELLINGS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "²": "**2", "³": "**3", "π": "pi"}
    | {"[": "(", "]": ")", "\n": " "}
    | dict.fromkeys(CURRENCY_SIGNS, "")
)
_NUMBER = re.compile(rf"(?<![\w.])(?!\d+,\d\d?\b(?!,))(?:{UNSIGNED['.']})(?!\d)")
_SHORTHAND = (
    (r"\bmath\.", ""),
    (r"√\s*([\d.]+)", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (r"([\d.]+)\s*°", r"radians(\1)"),
    (r"(\d+)!", r"factorial(\1)"),
    (r"(?<=[\d)])\s*x\s*(?=[\d(._])", "*"),
    (r"([\d.]+)\s*%\s*of\b", r"(\1/100)*"),
    (r"([\d.]+)(?:%(?!\s*[\d(a-z.])|\s+%(?=\s*(?:[)*/]|$)))", r"percent(\1)"),
    (r"\bmod\b", "%"),
    (r"(\b[\d.]+|\))\s*(?=\(|pi\b|sqrt\b)", r"\1*"),
    # Quoted, so that 0.1 reaches us as written and not as the nearest float.
    (r"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", r"'\1'"),
)


@tool(hint="Work out a sum of known numbers.", role="sums")
def calculator(expression: str) -> str:
    """Exact arithmetic or dates: 2027-03-01 - today."""
    if len(expression) > _MAX_LENGTH:
        raise ToolError(f"The expression is longer than {_MAX_LENGTH:,} characters.")
    if len(set(expression) & set(CURRENCY_SIGNS)) > 1:
        raise ToolError("That mixes currencies. Convert them to one, and leave the signs out.")
    try:
        text, dates = with_placeholders(expression.translate(_SPELLINGS).lower().strip(" =?"))
        calculation = _Calculation(_CONSTANTS | dates)
        value = calculation.evaluate(ast.parse(_tidy(text), mode="eval").body)
        return with_notes(_show(value), dict.fromkeys(calculation.notes))
    except (SyntaxError, TypeError):
        raise ToolError(
            f"Cannot read {expression[:80]!r}. Use numbers and + - * / ^ ( ), "
            "dates as YYYY-MM-DD and durations as 3 days."
        ) from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError(f"The result is too large (over {_MAX_DIGITS} digits).") from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply. Do it in parts.") from None
    except ValueError as error:
        raise ToolError(f"That has no real value ({error}).") from None


def _tidy(text: str) -> str:
    if unclear := re.search(r"/\s*[\d.]+\s*(?:\(|pi\b|sqrt\b|√)", text):
        raise ToolError(f"{unclear[0]}… can be read two ways. Write the * and use brackets.")
    text = _without_thousands_marks(text)
    if apart := re.search(r"[\d.]+\s+[\d.]+", text):
        raise ToolError(f"{apart[0]} has no sign between its numbers. Write 1½ as (1 + 1/2).")
    for written, meant in _SHORTHAND:
        text = re.sub(written, meant, text)
    return text


def _without_thousands_marks(text: str) -> str:
    """But keep commas that part a function's arguments: max(1,234) has two."""
    parts_arguments, pieces = [False], []
    for piece in re.split(r"(\w*\(|\))", text):
        if piece.endswith("("):
            parts_arguments.append(
                piece[:-1] in _SEVERAL_ARGUMENTS or (piece == "(" and parts_arguments[-1])
            )
        elif piece == ")" and len(parts_arguments) > 1:
            parts_arguments.pop()
        if not parts_arguments[-1] or re.search(r"\d,0\d\d\b", piece):  # no argument is 050
            piece = _NUMBER.sub(lambda number: re.sub(f"[,{GROUPERS}]", "", number[0]), piece)
        elif ", " in piece and (unclear := re.search(r"[\d.]+,\d[\d.]*", piece)):
            raise ToolError(f"{unclear[0]} may be one number or two. Leave out thousands marks.")
        pieces.append(piece)
    return "".join(pieces)


class _Calculation:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self.notes: list[str] = []  # how it read what people mean in different ways

    def evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str(written)) if re.fullmatch(r"[\d.]+(e[-+]?\d+)?", written):
                if abs(Decimal(written).adjusted()) > _MAX_DIGITS:
                    raise OverflowError
                return Fraction(written)
            case ast.Name(id=name) if name in self._names:
                return self._names[name]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                value = self.evaluate(operand)
                return -value if isinstance(sign, ast.USub) else value
            case ast.BinOp():
                return self._chain(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                arguments = [each for arg in node.args for each in getattr(arg, "elts", [arg])]
                return self._call(name, [*map(self.evaluate, arguments)])
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if "_" not in name:
                raise ToolError(f"{name!r} is unknown. Use numbers, and: {', '.join(_FUNCTIONS)}.")
        raise SyntaxError

    def _chain(self, node: ast.expr) -> Any:
        links = []  # walked, not recursed into: a sum of a thousand terms is that deep
        while isinstance(node, ast.BinOp):
            links.append(node)
            node = node.left
        total, all_percent = self.evaluate(node), _is_percent(node)
        for link in reversed(links):
            term, adds = self.evaluate(link.right), isinstance(link.op, ast.Add | ast.Sub)
            if adds and all_percent and not _is_percent(link.right):
                raise ToolError("A percentage plus a number can be read two ways. Use decimals.")
            if adds and not all_percent and _is_percent(link.right) and total != 1:
                share = f"{_show(term * 100)}%"
                self.notes.append(f"{share} was read as {share} of {_show(total)}.")
                term *= total
            if isinstance(total, Instant) and isinstance(term, Duration) and term.months:
                self.notes += [_SHORT_MONTH] * (total.at.day > 28)
            all_percent &= adds
            total = _checked(_OPERATORS.get(type(link.op))(total, term))  # type: ignore[misc]
        return total

    def _call(self, name: str, values: list[Any]) -> Any:
        result = _checked(_FUNCTIONS[name](*values))
        if name == "log" and len(values) == 1:
            self.notes.append("log was read as ln, the natural logarithm. For base 10, use log10.")
        if name in _TRIGONOMETRY and isinstance(values[0], Fraction) and abs(values[0]) > math.tau:
            self.notes.append(f"The angle was read in radians. For degrees, write {name}(30°).")
        return result


def _is_percent(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "percent"


def _checked(value: Any) -> _Number | Timely:
    if isinstance(value, Timely):
        return value
    if isinstance(value, complex):
        raise ValueError("a root of a negative number")
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    exact = Fraction(value)
    if abs(exact.numerator).bit_length() > _MAX_DIGITS * 3.32 >= exact.denominator.bit_length():
        raise OverflowError
    return float(exact) if exact.denominator.bit_length() > _MAX_DIGITS * 3.32 else exact


def _power(base: _Number, exponent: _Number) -> Any:
    if isinstance(base, Fraction) and abs(base) not in (0, 1):
        digits = math.fabs(exponent) * math.log10(max(abs(base.numerator), base.denominator))
        if digits > _MAX_DIGITS:  # too long to be exact: a float holds it or overflows at once
            return float(base) ** float(exponent)
    return base**exponent


def _whole(function: Callable[..., int], most: float = math.inf) -> Callable[..., int]:
    def apply(*values: _Number) -> int:
        if any(value != int(value) for value in values):
            raise ValueError("it takes whole numbers")
        if max(values, default=0) > most:
            raise OverflowError
        return function(*map(int, values))

    return apply


def _round(value: _Number, places: _Number = 0) -> Fraction:
    """Halves go away from zero, as at school."""
    unit = Fraction(10) ** -max(-_MAX_DIGITS, min(int(places), _MAX_DIGITS))
    rounded = math.floor(abs(Fraction(value)) / unit + Fraction(1, 2)) * unit
    return rounded if value >= 0 else -rounded


def _sqrt(value: _Number) -> _Number:
    exact = Fraction(value)
    root = Fraction(math.isqrt(exact.numerator), math.isqrt(exact.denominator))
    return root if root * root == exact else math.sqrt(value)


def _trigonometric(function: Callable[[float], float]) -> Callable[[float], float]:
    """So that sin(pi) is 0, and not the error in pi's last digit."""
    return lambda angle: 0.0 if abs(value := function(angle)) < 1e-15 * abs(angle) else value


def _show(value: _Number | Timely) -> str:
    if isinstance(value, Timely):
        return str(value)
    if isinstance(value, float):
        return f"{value + 0.0:.15g}"
    if value.denominator == 1:
        return str(value.numerator)
    terminates = 10**40 % value.denominator == 0
    digits = len(str(abs(int(value)))) + 40 if terminates else max(15, len(str(int(value))) + 4)
    quotient = Context(digits, ROUND_HALF_UP).divide(value.numerator, value.denominator)
    return f"{quotient:f}" if quotient.adjusted() > -20 else f"{quotient:g}"


_SHORT_MONTH = "Where a month is too short for that day, its last day is taken."
_CONSTANTS: dict[str, Any] = {"pi": math.pi, "e": math.e, "tau": math.tau}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_SEVERAL_ARGUMENTS: dict[str, Any] = {
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
    "pow": _power,
    "log": math.log,
    "hypot": math.hypot,
    "atan2": math.atan2,
    "gcd": _whole(math.gcd),
    "lcm": _whole(math.lcm),
    "comb": _whole(math.comb, 20_000),
    "perm": _whole(math.perm, 20_000),
}
_TRIGONOMETRY = ("sin", "cos", "tan")
_AS_IN_MATH = "floor ceil trunc exp log2 log10 cbrt asin acos atan sinh cosh tanh degrees radians"
_FUNCTIONS: dict[str, Any] = (
    {"round": _round, "percent": lambda value: value / 100}
    | {"sqrt": _sqrt, "abs": abs, "ln": math.log, "factorial": _whole(math.factorial, 2000)}
    | {name: _trigonometric(getattr(math, name)) for name in _TRIGONOMETRY}
    | {name: getattr(math, name) for name in _AS_IN_MATH.split()}
    | _SEVERAL_ARGUMENTS
)
