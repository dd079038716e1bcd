from pathlib import Path

import pytest
from conftest import ROOT, react

from react_cli.config.settings import Settings
from react_cli.messages import ToolCall
from react_cli.tools.toolbox import Toolbox


@pytest.fixture
def tools(home):
    opened = []

    def load(consent=lambda _: False, **options):
        (home / "tools.d").mkdir(parents=True, exist_ok=True)
        box = Toolbox(Settings.resolve(tools_dir=[home / "tools.d"], **options), [], consent)
        box.problems = "\n".join(box.refresh())
        box.call = lambda name, /, **args: box.run(ToolCall(name, args), []).observation
        opened.append(box)
        return box

    yield load
    for box in opened:
        box.plugins.close()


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
