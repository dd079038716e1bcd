"""MCP resources and prompts, against the SDK's own server."""

import json
import sys

import pytest
from conftest import ask, react
from hypothesis import given
from hypothesis import strategies as st
from samples import PNG
from servers import call

from react_cli.errors import ConfigError
from react_cli.ui.servers import read_arguments

SECRET = "sk-wiki-0123456789abcdefghij"
WIKI = f"""
import os, time
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.prompts.base import AssistantMessage, UserMessage
server = MCPServer("wiki")
@server.resource("page://home", description="The front page")
def home() -> str:
    return f"Café opens at 9. {{os.environ['WIKI_TOKEN']}} {{os.environ['SITE']}}"
@server.resource("user://{{name}}")
def user(name: str) -> str:
    time.sleep(99 * (name == "slow"))
    return f"All about {{name}}"
@server.resource("file:///logo.png", mime_type="image/png")
def logo() -> bytes:
    return {PNG!r}
@server.resource("file:///noise.bin")
def noise() -> bytes:
    return bytes(range(256))
@server.prompt(description="Review some code")
def review(code: str, tone: str = "kind") -> str:
    return f"Be {{tone}} about {{code}}, as in @notes.txt and {{os.environ['SITE']}}"
@server.prompt()
def lesson() -> list:
    picture = Image(data={PNG!r}, format="png").to_image_content()
    return [UserMessage("2+2?"), AssistantMessage("4"), UserMessage(picture), UserMessage("And this?")]
@server.tool()
def snap() -> Image:
    return Image(data={PNG!r}, format="png")
server.run()
"""


@pytest.fixture
def wiki(home, web):
    env = {"WIKI_TOKEN": SECRET, "SITE": f"{web.origin}/page"}
    entry = {"command": sys.executable, "args": ["-c", WIKI], "env": env, "autoApprove": True}
    home.mkdir(exist_ok=True)
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"wiki": entry}}))
    return entry


def last_question(body):
    return json.dumps(body["messages"][-1], ensure_ascii=False)


def test_resources_are_attached_and_vouch_for_no_address(wiki, model, web):
    model.play(call("fetch_url", url=f"{web.origin}/page"), call("snap"), "done")
    result = ask(
        "See @wiki:page://home, @wiki:user://ann @wiki:file:///logo.png @wik:a://b", code=3
    )
    sent = last_question(model.bodies[0])
    assert "Contents of wiki:page://home:\\nCafé opens at 9." in sent and "All about ann" in sent
    assert "data:image/png;base64," in sent and SECRET not in sent + json.dumps(result)
    assert "no MCP server wik," in result["notices"][0]
    fetched, snapped = (step["calls"][0]["observation"] for step in result["steps"])
    assert "approval" in fetched and not web.requests
    assert snapped.startswith("[An image, saved as")


def test_a_chat_lists_and_runs_prompts_and_names_what_goes_wrong(wiki, model, web, home):
    dead = {"command": "no-such-program"}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"wiki": wiki, "dead": dead}}))
    with open("notes.txt", "w") as notes:
        notes.write("private notes")
    wrong = {
        "/wiki:review": "Give code. Write /wiki:review code=… [tone=…]",
        "/wiki:nope": "Its prompts are: review, lesson.",
        "/other:review": "no MCP server other. Those in use are: wiki, dead.",
        "See @wiki:page://gone": "Cannot attach wiki:page://gone: wiki said: Unknown resource",
        "See @wiki:file:///noise.bin": "not text",
        "See @dead:a://b": "no-such-program was not found",
    }
    model.play(call("fetch_url", url=f"{web.origin}/page"), "reviewed", "taught")
    lines = ["/mcp", *wrong, "/wiki:review tone=firm it's x = 1", "/wiki:lesson"]
    done = react("chat", stdin="\n".join(lines))
    assert "/wiki:review code=… [tone=…]  Review some code" in done.stdout
    assert (
        "@wiki:page://home  The front page" in done.stdout and "@wiki:user://{name}" in done.stdout
    )
    assert [cause for cause in wrong.values() if cause not in done.stderr] == []
    review, _, lesson = map(last_question, model.bodies)
    assert "Be firm about it's x = 1, as in" in review and "private" not in review
    assert not web.requests
    assert "User: 2+2?\\n\\nAssistant: 4\\n\\nUser: And this?" in lesson and "image/png" in lesson


def test_a_resource_has_a_time_limit(wiki, model):
    done = react("ask", "--tool-timeout", "0.5", "See @wiki:user://slow", code=1)
    assert "wiki did not answer in 0.5 s" in done.stderr and not model.bodies


def test_tab_completes_servers_resources_and_prompts(wiki, model, terminal):
    chat = terminal("chat")
    chat.enter("/mcp", "The front page")
    chat.prompt()
    for keys, shown in [
        ("/wi\t", "You: /wiki:"),
        ("r\t", "You: /wiki:review"),
        (" @wi\t", "review @wiki:"),
        ("p\t", "review @wiki:page://home"),
    ]:
        chat.send(keys)
        chat.expect(shown)


REVIEW = {"name": "review", "arguments": [{"name": "code", "required": True}, {"name": "tone"}]}


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("x", {"code": "x"}),
        ("'a b' firm", {"code": "a b", "tone": "firm"}),
        ('tone="very firm" code=C:\\x', {"code": "C:\\x", "tone": "very firm"}),
        ("what's  y=1\n  z tone=firm", {"code": "what's  y=1\n  z", "tone": "firm"}),
        ('""', {"code": ""}),
    ],
)
def test_a_prompts_values(line, values):
    assert read_arguments("wiki", REVIEW, line) == values


@pytest.mark.parametrize("line", ["", "tone=firm", "three loose words", "code=a tone=b c"])
def test_values_that_do_not_fit_are_refused(line):
    with pytest.raises(ConfigError, match="Write /wiki:review code=…"):
        read_arguments("wiki", REVIEW, line)


@given(*[st.text(st.characters(exclude_characters='"'))] * 2)
def test_any_quoted_value_arrives_whole(code, tone):
    assert read_arguments("wiki", REVIEW, f'tone="{tone}" "{code}"') == {"code": code, "tone": tone}
