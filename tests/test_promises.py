"""What a release promises: its public names stay, and what it stored opens whole."""

import inspect
import json
import shutil

import pytest
from conftest import ROOT, ask, react

import react_cli
from react_cli import events

FORMAT_1 = ROOT / "tests/fixtures/format_1"
EXPORT = json.loads((FORMAT_1 / "export.json").read_text())
WITH_TOOLS, COMPACTED, INTERRUPTED = "13d435019f", "3cfa62c03e", "8d0bf71211"


@pytest.fixture(autouse=True)
def stored(home):
    home.mkdir()
    for name in ("history.db", "memory.txt"):
        shutil.copy(FORMAT_1 / name, home)


def holds(new, old):
    """Whether all of `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_public_names():
    assert all(getattr(react_cli, name) for name in react_cli.__all__)
    assert react_cli.__all__ == [
        "Agent",
        "Decision",
        "Model",
        "Prompt",
        "ReactError",
        "Reply",
        "Request",
        "Result",
        "ToolCall",
        "ToolError",
        "tool",
    ]


@pytest.mark.parametrize(
    ("owner", "names"),
    [
        (react_cli.Agent, "run arun stream resume new_conversation turns close"),
        (react_cli.Result, "answer status steps calls usage receipts unsourced value"),
        (react_cli.Decision, "run args reason observation"),
        (
            events,
            "Thinking Delta Restart Waiting Thought Action Observation StepDone Notice Progress Finished",
        ),
    ],
)
def test_documented_members(owner, names):
    assert set(names.split()) <= set(dir(owner))


def test_the_agents_arguments():
    names = list(inspect.signature(react_cli.Agent).parameters)
    assert names[:4] == ["model", "tools", "system", "max_steps"]
    by_name = "base_url protocol tools_dirs tool_timeout temperature approve review strict save"
    assert set(by_name.split()) <= set(names)


def test_format_1_is_listed_and_searched():
    def ids(*args):
        return [each["id"] for each in json.loads(react("history", *args, "--json").stdout)]

    assert ids("list") == [INTERRUPTED, COMPACTED, WITH_TOOLS]
    assert ids("search", "café") == ids("search", "walnuts") == [WITH_TOOLS]
    assert ids("search", "quokka") == [COMPACTED]
    assert react("memory", "list").stdout == "1. Is allergic to walnuts\n2. Lives in Tromsø\n"


def test_format_1_is_exported_whole():
    exported = json.loads(react("history", "export", WITH_TOOLS, "--format", "json").stdout)
    assert holds(exported["turns"], EXPORT["turns"])
    assert all(
        words in react("history", "export", COMPACTED).stdout
        for words in ("I am Ada.", "Still the quokka.")
    )
    assert "interrupted" in react("history", "show", INTERRUPTED).stdout


@pytest.mark.parametrize(
    ("conversation", "remembered"),
    [
        (WITH_TOOLS, ["Soup costs 4.50", "base64,iVBOR", "13.5", "Division by zero", "Noted."]),
        (COMPACTED, ["Ada likes the quokka.", "Still the quokka."]),
        (INTERRUPTED, ["my motto", "so it goes"]),
    ],
)
def test_format_1_is_resumed(model, conversation, remembered):
    model.play("Go on.")
    assert ask("--resume", conversation, "And?")["conversation"] == conversation
    sent = json.dumps(model.bodies[-1])
    assert all(words in sent for words in remembered) and "I am Ada." not in sent


@pytest.mark.parametrize("name", [WITH_TOOLS, FORMAT_1 / "export.json"])
def test_format_1_is_replayed(name):
    assert react("replay", name).stdout == "Three soups cost 13.50, not 99.\nNoted.\n"
    assert "as it was recorded" in react("replay", name, "--live-tools", "-y").stderr
