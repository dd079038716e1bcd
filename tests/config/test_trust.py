import json
import os
from pathlib import Path

import pytest

from react_cli.config import trust
from react_cli.config.settings import Settings

SERVERS = {"mcpServers": {"s": {"command": "python", "args": ["${workspaceFolder}/srv/main.py"]}}}


def write(name, text="x = 1"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture(autouse=True)
def project(home):
    for name in ("tools.d/a.py", "tools.d/_helper.py", "srv/main.py", "more/b.py"):
        write(name)
    write(".mcp.json", json.dumps(SERVERS))
    write(".env", "REACT_TOOLS_DIR=more\n")
    trust.record(Path.cwd(), True)


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("tools.d/a.py", "tools.d"),
        ("tools.d/new.py", "tools.d"),
        ("tools.d/_helper.py", "tools.d"),
        ("tools.d/lib/deep/x.py", "tools.d"),
        ("tools.d/fast.so", "tools.d"),
        ("tools.d/run.sh", "tools.d"),
        (".mcp.json", ".mcp.json"),
        ("srv/main.py", ".mcp.json"),
        (".env", ".env"),
        ("more/c.py", ".env"),
    ],
)
def test_a_change_holds_back_its_part_and_is_named(name, part):
    write(name, "X=2")
    now = trust.check()
    assert [each for each in ("tools.d", ".mcp.json", ".env") if not now.allows(each)] == [part]
    assert name in Settings.resolve().trust_notice


def test_a_change_that_keeps_the_size_and_the_time_is_seen():
    before = os.stat("tools.d/a.py")
    write("tools.d/a.py", "x = 2")
    os.utime("tools.d/a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert trust.check().changed() == ["tools.d/a.py"]


def test_data_caches_deletions_and_a_fresh_checkout_cost_nothing():
    for name in (
        "notes.db",
        "notes.db-wal",
        "state.json",
        "__pycache__/a.pyc",
        ".a.py.swp",
        "a.py",
    ):
        write(f"tools.d/{name}")
    Path("tools.d/_helper.py").unlink()
    assert trust.check().changed() == [] and Settings.resolve().trust_notice == ""


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path / "shared/x.py")
    Path("tools.d/lib").symlink_to(tmp_path / "shared")
    Path("tools.d/round").symlink_to(".")
    assert trust.check().changed() == ["tools.d/lib/x.py"]


def test_our_own_file_costs_no_trust_and_vouches_for_no_other():
    write("tools.d/pulled.py")
    with trust.own_change(Path("tools.d/ours.py")):
        write("tools.d/ours.py")
    assert trust.check().changed() == ["tools.d/pulled.py"]


def test_a_folder_named_by_the_env_file_is_dropped_when_it_changes_later():
    settings = Settings.resolve()
    assert settings.tool_folders(trust.check()) == (Path("more").absolute(),)
    write("more/b.py", "x = 2")
    assert settings.tool_folders(trust.check()) == () and "more/b.py" in settings.trust_notice


@pytest.mark.parametrize("text", ["", "[]", '{"trusted": "no"}', '{"trusted": true, "files": 7}'])
def test_a_damaged_record_trusts_nothing(home, text):
    next((home / "trust").iterdir()).write_text(text)
    assert not trust.check().allows("tools.d")
