"""The command line. A command's module is imported as it runs, so `--help` is instant."""

from typing import Annotated

import typer

from react_cli import __version__
from react_cli.cli import groups
from react_cli.cli import options as o
from react_cli.cli.options import Options
from react_cli.cli.parsing import FLAGS_OFF, PLAIN, AskOrChat, Quick, TakesText
from react_cli.errors import ReactError

app = typer.Typer(
    cls=AskOrChat, context_settings={"help_option_names": ["-h", "--help"], **FLAGS_OFF}, **PLAIN
)


for group in groups.GROUPS:
    app.add_typer(group)


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code."""
    try:
        app(arguments, prog_name="react")
    except SystemExit as end:
        return int(end.code or 0)
    except (ReactError, OSError) as error:
        from react_cli.ui.terminal import note

        note(f"Error: {error}")
        return 1
    return 0


def _print_version(asked: bool) -> None:
    if asked:
        print(f"react {__version__}")
        raise typer.Exit


@app.callback()
def react(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", is_eager=True, callback=_print_version),
    ] = False,
) -> None:
    """Ask a question, and watch an agent think, act and observe. With no command, it chats."""


@app.command(cls=TakesText)
def ask(
    ctx: typer.Context,
    question: Annotated[
        o.Texts, typer.Argument(metavar="QUESTION", help="Quoted or not. @path attaches a file.")
    ] = None,
    model: o.Model = None,
    agent: o.Agent = None,
    protocol: o.Protocol = None,
    base_url: o.BaseUrl = None,
    max_steps: o.MaxSteps = None,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
    system: o.System = None,
    temperature: o.Temperature = None,
    option: o.ModelOptions = None,
    strict: o.Strict = False,
    no_save: o.NoSave = False,
    go_on: o.GoOn = False,
    resume: o.Resume = None,
    step: o.Step = False,
    as_json: o.Json = False,
    as_jsonl: o.JsonLines = False,
    schema: o.Schema = None,
    each: o.Each = None,
    output: o.Table = None,
    concurrency: o.RowsAtOnce = None,
    fresh: o.Fresh = False,
) -> None:
    """Answer one question. Piped input is its context, or the question itself."""
    asked = Options.among(ctx.params), " ".join(question or ()).strip(), as_jsonl, schema
    if each is not None:
        from react_cli.cli.commands import batch

        batch.ask_each(*asked, each, output, concurrency, fresh)
    elif output or concurrency or fresh:
        raise typer.BadParameter("--output, --concurrency and --fresh go with --each.")
    else:
        from react_cli.cli.commands import ask

        ask.ask(*asked)


@app.command(cls=Quick)
def chat(
    ctx: typer.Context,
    model: o.Model = None,
    agent: o.Agent = None,
    protocol: o.Protocol = None,
    base_url: o.BaseUrl = None,
    max_steps: o.MaxSteps = None,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
    system: o.System = None,
    temperature: o.Temperature = None,
    option: o.ModelOptions = None,
    strict: o.Strict = False,
    no_save: o.NoSave = False,
    go_on: o.GoOn = False,
    resume: o.Resume = None,
    step: o.Step = False,
) -> None:
    """Talk to the agent. With piped input, it takes one question a line."""
    from react_cli.cli.commands import chat

    chat.chat(Options.among(ctx.params))


@app.command("eval", cls=Quick)
def evaluate(
    ctx: typer.Context,
    file: str,
    models: o.Models = None,
    agents: o.Agents = None,
    protocols: o.Protocols = None,
    base_url: o.BaseUrl = None,
    max_steps: o.MaxSteps = None,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
    system: o.System = None,
    temperature: o.Temperature = None,
    option: o.ModelOptions = None,
    strict: o.Strict = False,
    no_save: o.NoSave = False,
    concurrency: o.Concurrency = 1,
    min_accuracy: o.MinAccuracy = 0,
    fresh: o.Fresh = False,
    as_json: o.Json = False,
) -> None:
    """Score a table of questions and expected answers."""
    from react_cli.cli.commands import evaluate

    evaluate.evaluate(
        Options.among(ctx.params), file, models, protocols, concurrency, min_accuracy, fresh, agents
    )


@app.command(cls=Quick)
def replay(
    ctx: typer.Context,
    conversation: Annotated[str, typer.Argument(metavar="ID_OR_FILE")],
    live_tools: o.LiveTools = False,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
) -> None:
    """Run a saved conversation again, with no model."""
    from react_cli.cli.commands import replay

    replay.replay(Options.among(ctx.params), conversation, live_tools)


@app.command(cls=Quick)
def serve(
    ctx: typer.Context,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
) -> None:
    """Offer the plugins as an MCP server, on stdio."""
    from react_cli.cli.commands import serve

    serve.serve(Options.among(ctx.params))


@app.command(cls=Quick)
def init() -> None:
    """Write AGENTS.md, tools.d and agents.d here, to start from."""
    from react_cli.cli.commands import agents

    agents.init()


@app.command(cls=Quick)
def undo(conversation: o.Id = None) -> None:
    """Take back the file changes of a conversation's last turn."""
    from react_cli.cli.commands import undo

    undo.undo(conversation)


@app.command(cls=Quick)
def doctor(
    ctx: typer.Context,
    model: o.Model = None,
    agent: o.Agent = None,
    base_url: o.BaseUrl = None,
    protocol: o.Protocol = None,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    clear: o.Clear = False,
) -> None:
    """Say what is in force, and what is wrong."""
    from react_cli.cli.commands import doctor

    doctor.doctor(Options.among(ctx.params), clear)
