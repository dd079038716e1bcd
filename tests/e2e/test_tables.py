"""Tables and documents from an office program, through the real command."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT, ask, react
from servers import call, calls, say

SQL = "SELECT region, sum(amount) amount FROM sales GROUP BY 1 ORDER BY 1"


@pytest.fixture(autouse=True)
def saved(home):
    shutil.copytree(ROOT / "tests/files/saved", ".", dirs_exist_ok=True)


def test_a_result_is_drawn_and_saved_only_after_approval(model):
    query = {"path": "book.ods", "sql": SQL}
    model.play(call("query_data", **query, save_as="r.csv"), say("Refused."))
    assert "--yes" in react("ask", "Sum the sales.", code=3).stderr and not Path("r.csv").exists()
    drawn = query | {"save_as": "r.png", "chart": "bar"}
    model.play(calls(("query_data", query | {"save_as": "r.csv"}), ("query_data", drawn)))
    model.play(say("North took 31.425."))
    assert "█" in react("ask", "--yes", "--strict", "Sum the sales.").stderr
    assert Path("r.csv").read_text() == "Region,amount\nNorth,31.425\nSouth,1169.7\n"
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["docx", "odt", "pdf"])
def test_an_attached_document_arrives_as_text(model, kind):
    model.play(say("It is 7731."))
    assert not ask(f"What is the gate code in @lease.{kind}?")["unsourced"]
    assert "Gate code 7731" in model.bodies[0]["messages"][-1]["content"]


@pytest.mark.parametrize(("options", "copies"), [(["--no-save"], 0), ([], 1)])
def test_a_large_table_is_cached_unless_saving_is_off(model, home, options, copies):
    Path("t.csv").write_text("Title\nk,n\n" + "a,1\n" * 30_000)
    model.play(call("query_data", path="t.csv", sql="SELECT sum(n) FROM t"), say("30000"))
    assert not ask(*options, "What is the sum?")["unsourced"]
    assert len(list(home.glob("cache/tables/*"))) == copies
