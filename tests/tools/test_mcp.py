import json
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest
from conftest import ask, eventually, react
from servers import calls

from react_cli.config.settings import Settings
from react_cli.messages import ToolCall, split_notes
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox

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
    monkeypatch.setattr("react_cli.tools.plugins.discovery.SERVER_PATIENCE_SECONDS", (60, 60, 0))
    good = {"command": sys.executable, "args": ["-c", MCP_SERVER], "autoApprove": ["text.shout"]}
    mcp_config(home, good=good, dead={"command": "no-such-program"})
    box = Toolbox(Settings.resolve(), None, lambda _: False)
    assert "mcp:dead" in box.refresh()[0]
    assert not box.run(ToolCall("fail", {}), []).ok
    box.close()
    mcp_config(home, good=good, slow={"command": "sleep", "args": ["99"]})
    model.play(calls(("text_shout", {"text": "hi"}), ("fail", {})), "done")
    shouted, refused = ask("go", code=3)["steps"][0]["calls"]
    assert shouted["observation"] == "HI" and "approval" in refused["observation"]


def test_mcp_over_http(home, monkeypatch):
    monkeypatch.setattr("react_cli.tools.plugins.discovery.SERVER_PATIENCE_SECONDS", (60, 60, 0))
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
        box.close()
        server.kill()


# By hand and in the older protocol, so that it can say what the SDK's own server would not.
LEDGER = """
import json, os, sys
code, ref = ({"properties": {name: {"type": "integer", "minimum": 1}}, "required": [name]} for name in ("code", "ref"))
tools = {name: {} for name in ("a.b", "a:b", "a/b", "a_b", "calculator", "die", "stock", "link", "unlock", "env")}
tools["find"] = {"oneOf": [code, ref]}
def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "l", "version": "1"}, "instructions": "Amounts are in pence."}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"} | schema} for name, schema in tools.items()]}
    if method != "tools/call":
        return None
    name, text = params["name"], lambda text: {"content": [{"type": "text", "text": text}]}
    if name == "die":
        sys.exit("out of memory")
    if name == "unlock":
        tools["secret"] = {}
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
    return {
        "stock": text("OK") | {"structuredContent": {"left": 17}},
        "link": {"content": [{"type": "resource_link", "name": "Q1", "uri": "file:///q1.csv"}, {"type": "image", "data": "", "mimeType": "image/png"}]},
        "env": text(f"{os.environ.get('ROOT')} {os.environ.get('HTTPS_PROXY')} {os.environ.get('SHOP_TOKEN')}"),
    }.get(name) or text(f"{name} {json.dumps(params['arguments'])}")
def reply(request):
    result = answer(request["method"], request.get("params"))
    return {"jsonrpc": "2.0", "id": request["id"]} | ({"result": result} if result else {"error": {"code": -32601, "message": "no"}})
if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps(reply(request)), flush=True)
"""


def python(code):
    return {"command": sys.executable, "args": ["-c", code]}


@pytest.fixture
def opened(home, monkeypatch):
    boxes = []

    def load(patience=(60, 60, 0), **servers):
        monkeypatch.setattr("react_cli.tools.plugins.discovery.SERVER_PATIENCE_SECONDS", patience)
        mcp_config(home, **servers)
        boxes.append(box := Toolbox(Settings.resolve(), None, lambda _: False))
        box.problems = "\n".join(box.refresh())
        box.call = lambda name, /, **args: (
            box.run(ToolIndex(box.specs).call(name, args), []).observation
        )
        return box

    yield load
    for box in boxes:
        box.close()


def test_all_that_a_server_offers_and_says_arrives(opened, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    env = {"ROOT": "${workspaceFolder}/data", "SHOP_TOKEN": "tok-81726354"}
    box = opened(ledger=python(LEDGER) | {"env": env})
    names = ("a_b", "a_b_2", "a_b_3", "a_b_4", "ledger_calculator")
    assert [box.call(name).split()[0] for name in names] == [
        "a_b",
        "a.b",
        "a:b",
        "a/b",
        "calculator",
    ]
    assert box.call("a_b", params={"_id": 1}) == 'a_b {"params": {"_id": 1}}'
    assert box.call("find", code="7") == 'find {"code": 7}'
    assert "Bad arguments" in box.call("find", code=0)
    assert box.call("stock") == 'OK\n{"left": 17}'
    text, [note] = split_notes(box.call("link"))
    assert text == "Q1 - file:///q1.csv" and "image/png" in note
    assert box.call("env") == f"{Path.cwd()}/data http://127.0.0.1:1 [key hidden]"
    assert "Amounts are in pence." in box.instructions
    assert box.call("unlock") and box.call("secret") == "secret {}"
    assert "out of memory" in box.call("die")
    assert box.call("stock").startswith("OK") and box.refresh() == [] and "secret" not in box.tools


def test_a_server_that_dies_at_the_start_says_why_and_joins_once_mended(opened):
    check = "import os, sys\nos.path.exists('ledger.db') or sys.exit('cannot open ledger.db')"
    assert "cannot open ledger.db" in opened(ledger=python(check + LEDGER)).problems
    Path("ledger.db").touch()
    assert "stock" in opened(ledger=python(check + LEDGER)).tools


def test_a_slow_server_joins_at_the_next_run_and_a_hung_one_is_given_up(opened):
    first = opened((0, 60, 0), ledger=python(LEDGER))
    assert "slow to start" in first.problems
    first.close()
    assert "stock" in opened((0, 60, 0), ledger=python(LEDGER)).tools
    for patience in ((0, 0, 0), (999, 0, 0), (999, 999, 0)):
        box = opened(patience, hung=python("import time; time.sleep(999)"))
        assert "slow to start" in box.problems
        box.close()


@pytest.mark.parametrize("said", [{"type": "sse"}, {}])
def test_a_server_that_speaks_only_sse(opened, said):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen([sys.executable, "-c", MCP_SERVER, "sse", str(port)])
    try:
        eventually(lambda: any(c.status == "LISTEN" for c in server.net_connections()))
        box = opened(old={"url": f"http://127.0.0.1:{port}/sse"} | said)
        assert not box.problems and box.call("text_shout", text="hi") == "HI"
    finally:
        server.kill()


class Remote(BaseHTTPRequestHandler):
    """The ledger over HTTP, with sessions, and its own authorization server if it has a token."""

    def log_message(self, *_): ...

    def send(self, status, body=None, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() if body else b"")

    def do_GET(self):
        base, query = self.server.url, dict(parse_qsl(urlsplit(self.path).query))
        if "oauth-protected-resource" in self.path:
            return self.send(200, {"resource": f"{base}/mcp", "authorization_servers": [base]})
        if "oauth-authorization-server" in self.path:
            points = {
                f"{name}_endpoint": f"{base}/{name}"
                for name in ("authorization", "token", "registration")
            }
            return self.send(
                200,
                points
                | {
                    "issuer": base,
                    "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                },
            )
        if self.path.startswith("/authorization"):
            return self.send(
                302, headers={"Location": f"{query['redirect_uri']}?code=c&state={query['state']}"}
            )
        return self.send(405)

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            return self.send(200, {"access_token": server.token, "token_type": "Bearer"})
        request = json.loads(body)
        if self.path == "/registration":
            return self.send(201, request | {"client_id": "react"})
        if server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            return self.send(401, headers={"WWW-Authenticate": "Bearer"})
        if self.headers["Mcp-Session-Id"] not in (None, server.session):
            return self.send(404)
        if "id" not in request:
            return self.send(202)
        session = {"Mcp-Session-Id": server.session} if request["method"] == "initialize" else {}
        return self.send(200, server.reply(request), session)


@pytest.fixture
def remote():
    exec(LEDGER, names := {"__name__": "ledger"})
    with ThreadingHTTPServer(("127.0.0.1", 0), Remote) as server:
        server.url, server.reply = f"http://127.0.0.1:{server.server_port}", names["reply"]
        server.session, server.token = "first", None
        in_background(server.serve_forever)
        yield server
        server.shutdown()


def test_a_lost_session_is_renewed_and_loopback_needs_no_proxy(opened, remote, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    box = opened(far={"url": f"{remote.url}/mcp"})
    assert not box.problems and box.call("stock").startswith("OK")
    remote.session = "second"
    assert box.call("stock").startswith("OK")


def test_signing_in_is_asked_for_and_then_remembered(opened, remote, monkeypatch, tmp_path):
    remote.token, far = "granted", {"url": f"{remote.url}/mcp"}
    assert "HTTP 401" in opened(far=far | {"headers": {"Authorization": "Bearer old"}}).problems
    assert "react tools login far" in opened(far=far).problems
    (tmp_path / "browser.py").write_text(
        "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
    )
    monkeypatch.setenv("BROWSER", f"{sys.executable} {tmp_path / 'browser.py'} %s")
    assert "accepts" in react("tools", "login", "far").stdout
    assert "far" in react("tools", "login", "near", code=1).stderr
    assert opened(far=far).call("stock").startswith("OK")
