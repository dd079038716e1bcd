import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.evaluation.scoring import Case
from react_cli.messages import Question, Result


def is_right(question, expected, match, answer, status="answered"):
    return Case(question, expected, match).failure(Result(Question(""), answer, status)) is None


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("1326", "It is 1,326.", True), ("42", "420", False), ("-5", "5", False), ("33.33", "33.3333", True), ("12", "12 a day makes 84", False),
        ("3", "three", True), ("2000000", "2 million", True), ("84", "12 a day makes 84", True), ("12", "12", True), ("1500", "In 2024 it was 1,500.", True), ("42", "42. That is all.", True),
        ("3", "1. Mix\n2. Knead\n3. Bake\nIt takes 50 minutes.", False), ("50", "1. Mix\n2. Knead\n3. Bake\nIt takes 50 minutes.", True),
        ("5", "As Llama-5 I cannot tell.", False), ("2", "Forty-two.", False), ("42", "Forty-two.", True), ("23", "As of 2025-08-23 there are 41.", False),
        ("25%", "0.25", True), ("0.25", "25%", True), ("25", "25%", True), ("2500", "25%", False), ("$5", "€5", False), ("1", "No one knows.", False),
        ("42", "Either 41 or 42.", False), ("41", "Either 41 or 42.", False), ("42", "It is 50, not 42.", False), ("7", "12 × 7 = 84", False), ("84", "12 × 7 = 84", True),
        ("84", "84 (7 days, 2 weeks at most)", True), ("7", "84 (7 days)", False), ("84", "Over 7 days: **84**, or 90 at most.", True), ("84", "In 2024 it was 84.", True),
        ("84", "In 7 days, $\\boxed{84}$", True), ("1969", "In 1969, with 3 aboard.", True), ("18446744073709551616", "18446744073709551617", False),
    ],
)  # fmt: skip
def test_matching_numbers(expected, answer, right):
    assert is_right("At 12 a day?", expected, "number", answer) == right


@pytest.mark.parametrize(
    ("answer", "result", "other"),
    [
        ("There are 3 cats and 5 dogs.", "3", "5"),
        ("The shelter has 84 cats. That is 14 more than last week.", "84", "14"),
        ("First 16 arrived. Then 2 left.\nSo the shelter has 14 cats.", "14", "16"),
        ("The shelter took in 16 cats, and 2 left.\nAnswer: 14", "14", "16"),
        ("The shelter holds 84, up from 70.", "84", "70"),
        ("With 50 black and 34 white, that is 84.", "84", "50"),
        ("84 in all:\n- black: 50\n- white: 34", "84", "34"),
        ("Black: 50\nWhite: 34\nTotal: 84", "84", "50"),
    ],
)
def test_only_the_figure_given_as_the_result_counts(answer, result, other):
    question = "How many cats are in the shelter?"
    assert is_right(question, result, "number", answer)
    assert not is_right(question, other, "number", answer)


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("yes", "My eyes cannot see that.", False), ("possible", "That is impossible.", False), ("toxic", "It is non-toxic.", False), ("can", "I can't.", False),
        ("B", "The best option is D.", False), ("B", "I think **B**.", True), ("A", "A good choice is D.", False), ("B", "A, B or C", False), ("b", "(b)", True),
        ("no", "I have no idea.", False), ("no", "No, it is not.", True), ("Jane Austen", "It is **Jane**  Austen’s.", True), ("156 km", "1,156 km", False),
        ("Paris", "I cannot tell if it is Paris or Lyon.", False), ("Paris", "Paris.", True), ("東京", "首都は東京です", True), ("C++", "Use C++.", True),
        ("2025-08-23", "On 23 August 2025.", True), ("2025-08-23", "On 24 August 2025.", False), ("café", "The cafe\u0301.", True),
    ],
)  # fmt: skip
def test_matching_whole_words(expected, answer, right):
    assert is_right("Paris or Lyon?", expected, "contains", answer) == right


@pytest.mark.parametrize("status", ["stuck", "max_steps", "refused", "cut_off", "interrupted"])
def test_only_a_finished_answer_is_right(status):
    assert not is_right("q", "156", "number", "calculator last gave: 156", status)


@given(st.text("0123456789.,*()=+- \nab%", max_size=25))
def test_no_answer_is_right_for_two_numbers(answer):
    assert not (is_right("q", "3", "number", answer) and is_right("q", "7", "number", answer))
