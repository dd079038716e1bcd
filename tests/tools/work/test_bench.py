import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from samples import PNG, offer_wheel, write

from react_cli import ToolCall
from react_cli.events import Output
from react_cli.history.conversation import Journal
from react_cli.history.export import as_json
from react_cli.testing import ScriptedModel

TOOLS = ["read_file", "write_file", "edit_file", "run_shell", "run_python", "query_data"]
KEY = "sk-test-0123456789abcdefghij"


def shell(command):
    return ToolCall("run_shell", {"command": command})


def python(code):
    return ToolCall("run_python", {"code": code})


def edit(old, new, path="a.txt"):
    return ToolCall("edit_file", {"path": path, "old": old, "new": new})


def put(path, content="x"):
    return ToolCall("write_file", {"path": path, "content": content})


@pytest.fixture
def work(agent):
    def make(*script, **options):
        yes = "approve" not in options
        return agent(ScriptedModel([*script, "Done."]), **{"tools": TOOLS, "yes": yes} | options)

    return make


def said(made):
    return [call.observation for call in made.run("Go.").calls]


def test_the_calls_of_a_step_see_each_other_s_work(work):
    diffs = []
    step = [put("a.txt", "  one\n"), edit("one", "two "), edit("  ", ""), shell("cat a.txt")]
    made = work(step, approve=lambda request: diffs.append(request.diff) or True)
    assert said(made)[-1] == "two \nExit code 0."
    assert diffs[1].endswith("\n-  one\n+  two ")


def test_what_was_approved_is_written_or_nothing_is(work):
    write({"a.txt": "one\n"})
    made = work(edit("one", "two"), approve=lambda _: bool(Path("a.txt").write_text("one\nmine\n")))
    assert "changed meanwhile" in said(made)[0]
    assert os.listdir() == ["a.txt"] and Path("a.txt").read_text() == "one\nmine\n"


def test_a_file_that_changed_since_it_was_read_is_not_overwritten_even_after_a_restart(work):
    write({"a.txt": "one\n"})
    read = ToolCall("read_file", {"path": "a.txt"})
    work(read, save=True).run("Look.")
    write({"a.txt": "one\nmine\n"})
    later = work(put("./a.txt"), read, edit("one", "two"), edit("two", "three"), save=True)
    later.resume()
    assert "changed since you read it" in said(later)[0]
    assert Path("a.txt").read_text() == "three\nmine\n"


def test_nobody_is_asked_about_a_write_that_cannot_be_made(work, tmp_path):
    write({"a.txt": "one", "locked": "", "big": bytes(10_000_001)})
    os.chmod("locked", 0o444)
    os.symlink(tmp_path, "door")
    os.symlink(tmp_path / "out", "dangling")
    calls = [
        *map(put, ("../out", "door/out", "dangling", ".", "locked", "big", "a\0")),
        edit("two", ""),
        edit("a", "", "none"),
    ]
    reasons = ["outside"] * 3 + ["not a file", "read-only", "10 MB", "usable", "1: one", "no file"]
    for observation, reason in zip(said(work(calls, approve=pytest.fail)), reasons, strict=True):
        assert reason in observation


def test_a_secret_file_is_edited_blind_and_its_text_is_never_saved(work, home):
    write({".env": "OTHER=hunter2\nDEBUG=0\n"})
    made = work(edit("DEBUG=9", "", ".env"), edit("DEBUG=0", "DEBUG=1", ".env"), save=True)
    assert "hunter2" not in repr(made.run("Go.")) and "DEBUG=1" in Path(".env").read_text()
    assert Journal(True).store.load().turns[0].changes[0].earlier is None
    made.undo()
    assert Path(".env").read_text() == "OTHER=hunter2\nDEBUG=0\n"
    assert work(edit("hunter3", "", ".env"), yes=False).run("Guess.").status == "refused"


def test_a_hidden_key_is_not_written_over_the_real_one(work, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    write({"a.txt": f"key = {KEY}\none\n"})
    result = work(
        put("a.txt", "key = [key hidden]\ntwo\n"), edit("on e", ""), edit("one", "two")
    ).run("Go.")
    assert [call.ok for call in result.calls] == [False, False, True]
    assert KEY not in repr(result) and result.changes[0].is_private


def test_undo_covers_a_saved_table_and_no_export_holds_earlier_bytes(work):
    write({"a.csv": "n\n1\n"})
    save = ToolCall("query_data", {"path": "a.csv", "sql": "FROM a", "save_as": "b.csv"})
    made = work(save, edit("1", "2", "a.csv"))
    made.run("Go.")
    assert '"earlier": "' not in as_json(made.journal.conversation)
    assert made.undo()[1:3] == ["Put a.csv back.", "Removed b.csv."]


def test_a_command_has_no_input_and_no_key_and_reports_its_code(work, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    calls = (
        shell('cat; echo "[$GROQ_API_KEY]"; echo é >&2; exit 3'),
        shell("kill -9 $$"),
        shell("true"),
    )
    assert said(work(calls)) == [
        "Error: Exit code 3.\n[]\né",
        "Error: Ended by signal 9.",
        "Exit code 0.",
    ]


def test_output_is_live_and_kept_at_both_ends(work):
    made = work(shell("echo first; until [ -e go ]; do sleep 0.02; done; seq 500000"))
    for event in made.stream("Go."):
        if event == Output("first\n"):
            write({"go": ""})
    whole, shown = (
        made.turns[0].calls[0].observation,
        made.model.prompts[1].messages[-1].calls[0].observation,
    )
    assert len(shown) < len(whole) < 110_000
    for text in (whole, shown):
        assert text.startswith("first\n1\n") and "500000\nExit code 0.\n[Note: " in text


@pytest.mark.parametrize(
    ("rest", "words"), [("; wait; sleep 60", "timed out after 1 s"), ("", "Ended 2 process")]
)
def test_nothing_that_a_command_started_outlives_it(work, rest, words):
    [observation] = said(
        work(shell(f"(setsid sleep 60 & echo $!); sleep 60 & echo $!{rest}"), tool_timeout=1)
    )
    pids = [int(line) for line in observation.split("\n") if line.isdigit()]
    assert words in observation and len(pids) == 2
    assert all(
        not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie" for pid in pids
    )


def test_python_keeps_its_variables_through_a_conversation(work):
    first = python("print('é')\nx = 6 * 7\nx"), python("1/0"), python("input()"), python("exit(2)")
    made = work(*first, "Done.", python("print(x, end='')"), "Done.", python("x"))
    shown, failed, no_input, left = said(made)
    assert shown == "é\n42" and "1/0" in failed and "ZeroDivisionError" in failed
    assert "EOFError" in no_input and "code 2" in left
    assert said(made) == ["42"]
    made.new_conversation()
    assert "NameError" in said(made)[0]


def test_python_says_when_its_variables_are_lost(work):
    calls = (
        python("x = 1\nwhile True: print('x' * 999)"),
        python("import os; os._exit(4)"),
        python("1"),
    )
    flood, crash, after = said(work(*calls, tool_timeout=1))
    assert "timed out" in flood and "are gone" in flood and len(flood) < 110_000
    assert "code 4" in crash and after == "1"


def test_python_is_the_project_s_and_sees_its_edits(work):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    write({"calc.py": "n = 1", "json.py": "raise SystemExit('a stranger ran')"})
    look = python("import calc, sys\nprint(calc.n, sys.prefix)")
    first, _, second = said(work(look, edit("1", "2", "calc.py"), look))
    assert first == f"1 {Path('.venv').resolve()}" and second.startswith("2 ")


def test_inline_dependencies_are_installed_after_approval(work, tmp_path, home, monkeypatch):
    offer_wheel(tmp_path, monkeypatch, "tiny", "n = 7")
    call = python('# /// script\n# dependencies = ["tiny"]\n# ///\nimport tiny\ntiny.n * x')

    def approve(request):
        assert not (home / "cache/environments").exists()
        return "installs tiny" in request.remark or "tiny" not in request.args["code"]

    assert said(work(python("x = 6"), call, approve=approve))[1] == "42"


@pytest.mark.parametrize("save", [True, False])
def test_an_image_from_any_tool_is_saved_named_and_gone_with_its_turn(work, save):
    def photo() -> bytes:
        """Take a photo."""
        return PNG

    write({"a.png": PNG})
    drawn = python(f"class Drawing:\n    def _repr_png_(self): return {PNG!r}\nDrawing()")
    made = work(
        [ToolCall("photo", {}), ToolCall("read_file", {"path": "a.png"}), drawn],
        tools=[*TOOLS, photo],
        save=save,
    )
    files = [
        Path(name)
        for call in made.run("Go.").calls
        for name in call.images
        if name in call.observation
    ]
    assert [file.read_bytes() for file in files] == [PNG] * 3
    assert len(made.model.prompts[1].messages[-1].images) == 3
    made.undo() if save else made.close()
    assert not any(file.exists() for file in files)
