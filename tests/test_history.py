"""Saved conversations, `react replay` and `react eval`."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ask, eventually, react, start
from servers import Sse, call

from react_cli import ReactError
from react_cli.evaluation.case_files import read_cases
from react_cli.evaluation.cases import Case
from react_cli.history.store import Store
from react_cli.messages import Question, Result


def test_list_show_search_export_and_delete(model, home, monkeypatch):
    monkeypatch.setenv("REACT_API_KEY", "very-secret-key")
    model.play(call("word_count", text="quokka very"), "Two.", "Other.", "Unsaved.")
    saved = ask("Count, very-secret-key")["conversation"]
    ask("Something else")
    assert ask("--no-save", "x")["conversation"] is None
    assert (home / "history.db").stat().st_mode & 0o777 == 0o600
    assert react("history", "list").stdout.splitlines()[1].startswith(saved)
    assert [
        each["id"] for each in json.loads(react("history", "search", "--json", 'quok "(').stdout)
    ] == [saved]
    assert "Observation: 2" in react("history", "show", saved[:6]).stdout
    assert (
        json.loads(react("history", "export", saved, "--format", "json").stdout)["turns"][0][
            "answer"
        ]
        == "Two."
    )
    assert b"very-secret-key" not in (home / "history.db").read_bytes()
    react("history", "delete", saved)
    assert "react history list" in react("history", "show", saved, code=1).stderr
    assert b"quokka" not in (home / "history.db").read_bytes()


def test_eight_processes_write_at_once():
    script = """
from react_cli.history.store import *
from react_cli.messages import *
store = Store()
saved, turn = store.begin_turn(None, Result(Question("q")))
for n in range(25): store.add_step(saved, turn, Step(str(n)))
"""
    assert [
        p.wait() for p in [subprocess.Popen([sys.executable, "-c", script]) for _ in range(8)]
    ] == [0] * 8
    store = Store()
    assert [len(store.load(each.id).turns[0].steps) for each in store.recent(99)] == [25] * 8


def test_a_damaged_store_is_kept_and_costs_no_answer(model, home):
    home.mkdir()
    (home / "history.db").write_bytes(junk := b"not a database" * 999)
    model.play("fine")
    done = react("ask", "-q", "go")
    assert done.stdout == "fine\n" and "damaged" in done.stderr
    assert (home / "history.db").read_bytes() == junk


def test_a_full_disk_costs_no_answer(model, agent):
    model.play("first", "second " * 9999)
    talk = agent(save=True)
    talk.run("one")
    talk.journal.store._connection.execute("PRAGMA max_page_count = 1")
    *_, warning, finished = talk.stream("two")
    assert "disk is full" in warning.text and finished.result.status == "answered"


def test_a_store_from_a_newer_version_is_left_alone(home):
    home.mkdir()
    sqlite3.connect(home / "history.db").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(ReactError, match="newer"):
        Store().recent(1)


def test_format_1_opens_whole(home):
    home.mkdir()
    with sqlite3.connect(home / "history.db") as db:
        db.executescript(Path(__file__).with_name("history_format_1.sql").read_text())
    [turn] = Store().load().turns
    assert (turn.question.text, turn.calls[0].observation, turn.answer) == (
        "6*7?",
        "42",
        "It is 42.",
    )


def test_undo_and_summaries_last(model, agent):
    model.play("a", "b", "They spoke of one.", "c")
    talk = agent(save=True)
    talk.run("one")
    talk.run("two")
    talk.journal.undo()
    talk.compact()
    later = agent(save=True)
    later.resume()
    later.run("three")
    assert [turn.answer for turn in later.turns] == ["a", "c"]
    assert len(model.bodies[-1]["messages"]) == 2 and "They spoke of one." in str(model.bodies[-1])


def test_replay_has_no_effects_and_live_tools_catch_a_change(model, plugin, home, monkeypatch):
    plugin("price", "def price(item: str):\n    open('ran', 'a').write('x'); return 5")
    model.play(call("price", item="tea"), "It costs 5.")
    saved = ask("go")["conversation"]
    react("history", "export", "-o", "run.json")
    monkeypatch.setenv("REACT_MODEL", "openai")
    assert react("replay", saved).stdout == "It costs 5.\n" and Path("ran").read_text() == "x"
    react("replay", "run.json", "--live-tools")
    plugin("price", "def price(item: str): return 66")
    assert "today:    66" in react("replay", "run.json", "--live-tools", code=1).stderr
    assert len(model.bodies) == 2
    shutil.copy("ran", "bad.json")
    assert "not valid JSON" in react("replay", "bad.json", code=1).stderr


TABLE = "question,expected,match,tools\nsum,42,,calculator\ncity,paris,,\nword,^ye,regex,none\n"


def answers(body):
    last = body["messages"][-1]["content"]
    city = "It is Paris." if body["model"] == "good" else "Lyon"
    return {
        "sum": call("calculator", expression="6*7"),
        "42": "That is 42.",
        "city": city,
        "word": "yes",
    }[last]


def test_eval_compares_models_and_links_failures(model):
    Path("t.csv").write_text(TABLE)
    model.rule = answers
    table = react(
        "eval", "t.csv", "-m", "good", "-m", "bad", "--concurrency", 3, "--min-accuracy", 90, code=1
    ).stdout
    assert "100% (3/3)" in table and "67% (2/3)" in table and "unknown" in table
    link = next(line for line in table.splitlines() if "history show" in line)
    assert "Lyon" in react(*link.split()[1:]).stdout


def test_eval_goes_on_after_an_interrupt(model):
    Path("t.csv").write_text(TABLE)
    model.rule = lambda body: (
        Sse([30]) if body["messages"][-1]["content"] == "word" else answers(body)
    )
    process = start("eval", "t.csv", "-m", "good")
    eventually(lambda: len(model.bodies) == 4)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    model.rule = answers
    assert (
        json.loads(react("eval", "t.csv", "-m", "good", "--json").stdout)["runs"][0]["right"] == 3
    )
    assert len(model.bodies) == 5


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
        case.question == "Café; how much?" and case.failure(Result(Question(""), "€2.50")) is None
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,b\n1,2", "line 2: each row needs"),
        ('{"question": "q", "expected": "(", "match": "regex"}', "line 1"),
        ("\n\n{oops", "line 3"),
        ("", "no rows"),
    ],
)
def test_a_bad_table_names_the_line(text, said):
    Path("t").write_text(text)
    with pytest.raises(ReactError, match=said):
        read_cases(Path("t"))


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("1326", "It is 1,326.", True),
        ("42", "420", False),
        ("-5", "5", False),
        ("33.33", "33.3333", True),
        ("12", "12 a day makes 84", False),
        ("3", "three", True),
        ("2000000", "2 million", True),
    ],
)
def test_matching_numbers(expected, answer, right):
    assert (
        Case("At 12 a day?", expected, "number").failure(Result(Question(""), answer)) is None
    ) == right
