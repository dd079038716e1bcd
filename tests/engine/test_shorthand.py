import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import ReactError
from react_cli.engine.answer import AnswerSchema
from react_cli.engine.shorthand import read_shorthand

TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("field", "schema"),
    [
        ("a", TEXT),
        ("a INT", {"type": "integer"}),
        ("a: float", {"type": "number"}),
        ("a list", {"type": "array", "items": TEXT}),
        ("a list[bool]", {"type": "array", "items": {"type": "boolean"}}),
        ("a low | very high", TEXT | {"enum": ["low", "very high"]}),
        ("a: x|y", TEXT | {"enum": ["x", "y"]}),
        ("a int?", {"anyOf": [{"type": "integer"}, {"type": "null"}]}),
        ('"a": the town (or city, if any)', TEXT | {"description": "the town (or city, if any)"}),
    ],
)
def test_fields(field, schema):
    read = read_shorthand(f"{field}, größe,")
    assert read["properties"] == {"a": schema, "größe": TEXT} and read["required"] == ["a", "größe"]


@pytest.mark.parametrize(
    ("text", "said"), [("a blob", "not a type"), ("a, a", "twice"), ("{'a'}", "JSON"), ("", "NAME")]
)
def test_mistakes_are_named(text, said):
    with pytest.raises(ReactError, match=said):
        read_shorthand(text)


@given(st.lists(st.sampled_from([*'ab ,:|?[]"{}', "int", "list"])).map("".join))
def test_any_text_is_a_schema_or_a_clear_error(text):
    try:
        assert isinstance(AnswerSchema(text).schema, dict)
    except ReactError as error:
        assert str(error).endswith(".")
