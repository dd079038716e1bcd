"""The four tools that do the work, and what lasts between their calls."""

import re
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import replace

from react_cli.config.settings import Settings
from react_cli.errors import ToolError
from react_cli.files import changes
from react_cli.messages import Conversation, Json, Question, Request, ToolCall, ToolSpec, with_notes
from react_cli.tools.plugins import dependencies
from react_cli.tools.running import Job, Tool
from react_cli.tools.work.process import Printed, Process, shell_command
from react_cli.tools.work.python import PythonSession, interpreter
from react_cli.tools.work.sandbox import Sandbox
from react_cli.tools.work.writing import Writer

_BY_NAME = re.compile(r"\w[\w.-]*(?:\[[\w, -]*\])?[\w .,*!<>=~]*")  # no path and no address
_UNBUFFERED = {"PYTHONUNBUFFERED": "1"}
Work = Callable[[dict[str, str], Json | None, list[str]], str]  # given variables, policy and notes


def _tool(name: str, description: str, arguments: str, run: Callable[[Job], str]) -> Tool:
    properties = {each: {"type": "string"} for each in arguments.split()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    spec = ToolSpec(name, description, schema, confirm=True, builtin=True, alone=True)
    return Tool(spec, run)


class Workbench:
    def __init__(self, settings: Settings) -> None:
        self._env = settings.env
        self._sandbox = Sandbox(settings.env, settings.tools_dir) if settings.sandbox else None
        self.writer, self._python, self._printed = Writer(settings), PythonSession(), Printed()

    @property
    def tools(self) -> list[Tool]:
        write = self.writer.write
        return [
            _tool("write_file", "Write a whole file.", "path content", write),
            _tool("edit_file", "Replace text that occurs once in a file.", "path old new", write),
            _tool("run_shell", "Run a shell command.", "command", self._run_shell),
            _tool(
                "run_python",
                "Run Python and get what it prints. Variables last.",
                "code",
                self._run_python,
            ),
        ]

    def begin_turn(self, earlier: Conversation, question: Question | None) -> None:
        self.writer.begin_turn(earlier, question)
        ran = (call for turn in earlier.turns for call in turn.calls if call.ok)
        self._python.had_variables |= any(call.tool == "run_python" for call in ran)

    def end_conversation(self) -> None:
        self._python.close()
        self.writer.forget()

    def close(self) -> None:
        self._python.close()
        if self._sandbox:
            self._sandbox.close()

    def preview(self, call: ToolCall) -> Request:
        if call.tool in ("write_file", "edit_file"):
            return self.writer.preview(call)
        remarks, installs = [], False
        if call.tool == "run_python":
            python, needs = interpreter(self._env.for_tools()), self._needs(call.args)
            if not (name := changes.name_of(python)).startswith(python.anchor):
                remarks.append(f"It runs in {name}.")
            if installs := bool(needs) and not dependencies.is_installed(needs, str(python)):
                remarks.append(f"It first installs {', '.join(needs)}.")
        request = call.request(remark=" ".join(remarks))
        if self._sandbox:  # an install needs the network, so it happens outside
            return replace(request, is_confined=not installs, needs_own_yes=installs)
        return request

    def _needs(self, args: Json) -> list[str]:
        needs = dependencies.inline(args["code"].encode(errors="replace"))
        if self._sandbox and not all(map(_BY_NAME.fullmatch, needs)):
            raise ToolError("In the sandbox, name a dependency only by its name and version.")
        return needs

    def new_output(self) -> str:
        """What the running command has printed since the last look."""
        return self._env.scrub(self._printed.take_new())

    def run_for_user(self, command: str, show: Callable[[str], object]) -> tuple[str, int]:
        """The user's own command. Returns what is kept of its output, and its exit code."""
        printed, env = Printed(most_unshown=1 << 20), self._env.for_tools()

        def listen(chunk: bytes) -> None:
            printed.add(chunk)
            show(self._env.scrub(printed.take_new()))

        with closing(Process(shell_command(command), env | _UNBUFFERED)) as process:
            process.follow(listen)
            code = process.ending()[0]
        listen(b"" if printed.ends_a_line else b"\n")
        return with_notes(*printed.kept()), code

    def _run_shell(self, job: Job) -> str:
        def work(env: dict[str, str], policy: Json | None, notes: list[str]) -> str:
            with closing(Process(shell_command(job.args["command"]), env, policy)) as process:
                process.follow(self._printed.add, job)
                code, left = process.ending()
            if left:
                what = "1 process" if left == 1 else f"{left} processes"
                notes.append(f"Ended {what} that it left running in the background.")
            if code:
                raise ToolError(f"Ended by signal {-code}." if code < 0 else f"Exit code {code}.")
            return "Exit code 0."

        return self._run(work)

    def _run_python(self, job: Job) -> str:
        packages, usual = "", self._env.for_tools()
        if needs := self._needs(job.args):
            if self._sandbox:
                usual["PIP_ONLY_BINARY"] = ":all:"  # a build runs code
            packages = dependencies.packages(needs, usual, str(interpreter(usual)))

        def work(env: dict[str, str], policy: Json | None, notes: list[str]) -> str:
            return self._python.run(job, packages, env, policy, self._printed, notes)

        return self._run(work)

    def _run(self, work: Work) -> str:
        """A failure comes before the output, and a success after it."""
        sandbox, notes = self._sandbox, list[str]()
        env, failure, ending = self._env.for_tools() | _UNBUFFERED, "", ""
        try:
            with sandbox.around(notes) if sandbox else nullcontext() as policy:
                ending = work(env, policy, notes)
        except (ToolError, OSError) as error:
            failure = str(error)
        (output, cut), self._printed = self._printed.kept(), Printed()
        text = "\n".join(filter(None, (failure, output, ending))) or "It ran, and printed nothing."
        if failure:
            raise ToolError(with_notes(text, [*cut, *notes]))
        return with_notes(text, [*cut, *notes])
