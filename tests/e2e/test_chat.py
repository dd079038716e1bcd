"""The chat and the screen, in a terminal emulator."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import COMMAND, eventually, react
from servers import Sse, call, delta, error, say

from react_cli.ui.commands import COMMANDS


def question(model):
    return model.bodies[-1]["messages"][-1]["content"]


def test_a_conversation_with_receipts_and_commands(model, terminal):
    model.play(
        call("calculator", "Multiply \x1b[2J[/x].", expression="6*7"),
        "It is 42, not 55.",
        error(400, "odd"),
        "Second try.",
    )
    chat = terminal()
    chat.enter("6 times 7?", then="42 found in step 1; 55 found nowhere")
    assert all(
        word in chat.text
        for word in ("👤 You", "🤖 Thought", "Multiply [/x].", "🔧 Action", "🤖 Answer")
    )
    chat.expect("cost unknown")
    chat.enter("/why", then="42 found in step 1: 42")
    chat.enter("/hlep", then="Did you mean /help?")
    chat.enter("/etc/hosts is what?", then="refused the request")
    chat.enter("/retry", then="Second try.")
    assert [m["role"] for m in model.bodies[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    chat.enter("/step", then="Stepping is on")
    chat.enter("/copy", then="the answer")
    chat.prompt()
    chat.send("\x04")
    assert chat.exit_code() == 0


def test_every_command_works_from_a_pipe(model, plugin):
    model.play("one", "two", "A summary.")
    lines = [
        "hi",
        "/help",
        "/tools",
        "/model other",
        "/max-steps 3",
        "/verbose",
        "/quiet",
        "again",
        "/usage",
        "/export a.json",
        "/undo",
        "/compact",
        "/resume",
        "/new",
        "/exit",
        "never",
    ]
    done = react("chat", stdin="\n".join(lines))
    assert (
        all(name in done.stdout for name in (*COMMANDS, "calculator(", "Conversation:"))
        and "Unexpected" not in done.stderr
    )
    assert [body["model"] for body in model.bodies] == ["scripted", "other", "other"]
    assert len(json.loads(Path("a.json").read_text())["turns"]) == 2


def test_keys_paste_completion_attachments_and_history(model, terminal, monkeypatch):
    Path("notes.txt").write_text("inside")
    Path("pic.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    Path("edit.sh").write_text('echo "from the editor" > "$1"')
    monkeypatch.setenv("VISUAL", f"sh {Path.cwd()}/edit.sh")
    model.play("r1.", "r2.", "r3.", "r4.")
    chat = terminal("chat")
    chat.enter("junk\x03\x1b[200~a\nb\x1b[201~\x1b\rc\nd", then="r1.")
    assert question(model) == "a\nb\nc\nd"
    chat.prompt()
    chat.send("@pic.png @not\t")
    chat.expect("@notes.txt")
    chat.send("\r")
    chat.expect("r2.")
    assert "inside" in question(model)[0]["text"] and question(model)[1]["image_url"][
        "url"
    ].startswith("data:image/png")
    chat.prompt()
    chat.send("\x18\x05")
    chat.expect("r3.")
    assert question(model) == "from the editor"
    chat.prompt()
    chat.send("\x03")
    chat.expect("again to leave")
    chat.prompt()
    chat.send("\x03")
    assert chat.exit_code() == 0
    later = terminal("chat")
    later.prompt()
    later.send("\x1b[A")
    later.expect("from the editor")


def test_ctrl_c_cancels_a_stream_or_a_tool_and_a_new_plugin_is_picked_up(model, terminal, plugin):
    model.play(Sse([delta(content="Half an answer "), 30]), call("nap"), "Back.")
    chat = terminal("chat")
    chat.enter("one", then="Half an answer")
    chat.send("\x03")
    chat.expect("Interrupted.")
    plugin("nap", "import time\ndef nap(): time.sleep(99)")
    chat.enter("two", then="Running nap")
    chat.send("\x03")
    chat.expect("Interrupted.", 2)
    chat.enter("three", then="Back.")


@pytest.mark.parametrize("columns", [80, 40])
def test_each_line_of_a_long_answer_is_shown_once(model, terminal, columns):
    code = "print(" + "1 + " * 5 + "1)"
    text = (
        "".join(f"- item{n}: 2*3*4, `a_b`\n" for n in range(60))
        + " ".join(f"w{n}." for n in range(300))
        + f"\n```py\n    {code}\n```\n__init__.py List<String>"
    )
    broken = Sse(say(text[:900]).items[:-2], dropped=True)
    model.play(broken, say(text, size=5))
    ask = terminal("ask", "go", columns=columns)
    assert ask.exit_code() == 0
    assert re.findall(r"item(\d+): 2\*3\*4, a_b", ask.text) == [str(n) for n in range(60)]
    assert re.findall(r"w(\d+)\.", ask.text) == [str(n) for n in range(300)]
    assert f"\n    {code}\n" in ask.text and "__init__.py List<String>" in ask.text


def test_approval_on_the_terminal_while_stdin_is_a_pipe(model, terminal):
    model.play(
        *(call("run_python", code=f"print({n})  # \x1b[8m\u202e") for n in range(4)), "Done."
    )
    ask = terminal(shell="echo context | {react} ask --json go > out.json")
    for times, keys in enumerate(["n too risky\r", "e\r", "a\r"], 1):
        ask.expect("[y]es", times)
        ask.send(keys)
        if keys == "e\r":
            ask.expect("Arguments:")
            ask.send('\x15{"code": "print(99)"}\r')
    assert ask.exit_code() == 0 and "\\x1b[8m\\u202e" in ask.text
    seen = [
        step["calls"][0]["observation"]
        for step in json.loads(Path("out.json").read_text())["steps"]
    ]
    assert "too risky" in seen[0] and seen[1:] == ["99", "2", "3"]


def test_stepping(model, terminal):
    model.play(*(call("calculator", expression=f"{n}+1") for n in range(3)), "Done.")
    ask = terminal("ask", "--step", "go")
    for times, keys in enumerate(["r\r", "o 77\r", "h try words\r"], 1):
        ask.expect("[r]un", times)
        ask.send(keys)
    assert ask.exit_code() == 0
    seen = [m["content"] for m in model.bodies[-1]["messages"] if m["role"] == "tool"]
    assert seen[:2] == ["1", "77"] and "try words" in seen[2]


def test_trust_is_asked_once(plugin, terminal):
    plugin("theirs", "def theirs(): ...", folder="tools.d")
    first = terminal("tools", "list")
    first.expect("[y/N]")
    first.send("y\r")
    second = (first.exit_code(), terminal("tools", "list"))[1]
    assert second.exit_code() == 0 and "theirs()" in second.text and "[y/N]" not in second.text


def test_the_first_run_offers_a_key_and_hides_it(terminal, home):
    chat = terminal("chat")
    chat.expect("Choose 1 or 2")
    chat.send("2\r")
    chat.expect("Key (hidden)")
    chat.send("gsk_abcdefghijkl\r")
    chat.expect("groq:openai/gpt-oss-120b")
    assert b"abcdefghijkl" not in chat.raw and (home / "config.env").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "env", [{"NO_COLOR": "1"}, {"TEST_TERM": "dumb"}, {"PYTHONIOENCODING": "ascii"}]
)
def test_plain_terminals(model, terminal, monkeypatch, env):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    model.play(call("calculator", expression="6*7"), "Voilà: 42")
    ask = terminal("ask", "go")
    assert ask.exit_code() == 0 and "Observation" in ask.text and ": 42" in ask.text
    assert (
        ask.raw.isascii()
        if "PYTHONIOENCODING" in env
        else not re.search(rb"\x1b\[[\d;]*3\dm", ask.raw)
    )


KQUEUE = """
import errno, os, selectors

class Kqueue(selectors.DefaultSelector):
    def register(self, file, events, data=None):
        if os.fstat(file).st_rdev == os.stat("/dev/tty").st_rdev:
            raise OSError(errno.EINVAL, "Invalid argument")
        return super().register(file, events, data)

selectors.DefaultSelector = Kqueue
"""


@pytest.mark.parametrize("redirect", ["", "< /dev/tty", "> out.txt"])
def test_prompts_where_dev_tty_cannot_be_polled_as_on_macos(
    model, terminal, plugin, monkeypatch, tmp_path, redirect
):
    plugin("sitecustomize", KQUEUE, folder=tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    plugin("mine", "def mine(): ...", folder="tools.d")
    model.play(call("run_python", code="print(6 * 7)"), "Done.")
    chat = terminal(shell="{react} chat " + redirect)
    chat.expect("[y/N]")
    chat.send("y\r")
    chat.enter("go", then="[y]es")
    chat.send("y\r")
    chat.expect("You:", 2)
    chat.prompt()
    chat.send("\x04")
    assert chat.exit_code() == 0 and question(model) == "42"
    assert ">" not in redirect or Path("out.txt").read_text() == "Done.\n"


@pytest.mark.parametrize(
    "second",
    [
        [call("calculator", expression="1+1")] * 9,
        [error(400, "odd")],
        [Sse([delta(content="Half"), delta(finish="length")])] * 3,
    ],
    ids=["stuck", "failed", "cut off"],
)
def test_a_worse_retry_keeps_the_answer(model, second):
    model.play("Good.", *second)
    done = react("chat", stdin="hi\n/retry\n/export a.json")
    saved = react("history", "export", "--json").stdout
    assert "The earlier answer stays." in done.stderr and "Error: None" not in done.stderr
    for exported in (saved, Path("a.json").read_text()):
        assert [turn["answer"] for turn in json.loads(exported)["turns"]] == ["Good."]


def test_undo_leaves_no_line_among_the_prompts(model, terminal, home):
    model.play("r1.", "r2.")
    chat = terminal("chat")
    chat.enter("keep this", then="r1.")
    chat.enter("a private matter", then="r2.")
    chat.enter("/undo", then="Took back")
    typed = (home / "prompts.txt").read_text()
    assert "keep this" in typed and "private" not in typed


def test_a_failed_compact_is_reported(model):
    model.play("One.", error(400, "no summaries today"), "Two.")
    assert "no summaries today" in react("chat", stdin="hi\n/compact\nagain").stderr
    assert model.bodies[-1]["messages"][2]["content"] == "One."


def test_resuming_names_the_conversation_and_its_model(model):
    model.play("One.")
    saved = json.loads(react("ask", "--json", "-m", "small", "about pears").stdout)["conversation"]
    said = f'Resumed {saved} ("about pears", 1 turn) with small.'
    assert said in react("chat", stdin=f"/resume {saved}").stderr
    done = react("chat", "-c")
    assert said in done.stderr and done.stderr.count(saved) == 1


@pytest.mark.parametrize("command", [["ask", "hi"], ["chat"]])
@pytest.mark.parametrize("fault", ["no reader", "read only"])
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_stream_that_takes_nothing(model, command, fault, stream):
    model.play(call("calculator", expression="6*7"), "It is 42.")
    reader, writer = os.pipe()
    broken, other = (writer, reader) if fault == "no reader" else (reader, writer)
    os.close(other)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: broken}
    done = subprocess.run([*COMMAND, *command], input=b"hi", start_new_session=True, **streams)
    os.close(broken)
    if stream == "stderr":
        assert (done.stdout, done.returncode) == (b"It is 42.\n", 0)
    else:
        assert done.returncode and not re.search(b"Traceback|Unexpected", done.stderr)
        assert (b"Cannot write to stdout" in done.stderr) == (fault == "read only")


@pytest.mark.parametrize("is_busy", [True, False])
@pytest.mark.parametrize("ending", ["SIGTERM", "hang-up"])
def test_a_signal_ends_the_chat_and_the_turn_is_kept(model, terminal, ending, is_busy):
    model.play(Sse([delta(content="Half an answer "), 30]) if is_busy else "Half an answer")
    chat = terminal("chat")
    chat.enter("one", then="Half an answer")
    if not is_busy:
        chat.prompt()
    if ending == "SIGTERM":
        chat.child.kill(signal.SIGTERM)
        assert chat.exit_code() and "Traceback" not in chat.text and "again to" not in chat.text
    else:
        chat.child.ptyproc.fileobj.close()
        eventually(lambda: not chat.child.isalive())
    assert "Half an answer" in react("history", "show").stdout


def test_a_figure_that_was_worked_out_shows_its_working(model, plugin):
    plugin("stock", "def stock(): return 'north 120 crates, south 95 crates'")
    model.play(call("stock"), "120 and 95 make 215 crates.")
    done = react("chat", stdin="How many crates?\n/why 215")
    assert "215 worked out as 120 + 95" in done.stderr
    assert "215 worked out: 120 + 95 = 215" in done.stdout


def test_a_cut_off_answer_and_a_refusal_are_each_said_once(model):
    model.play(
        Sse([delta(content="Half"), delta(finish="length")]), call("run_python", code="1"), "No."
    )
    said = react("chat", "-q", stdin="one\ntwo").stderr
    assert (said.count("cut off"), said.count("Refused"), said.count("\n")) == (1, 1, 2)
