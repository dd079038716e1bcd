"""GBNF grammars, built from the tools' schemas, that rule out what cannot be right."""

import json
from collections.abc import Iterable

from react_cli.messages import Json, ToolSpec
from react_cli.small.kit import NUMBER, Kit, is_free_text
from react_cli.tools.arguments import alternatives

MATH_FUNCTIONS = ("sqrt", "round", "abs", "log", "sin", "cos", "tan", "factorial", "max", "min")
_ANOTHER = '", " term'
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


def text_with_only(numbers: Iterable[str]) -> str:
    """Any text, so long as its numbers are among these."""
    allowed = _either(map(_literal, [*numbers, ""]))
    return f"root ::= {allowed} ([^0-9] {allowed})*"


def plan_grammar(
    kit: Kit, names: Iterable[str] = (), first: str | None = None, after: str = ""
) -> str:
    """One or more expressions. With `names`, no other text may be given as a name.

    `first` is the function, or NUMBER, that the plan must start with. `after` is a plan to go on
    from instead.
    """
    phrases = [_literal(_literal(name)) for name in names]
    rules, numeric, textual, opening = [], ["number"], ["name"], "term"
    for number, (name, spec) in enumerate(kit.functions.items()):
        rules.append(f'f{number} ::= "{name}(" {_parameters(spec)} ")"')
        use = f"f{number}" + ("" if spec.returns in ("int", "float", "str", "bool") else " key?")
        opening = use if name == first else opening
        numeric.append(use)
        textual += [] if spec.returns in ("int", "float", "bool") else [use]
    if kit.calculator:
        numeric.append(f'{_either(map(_literal, MATH_FUNCTIONS))} "(" sum (", " sum)? ")"')
    operation = f'" " {_either(map(_literal, kit.symbols))} " " term' if kit.symbols else ""
    numeric += [f'"(" term ({operation})+ ")"'] if operation else []
    if after:
        opening = f"{_literal(after)} {_either(filter(None, [operation, _ANOTHER]))}"
    elif first == NUMBER:
        opening = f"number {operation}"
    return "\n".join(
        [
            f'root ::= " " {opening} rest (", " sum){{0,7}} "\\n"?',
            "sum ::= term rest",
            f"rest ::= ({operation}){{0,12}}" if operation else 'rest ::= ""',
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
