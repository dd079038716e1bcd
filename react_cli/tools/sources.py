"""Where tools come from: plugin files and MCP servers, found without running any of them."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from react_cli import __version__
from react_cli.config.environment import Environment
from react_cli.errors import ConfigError
from react_cli.files import fingerprint, folder, read_json
from react_cli.messages import Json

BUILTIN_FOLDER = Path(__file__).resolve().parent / "builtin"
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Source(NamedTuple):
    name: str  # a file's path, or "mcp:" and a server's name
    stamp: str  # changes whenever the source's tools may have
    server: Json | None = None

    @property
    def target(self) -> str | Json:
        """What a worker loads."""
        return self.name if self.server is None else self.server

    @property
    def is_builtin(self) -> bool:
        return self.name.startswith(str(BUILTIN_FOLDER))


def user_folder() -> Path:
    return folder("config") / "tools.d"


def standing_folders(env: Environment) -> list[Path]:
    """The folders that need no naming, weakest first."""
    return [BUILTIN_FOLDER, user_folder(), *([Path.cwd() / "tools.d"] if env.trusted else [])]


def plugin_files(plugin_folder: Path) -> list[Source]:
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


def mcp_files(env: Environment) -> list[Path]:
    candidates = [folder("config") / "mcp.json", *([Path(".mcp.json")] if env.trusted else [])]
    return [path for path in candidates if path.is_file()]


def mcp_servers(path: Path, env: Environment) -> list[Source]:
    def expand(value: Any) -> Any:
        if isinstance(value, str):
            return _VARIABLE.sub(lambda match: env.get(match[1]) or match[2] or "", value)
        if isinstance(value, dict):
            return {key: expand(each) for key, each in value.items()}
        return [expand(each) for each in value] if isinstance(value, list) else value

    whole = read_json(path)
    servers = whole.get("mcpServers", whole.get("servers")) if isinstance(whole, dict) else None
    if not isinstance(servers, dict) or not all(
        isinstance(server, dict) and ("command" in server or "url" in server)
        for server in servers.values()
    ):
        raise ConfigError(f'{path} needs "mcpServers", each with a "command" or a "url".')
    return [
        # Hashed, since the stamp goes into a cache and the config may hold a token.
        Source(f"mcp:{name}", fingerprint(repr(server)), server)
        for name, server in expand(servers).items()
        if not server.get("disabled")
    ]
