import os
import shutil
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from react_cli.files import changes

WRITES = st.lists(
    st.tuples(st.sampled_from(["a", "b", "new/c", "new/deep/d"]), st.binary(max_size=5)), max_size=6
)


def put(name, data):
    path = changes.locate(name)
    changes.apply(change := changes.describe(path, changes.read(path), data), data)
    return change


def tree():
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in Path().rglob("*")
    }


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(WRITES, WRITES, st.booleans())
def test_undo_puts_back_all_but_what_the_user_changed_since(first, second, user_edits):
    shutil.rmtree("new", ignore_errors=True)
    Path("b").unlink(missing_ok=True)
    Path("a").write_bytes(b"\xff\r\n")
    Path("a").chmod(0o751)
    states, turns = [], []
    for writes in (first, second):
        states.append(tree())
        turns.append([put(*each) for each in writes])
    if user_edits:
        Path("a").write_bytes(b"my own work")
    for state, turn in zip(states[::-1], turns[::-1], strict=True):
        changes.undo(turn)
        assert tree() == state | ({Path("a"): (b"my own work", 0o100751)} if user_edits else {})


def test_an_edit_by_the_user_between_two_writes_is_kept():
    made = [put("a", b"one\n")]
    Path("a").write_text("one\nmine\n")
    made.append(put("a", b"two\nmine\n"))
    assert len(changes.net_diffs(made)) == 2
    assert "in part" in changes.undo(made)[0]
    assert Path("a").read_text() == "one\nmine\n"


def test_undo_follows_no_link_that_has_appeared(tmp_path):
    made = [put("new/a", b"x")]
    os.rename("new", tmp_path / "outside")
    os.symlink(tmp_path / "outside", "new")
    assert "changed since" in changes.undo(made)[0]
    assert (tmp_path / "outside/a").exists()


def test_several_writes_make_one_diff():
    Path("a").write_text("one\n")
    assert changes.net_diffs([put("a", b"two\n"), put("a", b"three\n")]) == [
        "--- a\n+++ a\n@@ -1,1 +1,1 @@\n-one\n+three"
    ]
