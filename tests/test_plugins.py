"""Plugins in their worker processes."""

import json
import os
import signal
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from conftest import ROOT, ask, eventually, react, start
from servers import call, calls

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


def test_a_broken_file_is_set_aside_with_its_line(plugin, tools):
    plugin("a_syntax", "x = 1\ndef f(:")
    plugin("b_missing", "#\n#\nimport no_such_module")
    plugin("c_exits", "raise SystemExit(3)")
    plugin("d_hangs", "import time\ntime.sleep(99)")
    plugin("e_dies", "import os; os._exit(1)")
    plugin(
        "f_good",
        "from os.path import join\nimport socket\ndef fine(): return 1\ndef _hidden(): ...\ndef odd(s: socket.socket): ...",
    )
    box = tools(tool_timeout=1)
    assert list(box.tools) == ["fine"]
    for said in (
        "a_syntax.py: line 2",
        "b_missing.py: line 3",
        "c_exits.py: line 1",
        "d_hangs.py: line 2",
        "e_dies.py",
        "line 5: odd",
    ):
        assert said in box.problems


def test_a_failing_call_is_an_observation_and_other_files_keep_their_state(plugin, tools):
    plugin(
        "counter",
        "import sqlite3\ndb = sqlite3.connect(':memory:')\nseen = []\ndef count():\n    db.execute('select 1'); seen.append(1); return len(seen)",
    )
    plugin(
        "bad",
        "import os, ctypes\ndef spin(): return 9**9**9**9\ndef leave(): os._exit(7)\ndef wait(): input()\ndef crash(): ctypes.string_at(0)",
    )
    box = tools(tool_timeout=2)
    assert box.call("count") == "1"
    for name, said in (
        ("spin", "timed out after 2 s"),
        ("leave", "exit code 7"),
        ("wait", "EOFError"),
        ("crash", "signal 11"),
    ):
        assert said in box.call(name)
    assert box.call("count") == "2"


def test_rich_types_async_and_helpers(plugin, tools):
    plugin("_shared", "FACTOR = 10")
    plugin(
        "rich",
        '''
        from __future__ import annotations
        import asyncio, dataclasses, enum
        from typing import Literal
        from pydantic import BaseModel, Field
        from _shared import FACTOR

        class Size(enum.Enum):
            BIG = "big"

        class Item(BaseModel):
            n: int

        @dataclasses.dataclass
        class Bill:
            total: int
            size: Size

        async def order(items: list[Item], size: Size, how: Literal["a", "b"] = "a", tip: int | None = None, fee: int = Field(1, ge=0)) -> Bill:
            """Order things.

            Args:
                tip: For the driver.
            """
            await asyncio.sleep(0)
            return Bill(sum(item.n for item in items) * FACTOR + fee, size)
        ''',
    )
    box = tools()
    spec = box.tools["order"].spec
    assert (spec.description, spec.required, spec.properties["tip"]["description"]) == (
        "Order things.",
        ["items", "size"],
        "For the driver.",
    )
    assert "$ref" not in json.dumps(spec.parameters)
    assert json.loads(box.call("order", items=[{"n": "2"}], size="big")) == {
        "total": 21,
        "size": "big",
    }
    assert "items.0.n" in box.call("order", items=[{"n": "x"}], size="big")


def test_only_a_tool_that_asks_is_retried(plugin, tools):
    plugin(
        "flaky",
        """
        from react_cli import tool
        tries = []
        def once():
            tries.append(1); raise OSError(len(tries))
        @tool(retries=2, name="thrice")
        def again():
            tries.append(1); raise OSError(len(tries))
        """,
    )
    box = tools()
    assert (box.call("once"), box.call("thrice")) == ("Error: OSError: 1", "Error: OSError: 4")


def test_changes_take_effect_and_unchanged_files_are_not_imported(plugin, tools):
    path = plugin("a", "open('imports', 'a').write('x')\ndef one(): return 1")
    tools()
    box = tools()
    assert Path("imports").read_text() == "x"
    assert box.call("one") == "1"
    plugin("a", "def one(): return 22")
    plugin("b", "def two(): return 2")
    box.refresh()
    assert (box.call("one"), box.call("two")) == ("22", "2")
    path.unlink()
    box.refresh()
    assert list(box.tools) == ["two"]


def test_keys_reach_only_the_tool_that_names_them_and_never_its_result(plugin, tools, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "gsk_secret_value")
    plugin(
        "env",
        """
        import os
        from react_cli import tool
        def plain(): return os.environ.get("GROQ_API_KEY", "absent")
        @tool(keys=["GROQ_API_KEY"])
        def asks(): return os.environ["GROQ_API_KEY"]
        """,
    )
    box = tools()
    assert (box.call("asks"), box.call("plain")) == ("[key hidden]", "absent")


def test_inline_dependencies_need_consent_and_get_their_own_environment(
    plugin, tools, tmp_path, monkeypatch
):
    with zipfile.ZipFile(tmp_path / "tinydep-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tinydep.py", "VALUE = 42")
        wheel.writestr(
            "tinydep-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tinydep\nVersion: 1.0\n"
        )
        wheel.writestr(
            "tinydep-1.0.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        wheel.writestr("tinydep-1.0.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    plugin(
        "needy",
        '# /// script\n# dependencies = ["tinydep"]\n# ///\nimport tinydep\ndef value(n: list[int]): return tinydep.VALUE',
    )
    assert "needs tinydep" in tools().problems
    assert (
        tools(consent=lambda call: call.args["packages"] == ["tinydep"]).call("value", n=[1])
        == "42"
    )
    with pytest.raises(ImportError):
        import tinydep  # noqa: F401


def test_prints_stay_off_stdout_and_sixteen_calls_overlap(model, plugin):
    plugin(
        "loud",
        "import os, threading\nprint('import')\nall_here = threading.Barrier(16, timeout=20)\ndef loud(n: int):\n    print('call'); os.system('echo child'); all_here.wait(); return n",
    )
    model.play(calls(*[("loud", {"n": n}) for n in range(16)]), "done")
    assert [c["observation"] for c in ask("go")["steps"][0]["calls"]] == [str(n) for n in range(16)]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_us_and_the_conversation_goes_on(model, plugin, how):
    plugin(
        "busy",
        """
        import subprocess
        def busy():
            subprocess.Popen(["sleep", "99"]); subprocess.Popen(["sleep", "99"], start_new_session=True)
            open("started", "w").close()
            return 9**9**9**9
        """,
    )
    model.play(call("calculator", expression="6*7"), call("busy"), "back")
    process = start("ask", "go")
    eventually(Path("started").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, how)
    assert process.wait() == (130 if how == signal.SIGINT else -9)

    def alive(member):
        try:
            return member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    eventually(lambda: not any(map(alive, family)), seconds=10)
    assert len(family) >= 4 and ask("-c", "go on")["answer"] == "back"
    assert any(message["content"] == "42" for message in model.bodies[-1]["messages"])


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


def test_new_run_and_replacing_a_builtin():
    react("tools", "new", "calculator")
    assert react("tools", "run", "calculator", '{"text": "a", "times": 2}').stdout == "a a\n"
    assert "times must be int" in react("tools", "run", "calculator", "a", "times=x", code=1).stderr
    assert "exists already" in react("tools", "new", "calculator", code=1).stderr


def test_with_no_terminal_approval_needs_yes(model):
    run = call("run_python", code="open('ran', 'w')")
    model.play(run, "no", run, "yes")
    assert "--yes" in react("ask", "-q", "go").stderr and not Path("ran").exists()
    react("ask", "-y", "go")
    assert Path("ran").exists()


MCP_SERVER = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("test")
@server.tool(name="text.shout")
def shout(text: str) -> str:
    return text.upper()
@server.tool()
def fail() -> str:
    raise ValueError("no")
server.run(*sys.argv[1:2], **({"port": int(sys.argv[2])} if sys.argv[2:] else {}))
"""


def mcp_config(home, **servers):
    home.mkdir(exist_ok=True)
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))


def test_mcp_over_stdio_beside_a_dead_and_a_slow_server(model, home, monkeypatch):
    monkeypatch.setattr("react_cli.tools.plugins.SERVER_PATIENCE_SECONDS", 60)
    good = {"command": sys.executable, "args": ["-c", MCP_SERVER], "autoApprove": ["text.shout"]}
    mcp_config(home, good=good, dead={"command": "no-such-program"})
    box = Toolbox(Settings.resolve(), None, lambda _: False)
    assert "mcp:dead" in box.refresh()[0]
    assert not box.run(ToolCall("fail", {}), []).ok
    box.plugins.close()
    mcp_config(home, good=good, slow={"command": "sleep", "args": ["99"]})
    model.play(calls(("text_shout", {"text": "hi"}), ("fail", {})), "done")
    shouted, refused = ask("go")["steps"][0]["calls"]
    assert shouted["observation"] == "HI" and "approval" in refused["observation"]


def test_mcp_over_http(home, monkeypatch):
    import socket

    monkeypatch.setattr("react_cli.tools.plugins.SERVER_PATIENCE_SECONDS", 60)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen([sys.executable, "-c", MCP_SERVER, "streamable-http", str(port)])
    box = Toolbox(Settings.resolve(), None, lambda _: False)
    try:
        eventually(lambda: any(c.status == "LISTEN" for c in server.net_connections()))
        mcp_config(
            home, web={"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Token": "${TOKEN:-t}"}}
        )
        assert box.refresh() == []
        assert box.run(ToolCall("text_shout", {"text": "hi"}), []).observation == "HI"
    finally:
        box.plugins.close()
        server.kill()
