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

_Number = Fraction | float
_MAX_DIGITS = 4000
_MAX_LENGTH = 10_000
_SPELLINGS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "²": "**2", "³": "**3", "π": "pi"}
    | {"[": "(", "]": ")", "\n": " "}
    | dict.fromkeys("$€£₹¥", "")
)
_GROUPED = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})(?![\d])")


def calculator(expression: str) -> str:
    """Work out an arithmetic expression exactly, such as (2 + 3) * sqrt(16)."""
    if len(expression) > _MAX_LENGTH:
        raise ToolError(f"The expression is longer than {_MAX_LENGTH:,} characters.")
    try:
        return _show(_evaluate(ast.parse(_tidy(expression), mode="eval").body))
    except (SyntaxError, TypeError):
        raise ToolError(
            f"Cannot read {expression[:80]!r}. Use numbers and + - * / ^ ( )."
        ) from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError(f"The result is too large (over {_MAX_DIGITS} digits).") from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply. Do it in parts.") from None
    except ValueError as error:
        raise ToolError(f"That has no real value ({error}).") from None


def _tidy(expression: str) -> str:
    text = _without_thousands_commas(expression.translate(_SPELLINGS).lower().strip(" =?"))
    for written, meant in (
        (r"\bmath\.", ""),
        (r"√\s*([\d.]+)", r"sqrt(\1)"),
        (r"√", "sqrt"),
        (r"([\d.]+)\s*°", r"radians(\1)"),
        (r"(\d+)!", r"factorial(\1)"),
        (r"(?<=[\d)])\s*x\s*(?=[\d(.])", "*"),
        (r"([\d.]+)\s*%\s*of\b", r"(\1/100)*"),
        (r"([\d.]+)%(?!\s*[\d(a-z.])", r"(\1/100)"),
        (r"\bmod\b", "%"),
        (r"(\b[\d.]+|\))\s*(?=\(|pi\b|sqrt\b)", r"\1*"),
        # Quoted, so that 0.1 reaches us as written and not as the nearest float.
        (r"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", r"'\1'"),
    ):
        text = re.sub(written, meant, text)
    return text


def _without_thousands_commas(text: str) -> str:
    """But keep those that may part a function's arguments: max(1,234) has two."""
    parts_arguments, pieces = [False], []
    for piece in re.split(r"(\w*\(|\))", text):
        if piece.endswith("("):
            parts_arguments.append(
                piece[:-1] in _SEVERAL_ARGUMENTS or (piece == "(" and parts_arguments[-1])
            )
        elif piece == ")" and len(parts_arguments) > 1:
            parts_arguments.pop()
        if not parts_arguments[-1] or ", " in piece or re.search(r"\d,0\d\d|\d,\d{3}\.", piece):
            piece = _GROUPED.sub(lambda match: match[0].replace(",", ""), piece)
        pieces.append(piece)
    return "".join(pieces)


def _evaluate(node: ast.expr) -> _Number:
    match node:
        case ast.Constant(value=str(written)) if re.fullmatch(r"[\d.]+(e[-+]?\d+)?", written):
            if abs(Decimal(written).adjusted()) > _MAX_DIGITS:
                raise OverflowError
            return Fraction(written)
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_evaluate(operand) if isinstance(sign, ast.USub) else _evaluate(operand)
        case ast.BinOp():
            chain = []  # walked, not recursed into: a sum of a thousand terms is that deep
            while isinstance(node, ast.BinOp):
                chain.append(node)
                node = node.left
            total = _evaluate(node)
            for link in reversed(chain):
                apply = _OPERATORS.get(type(link.op))
                total = _checked(apply(total, _evaluate(link.right)))  # type: ignore[misc]
            return total
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            arguments = [each for arg in node.args for each in getattr(arg, "elts", [arg])]
            return _checked(_FUNCTIONS[name](*map(_evaluate, arguments)))
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)):
            raise ToolError(f"{name!r} is unknown. Use numbers, and: {', '.join(_FUNCTIONS)}.")
    raise SyntaxError


def _checked(value: Any) -> _Number:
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


def _show(value: _Number) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.15g}"
    if value.denominator == 1:
        return str(value.numerator)
    terminates = 10**40 % value.denominator == 0
    digits = len(str(abs(int(value)))) + 40 if terminates else max(15, len(str(int(value))) + 4)
    quotient = Context(digits, ROUND_HALF_UP).divide(value.numerator, value.denominator)
    return f"{quotient:f}" if quotient.adjusted() > -20 else f"{quotient:g}"


_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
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
    "round": _round,
    "pow": _power,
    "log": math.log,
    "hypot": math.hypot,
    "atan2": math.atan2,
    "gcd": _whole(math.gcd),
    "lcm": _whole(math.lcm),
    "comb": _whole(math.comb, 20_000),
    "perm": _whole(math.perm, 20_000),
}
_AS_IN_MATH = "floor ceil trunc exp log2 log10 cbrt asin acos atan sinh cosh tanh degrees radians"
_FUNCTIONS: dict[str, Any] = (
    {"sqrt": _sqrt, "abs": abs, "ln": math.log, "factorial": _whole(math.factorial, 2000)}
    | {name: _trigonometric(getattr(math, name)) for name in ("sin", "cos", "tan")}
    | {name: getattr(math, name) for name in _AS_IN_MATH.split()}
    | _SEVERAL_ARGUMENTS
)
