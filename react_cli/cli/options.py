"""The commands' options, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from react_cli.presets import PROTOCOLS

if TYPE_CHECKING:
    from react_cli.agent import Agent
    from react_cli.ui.approval import Asker
    from react_cli.ui.plain import Verbosity
    from react_cli.ui.session import Session

Options = SimpleNamespace


def option(kind: Any, names: str, help: str, metavar: str | None = None, **rules: Any) -> Any:
    return Annotated[kind | None, typer.Option(*names.split(), help=help, metavar=metavar, **rules)]


def flag(names: str, help: str) -> Any:
    return Annotated[bool, typer.Option(*names.split(), help=help)]


def check_protocols(given: Any) -> Any:
    if set([given] if isinstance(given, str) else given or ()) - set(PROTOCOLS):
        raise typer.BadParameter("choose auto, native or text.")
    return given


DECLARED = {
    "model": option(str, "-m --model", "PROVIDER:NAME, a provider alone, or local.", "MODEL"),
    "base_url": option(str, "--base-url", "Any OpenAI-compatible server.", "URL"),
    "protocol": option(
        str, "--protocol", "auto, native or text.", "NAME", callback=check_protocols
    ),
    "models": option(list[str], "-m --model", "A model to score; repeat to compare.", "MODEL"),
    "protocols": option(
        list[str],
        "--protocol",
        "auto, native or text; repeatable.",
        "NAME",
        callback=check_protocols,
    ),
    "max_steps": option(int, "--max-steps", "Model turns that may call tools (10).", "N", min=1),
    "verbose": flag("-v --verbose", "Show everything whole, with timings and tokens."),
    "quiet": flag("-q --quiet", "Show only the answer, warnings and errors."),
    "tools_dir": option(list[str], "--tools-dir", "Another plugin folder; repeatable.", "DIR"),
    "tools": option(str, "--tools", "Offer only these tools.", "A,B"),
    "tool_timeout": option(
        float, "--tool-timeout", "Time limit of a call (60).", "SECONDS", min=0.001
    ),
    "yes": flag("-y --yes", "Approve tools that ask."),
    "system": option(str, "--system", "Extra instructions for the model.", "TEXT"),
    "temperature": option(float, "--temperature", "Sampling temperature (0).", "X", min=0, max=2),
    "strict": flag("--strict", "Send back figures that have no source; exit 3 if any remain."),
    "no_save": flag("--no-save", "Keep nothing in the history."),
    "go_on": flag("-c --continue", "Go on with the latest conversation."),
    "resume": option(str, "--resume", "Go on with this conversation.", "ID"),
    "step": flag("--step", "Pause before each action."),
    "as_json": flag("--json", "Print JSON."),
    "as_jsonl": flag("--jsonl", "Print each event as a line of JSON, as it happens."),
    "schema": option(str, "--schema", "A JSON Schema that the answer must fit.", "FILE"),
    "concurrency": option(
        int, "--concurrency", "Questions at a time, for hosted models.", "N", min=1, max=64
    ),
    "min_accuracy": option(
        float, "--min-accuracy", "Exit 1 below this, as 0.9 or 90.", "X", min=0, max=100
    ),
    "fresh": flag("--fresh", "Start over, rather than go on with an interrupted run."),
    "live_tools": flag("--live-tools", "Run today's tools, and fail where one differs."),
    "limit": option(int, "-n --limit", "How many to show (20).", "N", min=1, max=10**9),
    "form": option(str, "--format", "markdown (the default) or json.", "NAME"),
    "output": option(str, "-o --output", "Write to this new file.", "FILE"),
    "everything": flag("-a --all", "Not only the latest 20."),
    "clear": flag("--clear", "Forget what was learned about servers."),
    "revoke": flag("--revoke", "Stop trusting it."),
}
TOOL_OPTIONS = "tools_dir tools tool_timeout yes"
AGENT_OPTIONS = f"base_url max_steps verbose quiet {TOOL_OPTIONS} system temperature strict no_save"
SESSION_OPTIONS = f"model protocol {AGENT_OPTIONS} go_on resume step"


def _default(name: str) -> bool | None:
    return False if get_args(DECLARED[name])[0] is bool else None


def takes(names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options, gathered into its first parameter."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(command).parameters.values())[1:]
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(n, keyword, default=_default(n), annotation=DECLARED[n])
            for n in names.split()
        ]

        @wraps(command)
        def run(**given: Any) -> None:
            arguments = [given.pop(parameter.name) for parameter in own]
            command(Options(**dict.fromkeys(DECLARED) | given), *arguments)

        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return run

    return decorate


def verbosity(options: Options) -> "Verbosity":
    if options.verbose and options.quiet:
        raise typer.BadParameter("choose --verbose or --quiet, not both.")
    return "verbose" if options.verbose else "quiet" if options.quiet else "normal"


def tool_names(options: Options) -> list[str] | None:
    return None if options.tools is None else options.tools.replace(",", " ").split()


def make_agent(options: Options, asker: "Asker") -> "Agent":
    from react_cli.agent import Agent

    return Agent(
        options.model,
        tool_names(options),
        options.system,
        options.max_steps,
        base_url=options.base_url,
        protocol=options.protocol,
        tools_dirs=options.tools_dir,
        tool_timeout=options.tool_timeout,
        temperature=options.temperature,
        approve=asker.approve,
        review=asker.review if options.step else None,
        strict=bool(options.strict),
        save=not options.no_save,
    )


def open_session(options: Options) -> "Session":
    from react_cli.ui import setup, terminal
    from react_cli.ui.approval import Asker
    from react_cli.ui.session import Session

    shown = verbosity(options)
    if options.step and not terminal.controlling():
        raise typer.BadParameter("--step needs a terminal.")
    setup.settle_trust()
    setup.offer_a_model(options.model, options.base_url)
    asker = Asker(bool(options.yes))
    agent = make_agent(options, asker)
    if options.go_on or options.resume:
        agent.resume(options.resume)
    return Session(agent, asker, shown)
