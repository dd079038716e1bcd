"""What lies past a long table's first rows counts as much as they do."""

import json
import tempfile
from pathlib import Path

import pytest

from react_cli import ToolError
from react_cli.files.tables import grid, kept, large, loading, table
from react_cli.messages import split_notes
from react_cli.tools.builtin.data import query_data

ROWS = [f"r{n},{n % 10},2020-01-{1 + n % 28:02},w" for n in range(1000)]


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(loading, "_LARGE", 1000)
    monkeypatch.setattr(kept, "_SMALLEST", 1000)
    monkeypatch.setattr(large, "_BLOCK", 2000)
    monkeypatch.setattr(grid, "_HEAD_CELLS", 400)
    monkeypatch.setattr(table, "_SAMPLE_CELLS", 400)


def write(middle=(), foot=(), end="\n", encoding="utf-8"):
    lines = ["k,n,d,x", *ROWS[:600], *middle, *ROWS[600:], *foot]
    Path("t.csv").write_bytes((end.join(lines) + end).encode(encoding))


@pytest.mark.parametrize(
    ("saved", "right", "said"),
    [
        ({}, "1000,4500", ""),
        ({"middle": [",,,", "  "], "end": "\r\n"}, "1000,4500", ""),
        ({"end": "\r"}, "1000,4500", ""),
        ({"encoding": "utf-16"}, "1000,4500", ""),
        ({"middle": ["é,1,,w"], "encoding": "cp1252"}, "1001,4501", "Windows-1252"),
        ({"middle": ["a,1,,w\r"]}, "1001,4501", ""),
        ({"middle": ["a,1.5,,w"]}, "1001,4501.5", ""),
        ({"middle": ["a,1.5,,w", *["a,0,,w"] * 3000, "a,0.125,,w"]}, "4002,4501.625", ""),
        ({"middle": ['a,"$1,000.50",,w']}, "1001,5500.5", "in $"),
        ({"middle": ["a,n/a,,w"]}, "1001,4500", "'n/a'"),
        ({"middle": ["k,n,d,x"]}, "1000,4500", "line 602"),
        ({"middle": ["North total,2700,,"]}, "1000,4500", "North total"),
        ({"middle": ["Total Wine,5,2020-01-01,w"]}, "1001,4505", ""),
        ({"middle": ["a,1"]}, "1001,4501", "fewer cells"),
        ({"middle": ['a,1,,"w']}, "1001,4501", "never closes"),
        ({"middle": ['a,1,,"w\nTotal\n,,,\nz"']}, "1001,4501", ""),
        ({"foot": ["Total for June,4500,,", "", "Source: ONS"]}, "1000,4500", "line 1004"),
        ({"foot": ["", "Suurin,9,,"]}, "1001,4509", "stands apart like a summary: line 1003"),
        ({"middle": [""]}, "1000,4500", ""),
        ({"foot": [",4500,,"]}, "1000,4500", "line 1002"),
        ({"foot": ["", "p,q,r,s", "a,1,2,3"]}, "1000,4500", "Another table"),
    ],
)
def test_an_odd_line_far_down(saved, right, said):
    write(**saved)
    text, notes = split_notes(query_data("t.csv", "SELECT count(*), sum(n) FROM t"))
    assert text.splitlines()[1] == right
    assert said in " ".join(notes) if said else not notes


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a,lots,,w", "'lots'"),
        ("a,007,,w", "'007'"),
        ("a,1,soon,w", "'soon'"),
        ("a,1,,w,z", "line 602.*more cells"),
        ('a,1,,"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B"', "private key"),
    ],
)
def test_a_spoiling_value_far_down(line, said):
    write([line])
    with pytest.raises(ToolError, match=said):
        query_data("t.csv", "SELECT sum(n), max(d) FROM t")


def test_the_last_row_can_settle_a_column():
    Path("t.csv").write_text("k,n,d\n" + "a,,01/02/2020\n" * 1000 + "b,7,25/02/2020\n")
    assert query_data("t.csv", "SELECT sum(n) n, min(d) d FROM t") == "n,d\n7,2020-02-01"


def test_words_that_differ_only_in_case_are_named_wherever_they_are():
    write(["a,1,,Oslo", "b,1,,OSLO"])
    found = query_data("t.csv", "SELECT count(DISTINCT x) n FROM t")
    assert found.startswith("n\n2") and "'OSLO' and 'Oslo' count as the same" in found


def test_a_later_run_reads_no_file_again_and_keeps_nothing_of_a_deleted_one(home, monkeypatch):
    write(["secret,1,,w"], foot=["Total,4501,,"])
    first = query_data("t.csv", sql := "SELECT sum(n) FROM t")
    [copy] = home.glob("cache/tables/*/0")
    assert b"secret" in copy.read_bytes() and not copy.parent.stat().st_mode & 0o077
    with monkeypatch.context() as later:
        later.setattr(kept, "_open", {})
        later.setattr(loading, "open_grid", None)
        assert query_data("t.csv", sql) == first
    monkeypatch.setattr(kept, "_open", {})
    copy.write_bytes(b"cut,1,,w")
    assert query_data("t.csv", sql) == first
    Path("t.csv").unlink()
    Path("other.csv").write_text("n\n1")
    query_data("other.csv")
    assert not list(home.glob("cache/tables/*"))


def test_nothing_is_saved_when_saving_is_off(home, monkeypatch):
    monkeypatch.setenv("REACT_NO_SAVE", "1")
    write(foot=["Total,4500,,"])
    assert "1,000 rows" in query_data("t.csv") and not home.exists()


def test_a_description_shows_the_type_that_the_whole_column_has():
    write(["a,2.5,,w"])
    assert "n DECIMAL (0 to 9)" in query_data("t.csv")


@pytest.mark.parametrize("form", ["list", "lines"])
def test_a_key_that_only_the_last_record_has(form):
    rows = [{"a": n} for n in range(1000)] + [{"a": 0.5, "b": {"c": 3}}]
    text = json.dumps(rows, indent=1) if form == "list" else "\n".join(map(json.dumps, rows))
    Path("t.json").write_text(text)
    assert query_data("t.json", "SELECT sum(a) a, max(b.c) c FROM t") == "a,c\n499500.5,3"


@pytest.mark.parametrize("can_reopen", {table._CAN_REOPEN, False})
def test_a_kept_table_follows_its_file_and_leaves_no_copy(can_reopen, monkeypatch, tmp_path):
    monkeypatch.setattr(table, "_CAN_REOPEN", can_reopen)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    (scratch / "react-tables-999999999-killed").mkdir(parents=True)
    for middle, rows in ([",,,"], 1000), ([",,,", "a,1,,w"], 1001):
        write(middle)
        for _ in range(2):
            assert query_data("t.csv", "SELECT count(*) n FROM t") == f"n\n{rows}"
    assert not list(scratch.iterdir())
