"""A schema written on one line: JSON, or fields as in "name, age int, tags list"."""

import json
import re

from react_cli.config.settings import split_list
from react_cli.errors import ConfigError
from react_cli.messages import Json

_FIELD = re.compile(r"""(?:"([^"]+)"|([\w-]+))\s*([^:]*?)(\??)\s*(?::(.*))?""", re.DOTALL)
_TYPES = {
    **dict.fromkeys(("", "str", "string", "text"), "string"),
    **dict.fromkeys(("int", "integer"), "integer"),
    **dict.fromkeys(("float", "number"), "number"),
    **dict.fromkeys(("bool", "boolean"), "boolean"),
}
_AFTER_A_COLON = re.compile(rf"(?i)({'|'.join(_TYPES)}|list|array|list\[.+\]|\S+\|\S+?)(\??)")
_FORM = (
    "Write NAME or NAME TYPE, parted by commas. A type is str, int, float, bool, list, "
    "list[TYPE] or choices such as low|high."
)


def read_shorthand(text: str) -> Json:
    if text.lstrip().startswith("{"):
        try:
            return dict(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"The schema is not valid JSON: {error}.") from None
    fields: Json = {}
    for item in split_list(text) or [""]:
        if not (found := _FIELD.fullmatch(item)):
            raise ConfigError(f"{item!r} is not a field of a schema. {_FORM}")
        name, (kind, optional, about) = found[1] or found[2], found.groups("")[2:]
        if not kind and (typed := _AFTER_A_COLON.fullmatch(about.strip())):  # as in age: int
            kind, optional, about = typed[1], optional or typed[2], ""
        if name in fields:
            raise ConfigError(f"The schema has {name} twice. Keep one.")
        schema = _type(kind.strip(), item)
        schema = {"anyOf": [schema, {"type": "null"}]} if optional else schema
        fields[name] = schema | ({"description": about.strip()} if about.strip() else {})
    shape = {"properties": fields, "required": list(fields), "additionalProperties": False}
    return {"type": "object", **shape}


def _type(kind: str, item: str) -> Json:
    if listed := re.fullmatch(r"(?i)(?:list|array)(?:\[([^\[\]]+)\])?", kind):
        return {"type": "array", "items": _type(listed[1] or "", item)}
    if "|" in kind:
        choices = [choice.strip() for choice in kind.split("|") if choice.strip()]
        return {"type": "string", "enum": choices}
    if kind.lower() not in _TYPES:
        raise ConfigError(f"{kind!r} in {item!r} is not a type. {_FORM}")
    return {"type": _TYPES[kind.lower()]}
