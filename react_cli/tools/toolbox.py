"""The tools that one agent has, wherever each of them runs."""

import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from react_cli.config.settings import Settings
from react_cli.errors import ConfigError, ToolError
from react_cli.messages import Json, ToolCall, ToolResult, ToolSpec
from react_cli.tools.arguments import unknown_tool
from react_cli.tools.functions import Function
from react_cli.tools.plugins import discovery
from react_cli.tools.plugins.discovery import IMPORT_SECONDS, Consent, Plugins, Tool
from react_cli.tools.plugins.workers import Source
from react_cli.tools.schema import describe, legal_name
from react_cli.tools.threads import in_background

_AT_ONCE = 32


def function_tool(target: Any) -> Tool:
    """A tool that runs in our own process, as the library's functions do."""

    function = Function(target)
    try:
        spec = describe(function)
    except (ToolError, TypeError, ValueError, NameError) as error:
        raise ConfigError(f"{function.name} cannot be a tool: {error}.") from error

    def run(args: Json, typed: list[str], timeout: float) -> str:
        return in_background(lambda: function(args, typed)).result(timeout)

    return Tool(spec, run)


class Toolbox:
    def __init__(self, settings: Settings, chosen: Iterable[Any] | None, consent: Consent) -> None:
        """`chosen` holds functions, and names of tools to pick; None picks all that are found."""
        self._settings = settings
        self._everything = chosen is None
        chosen = list(chosen or ())
        self._names = [each for each in chosen if isinstance(each, str)]
        self._given = [
            each if isinstance(each, Tool) else function_tool(each)
            for each in chosen
            if not isinstance(each, str)
        ]
        import_seconds = min(IMPORT_SECONDS, max(settings.tool_timeout, 3))
        self.plugins = Plugins(settings.env, consent, import_seconds)
        self.tools: dict[str, Tool] = {}
        self._slots = threading.Semaphore(_AT_ONCE)
        self._refreshing = threading.Lock()

    def spec(self, name: str) -> ToolSpec | None:
        return self.tools[name].spec if name in self.tools else None

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self.tools.values())

    @property
    def folders(self) -> list[Path]:
        searching = self._everything or self._names
        standing = discovery.standing_folders(self._settings.env) if searching else []
        return list(dict.fromkeys(p.resolve() for p in (*standing, *self._settings.tools_dir)))

    def refresh(self, may_ask: bool = True) -> list[str]:
        """Bring the tools up to date with their files, and return what was set aside."""
        for named in self._settings.tools_dir:
            if not named.is_dir():
                raise ConfigError(f"The tools folder {named} does not exist. Check the path.")
        with self._refreshing:
            found, problems = self._find_sources()
            if found:
                self.plugins.pool.warm()
            offered, set_aside = self.plugins.offered(found, may_ask)
            tools: dict[str, Tool] = {}
            for tool in offered:
                if tool.source and tool.source.server and tool.spec.name in tools:
                    tool = _prefixed(tool, tool.source.name)  # a server replaces nothing
                tools.pop(tool.spec.name, None)
                tools[tool.spec.name] = tool
            problems += set_aside
            if missing := [name for name in self._names if name not in tools]:
                if self.plugins.awaits_consent:
                    return problems
                raise ConfigError("\n".join((unknown_tool(missing[0], tools), *problems)))
            picked = [tools[name] for name in self._names] if self._names else tools.values()
            self.tools = {tool.spec.name: tool for tool in (*picked, *self._given)}
        return [self._settings.env.scrub(problem) for problem in problems]

    def _find_sources(self) -> tuple[list[Source], list[str]]:
        env, problems = self._settings.env, []
        found = [source for folder in self.folders for source in discovery.plugin_files(folder)]
        for path in discovery.mcp_files(env) if self._everything or self._names else []:
            try:
                found += discovery.mcp_servers(path, env)
            except ConfigError as error:
                problems.append(str(error))
        return list({source.name: source for source in found}.values()), problems

    def run(self, call: ToolCall, typed: list[str]) -> ToolResult:
        tool = self.tools[call.tool]
        timeout = tool.spec.timeout or self._settings.tool_timeout
        with self._slots:
            started = time.perf_counter()
            try:
                text, ok = tool.run(call.args, typed, timeout), True
            except ToolError as error:
                text, ok = f"Error: {error}", False
            except TimeoutError:
                text, ok = f"Error: {call.tool} timed out after {timeout:g} s.", False
        seconds = time.perf_counter() - started
        return call.result(self._settings.env.scrub(text), ok, seconds)

    def stop(self, call: ToolCall) -> None:
        if source := self.tools[call.tool].source:
            self.plugins.pool.stop(source)


def _prefixed(tool: Tool, server: str) -> Tool:
    name = legal_name(f"{server.removeprefix('mcp:')}_{tool.spec.name}")
    return replace(tool, spec=replace(tool.spec, name=name))
