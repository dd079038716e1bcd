import os
import subprocess
from pathlib import Path

import pytest
from samples import write

from react_cli import ToolError
from react_cli.files.workspace import (
    Skipped,
    refuse_private_key,
    resolve,
    resolve_for_writing,
    walk,
)

SECRETS = [".env", ".bash_history", ".cache/huggingface/token", ".vault-token", ".my.cnf"]
SECRETS += ["token.json", "deploy/id_rsa", ".ssh/config"]


def track(*paths):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", *paths], check=True)


@pytest.mark.parametrize("opening", [resolve, resolve_for_writing])
def test_a_hidden_file_opens_only_if_named_or_tracked(opening):
    write({".config/gh/hosts.yml": "", ".github/ci.yml": "", ".github/local.yml": "", "a/.rc": ""})
    track(".github/ci.yml", "a/.rc")
    assert opening(".github/ci.yml").name == "ci.yml" and opening("a/.rc").name == ".rc"
    for path in (".config/gh/hosts.yml", ".github/local.yml"):
        with pytest.raises(ToolError, match="hidden"):
            opening(path, ["another"])
        assert opening(path, [path]) == Path(path).resolve()
    Path("innocent.txt").symlink_to(".config/gh/hosts.yml")
    with pytest.raises(ToolError, match="hidden"):
        opening("innocent.txt", ["innocent.txt"])


@pytest.mark.parametrize("opening", [resolve, resolve_for_writing])
def test_known_secrets_never_open(opening, monkeypatch):
    monkeypatch.setenv("REACT_HOME", os.path.abspath("ours"))
    write(dict.fromkeys([*SECRETS, "ours/history.db"], ""))
    track(".")
    for path in [*SECRETS, "ours/history.db", ".git/config"]:
        with pytest.raises(ToolError, match="secrets"):
            opening(path, [path])
    assert list(walk()) == []


def test_writing_needs_no_file_but_stays_inside(tmp_path):
    assert resolve_for_writing("new/a.txt") == Path("new/a.txt").resolve()
    Path("out").symlink_to(tmp_path)
    for path, said in (("out/a.txt", "outside"), (".", "not a file"), ("a\0", "usable")):
        with pytest.raises(ToolError, match=said):
            resolve_for_writing(path)


def test_a_walk_names_what_it_passed_over():
    write(
        dict.fromkeys(["z.md", "a/b.md", ".hid/c.md", ".ci/d.yml", ".ci/e", "node_modules/f"], "")
    )
    track(".ci/d.yml")
    os.mkfifo("pipe")
    Path("loop").symlink_to("loop")
    assert list(walk(None, skipped := Skipped())) == ["z.md", ".ci/d.yml", "a/b.md"]
    for said in ("2 hidden (.hid/, .ci/e)", "node_modules/", "pipe", "loop"):
        assert said in skipped.notes()[0]
    assert list(walk(resolve(".hid", [".hid"]))) == [".hid/c.md"]


@pytest.mark.parametrize(
    "between", ["\n", "\r\n", "\\n", "\\r\\n", " ", '"\n"', " |\n| ", "\\\n", "\n# "]
)
def test_a_private_key_is_known_however_its_lines_end(between):
    label = "-----BEGIN PRIVATE KEY-----"
    with pytest.raises(ToolError, match="private key"):
        refuse_private_key(f"{label}{between}MIIEowIBAAKCAQEA", "a")
    refuse_private_key(f"Keys start with {label}{between}and go on.", "a")
