"""`react ask` and the settings, through the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, ask, react
from samples import pdf
from servers import call, error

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
    result = ask("234 * 17 / 3?")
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
        "notices": [],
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
        "José’s café is open\n[Note: The piped input is not UTF-8, and was read as Windows-1252.]\n\nSum up.",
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


def test_a_quoted_question_needs_no_command(model):
    model.play("Four.")
    assert react("What is 2 + 2?", "-q").stdout == "Four.\n"


@pytest.mark.parametrize(
    "args",
    [
        ["-q", "Who wrote Emma?"],
        ["-qm", "other", "Emma"],
        ["--json"],
        ["ask", "-5", "plus", "3", "-q"],
    ],
)
def test_options_may_come_first_and_a_minus_is_text(model, args):
    model.play("Austen")
    assert "Austen" in react(*args, stdin="piped").stdout


@pytest.mark.parametrize(("expression", "value"), [("-3+4", "1"), ("-hypot(3,4)", "-5")])
def test_a_tools_argument_may_start_with_a_minus(expression, value):
    assert (
        react("tools", "run", "calculator", expression, "--tool-timeout", 30).stdout == value + "\n"
    )


def shell(line):
    command = line.format(react=" ".join(COMMAND))
    return subprocess.run(
        command, shell=True, capture_output=True, text=True, start_new_session=True
    )


def test_a_silent_pipe_is_named_and_still_read(model):
    model.play("ok")
    pipe = subprocess.PIPE
    process = subprocess.Popen([*COMMAND, "ask", "-q", "go"], stdin=pipe, stdout=pipe, stderr=pipe)
    assert b"/dev/null" in process.stderr.readline()
    assert process.communicate(b"late")[0] == b"ok\n" and "late" in str(model.bodies)


def test_taking_the_rest_of_a_loops_list_is_said(model):
    Path("list").write_text("one\ntwo\n")
    model.play("ok")
    done = shell('while read q; do {react} ask -q --json "$q"; done < list')
    assert "/dev/null" in done.stderr and "last 4 bytes" in json.loads(done.stdout)["notices"][0]


def test_closed_streams_cost_nothing(model):
    model.play(SUM, "one", "two")
    assert shell("{react} ask go 2>&- <&-").stdout == "one\n"
    done = shell("{react} ask go >&- </dev/null")
    assert (
        done.returncode == 0
        and "closed" in done.stderr
        and "two" in react("history", "show").stdout
    )


def test_documents_are_attached_and_piped_as_text(model):
    Path("menu.dat").write_bytes(pdf("Soup is 4 euros"))
    model.play("ok")
    result = ask("Price in @menu.dat and @absent.txt?", stdin=pdf("Tea is 2 euros"))
    sent = model.bodies[0]["messages"][1]["content"]
    assert (
        all(words in sent for words in ("Soup is 4", "Tea is 2", "no file absent.txt"))
        and "%PDF" not in sent
    )
    assert "no file absent.txt" in result["notices"][0]
