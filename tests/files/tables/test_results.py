"""Descriptions, near misses, saved files and charts."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import ask
from servers import call

from react_cli import ToolError
from react_cli.files.tables.query import describe
from react_cli.files.tables.rows import read_rows
from react_cli.messages import split_notes
from react_cli.tools.builtin.data import query_data


@pytest.fixture(autouse=True)
def sales():
    Path("sales.csv").write_text(
        "region,amount,day,order\n"
        "South,5.5,2024-01-01,=1+1\nNorth,-7,2024-02-01,007\nNorth,12,2024-05-01,\n"
    )
    with closing(sqlite3.connect("sales.db")) as db:
        db.executescript(
            """CREATE TABLE sales (region TEXT, amount REAL);
            INSERT INTO sales VALUES ('South', 5.5), ('North', -7), ('North', 12)"""
        )


def test_a_description_has_types_ranges_and_commonest_values():
    start = "Table sales, 3 rows: region VARCHAR ('North', 'South'), amount DECIMAL"
    assert query_data("sales.csv") == (
        f"{start} (-7 to 12), day DATE (2024-01-01 to 2024-05-01), "
        "\"order\" VARCHAR ('=1+1', '007'; some NULL)"
    )
    assert describe("sales.csv").startswith(start)
    assert query_data("sales.db").endswith("('North', 'South'), amount REAL (-7 to 12)")


@pytest.mark.parametrize("file", ["sales.csv", "sales.db"])
def test_a_miss_says_what_is_there_and_what_is_near(file):
    found = query_data(file, "SELECT count(*) FROM sales WHERE region = 'Nroth' AND amount > 50")
    assert "Near 'Nroth': 'North'." in found and "amount holds -7 to 12" in found
    assert "(no rows)" in query_data(file, "SELECT * FROM sales WHERE region LIKE '%east%'")
    for sql, near in ("SELECT amont FROM sales", "amount"), ("SELECT * FROM sale", "sales"):
        with pytest.raises(ToolError, match=f"Did you mean {near}.\nTable sales: region"):
            query_data(file, sql)


def test_a_long_result_is_cut_with_a_note_and_saved_whole():
    sql = "SELECT * FROM range(1000)"
    text, notes = split_notes(query_data("sales.csv", sql))
    assert len(text.splitlines()) == 201 and "first 200 rows" in notes[0]
    assert query_data("sales.csv", sql, save_as="all.csv").startswith("Saved 1,000 rows in all.csv")
    assert len(read_rows(Path("all.csv")).rows) == 1000


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_a_saved_result_keeps_text_as_text(kind):
    said = query_data("sales.csv", "FROM sales;", save_as=f"out/r.{kind}")
    is_guarded = kind in ("csv", "tsv")
    assert ("leading '" in said) == is_guarded
    assert [row.cells for row in read_rows(Path(f"out/r.{kind}")).rows][:2] == [
        ["South", "5.5", "2024-01-01", "'" * is_guarded + "=1+1"],
        ["North", "-7", "2024-02-01", "007"],
    ]
    query_data("sales.db", "SELECT * FROM sales", save_as=f"s.{kind}")
    assert query_data(f"s.{kind}", "SELECT sum(amount) n FROM s") == "n\n10.5"


def test_saving_loses_no_digit_and_no_column():
    sql = "SELECT 1234567890123456789 a, 0.1::DOUBLE + 0.2 a"
    query_data("sales.csv", sql, save_as="r.json")
    assert json.loads(Path("r.json").read_text()) == [{"a": 1234567890123456789, "a_2": 0.1 + 0.2}]
    query_data("sales.csv", sql, save_as="r.xlsx")
    assert read_rows(Path("r.xlsx")).rows[0].cells[0] == "1234567890123456789"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"save_as": "sales.csv"}, "exists already"),
        ({"save_as": "../out.csv"}, "outside the working folder"),
        ({"save_as": ".config/out.csv"}, "hidden"),
        ({"save_as": "out.py"}, "must end in"),
        ({"save_as": "out.svg"}, "with a chart"),
        ({"save_as": "out.csv", "sql": "SELECT error('no') FROM sales"}, "no"),
        (
            {"save_as": "out.svg", "chart": "bar", "sql": "SELECT region FROM sales"},
            "then a number",
        ),
        ({"chart": "pie"}, "bar, line, scatter"),
    ],
)
def test_a_refused_save_writes_nothing(options, said):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(ToolError, match=said):
        query_data("sales.csv", **{"sql": "FROM sales"} | options)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_bars_are_in_proportion_on_both_sides_of_zero():
    lines = query_data("sales.csv", "SELECT region, amount FROM sales", chart="bar").splitlines()
    assert lines[:2] == ["```chart", "amount by region"] and lines[5:7] == ["```", "region,amount"]
    lengths = [line.count("█") / lines[4].count("█") * 12 for line in lines[2:5]]
    assert lengths == pytest.approx([5.5, 7, 12], abs=0.3)
    assert lines[3].rindex("█") + 1 == lines[4].index("█") and max(map(len, lines)) <= 76


@pytest.mark.parametrize("kind", ["bar", "line", "scatter"])
@pytest.mark.parametrize("along", ["day", "amount", "'<b>' || region"])
def test_a_chart_is_drawn_and_saved(kind, along):
    sql = f"SELECT {along} x, amount y FROM sales"
    drawn = query_data("sales.csv", sql, chart=kind, save_as="c.svg")
    assert drawn.count("•") == (0 if kind == "bar" else 3)
    texts = "".join(ElementTree.parse("c.svg").getroot().itertext())
    assert (
        "y by x" in texts and {"day": "2024-05-01", "amount": "0"}.get(along, "<b>South") in texts
    )


def test_a_chart_as_png_names_what_it_leaves_out():
    sql = "SELECT day, nullif(amount, 12) y, region FROM sales"
    notes = split_notes(query_data("sales.csv", sql, chart="line", save_as="c.png"))[1]
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert "region" in notes[0] and "1 row of" in notes[1]


def test_saving_needs_approval_and_notes_reach_the_user(model):
    Path("t.csv").write_text("item,n\na,10\nb,20\nTotal,30\n")
    saving = call("query_data", path="t.csv", sql="SELECT sum(n) n FROM t", save_as="sum.csv")
    model.play(saving, "No.", saving, "It is 30.")
    assert ask("Save the sum", code=3)["status"] == "refused" and not Path("sum.csv").exists()
    assert "line 4 ('Total, 30')" in " ".join(ask("Save the sum", "--yes")["notices"])
    assert Path("sum.csv").read_text() == "n\n30\n"


def test_secrets_stay_closed():
    key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----"
    Path("k.csv").write_text(key)
    Path("k.json").write_text(json.dumps([{"k": key}]))
    Path(".hidden.csv").write_text("n\n1")
    with closing(sqlite3.connect("k.db")) as db, db:
        db.execute("CREATE TABLE k AS SELECT ? k", [key])
    for file in ("k.csv", "k.json", "k.db"):
        with pytest.raises(ToolError, match="private key"):
            query_data(file, "SELECT * FROM k")
    for path, sql in (
        (".hidden.csv", ""),
        (".", "FROM '.hidden.csv'"),
        (".", "FROM read_text('k.csv')"),
    ):
        with pytest.raises(ToolError):
            query_data(path, sql)
    assert query_data(".hidden.csv", "FROM hidden", _typed=[".hidden.csv"]) == "n\n1"
