"""`react serve`, as the SDK's own client sees it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import psutil
import pytest
from conftest import COMMAND, eventually, react
from mcp import Client, StdioServerParameters, stdio_client
from mcp_types import ElicitResult, ErrorData

from react_cli.cli.main import run

pytestmark = pytest.mark.anyio
both_revisions = pytest.mark.parametrize("mode", ["auto", "legacy"])
SECRET = "sk-serve-0123456789abcdefghij"
TOOLS = '''
import os, time
from pathlib import Path
from react_cli import tool
print("noise on import")

def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    print("noise"), os.write(1, b"more noise")
    return a + b

def crash() -> str:
    os._exit(7)

@tool(timeout=0.3)
def hang() -> str:
    time.sleep(99)

def leak(token: str = os.environ.get("SHOP_TOKEN", "")) -> str:
    raise ValueError(f"{token} {os.environ.get('OPENAI_API_KEY')}")

def picture() -> bytes:
    return bytes.fromhex("89504e470d0a1a0a") + bytes(20)

@tool(confirm=True)
def send(to: str) -> str:
    Path(to).touch()
    return "sent"

@tool(parallel=True)
def wait(name: str) -> str:
    Path(name).write_text(str(os.getpid()))
    while not os.path.exists(f"{name}.go"):
        time.sleep(0.02)
    return "went"
'''


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def served(*args, **options):
    command, *rest = [*COMMAND, "serve", *args]
    server = StdioServerParameters(command=command, args=rest, env=dict(os.environ))
    with tempfile.TemporaryFile("w+") as log, anyio.fail_after(120):
        async with Client(stdio_client(server, errlog=log), cache=None, **options) as client:
            yield client
        log.seek(0)
        client.log = log.read()
    assert "react_cli" not in client.log  # no traceback of ours


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def said(client, tool, **args):
    result = await client.call_tool(tool, args)
    text = result.content[0].text
    assert result.is_error == text.startswith(("Error: ", "This call"))
    return text


async def until(condition):
    while not condition():
        await anyio.sleep(0.02)


async def test_plugins_alone_are_served_in_isolation(plugin, home, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    monkeypatch.setenv("OPENAI_API_KEY", SECRET[::-1])
    plugin("shop", TOOLS), plugin("broken", "def (")
    (home / "mcp.json").write_text(json.dumps({"other": {"command": "touch", "args": ["began"]}}))
    async with served() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {"add", "crash", "hang", "leak", "picture", "send", "wait"}
        assert tools["add"].description == "Add two numbers."
        assert tools["add"].input_schema["required"] == ["a"]
        assert tools["send"].annotations.destructive_hint and not tools["add"].annotations
        assert "exit code 7" in await said(client, "crash")
        assert "timed out after 0.3 s" in await said(client, "hang")
        assert await said(client, "add", a="2", b=3) == "5"
        assert "Error" in await said(client, "add", a="two")
        assert "broken.py" in await said(client, "calculator")
        assert "--allow send" in await said(client, "send", to="x")
        assert (await client.call_tool("picture")).content[1].mime_type == "image/png"
        leaked = await said(client, "leak")
    assert "None" in leaked and SECRET not in leaked + repr(tools) + client.log
    assert "broken.py" in client.log and os.listdir() == [] and not list(home.rglob("*.png"))


@both_revisions
async def test_a_call_runs_only_on_a_yes_or_a_rule(plugin, mode):
    plugin("shop", TOOLS)
    asked = []

    async def user(_, params):
        asked.append(params.message)
        action = params.message.split('"')[1]
        return ErrorData(code=-1, message="no") if action == "fail" else ElicitResult(action=action)

    rules = ("--allow", "send(free*)", "--deny", "send(free-not)", "--deny", "add")
    async with served(*rules, mode=mode, elicitation_callback=user) as client:
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        for name in ("accept", "decline", "cancel", "free", "free-not", "accept"):
            is_sent = await said(client, "send", to=name) == "sent"
            assert is_sent == (name in ("accept", "free"))
        assert (await client.call_tool("add", {"a": 1})).is_error
        assert asked == [
            f'Run send(to="{to}")?' for to in ("accept", "decline", "cancel", "accept")
        ]
        if mode == "legacy":
            assert "declined" in await said(client, "send", to="fail")
    assert sorted(os.listdir()) == ["accept", "free"]


async def test_an_answer_counts_once_and_only_for_its_own_question(plugin):
    plugin("shop", TOOLS)
    async with served(elicitation_callback=lambda *_: None) as client:

        async def send(to, state=None):
            yes = {"approval": ElicitResult(action="accept")}
            result = await client.session.call_tool(
                "send",
                {"to": to},
                input_responses=yes,
                request_state=state,
                allow_input_required=True,
            )
            return getattr(result, "request_state", None)

        assert await send("other", await send("unasked")) and os.listdir() == []
        assert not await send("a", state := await send("a"))
        os.remove("a")
        assert await send("a", state) and os.listdir() == []


async def test_built_ins_are_served_by_name_and_keep_their_guards():
    Path(".env").write_text("A=1"), Path("note.txt").write_text("old\n")
    asked = []

    async def user(_, params):
        asked.append(params.message)
        return ElicitResult(action="accept")

    chosen = {"calculator", "read_file", "write_file"}
    async with served("--tools", ",".join(chosen), elicitation_callback=user) as c:
        assert await names(c) == chosen
        assert await said(c, "calculator", expression="6*7") == "42"
        assert (await c.call_tool("read_file", {"path": ".env"})).is_error
        await said(c, "read_file", path="note.txt")
        await said(c, "write_file", path="note.txt", content="hello\n")
    assert "-old\n+hello" in asked[0] and Path("note.txt").read_text() == "hello\n"


@both_revisions
async def test_the_client_is_told_of_a_new_tool(plugin, mode):
    told = anyio.Event()

    async def on_message(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            told.set()

    async with served(mode=mode, message_handler=on_message) as client:
        assert client.server_capabilities.tools.list_changed and await names(client) == set()
        if mode == "legacy":
            path = plugin("new", "def one() -> int: return 1")
            await told.wait()
        else:
            async with client.listen(tools_list_changed=True) as changes:
                path = plugin("new", "def one() -> int: return 1")
                await anext(aiter(changes))
        assert await said(client, "one") == "1"
        plugin("new", "def one() -> int: return 111")
        assert await said(client, "one") == "111"
        path.unlink()
        assert await names(client) == set()


async def test_a_project_is_served_while_it_is_trusted(plugin):
    plugin("own", "def one() -> int: return 1", "tools.d")
    async with served() as client:
        assert "react tools trust" in await said(client, "one")
        react("tools", "trust")
        assert await said(client, "one") == "1"
        plugin("own", "def one() -> int: return 222", "tools.d")
        assert "changed since you trusted" in await said(client, "one")


@both_revisions
async def test_cancelling_stops_a_call_but_neither_that_nor_an_edit_stops_another(plugin, mode):
    plugin("shop", TOOLS)
    results = []

    async def wait(name):
        results.append(await said(client, "wait", name=name))

    async with served(mode=mode) as client, anyio.create_task_group() as kept:
        kept.start_soon(wait, "kept")
        async with anyio.create_task_group() as dropped:
            dropped.start_soon(wait, "dropped")
            await until(
                lambda: all(os.path.exists(n) and os.stat(n).st_size for n in ("kept", "dropped"))
            )
            dropped.cancel_scope.cancel()
        plugin("shop", TOOLS + "# edited")
        assert "wait" in await names(client)
        await anyio.sleep(0.5)
        Path("kept.go").touch()
        await until(lambda: results and not psutil.pid_exists(int(Path("dropped").read_text())))
        async with anyio.create_task_group() as alone:
            alone.start_soon(wait, "alone")
            await until(lambda: os.path.exists("alone") and os.stat("alone").st_size)
            alone.cancel_scope.cancel()
        await until(lambda: not psutil.pid_exists(int(Path("alone").read_text())))
    assert results == ["went"]


@pytest.mark.parametrize("ending", ["end of input", "signal"])
def test_only_the_protocol_is_printed_and_no_call_outlives_the_server(plugin, ending):
    plugin("shop", TOOLS)
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "serve"], stdin=pipe, stdout=pipe, stderr=pipe) as server:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()

        who = {"name": "test", "version": "1"}
        send(
            "initialize",
            {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": who},
            id=1,
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "react"
        send("notifications/initialized", {})
        send("tools/call", {"name": "add", "arguments": {"a": 1}}, id=2)
        assert json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "2"
        send("tools/call", {"name": "wait", "arguments": {"name": "pid"}}, id=3)
        eventually(lambda: os.path.exists("pid") and os.stat("pid").st_size)
        worker = psutil.Process(int(Path("pid").read_text()))
        server.send_signal(signal.SIGTERM) if ending == "signal" else server.stdin.close()
        assert server.wait(20) == (130 if ending == "signal" else 0)
        assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
        assert b"Traceback" not in server.stderr.read()
    eventually(lambda: not worker.is_running() or worker.status() == "zombie")


def test_what_keeps_it_from_starting_is_named(monkeypatch, capsys):
    assert "no tool named 'nope'" in react("serve", "--tools", "nope", code=1).stderr
    assert "is not a rule" in react("serve", "--allow", "a(", code=1).stderr
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert run(["serve"]) == 1
    assert 'pip install ".[mcp]"' in capsys.readouterr().err
