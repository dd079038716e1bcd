"""Fit what a model sent to a tool's JSON Schema, or say how to mend it.

This settles names and plain types, so that a call can be shown for approval as it will run.
Richer types are left to the tool's own side.
"""

import ast
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from react_cli.errors import ToolError
from react_cli.messages import Json, ToolSpec, to_json

_WRAPPERS = {"properties", "input", "arguments", "args", "parameters", "params", "kwargs"}
_WRAPPERS |= {"action_input", "tool_input"}
_PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_PYTHON_TYPES |= {"array": "list", "object": "dict", "null": "None"}
_NUMERAL = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d{1,300})?(?:\.\d+)?(?:[eE][-+]?\d+)?")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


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


def alternatives(schema: Json) -> list[Json]:
    """The schema as a flat list of choices, each with at most one type."""
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [each for choice in choices for each in alternatives(choice)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def type_name(schema: Json) -> str:
    """A schema as a short, Python-like type."""
    names = []
    for choice in alternatives(schema):
        name = _PYTHON_TYPES.get(choice.get("type", ""), "any")
        if "enum" in choice:
            name = " | ".join(map(to_json, choice["enum"]))
        elif isinstance(choice.get("items"), dict) and choice["items"]:
            name = f"list[{type_name(choice['items'])}]"
        elif fields := choice.get("properties"):
            name = "{" + ", ".join(f"{key}: {type_name(s)}" for key, s in fields.items()) + "}"
        names.append(name)
    return " | ".join(names)


def signature(spec: ToolSpec) -> str:
    parameters = (
        f"{name}: {type_name(schema)}"
        + ("" if name in spec.required else f" = {to_json(schema.get('default'))}")
        for name, schema in spec.properties.items()
    )
    return f"{spec.name}({', '.join(parameters)})"


def bind(spec: ToolSpec, given: Any) -> Json:
    """Named, coerced arguments from an object, `Arguments`, or one bare value."""
    properties = spec.properties
    named = _name(spec, given)
    is_open = spec.parameters.get("additionalProperties") not in (None, False)
    problems = [f"{name} is missing" for name in spec.required if name not in named]
    args = {}
    for name, value in named.items():
        if name not in properties and (name.startswith("_") or not is_open):
            problems.append(f"there is no argument {name[:64]!r}")
            continue
        try:
            args[name] = _coerce(value, properties.get(name, {}))
        except ValueError:
            if value is not None or name in spec.required:  # null for an option means "default"
                wanted = type_name(properties[name])
                problems.append(f"{name} must be {wanted}, not {to_json(value)[:80]}")
    if problems:
        raise ToolError(f"Bad arguments: {'; '.join(problems[:5])}. Call it as {signature(spec)}.")
    return args


def _name(spec: ToolSpec, given: Any) -> Json:
    names = list(spec.properties)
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
        if given.get("name") == spec.name and "name" not in names:  # the whole call, as its input
            return _name(spec, {key: value for key, value in given.items() if key != "name"})
        if len(given) == 1:
            [(key, inner)] = given.items()
            if key not in names and (key in _WRAPPERS or key == spec.name):
                return _name(spec, _from_json_text(inner))
        by_case = {name.lower(): name for name in names}
        return {k if k in names else by_case.get(k.lower()) or str(k): v for k, v in given.items()}
    sole = spec.required or names[:1]
    takes_one_list = len(sole) == 1 and "list" in type_name(spec.properties.get(sole[0], {}))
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
    choices = alternatives(schema)
    # The type that the value already has goes first, so that "7" stays text for `int | str`.
    held = "float" if isinstance(value, float) else type(value).__name__.replace("Type", "")
    choices.sort(key=lambda choice: _PYTHON_TYPES.get(choice.get("type", "")) != held)
    for choice in choices:
        with suppress(ValueError):
            return _among(_convert(value, choice), choice.get("enum"))
    raise ValueError


def _among(value: Any, allowed: list[Any] | None) -> Any:
    if allowed is None or value in allowed:
        return value
    [match] = [choice for choice in allowed if str(choice).lower() == str(value).lower()]
    return match


def _convert(value: Any, schema: Json) -> Any:
    kind = schema.get("type")
    if kind in ("array", "object"):
        value = _from_json_text(value)
    word = value.strip().lower() if isinstance(value, str) else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    match kind:
        case None:
            return float(value) if isinstance(value, WrittenNumber) else value
        case "string" if word is not None or is_number:
            return getattr(value, "written", str(value))
        case "integer" | "number" if is_number or (word and _NUMERAL.fullmatch(word)):
            return _number(word.replace(",", "") if word else value, whole=kind == "integer")
        case "boolean" if isinstance(value, bool) or word in _BOOLEANS:
            return _BOOLEANS[word] if word else value
        case "null" if value is None or word in ("null", "none"):
            return None
        case "array" if isinstance(value, list):
            items = schema.get("items")
            return [_coerce(item, items if isinstance(items, dict) else {}) for item in value]
        case "array" if word and word not in ("null", "none") and not re.search(r"[,\[]", word):
            return _convert([value], schema)
        case "object" if isinstance(value, dict):
            return value
    raise ValueError


def _number(value: str | float, whole: bool) -> float:
    if isinstance(value, str):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, int):
        return value
    if not math.isfinite(value) or (whole and not value.is_integer()):
        raise ValueError
    return int(value) if whole else float(value)
