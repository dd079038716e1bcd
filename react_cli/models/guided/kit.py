"""The tools as a plan sees them: functions to call, and arithmetic written with operators."""

import ast
import keyword
import re
from collections.abc import Iterator, Sequence

from react_cli.messages import Json, ToolSpec
from react_cli.models.guided.shortlist import WAY_OUT, shortlist
from react_cli.models.guided.words import keywords
from react_cli.tools.arguments import alternatives, type_name

NUMBER = "a number"  # in place of a function's name
_OPERATOR_WORDS = {
    "+": {"add", "plu", "sum", "addition"},
    "-": {"subtract", "minu", "sub", "difference", "subtraction"},
    "*": {"multiply", "time", "mul", "product", "multiplication"},
    "/": {"divide", "div", "quotient", "division"},
}
_RARE = {"**": r"\*\*|\^|power|squar|cub|root|expon|compound|²", "%": r"mod|remainder|\d % \d"}
_GAP = re.compile(
    r"(?i)how (old|long|many years)|\bage\b|difference|\bgap\b|\bapart\b|short of"
    r"|how (much|many) (less|fewer|cheaper|smaller|shorter|lighter|lower|slower|younger|older)"
)
_OPERAND_WORDS = {"number", "two", "value", "integer", "int", "float", "num", "math"}
_TAKES_ARITHMETIC = re.compile(r"arithmetic|math|calculat", re.IGNORECASE)
_FREE_TEXT = re.compile(r"query|^q$|search|code|sql|text|body|content|message|fact|note|question")


def kinds(schema: Json) -> set[str]:
    return {choice.get("type", "any") for choice in alternatives(schema)} - {"null"}


def takes_digits(parameter: str) -> bool:
    """Whether its value may be a number written as text."""
    return bool(re.search(r"id$|code|num|date|year|time|zip|sku|isbn|order|ref|version", parameter))


def is_free_text(parameter: str) -> bool:
    """Whether its value is to be composed, rather than taken from the question."""
    return bool(_FREE_TEXT.search(parameter))


class Kit:
    def __init__(self, specs: tuple[ToolSpec, ...], questions: Sequence[str]) -> None:
        self._rare_symbols = [
            s for s, cue in _RARE.items() if re.search(cue, questions[-1].lower())
        ]
        self.wants_a_gap = bool(_GAP.search(questions[-1]))  # which is never negative
        self.calculator: ToolSpec | None = None  # takes a whole expression
        self.operators: dict[str, ToolSpec] = {}  # each takes two numbers
        functions = []
        for spec in specs:
            if _is_calculator(spec):
                self.calculator = spec
            elif operator := _operator_of(spec):
                self.operators[operator] = spec
            else:
                functions.append(spec)
        self.functions = {_identifier(spec.name): spec for spec in shortlist(functions, questions)}

    @property
    def symbols(self) -> list[str]:
        return (
            ["+", "-", "*", "/", *self._rare_symbols] if self.calculator else list(self.operators)
        )

    def calls(self, parts: Sequence[ast.expr]) -> Iterator[tuple[str, ast.Call]]:
        for node in (node for part in parts for node in ast.walk(part)):
            if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in self.functions:
                yield name, node

    def arguments(self, name: str, call: ast.Call) -> list[tuple[str, ast.expr]]:
        spec = self.functions[name]
        by_place = zip(spec.required or spec.properties, call.args, strict=False)
        return [*by_place, *((str(keyword.arg), keyword.value) for keyword in call.keywords)]

    def is_a_search(self, name: str | None) -> bool:
        spec = self.functions.get(name or "")
        return spec is not None and spec.builtin and spec.required == WAY_OUT.required

    def as_python(self) -> str:
        return "\n".join(_definition(name, spec) for name, spec in self.functions.items())


def vocabulary(spec: ToolSpec) -> set[str]:
    return keywords(f"{spec.name} {spec.description}")


def _identifier(name: str) -> str:
    name = name.replace("-", "_")
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def _is_calculator(spec: ToolSpec) -> bool:
    if len(spec.required) != 1 or kinds(spec.properties.get(spec.required[0], {})) != {"string"}:
        return False
    takes_expression = spec.required[0] in ("expression", "expr", "formula")
    named_so = bool(re.fullmatch(r"calc(ulat(e|or))?", spec.name))
    return named_so or (takes_expression and bool(_TAKES_ARITHMETIC.search(spec.description)))


def _operator_of(spec: ToolSpec) -> str | None:
    numeric = all(kinds(schema) <= {"number", "integer"} for schema in spec.properties.values())
    if numeric and len(spec.required) == len(spec.properties) == 2:
        named = keywords(spec.name) - _OPERAND_WORDS
        return next((op for op, names in _OPERATOR_WORDS.items() if named and named <= names), None)
    return None


def _definition(name: str, spec: ToolSpec) -> str:
    ordered = sorted(spec.properties.items(), key=lambda item: item[0] not in spec.required)
    parameters = ", ".join(
        f"{key}: {type_name(schema)}" + ("" if key in spec.required else " = ...")
        for key, schema in ordered
    )
    returns = f" -> {spec.returns}" if spec.returns else ""
    return f'def {name}({parameters}){returns}: """{" ".join(spec.description.split())[:200]}"""'
