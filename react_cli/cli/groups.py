"""The commands that have commands of their own, such as `react tools list`."""

from typing import Annotated

import typer

from react_cli.cli import options as o
from react_cli.cli.options import Options
from react_cli.cli.parsing import FLAGS_OFF, PLAIN, Quick, TakesText


def _group(name: str, help: str) -> typer.Typer:
    return typer.Typer(
        name=name, help=help, no_args_is_help=True, context_settings=FLAGS_OFF, **PLAIN
    )


tools_app = _group("tools", "See, try, write and trust tools.")
agents_app = _group("agents", "See and write saved agents.")
history_app = _group("history", "Find, read, export and delete saved conversations.")
memory_app = _group("memory", "Add, list and delete remembered facts.")
GROUPS = tools_app, agents_app, history_app, memory_app


@tools_app.command("list", cls=Quick)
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


@tools_app.command("run", cls=TakesText)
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


@tools_app.command(cls=Quick)
def new(ctx: typer.Context, name: str, tools_dir: o.ToolsDir = None) -> None:
    """Write a tool to start from, in a trusted ./tools.d or else in your own."""
    from react_cli.cli.commands import tools

    tools.new(Options.among(ctx.params), name)


@tools_app.command(cls=Quick)
def login(server: str) -> None:
    """Sign in to an MCP server that uses OAuth."""
    from react_cli.cli.commands import tools

    tools.login(server)


@tools_app.command(cls=Quick)
def trust(
    folder: Annotated[str, typer.Argument(metavar="DIR")] = ".", revoke: o.Revoke = False
) -> None:
    """Let a project's tools, settings, instructions, skills and agents take effect."""
    from react_cli.cli.commands import tools

    tools.trust(folder, revoke)


@agents_app.command("list", cls=Quick)
def list_agents() -> None:
    """List the saved agents, and say what is wrong with any."""
    from react_cli.cli.commands import agents

    agents.list_agents()


@agents_app.command("new", cls=Quick)
def new_agent(name: str) -> None:
    """Write an agent to start from, in the project's agents.d or else in your own."""
    from react_cli.cli.commands import agents

    agents.new(name)


@history_app.command("list", cls=Quick)
def list_conversations(everything: o.All = False, as_json: o.Json = False) -> None:
    """List the latest conversations."""
    from react_cli.cli.commands import history

    history.list_conversations(-1 if everything else 20, as_json)


@history_app.command(cls=Quick)
def show(
    ctx: typer.Context,
    conversation: o.Id = None,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
) -> None:
    """Show a conversation, step by step."""
    from react_cli.cli.commands import history

    history.show(Options.among(ctx.params), conversation)


@history_app.command(cls=Quick)
def search(words: list[str], limit: o.Limit = 20, as_json: o.Json = False) -> None:
    """Search questions, answers and tool activity."""
    from react_cli.cli.commands import history

    history.search(" ".join(words), limit, as_json)


@history_app.command(cls=Quick)
def export(
    conversation: o.Id = None,
    form: o.Format = None,
    as_json: o.Json = False,
    output: o.Output = None,
) -> None:
    """Write a conversation as Markdown, or as JSON that `react replay` can run."""
    from react_cli.cli.commands import history

    history.export(conversation, "json" if as_json else form and form.lower(), output)


@history_app.command(cls=Quick)
def delete(conversations: Annotated[list[str], typer.Argument(metavar="ID")]) -> None:
    """Delete conversations for good."""
    from react_cli.cli.commands import history

    history.delete(conversations)


@memory_app.command("add", cls=TakesText)
def add_fact(words: Annotated[list[str], typer.Argument(metavar="FACT")]) -> None:
    """Remember a fact, quoted or not."""
    from react_cli.cli.commands import memory

    memory.add(" ".join(words))


@memory_app.command("list", cls=Quick)
def list_facts() -> None:
    """List the facts, each with its number."""
    from react_cli.cli.commands import memory

    memory.list_facts()


@memory_app.command("delete", cls=Quick)
def delete_facts(numbers: Annotated[list[int], typer.Argument(metavar="NUMBER", min=1)]) -> None:
    """Forget facts, by their numbers in the list."""
    from react_cli.cli.commands import memory

    memory.delete(numbers)
