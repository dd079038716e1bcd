from decimal import Decimal

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.files.numbers import (
    NUMBER_WITH,
    find_numbers,
    find_spelled_numbers,
    read_number,
    readings,
)


@pytest.mark.parametrize(
    ("text", "amounts"),
    {
        "1,234.5 or 1.234,5 or 1 234,5 or 1'234.5": "1234.5 " * 4, "12,34,567": "1234567", "1.234.567": "1234567", "3,5 kg": "3.5",
        "1,2,3": "1 2 3", "3.5,4.5": "3.5 4.5", "1,234 and 1.234": "1234 1.234", "0,125": "0.125", "1.5e6, .5": "1500000 .5",
        "-5, −$6, £-7, 8-9, minus 3": "-5 -6 -7 8 9 -3", "8% or 8 per cent": ".08 .08", "$5m, 5m, 5 Mio., 5万": "5e6 5 5e6 5e4",
        "It is 5. Then 6,": "5 6", "5 miles": "5",
    }.items(),
)  # fmt: skip
def test_numbers_in_text(text, amounts):
    assert [n.amount for n in find_numbers(text)] == [*map(Decimal, amounts.split())]


@pytest.mark.parametrize(
    ("text", "amounts"),
    {
        "Forty-two.": [42], "two hundred and six": [206], "a million": [10**6], "two dozen": [24], "one, two three": [1, 2, 3],
        "three thousand four hundred": [3400], "someone often": [], "sixteen": [16], "minus four": [-4],
    }.items(),
)  # fmt: skip
def test_numbers_in_words(text, amounts):
    assert [n.amount for n in find_spelled_numbers(text)] == amounts


def test_a_whole_text_as_a_number():
    assert readings("1,234") == {".": 1234, ",": Decimal("1.234")}
    assert readings("−1,5") == {",": Decimal("-1.5")}
    with pytest.raises(ValueError, match="not a number"):
        read_number("1,5")


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_dialect_is_read_back(value, marks):
    written = f"{value:,}".translate(str.maketrans(",.", marks))
    assert read_number(written, marks[1]) == value
    assert [number.amount for number in find_numbers(f"It is {written}.")] == [value]


@given(st.text("0123456789.,e -'%", max_size=20))
def test_a_number_is_where_it_says(text):
    assert all(text[n.start : n.end] == n.text for n in find_numbers(text))


def test_duckdb_reads_the_same_syntax():
    for text in ("1,234.5", "1.234,5", "−1\u00a0234", "1,2,3", "1’000"):
        for mark, pattern in NUMBER_WITH.items():
            [fits] = duckdb.execute("SELECT regexp_full_match(?, ?)", [text, pattern]).fetchone()
            assert fits == (mark in readings(text))
