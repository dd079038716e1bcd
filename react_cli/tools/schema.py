"""A function's name, docstring and annotations as a tool's spec."""

import inspect
import re
from collections.abc import Container
from functools import reduce
from itertools import chain, count
from typing import Any
from urllib.parse import unquote

from react_cli.errors import ToolError
from react_cli.messages import Json, ToolSpec
from react_cli.tools.functions import Function, is_pydantic_field

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean"}
_HAS_SECTIONS = re.compile(r"^\s*(?:[:@]\w+|[A-Z]\w+:$|-{3,}$)", re.MULTILINE)
_LONGEST_NAME = 64
_MOST_REFERENCES = 500  # written out in one schema: nested ones multiply
_DATA = ("default", "enum", "const", "examples", "dependentRequired")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def legal_name(name: str) -> str:
    """Within OpenAI's rule for names, which the other providers share."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME]


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, with a number after it if it is taken."""
    endings = chain([""], (f"_{number}" for number in count(2)))
    names = (legal_name(name)[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(each for each in names if each not in taken)


def describe(function: Function) -> ToolSpec:
    target = function.target
    if not function.foreign:
        description, notes = _read_docstring(inspect.getdoc(function.documented) or "")
        schema = _parameter_schema(function, notes)
    elif hasattr(target, "tool_call_schema"):  # LangChain
        description, given = target.description, target.tool_call_schema
        schema = given if isinstance(given, dict) else given.model_json_schema()
    else:
        description, schema = target.metadata.description, target.metadata.get_parameters_dict()
    if not function.name.isascii():  # little is left of it in its legal form
        description = f"({function.name}) {description}".strip()
    return ToolSpec(legal_name(function.name), description, compact(schema), **function.options)


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    if not _HAS_SECTIONS.search(text):
        return text, {}
    from docstring_parser import parse

    parsed = parse(text)
    description = "\n".join(filter(None, (parsed.short_description, parsed.long_description)))
    return description, {p.arg_name: p.description for p in parsed.params if p.description}


def _parameter_schema(function: Function, notes: dict[str, str]) -> Json:
    schema: Json = {"type": "object", "properties": {}, "required": [], "$defs": {}}
    for name, parameter in function.parameters.items():
        if name.startswith("_"):
            continue
        entry = _schema_of(parameter)
        schema["$defs"] |= entry.pop("$defs", {})
        schema["properties"][name] = entry | ({"description": notes[name]} if name in notes else {})
        default = parameter.default
        if default.is_required() if is_pydantic_field(default) else default is parameter.empty:
            schema["required"].append(name)
    return schema


def _schema_of(parameter: inspect.Parameter) -> Json:
    annotation, default = parameter.annotation, parameter.default
    required = default is parameter.empty
    if any(annotation is plain for plain in _PLAIN) and (required or type(default) in _PLAIN):
        return {"type": _PLAIN[annotation]} | ({} if required else {"default": default})
    from pydantic import PydanticUserError, create_model

    try:
        holder = create_model("Holder", value=(annotation, ... if required else default))
        schema = holder.model_json_schema()
    except PydanticUserError:
        raise ToolError(
            f"no model can supply {parameter.name}: {inspect.formatannotation(annotation)}. "
            "Use a type that JSON can hold, or start the function's name with _"
        ) from None
    return dict(schema["properties"]["value"], **{"$defs": schema.get("$defs", {})})


def compact(schema: Json) -> Json:
    """With references written out and titles gone: fewer tokens, and every server takes it."""
    written_out = count()

    def walk(node: Any, entered: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [walk(item, entered) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            target = _referred(schema, reference)
            if reference in entered or next(written_out) > _MOST_REFERENCES:
                target = {"type": target["type"]} if "type" in target else {}
            own = {key: value for key, value in node.items() if key != "$ref"}
            return walk(target | own, (*entered, reference))
        kept = {}
        for key, value in node.items():
            if key in _BY_NAME and isinstance(value, dict):
                kept[key] = {name: walk(each, entered) for name, each in value.items()}
            elif key in _DATA:
                kept[key] = value
            elif key not in ("title", "$defs", "definitions", "$schema"):
                kept[key] = walk(value, entered)
        return kept

    whole: Json = {"type": "object", "properties": {}} | walk(schema, ("#",))
    whole.pop("description", None)
    return whole


def _referred(schema: Json, reference: str) -> Json:
    """The part of a schema that a JSON Pointer names. One that leads elsewhere allows anything."""

    def step(node: Any, key: str) -> Any:
        key = key.replace("~1", "/").replace("~0", "~")
        return node[int(key) if isinstance(node, list) else key]

    start, *keys = unquote(reference).split("/")
    try:
        return dict(reduce(step, keys, schema)) if start == "#" else {}
    except (LookupError, TypeError, ValueError):
        return {}
