import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from react_cli import ToolError
from react_cli.files.edits import TextFile, diff

TEXT = st.text("ab é\n", max_size=20)
FORMS = [
    ("", "utf-8"),
    ("\ufeff", "utf-8"),
    ("\ufeff", "utf-16-le"),
    ("\ufeff", "utf-16-be"),
    ("", "cp1252"),
]


@given(TEXT, TEXT, TEXT, TEXT, st.sampled_from(FORMS), st.sampled_from(["\n", "\r\n", "\r"]))
def test_an_edit_changes_no_other_byte(start, old, new, end, form, line_end):
    def saved(text):
        return (form[0] + f"The first line.\n{text}".replace("\n", line_end)).encode(form[1])

    assume(form[1] != "cp1252" or "é" in start)  # else nothing says that it is not UTF-8
    file = TextFile(saved(f"{start}<{old}>{end}"), "a")
    assert file.edited(f"<{old}>", new) == saved(start + new + end)
    assert file.rewritten(f"The first line.\n{new}") == saved(new)


@given(TEXT, st.text("ab\n", min_size=1, max_size=3))
def test_only_one_occurrence_is_ever_replaced(text, old):
    file = TextFile(text.encode(), "a")
    if len(re.findall(f"(?={old})", text)) == 1:
        assert file.edited(old, "X") == text.replace(old, "X").encode()
    else:
        with pytest.raises(ToolError, match="Nothing was changed"):
            file.edited(old, "X")


def test_mixed_line_ends_and_stray_bytes_stay():
    data = "é é\r\nb\nc\r\nd\n".encode() + b"\xff"
    assert TextFile(data, "a").edited("é\nb\nc\nd", "é\nb\nC\nd") == data.replace(b"c", b"C")


def test_a_miss_shows_the_nearest_text_and_guesses_nothing():
    file = TextFile(("x = 1\n" * 40 + "def add(a, b):\n\treturn a - b\n").encode(), "a")
    with pytest.raises(ToolError, match=r"41: def add.*\n42: \treturn a - b"):
        file.edited("def add(a, b):\n    return a - b", "")
    with pytest.raises(ToolError, match="occurs 40 times"):
        file.edited("x = 1", "")


def test_what_cannot_be_kept_exactly_is_refused():
    with pytest.raises(ToolError, match="not text"):
        TextFile(b"\x7fELF" + bytes(99), "a")
    with pytest.raises(ToolError, match="has no '→'"):
        TextFile("Un café, s'il vous plaît".encode("cp1252"), "a").edited("Un", "→")


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    *[st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "d"]), max_size=25).map("".join)] * 2
)
def test_git_can_apply_the_diff(before, after):
    assume(before != after)
    Path("a").write_text(before)
    patch = diff("a", before.encode(), after.encode()) + "\n"
    subprocess.run(["git", "apply", "-p0", "--whitespace=nowarn"], input=patch.encode(), check=True)
    assert Path("a").read_text() == after
