import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from prompt_toolkit.history import FileHistory

from react_cli import ReactError
from react_cli.errors import ConfigError
from react_cli.history import export, memory
from react_cli.history.prompts import prompts_file
from react_cli.history.store import Store
from react_cli.messages import Conversation, Question, Result
from react_cli.testing import ScriptedModel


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
        db.executescript((ROOT / "tests/fixtures/format_1/history.sql").read_text())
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


def test_an_undone_turn_is_gone_from_every_file(agent, home):
    talk = agent(ScriptedModel(["a", "b"]), save=True)
    for question in ("About the\nquokka", "About the wombat"):
        talk.run(question)
        FileHistory(prompts_file()).store_string(question)
    FileHistory(prompts_file()).store_string("/help")

    def stored():
        return b"".join(path.read_bytes() for path in home.iterdir() if path.is_file())

    talk.journal.undo()
    assert b"wombat" not in stored() and b"quokka" in stored()
    talk.journal.undo()
    assert b"quokka" not in stored() and list(
        FileHistory(prompts_file()).load_history_strings()
    ) == ["/help"]


@pytest.mark.parametrize(
    "record", ["[]", "{}", '{"question": 7}', '{"question": {"text": 7}}', "{"]
)
def test_a_record_of_another_shape_is_named_and_can_be_deleted(agent, record):
    saved = agent(ScriptedModel(["a"]), save=True).run("one").conversation
    with sqlite3.connect(Store().path) as db:
        db.execute("UPDATE entries SET record = ? WHERE kind = 'question'", (record,))
    db.close()
    with pytest.raises(ReactError, match=f"history delete {saved}"):
        Store().load()
    assert Store().delete(saved) == saved


def test_a_batchs_rows_bury_no_conversation(agent):
    mine, row = (agent(ScriptedModel(["a"]), save=True) for _ in range(2))
    row.journal.folder = ""
    saved, _ = mine.run("mine").conversation, row.run("row")
    assert [each.id for each in Store().recent(9)] == [Store().load().id] == [saved]
    assert len(Store().recent(-1)) == 2


def test_text_that_is_not_unicode_is_no_crash():
    (store := Store()).begin_turn(None, Result(Question("q")))
    assert store.search("caf\udce9", 5) == []
    with pytest.raises(ConfigError, match="No conversation has the id"):
        store.load("caf\udce9")
    store.close()
    memory.add("caf\udce9")
    assert memory.load() == ["caf\ufffd"]
    export.write(Conversation("a", [Result(Question("q"), answer="cut \ud83d")]), Path("a.md"))
    assert "cut \ufffd" in Path("a.md").read_text("utf-8")
