"""GBNF grammars, built from the tools' schemas, that rule out what cannot be right."""

import json
from collections.abc import Iterable, Sequence

from react_cli.messages import Json, ToolSpec
from react_cli.models.guided.kit import NUMBER, Kit, is_free_text
from react_cli.tools.arguments import alternatives

MATH_FUNCTIONS = ("sqrt", "round", "abs", "log", "sin", "cos", "tan", "factorial", "max", "min")
_COMMON = r"""
number ::= "-"? [0-9]{1,18} ("." [0-9]{1,12})?
quoted ::= "\"" ([^"\\\n] | "\\" ["\\n])+ "\""
key ::= "[\"" [a-zA-Z0-9_ ]{1,40} "\"]"
boolean ::= "True" | "False"
value ::= quoted | number | boolean | list | dict
list ::= "[" (value (", " value)*)? "]"
dict ::= "{" (quoted ": " value (", " quoted ": " value)*)? "}"
"""


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _either(options: Iterable[str]) -> str:
    return "(" + " | ".join(dict.fromkeys(options)) + ")"


def one_of(texts: Iterable[str]) -> str:
    return "root ::= " + _either(map(_literal, texts))


def plan_grammar(
    kit: Kit, names: Iterable[str] = (), first: str | None = None, numbers: Sequence[str] = ()
) -> str:
    """One or more expressions. With `names`, no other text may be given as a name.

    `first` is the function, or NUMBER, that the plan must start with: one of `numbers`, if
    any are given, since the model would sooner guess the result.
    """
    if first == NUMBER:
        opening = f"{_either(map(_literal, numbers)) if numbers else 'number'} operation"
    else:
        opening = _use(kit, first) if first else "term"
    return _with_rules(f'" " {opening} rest (", " sum){{0,7}}', kit, names)


def more_arithmetic(kit: Kit, names: Iterable[str]) -> str:
    return _with_rules("operation rest", kit, names)


def more_calls(kit: Kit, function: str) -> str:
    call = _use(kit, function)
    return _with_rules(f'" " {call} (", " {call}){{0,6}}', kit, ())


def _rule_name(kit: Kit, function: str) -> str:
    return f"f{list(kit.functions).index(function)}"


def _use(kit: Kit, function: str) -> str:
    """A call, and a field of its result if it may have fields."""
    is_plain = kit.functions[function].returns in ("int", "float", "str", "bool")
    return _rule_name(kit, function) + ("" if is_plain else " key?")


def _with_rules(root: str, kit: Kit, names: Iterable[str]) -> str:
    phrases = [_literal(_literal(name)) for name in names]
    rules, numeric, textual = [], ["number"], ["name"]
    for name, spec in kit.functions.items():
        rules.append(f'{_rule_name(kit, name)} ::= "{name}(" {_parameters(spec)} ")"')
        numeric.append(_use(kit, name))
        textual += [] if spec.returns in ("int", "float", "bool") else [_use(kit, name)]
    if kit.calculator:
        numeric.append(f'{_either(map(_literal, MATH_FUNCTIONS))} "(" sum (", " sum)? ")"')
    if kit.symbols:
        numeric.append('"(" term operation+ ")"')
        rules.append(f'operation ::= " " {_either(map(_literal, kit.symbols))} " " term')
    return "\n".join(
        [
            f'root ::= {root} "\\n"?',
            "sum ::= term rest",
            "rest ::= operation{0,12}" if kit.symbols else 'rest ::= ""',
            f"term ::= {_either(numeric)}",
            f"text ::= {_either(textual)}",
            f"name ::= {_either(phrases) if phrases else 'quoted'}",
            *rules,
            _COMMON,
        ]
    )


def _parameters(spec: ToolSpec) -> str:
    required, optional = [], []
    for name, schema in spec.properties.items():
        value, label = _value(name, schema), _literal(f"{name}=")
        if name in spec.required:
            required.append(f"{label}? {value}")
        else:
            optional.append((label, value))
    if not required and optional:
        each = _either(f"{label} {value}" for label, value in optional)
        return f'(({optional[0][1]} | {each}) (", " {each})*)?'
    later = [f'(", " {label} {value})?' for label, value in optional]
    return " ".join([' ", " '.join(required), *later])


def _value(name: str, schema: Json) -> str:
    options: list[str] = []
    for choice in alternatives(schema):
        if "enum" in choice:
            written = (_literal(v) if isinstance(v, str) else repr(v) for v in choice["enum"])
            options += map(_literal, written)
        elif choice.get("type") == "string":
            options.append("quoted | text" if is_free_text(name) else "text")
        elif choice.get("type") == "array":
            item = (
                _value(name, choice["items"]) if isinstance(choice.get("items"), dict) else "value"
            )
            options.append(f'"[" {item} (", " {item})* "]"')
        else:
            rules = {"integer": "sum", "number": "sum", "boolean": "boolean", "object": "dict"}
            options.append((rules | {"null": '"None"'}).get(choice.get("type", ""), "value | text"))
    return _either(options)
