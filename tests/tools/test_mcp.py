import json
import sys

import psutil
from conftest import ask, eventually
from servers import calls

from react_cli.config.settings import Settings
from react_cli.messages import ToolCall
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
    import socket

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
