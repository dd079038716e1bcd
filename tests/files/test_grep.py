import os
import subprocess

import pytest
from samples import write

from react_cli import ToolError
from react_cli.tools.builtin.search_files import search_files

KEY = "-----BEGIN PRIVATE KEY-----\nneedle0123456789abcdef\n"


def test_only_open_files_are_searched(tmp_path):
    closed = [
        "build/a.py",
        "x.log",
        ".env",
        "conf/secrets.yaml",
        ".ssh/a",
        ".notes/a",
        "node_modules/a.py",
    ]
    write(dict.fromkeys([*closed, "src/a.py", ".github/ci.yml", "../outside"], "one\r\nneedle\r\n"))
    write(
        {
            ".gitignore": "build/\n*.log\n",
            "key.txt": KEY,
            "bin": b"\0needle",
            "wide": "needle".encode("utf-16"),
        }
    )
    os.symlink(tmp_path / "outside", "link")
    subprocess.run("git init -q && git add .github", shell=True, check=True)
    for glob in ("", "*", "**/*", "!none", "**/**"):
        assert (
            search_files("^needle", glob=glob)
            == ".github/ci.yml:2: needle\nsrc/a.py:2: needle\nwide:1: needle"
        )
    assert search_files("e$", "src/a.py") == "src/a.py:1: one\nsrc/a.py:2: needle"
    assert search_files("needle", glob=".env").startswith("No matches")
    for path, why in ((".env", "secrets"), ("..", "outside"), ("link", "outside")):
        with pytest.raises(ToolError, match=why):
            search_files("needle", path)


def test_a_glob_alone_lists_files():
    write(dict.fromkeys(["a.py", "src/b.py", "src/lib/c.py", "src/d.ts", "-"], "x"))
    assert search_files(glob="*.py") == "a.py\nsrc/b.py\nsrc/lib/c.py"
    assert search_files(glob="./src/*.{py,ts}") == "src/b.py\nsrc/d.ts"
    assert (
        search_files(path="src", glob="lib/*")
        == search_files(path="src", glob="src/lib/*")
        == "src/lib/c.py"
    )
    assert search_files(glob="*.go").startswith("No files")
    assert search_files("x", "-") == "-:1: x"


def test_what_is_cut_is_counted():
    write(
        {f"{n:03}.txt": "hit\n" * 3 for n in range(250)}
        | {"long": "a " * 9999 + "needle " + "b " * 9999}
    )
    assert "100 of 750 matching lines, in 250 files" in search_files("hit")
    assert "200 of 250 files" in search_files(glob="*.txt")
    line = search_files("needle")
    assert " needle " in line and line.count("…") == 2 and len(line) < 300


def test_no_pattern_hangs_or_is_taken_for_an_option():
    write({"a": "a" * 100_000 + "!\n--files\n"})
    assert search_files("^(a+)+$").startswith("No matches")
    assert search_files("--files") == "a:2: --files"
    for pattern, said in (
        ("f(", "unclosed group"),
        ("(?=a)", "look-around"),
        ("a\0", "Cannot search"),
    ):
        with pytest.raises(ToolError, match=said):
            search_files(pattern)
