import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import ToolError
from react_cli.messages import ToolSpec
from react_cli.tools.arguments import WrittenNumber, bind
from react_cli.tools.schema import compact, free_name


def spec(**schema):
    return ToolSpec("t", "", compact(schema))


def converted(kind, value):
    schema = kind if isinstance(kind, dict) else {"type": kind}
    return bind(spec(properties={"x": schema}, required=["x"]), {"x": value})["x"]


@pytest.mark.parametrize(
    ("kind", "value", "right"),
    [
        ("integer", " 7 ", 7), ("integer", 7.0, 7), ("integer", "1,234,567", 1234567),
        ("number", "1.234", 1.234), ("number", "1,234.5", 1234.5), ("number", "-2e3", -2000.0),
        ("number", "9007199254740993", 9007199254740993), ("boolean", "False", False),
        ("string", WrittenNumber("3.10"), "3.10"), ("string", 7, "7"), ("string", " a ", " a "),
        (["integer", "string"], "7", "7"), (["integer", "null"], "None", None),
        ({"type": "array", "items": {"type": "integer"}}, '["1", 2]', [1, 2]),
        ({"anyOf": [True, {"type": "null"}]}, {"a": 1}, {"a": 1}),
        ({"type": "object", "properties": {"n": {"type": "integer"}}}, {"n": "2"}, {"n": 2}),
    ],
)  # fmt: skip
def test_a_value_is_converted_to_its_declared_type(kind, value, right):
    assert repr(converted(kind, value)) == repr(right)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("integer", "1,234"), ("number", "1,234"), ("number", "3,5"), ("integer", 2.5),
        ("integer", True), ("number", "nan"), ("number", float("inf")), ("number", "5 kg"),
        ("string", True), ("string", ["a"]), ("boolean", 2), ("array", "a, b"),
    ],
)  # fmt: skip
def test_nothing_is_guessed(kind, value):
    with pytest.raises(ToolError, match="x must be"):
        converted(kind, value)


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False), st.text())
def test_a_value_of_the_right_type_is_never_changed(number, text):
    assert repr(converted("number", number)) == repr(number) and converted("string", text) == text
    assert converted("number", repr(number)) == number


def test_right_types_load_no_validator():
    code = """
import sys
from react_cli.messages import ToolSpec
from react_cli.tools.arguments import bind
bind(ToolSpec("t", "", {"properties": {"a": {"type": "number"}, "b": {"type": "array", "items": {"type": "string"}}}}), {"a": 1, "b": ["x"]})
assert not {"pydantic", "pydantic_core", "jsonschema"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf", "allOf"])
def test_arguments_may_be_declared_in_branches(keyword):
    branches = [{"properties": {name: {"type": "integer"}}} for name in ("code", "ref")]
    assert bind(spec(**{keyword: branches}), {"code": "7"}) == {"code": 7}
    with pytest.raises(ToolError, match="no argument 'other'"):
        bind(spec(**{keyword: branches}), {"other": 1})


def test_an_open_schema_takes_names_as_they_are():
    for args in ({"params": {"a": 1}}, {"_id": 1, "name": "t"}):
        assert bind(spec(additionalProperties=True), args) == args


def test_references_are_written_out_wherever_they_point():
    properties = {
        "title": {"type": "integer", "minimum": 1},
        "to": {"$ref": "#/properties/title"},
        "child": {"$ref": "#"},
        "far": {"$ref": "https://example.com/a.json"},
    }
    found = spec(type="object", properties=properties).properties
    assert found == properties | {"to": properties["title"], "child": {"type": "object"}, "far": {}}


def test_references_that_multiply_stay_small():
    levels = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    assert len(str(compact({"$defs": levels, "$ref": "#/$defs/d0"}))) < 50_000


def test_long_names_stay_distinct():
    assert free_name("a" * 70, {"a" * 64}) == "a" * 62 + "_2"
