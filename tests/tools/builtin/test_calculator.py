from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import ToolError
from react_cli.tools.builtin.calculator import calculator
from react_cli.tools.builtin.words import word_count


@pytest.mark.parametrize(
    ("expression", "value"),
    {
        "0.1 + 0.2": "0.3", "234 * 17 / 3": "1326", "2^10": "1024", "6 × 7 ÷ 4": "10.5", "1,234,567 + 1": "1234568",
        "max(1,234)": "234", "max(1,000, 5)": "1000", "round(1,234.5)": "1235", "sqrt(1,600)": "40", "1/3": "0.333333333333333",
        "15% of 80": "12", "200 * 15%": "30", "10 % 3": "1", "10%3": "1", "-2^2": "-4", "2(3+4)": "14", "log10(1000)": "3", "5!": "120",
        "sin(pi)": "0", "cos(60°)": "0.5", "round(2.675, 2)": "2.68", "2**100": str(2**100), "1e3 + .5": "1000.5", "$12 x 3 =": "36",
        "007 + 1": "8", "sum([1, 2, 3])": "6", "2^0.5": "1.4142135623731", "1.05^30": "4.32194237515066", "+".join("1" * 900): "900",
    }.items(),
    ids=lambda text: text[:20],
)  # fmt: skip
def test_calculator(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9**9",
        "factorial(10^9)",
        "1e999999999",
        "1/0",
        "sqrt(-1)",
        "(-8)^0.5",
        "__import__('os')",
        "1,5 + 2",
        "(" * 999,
        "two",
        "'a'*9",
        "1 << 99",
        "",
    ],
)
def test_calculator_refuses(expression):
    with pytest.raises(ToolError):
        calculator(expression)


@given(*[st.decimals(-(10**9), 10**9, places=3)] * 3)
def test_calculator_is_exact_on_decimals(a, b, c):
    assert Fraction(calculator(f"{a:,} * ({b}) - {c}")) == Fraction(a) * Fraction(b) - Fraction(c)


@given(st.text("0123456789.,+-*/^%()!e sqrtmax'", max_size=14))
def test_calculator_gives_a_number_or_a_clear_error(expression):
    try:
        Fraction(calculator(expression))
    except ToolError as error:
        assert str(error).endswith(".")


def test_word_count():
    assert word_count(" to be — or\nnot, isn't it? ") == 6
