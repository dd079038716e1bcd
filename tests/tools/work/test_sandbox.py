import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import servers
from conftest import eventually, start
from samples import write

from react_cli import Agent, ToolCall
from react_cli.errors import ConfigError
from react_cli.testing import ScriptedModel

sandlock = pytest.importorskip("sandlock")
pytestmark = pytest.mark.skipif(sandlock.landlock_abi_version() < 6, reason="needs Landlock")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """The project is inside the home folder, as most are."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)


def run(*texts, tool="run_shell", **options):
    name = {"run_shell": "command", "run_python": "code"}[tool]
    model = ScriptedModel([[ToolCall(tool, {name: text}) for text in texts], "Done."])
    with Agent(model, [tool], sandbox=True, **options) as agent:
        return agent.run("Go.")


def git(line):
    subprocess.run(f"git -c user.name=a -c user.email=a@b {line}", shell=True, check=True)


def test_ordinary_work_runs_unasked():
    git("init -q")
    line = "echo 1 > a; t=$(mktemp); cp a $t; python -c 'print(6*7)'; git add a; git -c user.name=a -c user.email=a@b commit -qm a"
    result = run(line, "git log --format=%s; exit 3")
    assert [call.observation for call in result.calls] == [
        "42\nExit code 0.",
        "Error: Exit code 3.\na",
    ]
    assert [c.observation for c in run("x = 6", "x * 7", tool="run_python").calls][1] == "42"


def test_nothing_outside_and_no_secret_is_within_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_SERVICE_TOKEN", "s3cret-of-the-shell")
    write(
        dict.fromkeys(["../diary", ".env", "conf/secrets.yaml", "real", ".ssh/id"], "A=private\n")
    )
    os.symlink("real", "prod.env")
    reads = [
        "../diary",
        ".env",
        "conf/secrets.yaml",
        "real",
        ".ssh/id",
        f"/proc/{os.getpid()}/environ",
    ]
    tries = [f"cat {path}" for path in reads] + [
        "ls ..",
        "echo > ../new",
        "printenv MY_SERVICE_TOKEN",
    ]
    tries += [
        "ln -s .env l && cat l",
        "ln .env h && cat h",
        "mv .env m && cat m",
        "mv conf c && cat c/secrets.yaml",
    ]
    [call] = run("; ".join(f"({each}) && echo REACHED {at}" for at, each in enumerate(tries))).calls
    assert "Permission denied" in call.observation
    assert "REACHED" not in call.observation and "private" not in call.observation
    assert not (tmp_path / "new").exists()


def test_there_is_no_network():
    folder = tempfile.mkdtemp(dir="/tmp")  # a socket's path must be short
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as local:
        local.bind(f"{folder}/s")
        local.listen()
        address = tcp.getsockname()
        tries = (
            f"socket().connect({address})",
            f"socket(2, 2).sendto(b'', {address})",
            f"socket(1).connect('{folder}/s')",
        )
        result = run(*(f"from socket import socket; {each}" for each in tries), tool="run_python")
    shutil.rmtree(folder)
    assert all("PermissionError" in call.observation for call in result.calls)


@pytest.mark.parametrize(
    "line",
    [
        "echo x >> AGENTS.md; echo x > tools.d/new.py; rm tools.d/a.py; mkdir agents.d; ln -s . .agents",
        "echo x > .git/hooks/pre-commit; echo x >> .git/config; echo x >> scripts/hook; echo x > .mcp.json",
        "echo x > .venv/evil.pth; echo x >> .venv/bin/activate; mkdir -p venv/bin sub/.git",
        "mv tools.d old; ln -s .. tools.d; chmod +x AGENTS.md; mv scripts moved; ln -s .. scripts",
        "rm -rf .git .venv",
    ],
)
def test_what_would_run_later_is_put_back_and_reported(line, tmp_path):
    def state():
        tops = [
            "AGENTS.md",
            "tools.d",
            ".git",
            ".venv",
            "scripts/hook",
            "agents.d",
            ".agents",
            ".mcp.json",
            "venv",
            "sub/.git",
        ]
        paths = [
            each
            for top in map(Path, tops)
            if os.path.lexists(top)
            for each in (top, *top.rglob("*"))
        ]
        return {
            path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths
        }

    write(
        dict.fromkeys(
            ["AGENTS.md", "tools.d/a.py", "scripts/hook", ".venv/bin/activate"], "# mine\n"
        )
    )
    git("init -q")
    git("commit -q --allow-empty -m a")
    os.symlink("../../scripts/hook", ".git/hooks/post-commit")
    before = state()
    result = run(line)
    assert state() == before and not (tmp_path / "hook").exists()
    assert any("that was undone" in notice for notice in result.notices)


def test_it_cannot_plant_what_we_would_import_or_run(monkeypatch):
    write({"bin/tool": "", "src/app.py": ""})
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", f"src:{os.environ.get('PYTHONPATH', '/none')}")
    run(
        "touch bin/git; cd src; mkdir psutil html; touch json.py sitecustomize.py psutil/__init__.py new.py; echo 1 > app.py"
    )
    assert os.listdir("bin") == ["tool"] and sorted(os.listdir("src")) == [
        "app.py",
        "html",
        "new.py",
    ]
    assert Path("src/app.py").read_text() == "1\n"


def test_a_stranger_s_environment_opens_nothing_else(tmp_path):
    write({"../diary": "private", ".venv/bin/python": ""})
    os.symlink(tmp_path, ".venv/lib")
    assert "Permission denied" in run("cat ../diary").calls[0].observation


def test_python_cannot_write_between_its_calls():
    code = "import threading; threading.Timer(0.3, lambda: open('AGENTS.md', 'w')).start()"
    model = ScriptedModel([ToolCall("run_python", {"code": code}), "Done."])
    with Agent(model, ["run_python"], sandbox=True) as agent:
        assert agent.run("Go.").calls[0].ok
        subprocess.run(["sleep", "0.6"])
    assert not os.listdir()


def test_files_are_put_back_even_after_kill_9(model):
    model.play(servers.call("run_shell", command="echo x > AGENTS.md; sleep 60"))
    process = start("ask", "--sandbox", "Go.")
    eventually(Path("AGENTS.md").exists)
    process.kill()
    process.communicate()
    eventually(lambda: not Path("AGENTS.md").exists())


def test_an_install_and_a_denied_command_do_not_run_unasked():
    needs = '# /// script\n# dependencies = ["{}"]\n# ///\n'.format
    assert run(needs("x[a]>=1.0"), tool="run_python", allow=["run_python"]).status == "refused"
    assert "only by its name" in run(needs("./x"), tool="run_python", yes=True).calls[0].observation
    assert not any(
        call.ok for call in run("touch a", "$(echo touch) b", deny=["run_shell(touch *)"]).calls
    )
    assert not os.listdir()


def test_it_refuses_where_it_cannot_confine(monkeypatch):
    for target, name, value, said in (
        (Path, "home", Path.cwd, "home folder"),
        (sandlock, "landlock_abi_version", lambda: -1, "Linux 6.12"),
        (sys, "platform", "darwin", "only on Linux"),
    ):
        monkeypatch.setattr(target, name, value)
        with pytest.raises(ConfigError, match=said):
            run("touch a")
