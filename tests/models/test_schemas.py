"""What providers are told of a tool's arguments, and what becomes of a tool that one refuses."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import Http, call, error

from react_cli import ReactError, events
from react_cli.models.protocols.schemas import acceptable
from react_cli.tools.schema import compact

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(required=(), **fields):
    return {"type": "object", "properties": fields} | (
        {"required": list(required)} if required else {}
    )


def parts(form):
    yield form
    below = [*form.get("properties", {}).values(), *form.get("anyOf", ())]
    for each in (*below, form.get("items"), form.get("additionalProperties")):
        if isinstance(each, dict):
            yield from parts(each)


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ({}, record()),
        (record() | {"required": []}, record()),
        (record("ab", a=TEXT), record("a", a=TEXT)),
        (record(a={"anyOf": [True, TEXT]}, b=True, c=False), record(a={}, b={})),
        (record(a={"type": "array"}), record(a={"type": "array", "items": {}})),
        (
            record(a={"type": "array", "prefixItems": [TEXT, WHOLE], "items": False}),
            record(
                a={
                    "type": "array",
                    "items": {"anyOf": [TEXT, WHOLE]},
                    "description": "In order: string, integer.",
                }
            ),
        ),
        (
            {
                "oneOf": [
                    record("ka", k={"const": "x"}, a=TEXT),
                    record("kb", k={"const": "y"}, b=WHOLE),
                ]
            },
            record("k", k={"anyOf": [{"enum": ["x"]}, {"enum": ["y"]}]}, a=TEXT, b=WHOLE)
            | {"description": "Give a, or b."},
        ),
        (
            record(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
            record(a=TEXT, b=TEXT) | {"description": "Give a, or b."},
        ),
        ({"allOf": [record("a", a=TEXT), record("b", b=WHOLE)]}, record("ab", a=TEXT, b=WHOLE)),
        (record(a=TEXT, b={"$ref": "#/properties/a"}), record(a=TEXT, b=TEXT)),
        (record(child={"$ref": "#"}), record(child={"type": "object"})),
        (record(a={"$ref": "other.json#/a"}), record(a={})),
        (
            record(required=()) | {"additionalProperties": TEXT},
            record() | {"additionalProperties": TEXT},
        ),
    ],
)
def test_schemas_take_a_plain_form(original, expected):
    assert acceptable(compact(original)) == expected


def test_gemini_gets_only_the_keywords_that_it_knows():
    original = record(
        a={"type": "integer", "enum": [1, 2]}, b={"type": ["string", "null"], "format": "uri"}
    )
    assert acceptable(original | {"additionalProperties": False}, for_gemini=True) == record(
        a=WHOLE | {"description": "One of [1, 2]."}, b={"anyOf": [TEXT, {"type": "null"}]}
    )


def test_references_that_multiply_stay_small():
    names = {
        f"d{n}": record(**{k: {"$ref": f"#/$defs/d{n + 1}"} for k in "abcdef"}) for n in range(30)
    }
    assert len(json.dumps(acceptable(compact({"$ref": "#/$defs/d0", "$defs": names})))) < 100_000


NAMES = st.sampled_from("abc")
SCHEMAS = st.recursive(
    st.sampled_from([True, False, {}, TEXT, WHOLE, {"const": 1}, {"type": ["array", "null"]}]),
    lambda inner: st.one_of(
        st.builds(
            lambda f, r: record(r, **f), st.dictionaries(NAMES, inner), st.lists(NAMES, unique=True)
        ),
        st.builds(
            lambda k, c: {k: c},
            st.sampled_from(["anyOf", "oneOf", "allOf"]),
            st.lists(inner, min_size=1, max_size=3),
        ),
        st.builds(
            lambda c: {"type": "array", "prefixItems": c, "items": False},
            st.lists(inner, min_size=1, max_size=3),
        ),
    ),
    max_leaves=8,
).filter(lambda schema: isinstance(schema, dict))


@given(SCHEMAS, st.booleans())
def test_any_schema_keeps_every_providers_rules(original, for_gemini):
    before = json.dumps(original)
    form = acceptable(original, for_gemini)
    jsonschema.Draft202012Validator.check_schema(form)
    assert form["type"] == "object" and "anyOf" not in form and json.dumps(original) == before
    for part in parts(form):
        assert not part.keys() & {"oneOf", "allOf", "prefixItems", "$ref", "const"}
        assert part.get("required") != [] and {*part.get("required", ())} <= {
            *part.get("properties", ())
        }
        assert part.get("type") != "array" or "items" in part


def first(): ...
def odd(a: int): ...
def last(): ...


def offered(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


@pytest.mark.parametrize(
    "wording",
    [
        "Invalid schema for function 'odd': array schema missing items.",
        "invalid JSON schema for tool odd, tools[{}].function.parameters: no",
        "tools.{}.custom.input_schema: JSON schema is invalid",
        "Unknown name \"x\" at 'tools[0].function_declarations[{}].parameters': Cannot find field.",
        "JSON schema conversion failed",
    ],
)
def test_a_refused_tool_is_set_aside_by_name_and_the_others_go_on(model, agent, wording):
    def rule(body):
        if "odd" in offered(body):
            return error(400, wording.format(offered(body).index("odd")))
        return "Hi." if body["messages"][-1]["content"] == "Hello" else None

    model.rule = rule
    model.play(call("last"), "done")
    seen = list(agent(tools=[first, odd, last]).stream("go"))
    [notice] = [event for event in seen if isinstance(event, events.Notice)]
    assert notice.warning and "refuses odd" in notice.text
    assert seen[-1].result.calls[0].ok and offered(model.bodies[-1]) == ["first", "last"]
    assert "not available: odd" in model.bodies[-1]["messages"][0]["content"]


def test_no_tool_is_blamed_for_an_error_that_any_tool_brings(model, agent):
    model.rule = lambda body: Http(400, {"error": "The request does not match the schema"})
    with pytest.raises(ReactError, match="does not match"):
        agent(tools=[first, odd, last]).run("go")
    assert len(model.bodies) <= 4
