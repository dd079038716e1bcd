"""mcp.json as people write it for other clients."""

import json
import os
import sys
from pathlib import Path

import pytest

from react_cli.config.environment import Environment
from react_cli.tools.mcp.config import servers_in

ENTRY = '{"command": "npx", "args": ["-y", "pkg"], "env": {"PORT": "80"}}'


def read(text, encoding="utf-8"):
    Path("mcp.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding)
    sources, problems = servers_in(Path("mcp.json"), Environment.load())
    return {source.server["name"]: source.server for source in sources}, "\n".join(problems)


@pytest.mark.parametrize(
    "text",
    [
        '// mine\r\n{"servers": {/* one */ "a": ENTRY,},\n"inputs": []}',
        '{"mcp": {"servers": {"a": ENTRY}}}',
        '{"MCP_Servers": {"a": ENTRY, "off": {"disabled": "TRUE"}, "too": {"enabled": false}}}',
        '{"a": ENTRY}',
        '{"mcpServers": {"a": {"command": "npx -y pkg", "env": {"PORT": 80}, "cwd": null}}}',
        '{"mcp": {"a": {"command": ["npx", "-y", "pkg"], "environment": {"PORT": "${NONE:-80}"}}}}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_each_form_gives_the_same_server(text, encoding):
    clean = read(f'{{"mcpServers": {{"a": {ENTRY}}}}}')
    assert clean[0]["a"]["args"] == ["-y", "pkg"]
    assert read(text.replace("ENTRY", ENTRY), encoding) == clean


def test_variables_and_the_home_folder(monkeypatch):
    monkeypatch.setenv("SHOP_ID", "7")
    Path("shop.env").write_text("A=1")
    args = [
        "~/a",
        "${userHome}${/}a",
        "${workspaceFolder}",
        "${env:SHOP_ID}",
        "${input:shop-id}",
        "${NONE:-}",
        "a~//b",
    ]
    server = read({"a": {"command": "x", "args": args, "envFile": "shop.env"}})[0]["a"]
    assert server["args"] == [*[os.path.expanduser("~/a")] * 2, os.getcwd(), "7", "7", "", "a~//b"]
    assert server["env"] == {"A": "1"}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{"command": "x", "env": {"ROOT": "${NOT_SET}/data"}}', "NOT_SET is not set"),
        ('{"comand": "x"}', '"command" or a "url"'),
        ("null", '"command" or a "url"'),
        ('{"url": "example.com"}', "https://"),
        ('{"command": "x", "env": ["A=1"]}', '"env" must be an object'),
        ('{"command": "x", "args": [{}]}', '"args" must hold text'),
        ('{"command": "x", "command": "y"}', "twice"),
        ('{"command": "x"}, "bad": {"command": "y"}', "twice"),
    ],
)
def test_one_bad_entry_names_its_cause_and_costs_no_other(entry, cause):
    servers, problems = read(f'{{"mcpServers": {{"bad": {entry}, "good": {ENTRY}}}}}')
    assert list(servers) == ["good"] and "mcp:bad" in problems and cause in problems


@pytest.mark.parametrize(
    ("text", "cause"), [('{"a": "C:\\Users"}', "line 1"), ("[]", "mcpServers")]
)
def test_a_file_that_cannot_be_read_says_why(text, cause):
    servers, problems = read(text)
    assert not servers and cause in problems


@pytest.mark.parametrize("missing", ["mcp", "jsonc"])
def test_without_the_extra_the_file_is_set_aside(tmp_path, monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    (path := tmp_path / "mcp.json").write_text('{"mcpServers": {"a": {"command": "a"}}}')
    sources, [problem] = servers_in(path, Environment.load())
    assert not sources and 'pip install ".[mcp]"' in problem


def test_a_command_line_that_is_too_long_for_a_path_is_split():
    servers, problems = read({"a": {"command": f"npx --token {'x' * 300}"}})
    assert (servers["a"]["args"], problems) == (["--token", "x" * 300], "")
