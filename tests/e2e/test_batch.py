import csv
import io
import json
import signal
import threading
from datetime import date
from pathlib import Path

import pytest
from conftest import eventually, react, start
from servers import Sse, call, error, say

from react_cli.files.tables.rows import read_rows
from react_cli.files.tables.save import write_rows

EACH = ["ask", "--each", "t.csv", "Say {text}", "-o", "out.csv"]


def asked(body):
    return body["messages"][1]["content"].partition("Say ")[2].split("\n\nYour final")[0]


def echo(body):
    return asked(body).upper()


def table(*texts):
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])


def written(*columns):
    with open("out.csv", newline="") as file:
        return [tuple(map(row.get, columns)) for row in csv.DictReader(file)]


def test_the_output_keeps_the_order_and_adds_the_fields(model):
    table("slow", "b", "b")
    model.rule = lambda body: Sse(
        [0.3 * (asked(body) == "slow"), *say(f'{{"topic": "{echo(body)}", "urgent": true}}').items]
    )
    done = react(*EACH, "--schema", "topic, urgent bool", "--concurrency", 3)
    assert Path("out.csv").read_text().splitlines() == [
        "id,text,topic,urgent,status,unsourced,notices",
        "0,slow,SLOW,true,answered,,",
        "1,b,B,true,answered,,",
        "2,b,B,true,answered,,",
    ]
    assert done.stdout == "" and "3 rows in out.csv: 3 answered" in done.stderr


def test_cells_come_back_as_they_were(model):
    texts = [" spaced ", "007", 'a,"b"\r\nc', "@ada hi", "- milk", "{id}", "", "# urgent", "Total"]
    table(*texts)
    model.rule = lambda body: "=1+1"
    react(*EACH)
    assert written("text", "answer") == [(text, "'=1+1") for text in texts]


def test_records_keep_their_types(model):
    records = [{"n": 1.5, "text": "a", "tags": ["x"]}, {"n": None, "text": "007", "tags": []}]
    Path("t.json").write_text(json.dumps(records))
    model.rule = echo
    lines = react("ask", "--each", "t.json", "Say {text}", "--jsonl").stdout.splitlines()
    assert [{key: json.loads(line)[key] for key in records[0]} for line in lines] == records


def test_a_workbook_in_and_out(model):
    write_rows(Path("t.xlsx"), ["n", "day", "text"], [[2.5, date(2024, 3, 1), "007"]])
    model.rule = lambda body: "=A1"
    react("ask", "--each", "t.xlsx", "Say {text}", "-o", "out.xlsx")
    rows = read_rows(Path("out.xlsx"), whole=True).rows
    assert rows[0].values[:5] == [2.5, date(2024, 3, 1), "007", "=A1", "answered"]


def test_lines_piped_in_and_a_table_printed(model):
    model.rule = echo
    printed = react("ask", "--each", "-", "Say {line}", stdin="a, b\n\nc\n").stdout
    assert [row[:2] for row in csv.reader(io.StringIO(printed))] == [
        ["line", "answer"],
        ["a, b", "A, B"],
        ["c", "C"],
    ]


def test_no_column_is_replaced(model):
    Path("t.csv").write_text("text,Status\na,open\n")
    model.rule = lambda body: '{"text": "A", "notices": "none"}'
    assert "ours is run_status" in react(*EACH, "--schema", "text, notices").stderr
    assert Path("out.csv").read_text().splitlines() == [
        "text,Status,answer_text,notices,run_status,unsourced,run_notices",
        "a,open,A,none,answered,,",
    ]


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["Say {txt}"], 1, "no column {txt}"),
        (["Say {text}", "-o", "./t.csv"], 1, "is the input"),
        (["Say {text}", "-o", "old.csv"], 1, "exists already"),
        (["Say {text}", "-o", "old.csv/new.csv"], 1, "Cannot write"),
        (["Say {text}", "-o", "out.doc"], 2, ".xlsx"),
        (["Say {text}", "-c"], 2, "--continue"),
        ([], 2, "give a question"),
    ],
)
def test_a_mistake_costs_nothing(model, words, code, said):
    table("a")
    Path("old.csv").write_text("mine")
    assert said in react("ask", "--each", "t.csv", *words, code=code).stderr
    assert not model.bodies and Path("old.csv").read_text() == "mine"


def test_a_failed_row_stops_no_other_and_alone_is_asked_again(model):
    table("bad", "b", "c")
    model.rule = lambda body: error(400, "not that") if asked(body) == "bad" else echo(body)
    assert "Line 2 failed" in react(*EACH, "--concurrency", 1, code=1).stderr
    assert written("answer", "status") == [("", "error"), ("B", "answered"), ("C", "answered")]
    assert "not that" in written("notices")[0][0]
    table("c", "mended", "b")
    model.requests.clear()
    react(*EACH)
    assert written("answer") == [("C",), ("MENDED",), ("B",)] and len(model.bodies) == 1


def test_an_output_that_the_user_has_edited_is_not_replaced(model):
    table("bad")
    model.rule = lambda body: error(400, "not that")
    react(*EACH, code=1)
    Path("out.csv").write_text("mine")
    assert "exists already" in react(*EACH, code=1).stderr


def test_a_wrong_key_ends_the_batch_at_once(model):
    table(*"abcdefgh")
    model.rule = lambda body: error(401, "bad key")
    assert react(*EACH, "--concurrency", 2, code=1).stderr.count("API key") == 1
    assert len(model.bodies) <= 2 and not Path("out.csv").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_finished_row_is_paid_for_twice_and_none_is_left_behind(model, home, how):
    table("zebra", "b", "hangs", "hangs", "e")
    model.rule = lambda body: Sse([30]) if asked(body) == "hangs" else echo(body)
    command = [*EACH, "--concurrency", "2", "--no-save"]
    process = start(*command)
    eventually(lambda: len(model.bodies) == 4)
    assert "under way" in react(*command, code=1).stderr
    process.send_signal(how)
    assert process.wait() in (130, -signal.SIGKILL)
    if how == signal.SIGINT:
        assert written("status") == [("answered",)] * 2 + [("interrupted",)] * 3
    model.rule = echo
    assert "Going on after 2" in react(*command).stderr
    assert sorted(map(asked, model.bodies[4:])) == ["e", "hangs", "hangs"]
    assert written("answer") == [("ZEBRA",), ("B",), ("HANGS",), ("HANGS",), ("E",)]
    assert not [f for f in home.rglob("*") if f.is_file() and b"zebra" in f.read_bytes().lower()]


def test_rows_run_side_by_side_with_tools(model, plugin):
    plugin("length", 'def length(text: str) -> int:\n    """Count."""\n    return len(text) * 111')
    table("a", "bb", "ccc")
    together = threading.Barrier(3, timeout=60)

    def rule(body):
        if (last := body["messages"][-1])["role"] == "tool":
            return f"It is {last['content']}, or 7391."
        together.wait()
        return call("length", text=asked(body))

    model.rule = rule
    react(*EACH)
    assert written("answer", "unsourced") == [
        (f"It is {n}, or 7391.", "7391") for n in (111, 222, 333)
    ]


def test_a_rows_text_opens_nothing_but_the_questions_does(model, web):
    web.routes = {"/mine": "my page", "/theirs": "their page"}
    Path(".hidden").write_text("private")
    Path("plain.txt").write_text("unasked")
    Path("guide.txt").write_text("the guide")
    table(f"{web.origin}/theirs .hidden @plain.txt")
    model.play(
        call("fetch_url", url=f"{web.origin}/theirs"),
        call("read_file", path=".hidden"),
        call("fetch_url", url=f"{web.origin}/mine"),
        "Done.",
    )
    react(
        "ask", "--each", "t.csv", f"@guide.txt {web.origin}/mine {{text}}", "-o", "out.csv", code=3
    )
    sent = json.dumps(model.bodies[-1]["messages"][1:])
    assert "the guide" in sent and "my page" in sent
    assert "private" not in sent and "unasked" not in sent
    assert [each.path for each in web.requests] == ["/mine"] and written("status") == [("refused",)]


def test_the_bar_shows_the_cost_so_far(model, terminal):
    table("a", "hangs")
    usage = {"prompt_tokens": 900, "completion_tokens": 1, "cost": 0.25}
    model.rule = lambda body: Sse([30]) if asked(body) == "hangs" else say("A", usage=usage)
    screen = terminal(*EACH)
    screen.expect("1/2 cost $0.2500")
    screen.send("\x03")
    assert screen.exit_code() == 130 and "Run the same command" in screen.text


def test_a_rule_spares_the_approval_but_opens_no_private_address(model, web):
    web.routes = {"/page": "the page"}
    table(f"{web.origin}/page")
    model.play(call("fetch_url", url=f"{web.origin}/page"), "Done.")
    react(*EACH, "--allow", f"fetch_url({web.origin}/*)")
    assert "private address" in model.bodies[-1]["messages"][-1]["content"]
    assert not web.requests and written("status") == [("answered",)]


def test_answers_that_a_sheet_cannot_hold_go_to_another_file_for_free(model):
    table("a")
    model.rule = lambda body: say("long " * 8000, size=50_000)
    assert "answers are kept" in react(*EACH[:-1], "out.xlsx", code=1).stderr
    react(*EACH)
    assert written("status") == [("answered",)] and len(model.bodies) == 1


def test_fresh_asks_every_row_again(model):
    table("a", "bad")
    model.rule = lambda body: error(400, "not that") if asked(body) == "bad" else "old"
    react(*EACH, code=1)
    model.rule = lambda body: "new"
    react(*EACH, "--fresh")
    assert written("answer") == [("new",), ("new",)]
