import pytest

from react_cli.evaluation.scoring import Case
from react_cli.messages import Question, Result


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("1326", "It is 1,326.", True),
        ("42", "420", False),
        ("-5", "5", False),
        ("33.33", "33.3333", True),
        ("12", "12 a day makes 84", False),
        ("3", "three", True),
        ("2000000", "2 million", True),
    ],
)
def test_matching_numbers(expected, answer, right):
    assert (
        Case("At 12 a day?", expected, "number").failure(Result(Question(""), answer)) is None
    ) == right
