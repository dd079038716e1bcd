"""A project's code runs only as the user last saw it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, react
from servers import call

from react_cli import Agent
from react_cli.config import trust
from react_cli.testing import ScriptedModel

MARKS = "open('ran', 'w')\n"


@pytest.fixture
def trusted(plugin):
    plugin("mine", "def mine(): return 'first'", folder="tools.d")
    react("tools", "trust")


def test_a_strangers_folder_is_skipped_until_trusted(plugin):
    plugin("theirs", "open('ran', 'w')\ndef theirs(): ...", folder="tools.d")
    Path("json.py").write_text("open('ran', 'w')")
    listed = react("tools", "list")
    assert (
        "theirs" not in listed.stdout
        and listed.stderr.count("\n") == 1
        and "react tools trust" in listed.stderr
    )
    assert not Path("ran").exists()
    assert "theirs" in react("tools", "list", "--tools-dir", "tools.d").stdout
    react("tools", "trust", "tools.d")
    assert "theirs" in react("tools", "list").stdout


def test_the_checkouts_own_tools_work_at_once(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert react("tools", "run", "days_between", "2027-01-01", "end=2027-03-01").stdout == "59\n"


def test_a_project_that_carries_our_package_is_not_the_checkout(plugin):
    shutil.copytree(ROOT / "react_cli", "react_cli")
    Path("pyproject.toml").write_text('[project]\nname = "shop"\n')
    plugin("theirs", MARKS, folder="tools.d")
    command = [sys.executable, "-m", "react_cli", "tools", "list"]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert "react tools trust" in done.stderr and not Path("ran").exists()


def test_a_pulled_plugin_is_named_and_skipped_with_no_terminal(trusted, plugin, model):
    plugin("pulled", MARKS + "def pulled(): ...", folder="tools.d")
    model.play("Hello.")
    done = react("ask", "-q", "hi")
    assert done.stderr.count("tools.d/pulled.py") == 1 and not Path("ran").exists()
    react("tools", "trust")
    assert "pulled" in react("tools", "list").stdout


def test_a_change_asks_again_and_a_no_is_not_remembered(trusted, plugin, terminal):
    plugin("pulled", MARKS + "def pulled(): ...", folder="tools.d")
    for key, offered in ("\r", False), ("y", True):
        listing = terminal("tools", "list", columns=41)
        listing.expect("[y/N]")
        assert "tools.d/pulled.py" in listing.text.replace("\n", "") and not Path("ran").exists()
        listing.send(key)
        assert listing.exit_code() == 0 and ("pulled()" in listing.text) == offered


def test_editing_a_plugin_during_a_chat_costs_one_key(trusted, plugin, model, terminal):
    model.play(call("mine"), "One.", "Two.", "Three.")
    chat = terminal("chat")
    chat.prompt()
    plugin("mine", "def mine(): return 'second'", folder="tools.d")
    chat.enter("go", then="[y/N]")
    chat.send("y")
    chat.expect("One.")
    assert model.bodies[-1]["messages"][-1]["content"] == "second"
    plugin("mine", MARKS + "def mine(): ...", folder="tools.d")
    chat.enter("again", then="[y/N]")
    chat.send("n")
    chat.expect("Two.")
    chat.enter("and again", then="Three.")
    assert "mine" not in json.dumps(model.bodies[-1]["tools"]).replace("determine", "")
    assert chat.text.count("Skipping") == 1 and not Path("ran").exists()


def test_a_record_with_no_contents_asks_once_more(trusted, home):
    [record] = (home / "trust").iterdir()
    record.write_text(json.dumps({"folder": str(Path.cwd()), "trusted": True}))
    assert "tools.d/mine.py" in react("tools", "list").stderr
    assert trust.check().answer is True


def test_a_new_tool_of_ours_costs_no_trust(trusted):
    react("tools", "new", "echo")
    done = react("tools", "run", "echo", "hi")
    assert (done.stdout, done.stderr) == ("hi\n", "") and Path("tools.d/echo.py").exists()


def test_the_library_skips_a_change_and_says_so(trusted, plugin):
    with Agent(ScriptedModel(["One.", "Two."])) as agent:
        assert agent.run("hi").notices == () and "mine" in agent.toolbox.tools
        plugin("mine", MARKS + "def mine(): ...", folder="tools.d")
        assert "tools.d/mine.py" in agent.run("again").notices[0] and not Path("ran").exists()


def test_an_attached_env_file_gives_away_no_secret(model, home):
    Path(".env").write_text("SHOP_TOKEN=s3cr3t-0001\nPIN_PASSWORD=1234\nPORT=8080\n")
    Path(".env.live").write_text('DB_PASSWORD="s3cr3t-0002"\n')
    model.play("Fine.")
    react("ask", "Check @.env and @.env.live")
    sent = json.dumps(model.bodies)
    assert "PORT=8080" in sent and "s3cr3t" not in sent and "=1234" not in sent
    assert not any(b"s3cr3t" in path.read_bytes() for path in home.rglob("*") if path.is_file())
