"""`react serve`: the plugins, for an MCP client to call."""

import threading
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from react_cli.cli.options import Options
from react_cli.config import trust
from react_cli.config.settings import Settings
from react_cli.engine.execute import Executor
from react_cli.errors import ConfigError
from react_cli.messages import Conversation, Request, ToolCall, ToolResult, ToolSpec, with_notes
from react_cli.tools.functions import NOT_STARTED, submit
from react_cli.tools.mcp.config import require_extra
from react_cli.tools.plugins.sources import plugin_files
from react_cli.tools.running import Source
from react_cli.tools.threads import result_of
from react_cli.tools.toolbox import Toolbox
from react_cli.ui.session import start_collecting
from react_cli.ui.terminal import note, revealed

if TYPE_CHECKING:
    from react_cli.tools.mcp.server import Confirm


def serve(options: Options) -> None:
    require_extra("`react serve`")
    settings = Settings.resolve(tools_dir=options.tools_dir, **options.for_tools)
    # Nothing is asked on the terminal, about trust or an install: it may be the client's.
    with closing(Toolbox(settings, options.tool_names, lambda _: False, served=True)) as toolbox:
        toolbox.begin_turn(Conversation(), lasting=False)
        offer = ServedTools(toolbox, settings)
        from react_cli.tools.mcp.server import ToolServer  # the SDK is optional

        start_collecting()
        # Off the main thread, since a wait for input there would outlast Ctrl-C.
        result_of(submit(ToolServer(offer).serve()))


class ServedTools:
    """A toolbox that follows its files, and whose calls are cleared as a model's are."""

    def __init__(self, toolbox: Toolbox, settings: Settings) -> None:
        self._toolbox, self._settings, self._scrub = toolbox, settings, settings.env.scrub
        self._loading, self._alone = threading.Lock(), threading.Lock()
        self._in_use: dict[str, Source | None] = {}  # by call
        self._problems: list[str] = []
        self._files = self._files_now()
        self._load()
        names = ", ".join(toolbox.tools) or "no tools yet (`react tools new NAME` writes one)"
        note(f"Serving over MCP on standard input and output: {names}")

    def specs(self, afresh: bool = False) -> list[ToolSpec]:
        """`afresh` also tries again the files that were set aside."""
        with self._loading:
            self._follow_files(afresh)
            return [
                replace(
                    s, description=self._scrub(s.description), parameters=self._clean(s.parameters)
                )
                for s in self._toolbox.specs
            ]

    def run(self, call: ToolCall, confirm: "Confirm", cancelled: threading.Event) -> ToolResult:
        with self._loading:
            self._follow_files()
            tool = self._toolbox.tools.get(call.tool)
            self._in_use[call.id] = tool.source if tool else None
        executor = Executor(self._toolbox, lambda each: confirm(self._scrub(_question(each))))
        executor.cancelled = cancelled
        try:
            with self._alone if tool and tool.spec.alone else nullcontext():
                [result] = executor.carry_out((call,))
        except KeyboardInterrupt:
            return call.result(NOT_STARTED, ok=False)  # nobody is waiting for it
        finally:
            with self._loading:
                del self._in_use[call.id]
        if result.traceback:
            note(result.traceback.rstrip())
        said = with_notes(result.observation, () if tool else self._problems)
        return replace(result, observation=self._scrub(said))

    def _files_now(self) -> list[Source]:
        return plugin_files(self._toolbox.folders, trust.check())

    def _follow_files(self, afresh: bool = False) -> None:
        try:
            files = self._files_now()
            # Loading ends the process of a file that has changed, so its calls finish first.
            is_safe = all(source in files for source in self._in_use.values() if source)
            if is_safe and (afresh or files != self._files):
                self._files = files
                self._load()
        except (ConfigError, OSError) as error:
            self._report([str(error)])

    def _load(self) -> None:
        self._report([*self._toolbox.refresh(), *self._settings.trust_notice.splitlines()])

    def _report(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._problems:
                note(problem)
        self._problems = problems

    def _clean(self, schema: Any) -> Any:
        """A default may have been read from the environment."""
        if isinstance(schema, dict):
            return {key: self._clean(value) for key, value in schema.items()}
        if isinstance(schema, list):
            return list(map(self._clean, schema))
        return self._scrub(schema) if isinstance(schema, str) else schema


def _question(call: Request) -> str:
    return revealed("\n\n".join(filter(None, (f"Run {call}?", call.remark, call.diff))))
