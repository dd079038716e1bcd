"""The tree of commands. Only the branch that is asked for is imported and built."""

from importlib import import_module
from typing import Annotated, Any

import typer

from react_cli import __version__

_COMMANDS = {
    "ask": ("asking", "ask"),
    "chat": ("asking", "chat"),
    "eval": ("evaluating", "evaluate"),
    "replay": ("evaluating", "replay"),
    "doctor": ("doctor", "doctor"),
}
_GROUPS = ("tools", "history", "memory")
# Typer loads pydantic to check any value but a plain bool, and --help is otherwise None.
_CONTEXT = {"help_option_names": ["-h", "--help"], "default_map": {"help": False}}
_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,  # loading Rich for the help would double its time
    "pretty_exceptions_enable": False,  # those show local variables, keys among them
    "no_args_is_help": True,
    "context_settings": _CONTEXT,
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"react {__version__}")
        raise typer.Exit


def react(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", is_eager=True, callback=_print_version),
    ] = False,
) -> None:
    """Ask a question, and watch an agent think, act and observe. With no command, it chats."""


def build(asked: str) -> typer.Typer:
    """With just the command named `asked`, or with all of them if it names none."""
    everything = asked not in (*_COMMANDS, *_GROUPS)
    app = typer.Typer(add_completion=everything, **_PLAIN)
    app.callback()(react)
    for name, (module, function) in _COMMANDS.items():
        if everything or name == asked:
            app.command(name)(getattr(import_module(f"react_cli.cli.{module}"), function))
    for name in _GROUPS if everything else {asked} & set(_GROUPS):
        commands = import_module(f"react_cli.cli.{name}")
        group = typer.Typer(help=commands.__doc__, **_PLAIN)
        for command_name, command in commands.COMMANDS.items():
            group.command(command_name, context_settings=_CONTEXT)(command)
        app.add_typer(group, name=name)
    return app
