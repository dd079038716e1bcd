"""The tree of commands."""

from typing import Annotated, Any

import typer

from react_cli import __version__
from react_cli.cli import asking, doctor, evaluating, history, memory, tools

_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,  # loading Rich for the help would double its time
    "pretty_exceptions_enable": False,  # those show local variables, keys among them
    "no_args_is_help": True,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}
app = typer.Typer(**_PLAIN)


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


app.command("ask")(asking.ask)
app.command("chat")(asking.chat)
app.command("eval")(evaluating.evaluate)
app.command("replay")(evaluating.replay)
app.command("doctor")(doctor.doctor)
for name, module in (("tools", tools), ("history", history), ("memory", memory)):
    group = typer.Typer(help=module.__doc__, **_PLAIN)
    for command_name, command in module.COMMANDS.items():
        group.command(command_name)(command)
    app.add_typer(group, name=name)
