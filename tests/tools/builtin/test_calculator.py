from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import ToolError
from react_cli.messages import split_notes
from react_cli.tools.builtin.calculator import calculator
from react_cli.tools.builtin.words import word_count


@pytest.mark.parametrize(
    ("expression", "value"),
    {
        "0.1 + 0.2": "0.3", "234 * 17 / 3": "1326", "2^10": "1024", "6 × 7 ÷ 4": "10.5", "1,234,567 + 1": "1234568",
        "max(1,234)": "234", "max(1,000, 5)": "1000", "round(1,234.5)": "1235", "sqrt(1,600)": "40", "1/3": "0.333333333333333",
        "15% of 80": "12", "200 * 15%": "30", "10 % 3": "1", "10%3": "1", "-2^2": "-4", "2(3+4)": "14", "log10(1000)": "3", "5!": "120",
        "sin(pi)": "0", "cos(60°)": "0.5", "round(2.675, 2)": "2.68", "2**100": str(2**100), "1e3 + .5": "1000.5", "$12 x 3 =": "36",
        "max(100,200.5)": "200.5", "max(1,000, 2,500)": "2500", "round(1,234.567, 2)": "1234.57", "1 000 + 5": "1005", "100 * (1 + 5%)": "105", "10% + 25%": "0.35",
        "2027-03-01 - 2027-01-03": "57 days", "2025-12-24-2025-11-10": "44 days", "March 1, 2027 - 3 Jan 2027": "57 days", "2024-10": "2014", "2025 - 12 - 24": "1989",
        "2026-03-15 + 90 days": "2026-06-13 (Saturday)", "2026-03-15 - 1 year 2 months": "2025-01-15 (Wednesday)", "(2027-03-01 - 2027-01-04) in weeks": "8",
        "17:45 - 8:30": "9 hours 15 minutes", "11:30 pm + 1h 45min": "01:15 (+1 day)", "2026-01-02T06:00 - 2026-01-01 22:30": "7 hours 30 minutes",
        "3 * 40 hours": "120 hours", "2 weeks / 4 days": "3.5", "today + 3 days - today": "3 days", "abs(2027-01-03 - 2027-01-04)": "1 day",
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
        "1 1/2 + 2",
        "12 34",
        "factorial(10^9)",
        "1e999999999",
        "1/0",
        "sqrt(-1)",
        "(-8)^0.5",
        "__import__('os')",
        "1,5 + 2",
        "(" * 999,
        "two",
        "max(250,400, 90)",
        "25% + 80",
        "6/2(1+2)",
        "$5 + €3",
        "01/02/2025 - 01/01/2025",
        "2025-02-30 - 2025-01-01",
        "2025-12 - 2025-11",
        "2025-01-01 + 30",
        "March 3 + 2 days",
        "06:00 - 22:00",
        "1:30 + 2:45",
        "45 days in months",
        "2025-05-01T22:00:00-07:00 - 2025-05-01",
        "2025-01-01 + 9999 years",
        "'a'*9",
        "1 << 99",
        "",
    ],
)
def test_calculator_refuses(expression):
    with pytest.raises(ToolError):
        calculator(expression)


@pytest.mark.parametrize(
    ("expression", "value", "note"),
    [
        ("80 + 25%", "100", "25% of 80"),
        ("80 - 25 %", "60", "25% of 80"),
        ("log(1)", "0", "natural"),
        ("round(sin(30))", "-1", "radians"),
        ("2026-01-31 + 1 month", "2026-02-28 (Saturday)", "last day"),
    ],
)
def test_calculator_says_how_it_read(expression, value, note):
    result, [said] = split_notes(calculator(expression))
    assert result == value and note in said


@given(*[st.dates(date(1500, 1, 1), date(2999, 1, 1))] * 2)
def test_calculator_counts_the_days_between_any_dates(start, end):
    days = calculator(f"{end} - {start}")
    assert int(days.split()[0]) == (end - start).days
    assert calculator(f"{start} + {days}").startswith(str(end))


PIECES = "2026-01-31 9:30 today 2 1e999 days months in + - * / ^ % ( ) , max sqrt round"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_dates_give_a_result_or_a_clear_error(expression):
    try:
        assert "_" not in calculator(expression)
    except ToolError as error:
        assert str(error).endswith(".")


@given(*[st.decimals(-(10**9), 10**9, places=3)] * 3)
def test_calculator_is_exact_on_decimals(a, b, c):
    assert Fraction(calculator(f"{a:,} * ({b}) - {c}")) == Fraction(a) * Fraction(b) - Fraction(c)


@given(st.text("0123456789.,+-*/^%()!e sqrtmax'", max_size=14))
def test_calculator_gives_a_number_or_a_clear_error(expression):
    try:
        found = calculator(expression).split()[0]
        (date.fromisoformat if found.count("-") == 2 and "e" not in found else Fraction)(found)
    except ToolError as error:
        assert str(error).endswith(".")


def test_word_count():
    assert word_count(" to be — or\nnot, isn't it? ") == 6
