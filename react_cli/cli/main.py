"""The whole command line. A command's module is imported as it runs, so `--help` is instant."""

import re
from itertools import islice
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from react_cli import __version__
from react_cli.cli import options as o
from react_cli.cli.options import Options
from react_cli.errors import ReactError

_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,  # loading Rich for the help would double its time
    "pretty_exceptions_enable": False,  # those show local variables, keys among them
}
# Typer loads pydantic to check any value but a plain bool, and its own flags default to None.
_FLAGS_OFF = {"default_map": {"help": False, "install_completion": False, "show_completion": False}}


class _AskOrChat(TyperGroup):
    """With no command, a question is asked, and anything else starts a chat."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = {name for option in self.get_params(ctx) for name in option.opts}
        if ctx.resilient_parsing:
            pass  # the shell is completing a word
        elif not args or (args[0].startswith("-") and args[0] not in own):
            try:
                self.commands["chat"].make_context("chat", list(args), ctx)
                args = ["chat", *args]
            except typer.TyperException:
                args = ["ask", *args]
        elif " " in args[0]:  # no command has a space in it
            args = ["ask", *args]
        return super().parse_args(ctx, args)


class _TakesText(TyperCommand):
    """A word such as `-3+4` is text, since it has not the shape of an option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {n for p in self.params if not getattr(p, "is_flag", True) for n in p.opts}
        options, words, rest = list[str](), list[str](), iter(args)
        for word in rest:
            if word == "--":
                words += rest
            elif re.fullmatch(r"--[\w-]+|-[A-Za-z]+", word):
                last = word if word[1] == "-" else f"-{word[-1]}"
                options += [word, *islice(rest, last in valued)]
            elif re.match(r"--[\w-]+=", word) or word[:2] in valued:
                options.append(word)
            else:
                words.append(word)
        lacks_value = options and options[-1] in valued
        return super().parse_args(ctx, options if lacks_value else [*options, "--", *words])


app = typer.Typer(
    cls=_AskOrChat, context_settings={"help_option_names": ["-h", "--help"], **_FLAGS_OFF}, **_PLAIN
)


def _group(name: str, help: str) -> typer.Typer:
    group = typer.Typer(help=help, no_args_is_help=True, context_settings=_FLAGS_OFF, **_PLAIN)
    app.add_typer(group, name=name)
    return group


tools_app = _group("tools", "See, try, write and trust tools.")
agents_app = _group("agents", "See and write saved agents.")
history_app = _group("history", "Find, read, export and delete saved conversations.")
memory_app = _group("memory", "Add, list and delete the facts that the agent was told to remember.")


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


@app.command(cls=_TakesText)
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


@app.command()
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


@app.command("eval")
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
    """Score a table of questions and expected answers, in CSV or JSON Lines."""
    from react_cli.cli.commands import evaluate

    evaluate.evaluate(
        Options.among(ctx.params), file, models, protocols, concurrency, min_accuracy, fresh
    )


@app.command()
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
    """Run a saved or exported conversation again, with no model and no key."""
    from react_cli.cli.commands import replay

    replay.replay(Options.among(ctx.params), conversation, live_tools)


@app.command()
def serve(
    ctx: typer.Context,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
) -> None:
    """Offer the plugins to an editor or assistant, as an MCP server on stdio."""
    from react_cli.cli.commands import serve

    serve.serve(Options.among(ctx.params))


@app.command()
def init() -> None:
    """Make this folder a project: write AGENTS.md, tools.d and agents.d to start from."""
    from react_cli.cli.commands import agents

    agents.init()


@app.command()
def undo(conversation: o.Id = None) -> None:
    """Take back the file changes of a conversation's last turn."""
    from react_cli.cli.commands import undo

    undo.undo(conversation)


@app.command()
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
    """Say which model, key, files and tools are in force, and what is wrong."""
    from react_cli.cli.commands import doctor

    doctor.doctor(Options.among(ctx.params), clear)


@tools_app.command("list")
def list_tools(
    ctx: typer.Context,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    as_json: o.Json = False,
) -> None:
    """List the tools on offer, and say which files were set aside."""
    from react_cli.cli.commands import tools as command

    command.list_tools(Options.among(ctx.params))


@tools_app.command("run", cls=_TakesText)
def run_tool(
    ctx: typer.Context,
    name: str,
    args: Annotated[o.Texts, typer.Argument()] = None,
    tools_dir: o.ToolsDir = None,
    tools: o.Tools = None,
    tool_timeout: o.ToolTimeout = None,
    yes: o.Yes = False,
    allow: o.Allow = None,
    deny: o.Deny = None,
    sandbox: o.Sandbox = False,
) -> None:
    """Call a tool with no model. ARGS is JSON, name=value pairs, or values in order."""
    from react_cli.cli.commands import tools as command

    command.run(Options.among(ctx.params), name, args or [])


@tools_app.command()
def new(ctx: typer.Context, name: str, tools_dir: o.ToolsDir = None) -> None:
    """Write a tool to start from, in a trusted ./tools.d or else in your own."""
    from react_cli.cli.commands import tools

    tools.new(Options.among(ctx.params), name)


@tools_app.command()
def login(server: str) -> None:
    """Sign in to an MCP server that uses OAuth."""
    from react_cli.cli.commands import tools

    tools.login(server)


@tools_app.command()
def trust(
    folder: Annotated[str, typer.Argument(metavar="DIR")] = ".", revoke: o.Revoke = False
) -> None:
    """Let a project's tools, settings, instructions, skills and agents take effect."""
    from react_cli.cli.commands import tools

    tools.trust(folder, revoke)


@agents_app.command("list")
def list_agents() -> None:
    """List the saved agents, and say what is wrong with any."""
    from react_cli.cli.commands import agents

    agents.list_agents()


@agents_app.command("new")
def new_agent(name: str) -> None:
    """Write an agent to start from, in the project's agents.d or else in your own."""
    from react_cli.cli.commands import agents

    agents.new(name)


@history_app.command("list", context_settings=_FLAGS_OFF)
def list_conversations(everything: o.All = False, as_json: o.Json = False) -> None:
    """List the latest conversations."""
    from react_cli.cli.commands import history

    history.list_conversations(-1 if everything else 20, as_json)


@history_app.command()
def show(
    ctx: typer.Context,
    conversation: o.Id = None,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
) -> None:
    """Show a conversation, step by step."""
    from react_cli.cli.commands import history

    history.show(Options.among(ctx.params), conversation)


@history_app.command()
def search(words: list[str], limit: o.Limit = 20, as_json: o.Json = False) -> None:
    """Search questions, answers and tool activity."""
    from react_cli.cli.commands import history

    history.search(" ".join(words), limit, as_json)


@history_app.command()
def export(
    conversation: o.Id = None,
    form: o.Format = None,
    as_json: o.Json = False,
    output: o.Output = None,
) -> None:
    """Write a conversation as Markdown, or as JSON that `react replay` can run."""
    from react_cli.cli.commands import history

    history.export(conversation, "json" if as_json else form and form.lower(), output)


@history_app.command()
def delete(conversations: Annotated[list[str], typer.Argument(metavar="ID")]) -> None:
    """Delete conversations for good."""
    from react_cli.cli.commands import history

    history.delete(conversations)


@memory_app.command("add", cls=_TakesText)
def add_fact(words: Annotated[list[str], typer.Argument(metavar="FACT")]) -> None:
    """Remember a fact, quoted or not."""
    from react_cli.cli.commands import memory

    memory.add(" ".join(words))


@memory_app.command("list")
def list_facts() -> None:
    """List the facts, each with its number."""
    from react_cli.cli.commands import memory

    memory.list_facts()


@memory_app.command("delete")
def delete_facts(numbers: Annotated[list[int], typer.Argument(metavar="NUMBER", min=1)]) -> None:
    """Forget facts, by their numbers in the list."""
    from react_cli.cli.commands import memory

    memory.delete(numbers)
