import os
from pathlib import Path

import pytest

from react_cli.agents.briefing import read_instructions
from react_cli.config import project, trust
from react_cli.config.settings import Settings


def write(name, text="x = 1"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture
def top(home):
    Path("a/b").mkdir(parents=True)
    write(".git", "gitdir: elsewhere")  # as in a worktree
    write("tools.d/t.py")
    write(".env", "REACT_MAX_STEPS=7\nREACT_TOOLS_DIR=more\n")
    write("more/m.py")
    write("../AGENTS.md", "outside")
    return Path.cwd()


def test_a_subfolder_gets_the_roots_tools_and_settings(top):
    trust.record(top, True)
    os.chdir("a/b")
    settings = Settings.resolve()
    assert (project.root(), settings.max_steps, settings.tools_dir) == (top, 7, (top / "more",))
    assert settings.trust_notice == ""
    write(top / "more/m.py", "changed")
    assert settings.tool_folders(trust.check()) == ()


def test_a_subfolders_own_files_win(top):
    write("a/.env", "REACT_MAX_STEPS=3")
    os.chdir("a/b")
    assert (project.root(), Settings.resolve().max_steps) == (top, 3)
    write(top / "a/tools.d/own.py")
    trust.record(top, True)
    assert project.root() == top / "a" and not trust.check().allows("tools.d")
    assert "../tools.d" in trust.check().notice


def test_nothing_above_is_read_with_no_repository_or_only_one_of_dotfiles(top, monkeypatch):
    os.chdir("a")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(top))
        assert project.lineage() == [top / "a"]
    assert project.lineage() == [top, top / "a"]
    (top / ".git").unlink()
    assert project.lineage() == [top / "a"] and Settings.resolve().max_steps == 25


def test_instructions_run_from_the_user_down_and_need_trust(top, home):
    for folder in (home, top, top / "a/b", top / "other"):
        write(folder / "AGENTS.md", f"\ufeff{folder.name}\r\n")
    os.chdir("a/b")
    assert list(read_instructions(trust.check())[0].values()) == ["home"]
    assert "../../AGENTS.md, ./AGENTS.md" in trust.check().notice
    os.chdir(top)
    trust.record(top, True)
    os.chdir("a/b")
    assert list(read_instructions(trust.check())[0].values()) == ["home", "work", "b"]
    write("AGENTS.md", "pulled")
    assert list(read_instructions(trust.check())[0].values()) == ["home"]
    assert "a/b/AGENTS.md" in trust.check().notice


def test_trust_given_in_one_folder_keeps_what_was_given_in_another(top):
    for name in ("a", "c"):
        write(top / name / "agents.d/x.md")
        os.chdir(top / name)
        assert not trust.check().allows("agents.d")
        trust.record(trust.check().folder, True)
    os.chdir(top / "a")
    assert trust.check().notice == ""


def test_a_long_file_is_cut_aloud_and_crowds_out_no_other(top):
    write("AGENTS.md", "a line\n" * 10_000)
    write("a/AGENTS.md", "nearest")
    trust.record(top, True)
    os.chdir("a")
    texts, [problem] = read_instructions(trust.check())
    far, near = texts.values()
    assert near == "nearest" and 31_000 < len(far) < 32_100 and far.endswith("is cut.]")
    assert "of the 69,999 characters" in problem
