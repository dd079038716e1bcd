"""Fit what a model sent to a tool's JSON Schema, or say how to mend it.

This settles names and plain types, so that a call can be shown for approval as it will run.
Richer types and constraints are checked on the tool's own side.
"""

import ast
import json
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from react_cli.errors import ToolError
from react_cli.files.numbers import readings
from react_cli.messages import Json, ToolSpec, to_json

_WRAPPERS = {"properties", "input", "arguments", "args", "parameters", "params", "kwargs"}
_WRAPPERS |= {"action_input", "tool_input"}
_PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_PYTHON_TYPES |= {"array": "list", "object": "dict", "null": "None"}


class Arguments(NamedTuple):
    """Arguments as in a Python call."""

    positional: list[Any]
    named: Json


class WrittenNumber(float):
    """Keeps its spelling, in case the tool wants text: version 3.10 is not version 3.1."""

    def __init__(self, written: str) -> None:
        self.written = written


def unknown_tool(name: str, known: Iterable[str]) -> str:
    return f"There is no tool named {name[:64]!r}. The tools are: {', '.join(known) or 'none'}."


def alternatives(schema: Json | bool) -> list[Json]:
    """The schema as a flat list of choices, each with at most one type."""
    if not isinstance(schema, dict):
        return [{}]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        common = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
        return [
            each
            for choice in choices
            for each in alternatives(common | (choice if isinstance(choice, dict) else {}))
        ]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def _branches(schema: Any) -> list[Json]:
    """An object's schema, and all those that it is combined from."""
    if not isinstance(schema, dict):
        return []
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key) or ()]
    parts += [schema.get("then"), schema.get("else")]
    return [schema, *(branch for part in parts for branch in _branches(part))]


def fields(spec: ToolSpec) -> dict[str, Json]:
    """Every argument that a tool declares, in whichever branch of its schema."""
    found: dict[str, list[Json]] = {}
    for branch in _branches(spec.parameters):
        for name, schema in (branch.get("properties") or {}).items():
            found.setdefault(name, []).append(schema if isinstance(schema, dict) else {})
    merged = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in found.items()}
    return merged | spec.properties


def _is_open(spec: ToolSpec) -> bool:
    keywords = ("additionalProperties", "patternProperties", "unevaluatedProperties")
    return any(b.get(k) not in (None, False) for b in _branches(spec.parameters) for k in keywords)


def type_name(schema: Json) -> str:
    """A schema as a short, Python-like type."""
    names = []
    for choice in alternatives(schema):
        name = _PYTHON_TYPES.get(choice.get("type", ""), "any")
        if "enum" in choice:
            name = " | ".join(map(to_json, choice["enum"]))
        elif isinstance(choice.get("items"), dict) and choice["items"]:
            name = f"list[{type_name(choice['items'])}]"
        elif inner := choice.get("properties"):
            name = "{" + ", ".join(f"{key}: {type_name(s)}" for key, s in inner.items()) + "}"
        names.append(name)
    return " | ".join(dict.fromkeys(names))


def signature(spec: ToolSpec) -> str:
    parameters = (
        f"{name}: {type_name(schema)}"
        + ("" if name in spec.required else f" = {to_json(schema.get('default'))}")
        for name, schema in fields(spec).items()
    )
    return f"{spec.name}({', '.join(parameters)})"


def bind(spec: ToolSpec, given: Any) -> Json:
    """Named, coerced arguments from an object, `Arguments`, or one bare value."""
    properties = fields(spec)
    named = _name(spec, given)
    problems = [f"{name} is missing" for name in spec.required if name not in named]
    args = {}
    for name, value in named.items():
        if name not in properties and name not in spec.required and not _is_open(spec):
            problems.append(f"there is no argument {name[:64]!r}")
            continue
        try:
            args[name] = _coerce(value, properties.get(name, {}))
        except ValueError:
            if value is not None or name in spec.required:  # null for an option means "default"
                wanted = type_name(properties.get(name, {}))
                problems.append(f"{name} must be {wanted}, not {to_json(value)[:80]}")
    if problems:
        raise ToolError(f"Bad arguments: {'; '.join(problems[:5])}. Call it as {signature(spec)}.")
    return args


def _name(spec: ToolSpec, given: Any) -> Json:
    names = list(fields(spec))
    if isinstance(given, Arguments):
        positional, named = given
        if len(positional) == 1 and not named and isinstance(positional[0], dict):
            return _name(spec, positional[0])
        if len(positional) > len(names) or set(names[: len(positional)]) & set(named):
            raise ToolError(f"Too many arguments. Call it as {signature(spec)}.")
        return dict(zip(names, positional, strict=False)) | named
    if given is None:
        return {}
    if isinstance(given, dict):
        if _is_open(spec):  # any name may be meant
            return {str(key): value for key, value in given.items()}
        if given.get("name") == spec.name and "name" not in names:  # the whole call, as its input
            return _name(spec, {key: value for key, value in given.items() if key != "name"})
        if len(given) == 1:
            [(key, inner)] = given.items()
            if key not in names and (key in _WRAPPERS or key == spec.name):
                return _name(spec, _from_json_text(inner))
        by_case = {name.lower(): name for name in names}
        return {k if k in names else by_case.get(k.lower()) or str(k): v for k, v in given.items()}
    sole = spec.required or names[:1]
    takes_one_list = len(sole) == 1 and "list" in type_name(fields(spec).get(sole[0], {}))
    if isinstance(given, list) and not takes_one_list:
        return _name(spec, Arguments(given, {}))
    if len(sole) != 1:
        raise ToolError(f"Give the arguments as a JSON object, for {signature(spec)}.")
    return {sole[0]: given}


def _from_json_text(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return json.loads(json.dumps(read(value.strip()), allow_nan=False))
    return value


def _coerce(value: Any, schema: Json) -> Any:
    # The type that the value already has goes first, so that "7" stays text for `int | str`.
    for choice in sorted(alternatives(schema), key=lambda each: not _fits(value, each.get("type"))):
        with suppress(ValueError):
            return _among(_convert(value, choice), choice.get("enum"))
    raise ValueError


def _fits(value: Any, kind: str | None) -> bool:
    if isinstance(value, float):
        return kind in ("number", None) and math.isfinite(value)
    held = "None" if value is None else type(value).__name__
    return kind is None or held == _PYTHON_TYPES.get(kind) or (held, kind) == ("int", "number")


def _among(value: Any, allowed: list[Any] | None) -> Any:
    if allowed is None or value in allowed:
        return value
    [match] = [choice for choice in allowed if str(choice).lower() == str(value).lower()]
    return match


def _convert(value: Any, schema: Json) -> Any:
    kind = schema.get("type")
    if kind in ("array", "object"):
        value = _from_json_text(value)
    if isinstance(value, WrittenNumber):
        value = value.written if kind == "string" else float(value)
    is_null = isinstance(value, str) and value.strip().lower() in ("null", "none")
    match kind, value:
        case "array", list():
            items = {} if "prefixItems" in schema else schema.get("items", {})
            return [_coerce(item, items) for item in value]
        case "array", str() if value.strip() and not is_null and not {",", "["} & set(value):
            return _convert([value], schema)
        case "object", dict():
            inner = dict(value)
            for name in inner.keys() & (schema.get("properties") or {}):
                with suppress(ValueError):  # the tool's side says what is wrong, and where
                    inner[name] = _coerce(inner[name], schema["properties"][name])
            return inner
        case _ if _fits(value, kind) or kind not in _PYTHON_TYPES:
            return value
        case "null", _ if is_null:
            return None
        case "integer" | "number", str() if list(read := readings(value.strip())) == ["."]:
            return _scalar(kind).validate_python(str(read["."]))  # 1,234.5, but never 1,234
        case "string" | "integer" | "number" | "boolean", _ if not isinstance(value, bool):
            return _scalar(kind).validate_python(value.strip() if isinstance(value, str) else value)
    raise ValueError


@cache
def _scalar(kind: str) -> Any:
    """Pydantic's lossless conversions. They load only when a value has the wrong type."""
    from pydantic_core import SchemaValidator
    from pydantic_core import core_schema as core

    whole, real = core.int_schema(), core.float_schema(allow_inf_nan=False)
    schemas = {
        "string": core.str_schema(coerce_numbers_to_str=True),
        "integer": whole,
        "number": core.union_schema([whole, real], mode="left_to_right"),
        "boolean": core.bool_schema(),
    }
    return SchemaValidator(schemas[kind])
