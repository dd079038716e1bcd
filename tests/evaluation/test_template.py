from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import ReactError
from react_cli.evaluation.template import Template, read_input
from react_cli.messages import Question

HEADER, CELLS = ["id", "Ticket Text", "Price ($)", "2024"], ["7", "hi {id}", "3", "x"]


@pytest.mark.parametrize(
    ("typed", "asked"),
    [
        ("{id}: {Ticket Text} {id}", "7: hi {id} 7"),
        ("{ticket_text} { ID }", "hi {id} 7"),
        ("{Price ($)} {2024}", "3 x"),
        ("{{id}} is {id}", "{id} is 7"),
        ('{id} as {"a": {"b": 1}} or {}', '7 as {"a": {"b": 1}} or {}'),
        ('{"n": {id}}', '{"n": 7}'),
        (r"{id} fits \d{3} or {1, 2} {", r"7 fits \d{3} or {1, 2} {"),
    ],
)
def test_braces(typed, asked):
    assert Template(Question(typed), HEADER, "t.csv").fill(CELLS).whole == asked


@given(st.text(), st.text())
def test_a_cell_goes_in_as_it_is_and_is_never_the_users_words(one, other):
    question = Template(Question("<{a}|{b}>"), ["a", "b"], "t.csv").fill([one, other])
    assert question.text == f"<{one}|{other}>"
    assert [each.text for each in question.passages if each.origin == "user"] == ["<{a}|{b}>"]


def test_with_no_gap_the_row_is_attached():
    template = Template(Question("Classify this"), ["id", "text"], "t.csv")
    assert template.fill(["7", "hi"]).attached == "id: 7\ntext: hi"
    assert "attached" in template.notes[0]


@pytest.mark.parametrize(
    ("typed", "said"),
    [("{txt}", "no column {txt}. It has {id}, {a}"), ("{a}", "2 columns"), ("{line}", ".txt")],
)
def test_a_gap_that_fits_no_one_column(typed, said):
    with pytest.raises(ReactError, match=said):
        Template(Question(typed), ["id", "a", "a"], "t.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_keeps_its_first_line_commas_and_quotes(encoding):
    Path("list.txt").write_bytes('a, b\r\n\r\n "é", d \r\n# e\r\nTotal'.encode(encoding))
    rows = read_input(Path("list.txt"), "{line}").rows
    assert [row.cells for row in rows] == [["a, b"], [' "é", d '], ["# e"], ["Total"]]


def test_text_is_a_table_if_the_question_names_a_column():
    Path("export.txt").write_text("id\ttext\n1\thi\n")
    assert read_input(Path("export.txt"), "{text}").header == ["id", "text"]
