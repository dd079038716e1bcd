"""Walk a plan against the results so far, to find the calls that come next."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from react_cli.errors import ToolError
from react_cli.files.numbers import find_numbers, signed
from react_cli.messages import ToolCall, ToolResult, ToolSpec, to_json
from react_cli.models.guided.kit import Kit, is_free_text, kinds, takes_digits
from react_cli.models.guided.plan import Faulty, parse, write
from react_cli.models.guided.words import keywords
from react_cli.tools.arguments import bind

_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "%"}
_SAYS_NO = re.compile(
    r"(?i)^\W*(error|unknown|nothing\b|invalid|(could|can) ?not)"
    r"|^\W*no (such|match|result|data|record|info)|^no\b.*\b(found|named|called|for)\b"
    r"|\bnot (found|known|available|in)\b"
)
_BARE_NAME_WORDS = 4

# Which of these options, all found in this result, does the plan mean?
Pick = Callable[[ToolResult, list[str]], str]


class _Waiting(Exception):
    """A value that a call has yet to give."""


@dataclass(frozen=True)
class Value:
    content: Any
    origin: ToolResult | None = None

    @property
    def bare(self) -> str | None:
        """As text, if it is just a number or a few words."""
        content = self.content
        if isinstance(content, float):
            return f"{content:.15g}"
        is_short = isinstance(content, str) and len(content.split()) <= _BARE_NAME_WORDS
        return str(content) if (is_short and "\n" not in content) or type(content) is int else None


def failed(result: ToolResult) -> bool:
    return not result.ok or (
        len(result.observation) < 200 and bool(_SAYS_NO.search(result.observation))
    )


class Walk:
    def __init__(self, plan: str, kit: Kit, results: Sequence[ToolResult], pick: Pick) -> None:
        self._kit, self._pick = kit, pick
        self._results = {str(result): result for result in results}
        self._next: dict[str, ToolCall] = {}
        self.used: list[ToolResult] = []
        self.values: list[Value] = []
        with suppress(_Waiting):
            self.values = self._each(self._evaluate, parse(plan))

    @property
    def next_calls(self) -> tuple[ToolCall, ...]:
        return tuple(self._next.values())

    @staticmethod
    def _each(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Go on past an item that waits, so that independent calls share a step."""
        values = []
        for item in items:
            with suppress(_Waiting):
                values.append(work(item))
        if len(values) < len(items):
            raise _Waiting
        return values

    def _evaluate(self, node: ast.expr) -> Value:
        if spec := self._function(node):
            assert isinstance(node, ast.Call)
            given = self._kit.arguments(ast.unparse(node.func), node)
            values = self._each(lambda pair: self._argument(spec, *pair), given)
            return self._call(spec, dict(zip(dict(given), values, strict=False)), node)
        if isinstance(node, ast.Subscript):
            return self._field(self._evaluate(node.value), str(ast.literal_eval(node.slice)), node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and self._kit.wants_a_gap:
            left, right = self._each(self._number, [node.left, node.right])
            node = node if left >= right else ast.BinOp(node.right, node.op, node.left)
        if isinstance(node, ast.BinOp | ast.Call):
            return self._arithmetic(node)
        if isinstance(node, ast.List):
            return Value([value.content for value in self._each(self._evaluate, node.elts)])
        try:
            return Value(ast.literal_eval(node))
        except (ValueError, TypeError):
            raise Faulty(f"{ast.unparse(node)} is not defined.") from None

    def _function(self, node: ast.expr) -> ToolSpec | None:
        if not isinstance(node, ast.Call):
            return None
        return self._kit.functions.get(ast.unparse(node.func))

    def _call(self, spec: ToolSpec, args: dict[str, Any], node: ast.expr) -> Value:
        try:
            call = ToolCall(spec.name, bind(spec, args))
        except ToolError as error:
            raise Faulty(str(error), node) from None
        if (result := self._results.get(str(call))) is None:
            self._next.setdefault(str(call), call)
            raise _Waiting
        if result not in self.used:
            self.used.append(result)
        if failed(result):
            raise Faulty(f"{write([node])} failed: {result.observation[:300]}", node)
        with suppress(ValueError, RecursionError):
            return Value(json.loads(result.observation), result)
        return Value(result.observation, result)

    def _argument(self, spec: ToolSpec, name: str, node: ast.expr) -> Any:
        wanted = kinds(spec.properties.get(name, {}))
        if wanted <= {"integer", "number"} and not isinstance(node, ast.Constant):
            return self._number(node)
        value = self._evaluate(node)
        if (
            value.origin is None
            or not wanted <= {"string", "any"}
            or (wanted == {"any"} and not isinstance(value.content, str))
        ):
            return value.content
        text = value.content if isinstance(value.content, str) else to_json(value.content)
        if is_free_text(name) or (len(text.split()) <= _BARE_NAME_WORDS and text[-1:] not in ".}]"):
            return text
        return self._choose(value, _names_in(value, name), node)

    def _field(self, value: Value, key: str, node: ast.expr) -> Value:
        if not isinstance(value.content, dict):
            return value
        fields = value.content
        near = [name for name in fields if keywords(name) & keywords(key)]
        if key not in fields and len(near) != 1:
            raise Faulty(f"There is no {key}.", node, list(fields)[:20])
        return Value(fields[key if key in fields else near[0]], value.origin)

    def _number(self, node: ast.expr) -> int | float:
        value = self._evaluate(node)
        if isinstance(value.content, int | float):
            return value.content
        text = value.content if isinstance(value.content, str) else to_json(value.content)
        echoed = (
            {f.value for f in find_numbers(to_json(value.origin.args))} if value.origin else set()
        )
        found = list(find_numbers(text[:4000]))
        numbers = [signed(f, text) for f in [f for f in found if f.value not in echoed] or found]
        chosen = self._choose(value, [f"{number:.15g}" for number in numbers], node)
        return json.loads(chosen)  # type: ignore[no-any-return]

    def _choose(self, value: Value, options: list[str], node: ast.expr) -> str:
        options = list(dict.fromkeys(options))[:60]
        if not options or value.origin is None:
            raise Faulty(f"{write([node])} is {to_json(value.content)[:80]}: no use there.", node)
        return options[0] if len(options) == 1 else self._pick(value.origin, options)

    def _arithmetic(self, node: ast.BinOp | ast.Call) -> Value:
        """By the tool for that operator, or else by the calculator, as one expression."""
        operators, calculator = self._kit.operators, self._kit.calculator
        if isinstance(node, ast.BinOp) and (spec := operators.get(_SYMBOLS.get(type(node.op), ""))):
            operands = self._each(self._number, [node.left, node.right])
            with suppress(ToolError):  # it may take only whole numbers
                args = bind(spec, dict(zip(spec.required, operands, strict=True)))
                return self._call(spec, args, node)
        if calculator is None:
            raise Faulty(f"No tool can work out {write([node])}.", node)
        expression = ast.unparse(self._with_numbers(node))
        return self._call(calculator, {calculator.required[0]: expression}, node)

    def _with_numbers(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BinOp):
            left, right = self._each(self._with_numbers, [node.left, node.right])
            return ast.BinOp(left, node.op, right)
        if isinstance(node, ast.Call) and not self._function(node):
            calculator = self._kit.calculator
            if ast.unparse(node.func) == "sqrt" and not (calculator and calculator.builtin):
                return ast.BinOp(self._with_numbers(node.args[0]), ast.Pow(), ast.Constant(0.5))
            return ast.Call(node.func, self._each(self._with_numbers, node.args), [])
        return ast.parse(repr(self._number(node)), mode="eval").body


def _names_in(value: Value, parameter: str) -> list[str]:
    """What in a sentence or a record could be the name that the next call wants."""
    if isinstance(value.content, dict | list):
        held = value.content.values() if isinstance(value.content, dict) else value.content
        names = [each for each in held if isinstance(each, str)]
    else:
        text = str(value.content)[:2000]
        names = re.findall(r"\b[A-Z][\w'-]*(?: [A-Z][\w'-]*)*|\b\w*\d[\w-]*", text)
        names += re.findall(r"(\w+)\W*$", text)
    asked = keywords(to_json(value.origin.args)) if value.origin else set()
    if value.origin:
        asked |= keywords(value.origin.tool)
    fresh = [name for name in names if keywords(name) - asked]
    # Codes and figures are what an id looks like, and what a name does not.
    is_code = re.compile(r"\d|^[A-Z]+$").search
    return [name for name in fresh if bool(is_code(name)) == takes_digits(parameter)] or fresh
