"""The servers that an mcp.json lists, in the forms that people write for other clients."""

import os
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from react_cli.config import project, secrets
from react_cli.config.environment import Environment
from react_cli.config.variables import read_variables
from react_cli.errors import ConfigError
from react_cli.files.storage import fingerprint
from react_cli.files.text import read_text
from react_cli.messages import Json
from react_cli.tools.running import Source

_VARIABLE = re.compile(r"\$\{(?:env:)?(/|input:[\w.-]+|\w+)(?::-([^}]*))?\}")
_LISTS = ("mcpservers", "servers", "mcp")
_ADDRESSES = ("url", "serverurl", "httpurl")


def require_extra(what: str) -> None:
    if not (find_spec("mcp") and find_spec("jsonc")):
        raise ConfigError(
            f"{what} needs the MCP extra. In the checkout, install react again with it: "
            'pip install ".[mcp]", or uv tool install ".[mcp]".'
        )


def servers_in(path: Path, env: Environment) -> tuple[list[Source], list[str]]:
    """The servers that can be started, and a line for each one that cannot."""
    try:
        require_extra(str(path))
        entries = _entries(path)
    except ConfigError as error:
        return [], [str(error)]
    sources, problems = [], []
    for name, entry in entries.items():
        try:
            if server := _server(entry, env):
                server["name"] = name
                env.hide(secrets.secrets_in((*server["env"].items(), *server["headers"].items())))
                # Hashed, since the stamp goes into a cache and the config may hold a token.
                sources.append(Source(f"mcp:{name}", fingerprint(repr(server)), server))
        except (ConfigError, ValueError) as error:
            problems.append(f"Set aside mcp:{name} in {path}: {error}")
    return sources, problems


def _entries(path: Path) -> Json:
    import jsonc  # type: ignore[import-untyped]

    if not (text := read_text(path, limit_mb=5)).strip():
        raise ConfigError(f'{path} is empty. List "mcpServers" in it, or delete it.')
    try:
        whole = jsonc.loads(text, object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid JSON ({error}). Mend it and try again.") from error
    listed = False
    while isinstance(whole, dict) and (keys := [k for k in whole if _plain(k) in _LISTS]):
        if _is_entry(whole[keys[0]]):  # a server that is called "mcp"
            break
        whole, listed = whole[keys[0]], True
    if not isinstance(whole, dict) or (
        whole and not listed and not any(map(_is_entry, whole.values()))
    ):
        raise ConfigError(f'{path} needs "mcpServers": {{"NAME": {{"command" or "url": ...}}}}.')
    return whole


class _Twice:
    """In the place of a value whose key is written twice."""


def _object(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        found[key] = _Twice if found.get(key, value) != value else value
    return found


def _plain(key: str) -> str:
    return key.strip().replace("_", "").lower()


def _is_entry(entry: Any) -> bool:
    return isinstance(entry, dict) and any(_plain(key) in ("command", *_ADDRESSES) for key in entry)


def _server(written: Any, env: Environment) -> Json | None:
    """An entry in the one form that our client reads, or None if it is switched off."""
    if written is _Twice:
        raise ValueError("it is listed twice. Remove or rename one.")
    pairs = written.items() if isinstance(written, dict) else ()
    entry = _object([(_plain(key), value) for key, value in pairs if value not in (None, "")])
    if _is(entry.get("disabled"), True) or _is(entry.get("enabled"), False):
        return None
    if not _is_entry(entry):
        raise ValueError('it needs a "command" or a "url".')
    if twice := [key for key, value in entry.items() if value is _Twice]:
        raise ValueError(f'"{twice[0]}" is given twice. Remove one.')
    server: Json = {
        "approved": entry.get("autoapprove", False),
        "headers": _table(entry, "headers", env),
        "env": _table(entry, "environment", env) | _table(entry, "env", env),
    }
    if address := next((key for key in _ADDRESSES if key in entry), None):
        kind = str(entry.get("type") or entry.get("transport") or "").strip().lower()
        url = _text(address, entry[address], env).strip()
        if not re.match(r"(?i)https?://", url):
            raise ValueError('its "url" must start with http:// or https://.')
        return server | {"url": url, "sse": kind == "sse"}
    server |= _program(entry, env)
    if "envfile" in entry:
        file = project.root() / _text("envFile", entry["envfile"], env)
        if not file.is_file():
            raise ValueError(f'its "envFile", {file}, does not exist.')
        server["env"] = read_variables(file, expand=True).values | server["env"]
    return server


def _program(entry: Json, env: Environment) -> Json:
    cwd = project.root() / _text("cwd", entry.get("cwd", "."), env)
    given = entry["command"]
    words = [
        _text("command", each, env) for each in (given if isinstance(given, list) else [given])
    ]
    # os.path, since a whole command line may be too long for a path, and Path would raise.
    if len(words) == 1 and not (shutil.which(words[0].strip()) or os.path.exists(cwd / words[0])):
        words = [_expand(word, env) for word in _split(words[0])]
    if not words:
        raise ValueError('its "command" is empty.')
    if isinstance(arguments := entry.get("args", []), list):
        words += (_text("args", each, env) for each in arguments)
    else:
        words += _split(_text("args", arguments, env))
    return {"command": words[0].strip(), "args": words[1:], "cwd": str(cwd)}


def _text(key: str, value: Any, env: Environment) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(f'"{key}" must hold text, given once.')
    return _expand(value, env) if isinstance(value, str) else str(value).lower()


def _table(entry: Json, key: str, env: Environment) -> dict[str, str]:
    if not isinstance(given := entry.get(key) or {}, dict):
        raise ValueError(f'"{key}" must be an object, such as {{"NAME": "value"}}.')
    return {name: _text(name, value, env) for name, value in given.items() if value is not None}


def _is(value: Any, wanted: bool) -> bool:
    return str(value).strip().lower() in (str(wanted).lower(), str(int(wanted)))


def _split(line: str) -> list[str]:
    return shlex.split(line.replace("\\", "\\\\") if os.sep == "\\" else line)


def _expand(text: str, env: Environment) -> str:
    root = project.root()
    editors = {"workspaceFolder": str(root), "workspaceRoot": str(root), "cwd": str(root)}
    editors |= {"workspaceFolderBasename": root.name, "userHome": os.path.expanduser("~")}
    editors |= {"pathSeparator": os.sep, "/": os.sep}

    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name.startswith("input:"):  # an editor would ask for it
            name = re.sub(r"\W", "_", name.removeprefix("input:")).upper()
        if (found := editors.get(name) or env.get(name) or default) is None:
            raise ValueError(
                f"{name} is not set. Set it, or write ${{{name}:-}} to leave it empty."
            )
        return found

    starts_at_home = re.match(r"~(?:[/\\]|$)", text)
    return _VARIABLE.sub(value, os.path.expanduser(text) if starts_at_home else text)
