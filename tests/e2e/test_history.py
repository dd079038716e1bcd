"""Saved conversations, `react replay` and `react eval`."""

import json
import shutil
from pathlib import Path

from conftest import ask, react
from servers import call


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


def test_a_damaged_store_is_kept_and_costs_no_answer(model, home):
    home.mkdir()
    (home / "history.db").write_bytes(junk := b"not a database" * 999)
    model.play("fine")
    done = react("ask", "-q", "go")
    assert done.stdout == "fine\n" and "damaged" in done.stderr
    assert (home / "history.db").read_bytes() == junk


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
