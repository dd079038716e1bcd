"""Doing a job in the folder, in a terminal emulator."""

import json
import re
import sys
from pathlib import Path

import psutil
import pytest
from conftest import ask, eventually, react
from samples import PNG, write
from servers import call, error

BUGGY = b"def add(a, b):\r\n    return a - b\r\n"
TESTS = f"{sys.executable} check.py"
FIX = call("edit_file", "It subtracts.", path="calc.py", old="a - b", new="a + b")


@pytest.fixture(autouse=True)
def project(home):
    write(
        {"calc.py": BUGGY, "check.py": "import calc\nassert calc.add(2, 3) == 5\nprint('1 passed')"}
    )


def heard(model):
    return model.bodies[-1]["messages"][-1]["content"]


def colour_of(chat, text):
    rows = [*chat.screen.history.top, *(chat.screen.buffer[y] for y in range(24))]
    for row in rows:
        cells = [row[x] for x in range(chat.screen.columns) if row[x].data]
        if (at := "".join(cell.data for cell in cells).find(text)) >= 0:
            return cells[at].fg
    return None


@pytest.mark.parametrize("columns", [80, 40])
def test_find_a_bug_edit_it_run_the_tests_and_undo(model, terminal, columns):
    run = call("run_shell", command=TESTS)
    model.play(run, call("search_files", "Where?", pattern="return"), FIX, run, "Fixed it.")
    chat = terminal(columns=columns)
    chat.enter("Mend it", then="[e]dit")
    assert "[a]lways allow" in chat.text
    chat.send("a\r")
    chat.expect("[e]dit", 2)
    assert Path("calc.py").read_bytes() == BUGGY
    assert (colour_of(chat, "-    return a - b"), colour_of(chat, "+    return a + b")) == (
        "red",
        "green",
    )
    chat.send("y\r")
    chat.expect("Fixed it.")
    assert heard(model) == "1 passed\nExit code 0."
    assert chat.text.count("return a + b") == chat.text.count("It subtracts.") == 1
    assert Path("calc.py").read_bytes() == BUGGY.replace(b"-", b"+")
    chat.enter("/diff", then="+    return a + b")
    chat.enter("/undo", then="What commands")
    assert "Put calc.py back." in chat.text and Path("calc.py").read_bytes() == BUGGY
    assert not react("history", "list").stdout.count("Mend it")
    assert "allow run_shell(" in react("doctor").stdout


def test_a_short_step_takes_four_rows(model, terminal):
    model.play(call("calculator", "Multiply.", expression="6*7"), "It is 42.")
    screen = terminal("ask", "6*7?")
    screen.exit_code()
    panel = re.search("╭.*╯", screen.text, re.DOTALL)[0]
    assert len(panel.splitlines()) == 4 and all(icon in panel for icon in "🤖🔧👀")


def test_undo_after_a_restart_spares_what_the_user_changed(model, home):
    model.play(
        FIX,
        call("write_file", path="out/a", content="1"),
        call("write_file", path="b", content="2"),
        "Done.",
    )
    result = ask("--allow", "edit_file(*.py)", "--allow", "write_file", "Go")
    assert result["steps"][0]["calls"][0]["changed"] == [str(Path("calc.py").resolve())]
    write({"b": "mine"})
    said = react("undo").stdout
    assert "Left b as it is" in said and "not undone" in said
    assert (Path("calc.py").read_bytes(), Path("b").read_text(), Path("out").exists()) == (
        BUGGY,
        "mine",
        False,
    )
    assert not any(b"return a" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert "no saved conversation" in react("undo", code=1).stderr


def test_retry_starts_from_the_files_as_they_were_and_no_save_keeps_nothing(model, home):
    model.play(FIX, "One.", FIX, "Two.")
    said = react("chat", "--yes", "--no-save", stdin="Go\n/retry\n/diff\n/undo\n").stdout
    assert heard(model).startswith("Changed calc.py") and "+    return a + b" in said
    assert Path("calc.py").read_bytes() == BUGGY and not (home / "history.db").exists()


def test_output_is_live_and_ctrl_c_ends_the_whole_tree(model, terminal):
    model.play(
        call("run_shell", command="echo $((6*7)) so far; sleep 60 & echo $! > pid; wait"), "Yes."
    )
    chat = terminal("chat", "--yes")
    chat.enter("Go", then="42 so far")
    chat.send("\x03")
    chat.expect("Interrupted.")
    eventually(
        lambda: (
            not psutil.pid_exists(pid := int(Path("pid").read_text()))
            or psutil.Process(pid).status() == "zombie"
        )
    )
    chat.enter("Still there?", then="Yes.")
    assert "42 so far" in json.dumps(model.bodies[-1])


def test_your_own_command_goes_with_the_next_question(model, terminal):
    model.play("Seen.", "Again.")
    chat = terminal()
    chat.enter("!printf $((6*7)); exit 2", then="42\n(Exit code 2")
    chat.enter("Why?", then="Seen.")
    assert "exit code 2:\n42" in heard(model)
    chat.enter("And?", then="Again.")
    assert heard(model) == "And?"


def test_the_step_limit_offers_to_go_on(model, terminal):
    model.play(*(call("calculator", expression=f"{n}+1") for n in range(2)), "So far.")
    chat = terminal("chat", "--max-steps", "1")
    chat.enter("Go", then="Go on?")
    chat.send("y")
    chat.expect("Go on?", 2)
    chat.send("n")
    chat.expect("Stopped at the step limit")
    assert len(model.bodies) == 3


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_a_tool_s_image_reaches_a_model_that_sees_and_does_not_stop_a_blind_one(model, protocol):
    write({"a.png": PNG})
    look = (
        call("read_file", path="a.png")
        if protocol == "native"
        else 'Action: read_file\nAction Input: {"path": "a.png"}'
    )
    model.play(look, error(400, "This model does not support image input"), "I cannot see it.")
    result = ask("--protocol", protocol, "What is it?")
    assert model.bodies[1]["messages"][-1]["content"][1]["image_url"]["url"].startswith(
        "data:image/png;base64,iVBOR"
    )
    assert "saved as" in json.dumps(model.bodies[-1]) and "image was left out" in heard(model)
    assert "image" in result["notices"][0]
    assert Path(result["steps"][0]["calls"][0]["images"][0]).read_bytes() == PNG


def test_a_sub_agent_s_steps_are_shown_under_its_name_and_undone_with_the_turn(model, home):
    write({home / "agents.d/fixer.md": "---\ndescription: Mends code\n---\nMend it."})
    model.play(call("fixer", task="Mend calc.py"), FIX, "Mended.", "Done.")
    live = react("ask", "--tools", "fixer,edit_file", "--allow", "edit_file", "Go").stderr
    assert "\n    Action: edit_file(" in react("history", "show").stdout
    for shown in (live, react("replay", react("history", "list").stdout.split()[0]).stderr):
        assert "\n  ╭─ fixer: step 1" in shown and "+    return a + b" in shown
    react("undo")
    assert Path("calc.py").read_bytes() == BUGGY


def test_a_figure_from_operands_that_nobody_gave_says_so(model):
    model.play(call("calculator", expression="234 * 17"), "It is 3978.")
    assert "3978 found in step 1, from 234 and 17, which nobody gave" in react("ask", "Go").stderr


def test_a_note_is_shown_once(model):
    model.play(call("run_shell", command="ls"), "No.")
    assert react("ask", "--deny", "run_shell", "Go").stderr.count("rule denies run_shell") == 1
