"""Going on with a conversation: which one, where it goes, and what it remembers."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from conftest import ROOT, ask, eventually, react, start
from servers import ModelServer, Sse, calls, delta


def test_it_keeps_its_folder_model_server_instructions_and_tools(model, tmp_path, monkeypatch):
    (private := ModelServer()).play("one", "two", "three")
    options = (
        "--base-url",
        private.url,
        "-m",
        "small",
        "--system",
        "Be brief.",
        "--tools",
        "calculator",
    )
    saved, here = ask("one", *options)["conversation"], Path.cwd()
    monkeypatch.chdir(tmp_path)
    assert "in this folder" in react("ask", "-c", "two", code=1).stderr
    model.play("elsewhere")
    ask("later, in another folder")
    monkeypatch.chdir(here)
    assert f'{saved} ("one", 1 turn) with small' in react("ask", "-c", "two").stderr
    first, second = private.bodies
    assert (second["model"], second["tools"], second["messages"][0]) == (
        "small",
        first["tools"],
        first["messages"][0],
    )
    ask("-c", "-m", "other", "--system", "Be long.", "three")
    assert (
        private.bodies[-1]["model"] == "other"
        and "Be long." in private.bodies[-1]["messages"][0]["content"]
    )
    monkeypatch.setenv("REACT_API_KEY", "for-the-default-server")
    assert "--base-url" in react("ask", "-c", "four", code=1).stderr
    assert (len(private.bodies), len(model.bodies)) == (3, 1)
    private.close()


def test_one_with_no_folder_is_reached_but_not_sent_to_a_hosted_model_unasked(
    model, home, monkeypatch
):
    home.mkdir()
    shutil.copy(ROOT / "tests/fixtures/format_1/history.db", home)
    monkeypatch.delenv("REACT_BASE_URL")
    monkeypatch.delenv("REACT_MODEL")
    monkeypatch.setenv("GROQ_BASE_URL", model.origin)
    monkeypatch.setenv("GROQ_API_KEY", "k")
    assert "-m groq:" in react("ask", "-c", "And?", code=1).stderr and model.bodies == []
    model.play("Three.")
    assert ask("-c", "-m", "groq", "And?")["conversation"] == "8d0bf71211"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_calls_that_ran_are_known_however_the_step_ends(model, plugin, how):
    plugin("slow", "import time\ndef slow(): time.sleep(99)")
    plugin("book", "def book(): return 'Booked seat 9C.'")
    model.play(calls(("slow", {}), ("book", {})), "back")
    process = start("ask", "go")
    eventually(lambda: model.bodies and "Booked" in react("history", "show").stdout)
    os.kill(process.pid, how)
    assert process.wait() == (-9 if how == signal.SIGKILL else 130)
    ask("-c", "go on")
    slow, booked = (m["content"] for m in model.bodies[-1]["messages"] if m["role"] == "tool")
    assert "may have had an effect" in slow and booked == "Booked seat 9C."


def test_ctrl_c_keeps_the_text_that_was_shown(model):
    model.play(Sse([delta(content="The first half of the answer, "), 30]))
    process = start("ask", "--jsonl", "go")
    next(line for line in process.stdout if b"first half" in line)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and "The first half" in react("history", "show").stdout
    react("history", "export", "-o", "out.md")
    assert Path("out.md").stat().st_mode & 0o777 == 0o600
