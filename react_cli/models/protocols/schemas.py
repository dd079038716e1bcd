"""A tool's JSON Schema, in the plain form that providers accept.

The form allows all that the original does, and arguments are checked against the original. What
the form cannot hold is put in words, where a model would need it. References were written out when
the tool was described, by `tools.schema.compact`.
"""

from typing import Any

from react_cli.messages import Json, to_json

_MOST_DEPTH = 20
_KEPT = {"type", "description", "default", "enum", "minimum", "maximum", "minItems", "maxItems"}
_KEPT |= {"minLength", "maxLength", "pattern"}
# Gemini knows a part of OpenAPI's schemas, and refuses any other keyword.
_BEYOND_GEMINI = {"format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"}
_BEYOND_GEMINI |= {"examples"}


def acceptable(schema: Json, for_gemini: bool = False) -> Json:
    """An object with `properties`, and with no choice at its root."""
    root = _without_choices(_rewritten(schema, for_gemini, 0))
    kept = ("description", "properties", "required", "additionalProperties")
    shape = {"type": "object", "properties": {}}
    return _requiring_only_its_own(shape | {key: root[key] for key in kept if key in root})


def _nested(schema: Any, for_gemini: bool, depth: int) -> Json:
    form = _rewritten(schema, for_gemini, depth + 1)
    form["anyOf"] = [_requiring_only_its_own(choice) for choice in form.get("anyOf", ())]
    if not (form["anyOf"] and all(form["anyOf"])):  # no choices, or one that allows anything
        del form["anyOf"]
    return _requiring_only_its_own(form)


def _rewritten(schema: Any, for_gemini: bool, depth: int) -> Json:
    if not isinstance(schema, dict) or depth > _MOST_DEPTH:
        return {}
    kept = _KEPT if for_gemini else _KEPT | _BEYOND_GEMINI
    form = {key: value for key, value in schema.items() if key in kept}
    if "const" in schema:
        form["enum"] = [schema["const"]]
    form |= _fields(schema, for_gemini, depth) | _items(schema, for_gemini, depth)
    if choices := _listed(schema.get("anyOf") or schema.get("oneOf")):
        possible = (choice for choice in choices if choice is not False)
        form["anyOf"] = [_rewritten(choice, for_gemini, depth + 1) for choice in possible]
    for part in _listed(schema.get("allOf")):
        form = _both(form, _rewritten(part, for_gemini, depth + 1))
    if places := _listed(schema.get("prefixItems") or schema.get("items")):
        form = _saying(form, f"In order: {', '.join(map(_kind, places))}.")
    return _for_gemini(form) if for_gemini else form


def _fields(schema: Json, for_gemini: bool, depth: int) -> Json:
    form: Json = {}
    if isinstance(fields := schema.get("properties"), dict):
        form["properties"] = {
            name: _nested(field, for_gemini, depth)
            for name, field in fields.items()
            if field is not False
        }
    if required := _listed(schema.get("required")):
        form["required"] = required
    others = schema.get("additionalProperties")
    if others is not None and not for_gemini:
        is_flag = isinstance(others, bool)
        form["additionalProperties"] = others if is_flag else _nested(others, for_gemini, depth)
    return form


def _items(schema: Json, for_gemini: bool, depth: int) -> Json:
    """Every array needs `items`. A tuple's are any of its places."""
    items, kind = schema.get("items"), schema.get("type")
    if places := _listed(schema.get("prefixItems") or items):
        choices = places + ([items] if isinstance(items, dict) else [])
        distinct = list({to_json(choice): choice for choice in choices}.values())
        items = distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
    elif items is None and "array" not in (_listed(kind) or [kind]):
        return {}
    return {"items": _nested(items, for_gemini, depth)}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _kind(schema: Any) -> str:
    return str(schema.get("type", "value")) if isinstance(schema, dict) else "value"


def _saying(form: Json, words: str) -> Json:
    return form | {"description": f"{form.get('description', '')} {words}".strip()}


def _both(form: Json, other: Json) -> Json:
    merged = other | form
    if "description" in form and "description" in other:
        merged = _saying(merged, other["description"])
    if "properties" in form and "properties" in other:
        fields = form["properties"] | other["properties"]
        merged["properties"] = {n: f | form["properties"].get(n, {}) for n, f in fields.items()}
    if "required" in merged:
        merged["required"] = [*form.get("required", ()), *other.get("required", ())]
    return merged


def _without_choices(form: Json) -> Json:
    choices = [_without_choices(choice) for choice in form.get("anyOf", ())]
    return _both(form, _any_of(choices)) if choices else form


def _any_of(choices: list[Json]) -> Json:
    """One object with the fields of all the choices, which requires what each of them does."""
    variants: dict[str, dict[str, Json]] = {}
    for choice in choices:
        for name, field in choice.get("properties", {}).items():
            variants.setdefault(name, {})[to_json(field)] = field
    fields = {
        name: {"anyOf": list(each.values())} if len(each) > 1 else next(iter(each.values()))
        for name, each in variants.items()
    }
    needs = [choice.get("required", []) for choice in choices]
    always = [name for name in needs[0] if all(name in need for need in needs)]
    form = {"properties": fields, "required": always}
    groups = [" and ".join(str(name) for name in need if name not in always) for need in needs]
    return _saying(form, f"Give {', or '.join(groups)}.") if all(groups) else form


def _requiring_only_its_own(form: Json) -> Json:
    """Groq refuses `required` with no properties, and Gemini a name that is not among them."""
    required = [name for name in form.get("properties", ()) if name in form.get("required", ())]
    rest = {key: value for key, value in form.items() if key != "required"}
    return rest | {"required": required} if required else rest


def _for_gemini(form: Json) -> Json:
    """It takes one type, and only words as an enumeration."""
    values = _listed(form.get("enum"))
    if not all(isinstance(value, str) and value for value in values):
        form = _saying(form, f"One of {to_json(form.pop('enum'))}.")
    elif values:
        form = form | {"type": "string"}
    if kinds := _listed(form.get("type")):
        shared = {key: form.pop(key) for key in ("description", "default") if key in form}
        return shared | {
            "anyOf": [{"type": k} if k == "null" else form | {"type": k} for k in kinds]
        }
    return form
