from datetime import date
from pathlib import Path

import pytest

from react_cli import ReactError
from react_cli.evaluation.cases import read_cases
from react_cli.files.tables.save import write_rows
from react_cli.messages import Question, Result


@pytest.mark.parametrize(
    "saved",
    [
        'My tests;;\r\n\r\nQuestion;Expected Answer;\r\n"Café; how much?";2,5;\r\n;;\r\n'.encode(
            "cp1252"
        ),
        '\n{"Question": "Café; how much?", "answer": 2.5}\r\n\r\n'.encode("utf-8-sig"),
        "question\texpected\nCafé; how much?\t2.5".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(saved):
    Path("t").write_bytes(saved)
    [case] = read_cases(Path("t"))
    assert (
        case.question == "Café; how much?"
        and case.failure(Result(Question(""), "€2.50", "answered")) is None
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,b\n1,2", "line 2: each row needs"),
        ('{"question": "q", "expected": "(", "match": "regex"}', "record 1"),
        ('\n\n{"question": oops', "line 3"),
        ("", "empty"),
        ("question,expected", "no rows"),
        ("question,expected\nq,01/02/2025", "line 2: 01/02/2025 may be day first"),
        ("question,expected\nq,1\nHi, you,2", "line 3 .* more cells"),
        ("question;expected\nq;1.234", "line 2: 1.234 can be read two ways"),
    ],
)
def test_a_bad_table_names_the_line(text, said):
    (table := Path("t.jsonl" if "{" in text else "t.csv")).write_text(text)
    with pytest.raises(ReactError, match=said):
        read_cases(table)


def test_a_spreadsheets_date_is_a_date_and_its_bare_serial_is_named():
    rows = [["When?", date(2024, 3, 1)], ["When?", 45352]]
    write_rows(Path("t.xlsx"), ["question", "expected"], rows)
    formatted, bare = read_cases(Path("t.xlsx"))
    result = Result(Question(""), "On 1 March 2024.", "answered")
    assert formatted.failure(result) is None
    assert "a spreadsheet's number for 2024-03-01" in bare.failure(result)
