"""Plugin files and MCP servers, and what they offer: cached, so that none runs until called."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from react_cli import __version__
from react_cli.config.environment import Environment
from react_cli.errors import ConfigError, ToolError
from react_cli.files.storage import fingerprint, folder, read_cache, write_cache
from react_cli.files.text import read_json
from react_cli.messages import Decision, Json, ToolCall, ToolSpec
from react_cli.tools.plugins import dependencies
from react_cli.tools.plugins.workers import BUILTIN_FOLDER, Pool, Source, Worker

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
IMPORT_SECONDS = 10
SERVER_PATIENCE_SECONDS = 5  # then a question goes ahead without a server that is new to us
_SERVER_SECONDS = 120
_SERVER_CACHE_SECONDS = 3600
_MOST_CACHED = 2000
_CACHE = "tools.json"
_SLOW: Json = {"problems": ["it is slow to start"], "until": 0}

Consent = Callable[[ToolCall], bool | Decision]  # asked about an install as about any other action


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


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Json, list[str], float], str]  # arguments, those that the user typed, limit
    source: Source | None = None


class Plugins:
    def __init__(self, env: Environment, consent: Consent, import_seconds: float) -> None:
        self._env, self._consent, self._import_seconds = env, consent, import_seconds
        self._known: dict[str, Json] = read_cache(_CACHE)
        self._unsaved: dict[str, Json] = {}
        self.pool = Pool(env, partial(self._python, may_ask=False))
        self._connecting: dict[str, tuple[threading.Thread, float]] = {}
        self._asked_about: list[Source] = []
        self.awaits_consent = False  # an install was needed when we could not ask

    def forget(self) -> None:
        """Load every source afresh the next time."""
        self._known.clear()

    def offered(self, sources: list[Source], may_ask: bool) -> tuple[list[Tool], list[str]]:
        """The sources' tools, and a line for each thing that was set aside."""
        self.pool.keep_only(sources)
        self.awaits_consent = False
        for source in sources:
            if source.server and self._is_stale(source):
                self._connect(source)
        self._scan([s for s in sources if not s.server and self._is_stale(s)], may_ask)
        tools, problems = [], []
        for source in sources:
            if source.name in self._connecting and not self._entry(source):
                thread, deadline = self._connecting[source.name]
                thread.join(max(0, deadline - time.monotonic()))
            entry = self._entry(source) or _SLOW
            problems += [f"Set aside {source.name}: {each}" for each in entry["problems"]]
            for key, fields in entry.get("tools", {}).items():
                spec = ToolSpec(**fields)
                spec = replace(spec, keys=tuple(spec.keys), builtin=source.is_builtin)
                tools.append(Tool(spec, partial(self._call, source, key, spec.keys), source))
        self._save()
        return tools, problems

    def _entry(self, source: Source) -> Json | None:
        entry = self._known.get(source.name)
        return entry if entry and entry["stamp"] == source.stamp else None

    def _is_stale(self, source: Source) -> bool:
        entry = self._entry(source)
        return entry is None or time.time() > entry.get("until", float("inf"))

    def _note(self, source: Source, entry: Json, lasting: bool) -> None:
        self._known[source.name] = entry = entry | {"stamp": source.stamp}
        if lasting:
            self._unsaved[source.name] = entry

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            write_cache(_CACHE, dict(list((read_cache(_CACHE) | unsaved).items())[-_MOST_CACHED:]))

    def _scan(self, sources: list[Source], may_ask: bool) -> None:
        """Import files in a throwaway worker: one a folder, since helpers' names may clash."""
        scanners: dict[tuple[str, str], Worker] = {}
        try:
            for source in sources:
                try:
                    python = self._python(source, may_ask)
                    place = python, source.name.replace("\\", "/").rpartition("/")[0]
                    if place not in scanners or not scanners[place].usable:
                        scanners[place] = self.pool.start(python)
                    self._describe_file(source, scanners[place])
                except ToolError as error:
                    # It may be mended by an install or a variable, so it is tried at each question.
                    self._note(source, {"problems": [str(error)], "until": 0}, lasting=False)
        finally:
            for scanner in scanners.values():
                scanner.close()

    def _describe_file(self, source: Source, scanner: Worker) -> None:
        limit = IMPORT_SECONDS if source.is_builtin else self._import_seconds
        try:
            entry = scanner.request({"do": "describe", "source": source.name}, limit)
        except TimeoutError:
            line = None
            with suppress(TimeoutError, ToolError):
                line = scanner.request({"do": "locate", "source": source.name}, 0.5)
            scanner.kill()
            problem = (f"line {line}: " if line else "") + (
                f"its import took over {limit:g} s. Move slow work into a function, "
                "or run `react tools list` to try again"
            )
            entry = {"problems": [problem], "until": time.time() + 24 * 3600}
        self._note(source, entry, lasting=True)

    def _connect(self, source: Source) -> None:
        def describe() -> None:
            worker = self.pool.worker(source, ())
            try:
                message = {"do": "describe", "source": source.target}
                entry = worker.request(message, _SERVER_SECONDS)
                self._note(source, entry | {"until": time.time() + _SERVER_CACHE_SECONDS}, True)
            except (ToolError, TimeoutError) as error:
                worker.retire()
                problem = str(error) or "it did not answer"
                self._note(source, {"problems": [problem], "until": 0}, lasting=True)

        running = self._connecting.get(source.name)
        if running is None or not running[0].is_alive():
            thread = threading.Thread(target=describe, daemon=True)
            self._connecting[source.name] = thread, time.monotonic() + SERVER_PATIENCE_SECONDS
            thread.start()
            # Wait for a server only once: later runs find this and go ahead while it connects.
            if not self._entry(source):
                self._unsaved.setdefault(source.name, _SLOW | {"stamp": source.stamp})

    def _python(self, source: Source, may_ask: bool) -> str:
        needs = [] if source.server else dependencies.declared(source.name)

        def consent() -> bool:
            if source in self._asked_about:
                return False
            self.awaits_consent = not may_ask
            self._asked_about += [source] * may_ask
            install = ToolCall("install", {"packages": needs, "for": source.name})
            decision = may_ask and self._consent(install)
            return (
                decision.run and not decision.args if isinstance(decision, Decision) else decision
            )

        return dependencies.interpreter(needs, self._env.for_tools(), consent)

    def _call(
        self,
        source: Source,
        key: str,
        keys: tuple[str, ...],
        args: Json,
        typed: list[str],
        timeout: float,
    ) -> str:
        worker = self.pool.worker(source, keys)
        message = {"do": "call", "source": source.target, "key": key, "args": args}
        try:
            return str(worker.request(message | {"typed": typed}, timeout))
        except TimeoutError:
            worker.retire()
            raise

    def close(self) -> None:
        self._save()
        self.pool.close()
