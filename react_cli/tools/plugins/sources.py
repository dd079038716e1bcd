"""Where plugin files and MCP servers are looked for."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from react_cli import __version__
from react_cli.config.environment import Environment
from react_cli.config.trust import Trust
from react_cli.files.storage import fingerprint, folder
from react_cli.tools.mcp.config import servers_in
from react_cli.tools.running import BUILTIN_FOLDER, Source


def user_folder() -> Path:
    return folder("config") / "tools.d"


def standing_folders(now: Trust) -> list[Path]:
    """The folders that need no naming, weakest first."""
    own = [now.folder / "tools.d"] if now.allows("tools.d") else []
    return [BUILTIN_FOLDER, user_folder(), *own]


def mcp_files(now: Trust) -> list[Path]:
    own = [now.folder / ".mcp.json"] if now.allows(".mcp.json") else []
    return [path for path in (folder("config") / "mcp.json", *own) if path.is_file()]


def plugin_files(folders: Iterable[Path], now: Trust) -> list[Source]:
    trusted = {
        part: {os.path.realpath(now.folder / name): digest for name, digest in files.items()}
        for part, files in now.contents.items()
        if part != ".mcp.json" and now.allows(part)
    }
    found = []
    for each in folders:
        sources = _files_in(each)
        paths = {os.path.realpath(source.name) for source in sources} if trusted else set()
        part = next((part for part, pins in trusted.items() if paths & pins.keys()), None)
        if part:
            pins = trusted[part]
            helpers = fingerprint(repr(sorted(p for p in pins.items() if p[0] not in paths)))
            sources = [Source(s.name, f"{s.stamp} {helpers}", None, part, pins) for s in sources]
        found += sources
    return found


def _files_in(plugin_folder: Path) -> list[Source]:
    try:
        with os.scandir(plugin_folder) as listing:
            files = [
                e for e in listing if e.name.endswith(".py") and e.name[0] != "." and e.is_file()
            ]
            stamps = {e.name: f"{e.stat().st_mtime_ns}.{e.stat().st_size}" for e in files}
    except OSError:
        return []
    helpers = [stamp for name, stamp in sorted(stamps.items()) if name.startswith("_")]
    shared = " ".join((__version__, sys.prefix, *helpers))
    return [
        Source(os.path.join(plugin_folder, name), f"{stamp} {shared}")
        for name, stamp in sorted(stamps.items())
        if not name.startswith("_")
    ]


def mcp_servers(env: Environment, now: Trust) -> tuple[list[Source], list[str]]:
    """The servers by name, a project's in place of the user's; and what was set aside."""
    found: dict[str, Source] = {}
    problems = []
    for path in mcp_files(now):
        sources, set_aside = servers_in(path, env)
        part = path.name if path == now.folder / ".mcp.json" else None
        found |= {source.name: source._replace(trust=part) for source in sources}
        problems += set_aside
    return list(found.values()), problems
