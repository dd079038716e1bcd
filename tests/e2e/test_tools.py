import os
import signal
from pathlib import Path

import psutil
import pytest
from conftest import ask, eventually, react, start
from servers import call, calls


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


def test_new_run_and_replacing_a_builtin():
    react("tools", "new", "calculator")
    assert react("tools", "run", "calculator", '{"text": "a", "times": 2}').stdout == "a a\n"
    assert "times must be int" in react("tools", "run", "calculator", "a", "times=x", code=1).stderr
    assert "exists already" in react("tools", "new", "calculator", code=1).stderr


def test_with_no_terminal_approval_needs_yes(model):
    run = call("run_python", code="open('ran', 'w')")
    model.play(run, "no", run, "yes")
    assert "--yes" in react("ask", "-q", "go", code=3).stderr and not Path("ran").exists()
    react("ask", "-y", "go")
    assert Path("ran").exists()


def test_a_traceback_is_for_the_user_and_never_the_model(model, plugin):
    plugin("broken", "def _inner(): return 1 / 0\ndef broken(): return _inner()")
    model.play(call("broken"), "done")
    for words in (("tools", "run", "broken"), ("ask", "--verbose", "go")):
        shown = b"".join(start(*words).communicate()).decode()
        assert "in _inner" in shown and "functions.py" not in shown
    assert "ZeroDivisionError" in str(model.bodies) and "_inner" not in str(model.bodies)


def test_each_value_given_to_tools_run_counts_as_typed(plugin):
    plugin("look", "def look(a: str, b: str, _typed=()): return a in _typed and b in _typed")
    assert react("tools", "run", "look", "x?y=1", "b=.env").stdout == "true\n"


@pytest.mark.parametrize(
    ("command", "span"), [("{react} ask go", "run"), ("echo go | {react} chat", "chat")]
)
def test_an_approval_says_how_long_always_lasts(model, terminal, command, span):
    model.play(call("write_file", path="a.txt", content="a"), "Done.")
    screen = terminal(shell=command)
    screen.expect(f"[a]lways in this {span}")
    screen.send("e\r")
    screen.expect("Arguments:")
    screen.send("\x15[]\r")
    screen.expect("Write a JSON object")


def test_an_always_that_cannot_be_saved_still_approves(model, terminal, home):
    model.play(call("run_shell", command="echo a"), "Done.")
    screen = terminal("ask", "go")
    screen.expect("[y]es")
    (home / "rules").write_text("A file, where the folder should be.")
    screen.send("a\r")
    assert screen.exit_code() == 0 and "holds only in this run" in screen.text
