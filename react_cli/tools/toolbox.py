"""The tools that one agent has, wherever each of them runs."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from react_cli.config import trust
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError, ToolError
from react_cli.files.changes import grants_powers
from react_cli.messages import Conversation, Question, Request, ToolCall, ToolResult, ToolSpec
from react_cli.tools.arguments import bind, unknown_tool
from react_cli.tools.functions import NOT_STARTED
from react_cli.tools.images import Images
from react_cli.tools.plugins import sources
from react_cli.tools.plugins.discovery import IMPORT_SECONDS, Consent, Plugins
from react_cli.tools.rules import Rules
from react_cli.tools.running import BUILTIN_FOLDER, FunctionTools, Job, Overdue, Tool
from react_cli.tools.schema import free_name
from react_cli.tools.threads import Turns
from react_cli.tools.work.bench import Workbench

_MOST_INSTRUCTION_CHARS = 4000  # from each server


class Toolbox:
    def __init__(
        self,
        settings: Settings,
        chosen: Iterable[Any] | None,
        consent: Consent,
        served: bool = False,
    ) -> None:
        """`chosen` holds functions, and names of tools to pick; None picks all that are found.

        A toolbox that is `served` has only the built-ins that are named, and no MCP servers:
        we may be one of them.
        """
        self._settings, self._served = settings, served
        self._everything = chosen is None
        chosen = list(chosen or ())
        self._names = [each for each in chosen if isinstance(each, str)]
        self._searches = self._everything or bool(self._names)  # or else it has only functions
        functions = [each for each in chosen if not isinstance(each, str | Tool)]
        distinct = (f for at, f in enumerate(functions) if f not in functions[:at])
        self._functions = FunctionTools(distinct)
        self._given = [each for each in chosen if isinstance(each, Tool)]
        import_seconds = min(IMPORT_SECONDS, max(settings.tool_timeout, 3))
        self.plugins = Plugins(settings.env, consent, import_seconds)
        self.rules, self.bench, self._images = Rules.of(settings), Workbench(settings), Images()
        self._work = self.bench.tools if self._names or (self._everything and not served) else []
        self.excused: Collection[str] = ()  # chosen names that the agent provides, if no tool does
        self.tools: dict[str, Tool] = {}
        self.instructions = ""  # what MCP servers say about their tools, for the model's prompt
        self.loop: Any = None  # the caller's event loop, if async functions are to run on it
        self._refreshing = threading.Lock()
        self._turns: dict[str | None, Turns] = defaultdict(Turns)  # by file
        self._stops: dict[str, Future[None]] = {}  # by call: cancelled to stop it
        self._overdue: dict[str, Callable[[], bool]] = {}

    def spec(self, name: str) -> ToolSpec | None:
        return self.tools[name].spec if name in self.tools else None

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self.tools.values())

    @property
    def folders(self) -> list[Path]:
        return self._folders(trust.check())

    def _folders(self, now: trust.Trust) -> list[Path]:
        standing = sources.standing_folders(now) if self._searches else []
        if self._served and self._everything:
            standing.remove(BUILTIN_FOLDER)
        named = self._settings.tool_folders(now)
        if missing := [each for each in named if not each.is_dir()]:
            raise ConfigError(f"The tools folder {missing[0]} does not exist. Check the path.")
        return list(dict.fromkeys(each.resolve() for each in (*standing, *named)))

    def refresh(self, may_ask: bool = True) -> list[str]:
        """Bring the tools up to date with their files, and return what was set aside."""
        with self._refreshing:
            self._stops = {key: s for key, s in list(self._stops.items()) if not s.done()}
            now = trust.check()
            found = sources.plugin_files(self._folders(now), now)
            problems: list[str] = []
            if self._searches and not self._served:
                servers, problems = sources.mcp_servers(self._settings.env, now)
                found += servers
            if found:
                self.plugins.pool.warm()
            self.plugins.load(found, may_ask)
            problems += self._arrange() + self.rules.misspelt(self.tools)
        problems = [self._settings.env.scrub(problem) for problem in problems]
        missing = [name for name in self._names if name not in (*self.tools, *self.excused)]
        if missing and not self.plugins.awaits_consent:
            known = (tool.spec.name for tool in (*self._work, *self.plugins.offers()[0]))
            raise ConfigError(
                "\n".join((unknown_tool(missing[0], dict.fromkeys(known)), *problems))
            )
        return problems

    def _arrange(self) -> list[str]:
        """Give each tool a name of its own. Only a plugin or a function replaces another tool."""
        offered, problems = self.plugins.offers()
        given: dict[str, Tool] = {}
        for tool in (*self._given, *self._functions.tools):
            if (name := tool.spec.name) in given:
                tool = _renamed(tool, free_name(name, given))
                problems.append(
                    f"Two tools are named {name}, so the later is offered as {tool.spec.name}. "
                    'To tell them apart, name each: tool(name="...")(function).'
                )
            given[tool.spec.name] = tool
        tools: dict[str, Tool] = {}
        builtins = [tool for tool in offered if tool.spec.builtin]
        for tool in (*builtins, *self._work, *(each for each in offered if not each.spec.builtin)):
            if tool.source and tool.source.server and tool.spec.name in (taken := tools | given):
                name = f"{tool.source.server['name']}_{tool.spec.name}"
                tool = _renamed(tool, free_name(name, taken))
            tools.pop(tool.spec.name, None)
            tools[tool.spec.name] = tool
        if self._names:
            tools = {name: tools[name] for name in self._names if name in tools}
        self.tools = tools | given
        return problems + self._gather_instructions()

    def _gather_instructions(self) -> list[str]:
        offering = (tool.source for tool in self.tools.values())
        servers = {source.name: source for source in offering if source and source.server}
        notes, problems = [], []
        for name, server in servers.items():
            if text := self.plugins.instructions(server):
                notes.append(f"{name} says of its tools: {text[:_MOST_INSTRUCTION_CHARS]}")
            if len(text) > _MOST_INSTRUCTION_CHARS:
                notes[-1] += " [cut here]"
                problems.append(
                    f"Cut the instructions of {name} to {_MOST_INSTRUCTION_CHARS:,} characters."
                )
        self.instructions = self._settings.env.scrub("\n\n".join(notes))
        return problems

    def begin_turn(
        self, earlier: Conversation, lasting: bool, question: Question | None = None
    ) -> None:
        """`lasting` if the conversation is saved, and so may its images be."""
        self._images.lasting = lasting
        self.bench.begin_turn(earlier, question)

    def end_conversation(self) -> None:
        self.rules.granted.clear()
        self.bench.end_conversation()

    def preview(self, call: ToolCall) -> Request:
        if (tool := self.tools.get(call.tool)) in self._work and tool:
            try:
                return self.bench.preview(replace(call, args=bind(tool.spec, call.args)))
            except ToolError as error:
                raise ToolError(self._settings.env.scrub(str(error))) from None
        saved = call.args.get("save_as") if tool and tool.spec.builtin else None
        return call.request(needs_own_yes=bool(saved) and grants_powers(str(saved)))

    def new_output(self) -> str:
        return self.bench.new_output()

    def needs_caller(self, call: ToolCall) -> bool:
        """Whether `run` must be called on the user's own thread, as their SQLite handle needs."""
        tool = self.tools.get(call.tool)
        return bool(tool and tool.mode == "home" and not tool.source and not self.loop)

    def run(self, call: ToolCall, typed: list[str]) -> ToolResult:
        if (tool := self.tools.get(call.tool)) is None:  # its server has just withdrawn it
            return call.result(f"Error: {unknown_tool(call.tool, self.tools)}", ok=False)
        wanted: Future[None] = Future()
        self._stops.setdefault(call.id, Future()).add_done_callback(lambda _: wanted.cancel())
        timeout = tool.spec.timeout or self._settings.tool_timeout
        turns = self._turns[tool.source.name if tool.source else None]
        text, ok, trace = "", False, ""
        job = Job(call.args, typed, timeout, wanted, self.loop, call.id, {})
        with nullcontext() if tool.mode == "parallel" else turns.take():  # its clock starts after
            started = time.perf_counter()
            watch = self.bench.writer.watching(call.tool, job) if tool.spec.builtin else None
            try:
                with watch or nullcontext():
                    text, ok = self._run(call, tool, job), True
            except ToolError as error:
                text, trace = f"Error: {error}", getattr(error, "traceback", "")
            finally:
                self._stops.pop(call.id, None)
                wanted.cancel()
        scrub = self._settings.env.scrub
        text, images = self._images.extract(text)
        result = call.result(scrub(text), ok, time.perf_counter() - started)
        if tool.source and tool.source.server and self.plugins.has_news:
            with self._refreshing:
                self._arrange()
        return replace(result, traceback=trace and scrub(trace), images=images, **job.effects)

    def _run(self, call: ToolCall, tool: Tool, job: Job) -> str:
        if job.wanted.done() or self.plugins.pool.closed:
            raise ToolError(NOT_STARTED)
        same = f"{call.tool} {sorted(call.args.items())}"
        if same in self._overdue and not self._overdue[same]():
            raise ToolError(
                "This call timed out before and is still running, so it was not repeated."
            )
        try:
            return tool.run(job)
        except Overdue as overdue:
            self._overdue[same] = overdue.has_ended
            said = f"{call.tool} timed out after {job.timeout:g} s. It may have had an effect."
            if tool.source and not tool.spec.builtin:
                said += " What its process held in memory is lost."
            raise ToolError(said) from None

    def stop(self, call: ToolCall) -> None:
        """End a call if that can be done, and see that it does not start if it has yet to."""
        self._stops.setdefault(call.id, Future()).cancel()

    def close(self) -> None:
        self.plugins.close()
        for stop in list(self._stops.values()):
            stop.cancel()
        self.bench.close()
        self._images.close()


def _renamed(tool: Tool, name: str) -> Tool:
    return replace(tool, spec=replace(tool.spec, name=name))
