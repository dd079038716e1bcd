import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.engine.receipts import find_receipts, sources_of
from react_cli.messages import Question, Result, Step, ToolResult


def unsourced(answer, observation):
    return [r.text for r in find_receipts(answer, iter([("step 1", observation)])) if not r.source]


@pytest.mark.parametrize(
    ("answer", "observation"),
    [
        ("4,653,333.33", "4653333.33333333"), ("about 14 million", "13,960,000"), ("14,000,000", "13960000"), ("13,960,000", "13.96 million"),
        ("12.5%", "0.125"), ("0.15", "15%"), ("down 5", "-5"), ("1.234,5", "1234.5"), ("1 326", "1326"), ("$1.2M", "1200000"), ("66.66", "66.6667"),
        ("250", "id,n\n7,250"), ("3 of them", "three"), ("January 2, 2027 at 9:05", "2027-01-02T09:05"), ("31°C", "31.2°C"), ("1.5e6", "1500000"),
        ("1. one\n2) two\n**3.** `x = 99`\n```\n77\n```\nH2O, as in step 4 [5]", ""), ("(see https://a.test/p_(1)?x=9).", "at http://www.a.test/p_(1)?x=9"),
    ],
)  # fmt: skip
def test_found(answer, observation):
    assert unsourced(answer, observation) == []


@pytest.mark.parametrize(
    ("answer", "observation", "missing"),
    [
        ("1,327", "1326", ["1,327"]),
        ("100", "60", ["100"]),
        ("32", "1326", ["32"]),
        ("`9.5%` and 2", "2", ["9.5%"]),
        ("15 million", "13,960,000", ["15 million"]),
        ("https://a.test/b.", "https://a.test/bc", ["https://a.test/b"]),
    ],
)
def test_found_nowhere(answer, observation, missing):
    assert unsourced(answer, observation) == missing


def test_failed_calls_are_no_source_and_earlier_turns_are():
    def turn(text, observation, ok):
        return Result(
            Question(text),
            steps=(Step(calls=(ToolResult("t", {}, observation=observation, ok=ok),)),),
        )

    receipts = find_receipts(
        "11, 22, 33", sources_of([turn("q", "11", True), turn("22?", "33", False)])
    )
    assert [receipt.source for receipt in receipts] == ["step 1 of turn 1", "your question", None]


@given(st.floats(0.01, 1e12), st.integers(0, 4), st.sampled_from(["", ","]))
def test_any_rounding_of_a_result_is_found(value, places, separator):
    assert unsourced(f"It is {value:{separator}.{places}f}.", f"result: {value!r}") == []


@given(st.text("0123456789.,e %-`\n", max_size=30))
def test_a_text_is_its_own_source(text):
    assert unsourced(text, text) == []
