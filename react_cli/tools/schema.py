"""A function's name, docstring and annotations as a tool's spec."""

import inspect
import re
from typing import Any

from react_cli.errors import ToolError
from react_cli.messages import Json, ToolSpec
from react_cli.tools.functions import Function, is_pydantic_field

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean"}
_HAS_SECTIONS = re.compile(r"^\s*(?:[:@]\w+|[A-Z]\w+:$|-{3,}$)", re.MULTILINE)


def legal_name(name: str) -> str:
    """Within OpenAI's rule for names, which the other providers share."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def describe(function: Function) -> ToolSpec:
    target, returns = function.target, ""
    if not function.foreign:
        description, notes = _read_docstring(inspect.getdoc(function.documented) or "")
        schema = _parameter_schema(function, notes)
        annotation = inspect.signature(target, eval_str=True).return_annotation
        returns = "" if annotation is inspect.Signature.empty else _short_name(annotation)
    elif hasattr(target, "tool_call_schema"):  # LangChain
        description, given = target.description, target.tool_call_schema
        schema = given if isinstance(given, dict) else given.model_json_schema()
    else:
        description, schema = target.metadata.description, target.metadata.get_parameters_dict()
    return ToolSpec(
        legal_name(function.name), description, compact(schema), returns, **function.options
    )


def _short_name(annotation: Any) -> str:
    if hasattr(annotation, "model_fields") or hasattr(annotation, "__dataclass_fields__"):
        return "dict"  # as the model will see it
    return str(getattr(annotation, "__name__", ""))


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
    definitions = schema.get("$defs", {}) | schema.get("definitions", {})

    def walk(node: Any, entered: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [walk(item, entered) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(node.get("$ref"), str):
            name = node["$ref"].rpartition("/")[2]
            target = {"type": "object"} if name in entered else definitions.get(name, {})
            return walk(target | {k: v for k, v in node.items() if k != "$ref"}, (*entered, name))
        kept = {}
        for key, value in node.items():
            if key == "properties":
                kept[key] = {name: walk(each, entered) for name, each in value.items()}
            elif key in ("default", "enum", "const"):
                kept[key] = value
            elif key not in ("title", "$defs", "definitions", "$schema"):
                kept[key] = walk(value, entered)
        return kept

    whole: Json = {"type": "object", "properties": {}} | walk(schema, ())
    whole.pop("description", None)
    return whole
