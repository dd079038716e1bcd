"""`react ask` and the settings, through the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, ROOT, ask, react
from servers import call, error

from react_cli import ReactError
from react_cli.config.endpoint import choose_endpoint
from react_cli.config.settings import Settings
from react_cli.config.trust import record

SUM = call("calculator", "Work it out [/b].", expression="234 * 17 / 3")


def test_stdout_is_the_exact_answer_and_steps_go_to_stderr(model):
    answer = "**1326** é\t" + "long " * 40 + "end"
    model.play(SUM, answer)
    done = react("ask", "What", "is", "234*17/3?")
    assert done.stdout == answer + "\n"
    assert all(
        word in done.stderr
        for word in ("🤖 Thought", "[/b]", "🔧 Action", "Observation", "1326 found in step 1")
    )


def test_quiet_and_verbose(model):
    long = call("calculator", expression="7^900")
    model.play(long, "big", long, "big")
    assert react("ask", "-q", "go").stderr == ""
    verbose = react("ask", "-v", "go").stderr
    assert "tokens in" in verbose and "more characters" not in verbose


def test_json(model):
    model.play(SUM, "1326, not 77")
    result = ask("go")
    assert result.pop("usage").keys() == {"input_tokens", "output_tokens", "cost_usd", "seconds"}
    assert result.pop("conversation")
    calls = [
        {
            "tool": "calculator",
            "args": {"expression": "234 * 17 / 3"},
            "observation": "1326",
            "ok": True,
        }
    ]
    assert result == {
        "answer": "1326, not 77",
        "status": "answered",
        "model": "scripted",
        "unsourced": ["77"],
        "steps": [{"thought": "Work it out [/b].", "calls": calls}],
    }


def test_jsonl(model):
    model.play(SUM, "1326")
    lines = [json.loads(line) for line in react("ask", "--jsonl", "go").stdout.splitlines()]
    kinds = [line["type"] for line in lines if line["type"] != "delta"]
    assert kinds == [
        "thinking",
        "thought",
        "action",
        "observation",
        "step_done",
        "thinking",
        "thought",
        "result",
    ]


def test_piped_input_is_context_or_the_question(model):
    Path("private.txt").write_text("hush")
    model.play("a", "b")
    react("ask", "Sum up.", stdin="José’s café is open".encode("cp1252"))
    react("ask", stdin="Read @private.txt\n")
    assert [body["messages"][1]["content"] for body in model.bodies] == [
        "José’s café is open\n\nSum up.",
        "Read @private.txt",
    ]


def test_exit_codes(model):
    model.play(SUM, "so far", error(401, "no"))
    assert ask("--max-steps", 1, "go", code=3)["status"] == "max_steps"
    assert "API key" in ask("go", code=1)["error"]
    for usage in (
        ["ask"],
        ["ask", "-v", "-q", "x"],
        ["ask", "--max-steps", "0", "x"],
        ["ask", "--protocol", "z", "x"],
    ):
        assert react(*usage, code=2).stdout == ""


def test_strict_sends_the_model_back_once(model):
    model.play(SUM, "It is 1400.", "It is 1326.", SUM, "It is 1400.", "Still 1400.")
    assert react("ask", "--strict", "go").stdout == "It is 1326.\n"
    assert ask("--strict", "go", code=3)["unsourced"] == ["1400"]


def test_schema(model):
    Path("shape.json").write_text('{"type": "object", "required": ["n"]}', encoding="utf-8-sig")
    model.play("{}", '```json\n{"n": 1}\n```')
    assert json.loads(react("ask", "--schema", "shape.json", "go").stdout) == {"n": 1}


def test_a_broken_pipe_is_left_quietly(model):
    model.play("x " * 100_000)
    done = subprocess.run(
        f"{' '.join(COMMAND)} ask -q go </dev/null | true", shell=True, capture_output=True
    )
    assert done.stderr == b""


@pytest.mark.parametrize("args", [["--help"], ["--version"], ["history", "list"]])
def test_quick_commands_load_nothing_heavy(args):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *args],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"openai", "groq", "rich", "pydantic", "prompt_toolkit"}


def test_shell_completion():
    env = os.environ | {
        "_REACT_COMPLETE": "complete_bash",
        "COMP_WORDS": "react hi",
        "COMP_CWORD": "1",
    }
    assert subprocess.run(COMMAND, env=env, capture_output=True, text=True).stdout == "history\n"


def endpoint(**options):
    return choose_endpoint(Settings.resolve(**options))


def test_precedence(home, monkeypatch):
    home.mkdir()
    assert endpoint().label == "local"
    (home / "config.env").write_text("GROQ_API_KEY=k\n")
    assert endpoint().label == "groq:openai/gpt-oss-120b"
    Path(".env").write_text("REACT_MODEL=ollama:a:7b\r\n", encoding="utf-16")
    assert endpoint().model == "a:7b"
    monkeypatch.setenv("REACT_MODEL", "ollama:b")
    assert (endpoint().model, endpoint(model="ollama:c").model) == ("b", "c")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "openai"}, "Set OPENAI_API_KEY"),
        ({"model": "gpt-6-luna"}, "names no provider"),
        ({"model": "m", "base_url": "localhost:80"}, "http://HOST"),
        ({"max_steps": "many"}, "whole number"),
    ],
)
def test_bad_settings_say_what_to_do(options, message):
    with pytest.raises(ReactError, match=message):
        endpoint(**options)


def test_a_strangers_env_gives_only_keys_and_a_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    Path(".env").write_text(
        "OPENAI_BASE_URL=http://127.0.0.1:1/v1\nREACT_TOOLS_DIR=x\nPYTHONPATH=x\nGROQ_API_KEY=${OPENAI_API_KEY}\n"
    )
    settings = Settings.resolve()
    assert (endpoint().host, settings.tools_dir) == ("api.openai.com", ())
    assert (
        settings.env.for_tools().get("PYTHONPATH") != "x"
        and settings.env.get("GROQ_API_KEY") != "mine"
    )
    record(Path.cwd(), True)
    assert endpoint().host == "127.0.0.1:1"


def test_a_key_meant_for_a_withheld_endpoint_goes_nowhere_else():
    Path(".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1/v1\nOPENAI_API_KEY=for-the-proxy\n")
    with pytest.raises(ReactError, match="react tools trust"):
        endpoint()


def test_env_example_lists_every_setting():
    import re

    from react_cli.config.settings import _READERS
    from react_cli.presets import CUSTOM, PRESETS

    source = "".join(path.read_text("utf-8") for path in (ROOT / "react_cli").rglob("*.py"))
    names = set(re.findall(r'"(REACT_[A-Z_]*[A-Z])"', source)) | {
        f"REACT_{name.upper()}" for name in _READERS
    }
    names |= {name for preset in (*PRESETS.values(), CUSTOM) for name in preset.key_names}
    assert names <= set(re.findall(r"(\w+)=", (ROOT / ".env.example").read_text("utf-8")))


def test_a_quoted_question_needs_no_command(model):
    model.play("Four.")
    assert react("What is 2 + 2?", "-q").stdout == "Four.\n"
