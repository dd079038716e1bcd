"""Find, read, export and delete saved conversations."""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from react_cli.cli.options import Options, takes, verbosity

if TYPE_CHECKING:
    from react_cli.history.store import Listed, Store

Id = Annotated[str | None, typer.Argument(metavar="ID", help="Or its start; the latest if none.")]
_USUAL_LIMIT = 20


def open_store() -> "closing[Store]":
    from react_cli.history.store import Store

    return closing(Store())


def _print(conversations: "list[Listed]", options: Options) -> None:
    from react_cli.ui.listings import print_conversations
    from react_cli.ui.plain import note

    if options.as_json:
        print(json.dumps([each._asdict() for each in conversations], indent=2))
    elif conversations:
        print_conversations(conversations)
    else:
        note("No conversations.")


@takes("everything as_json")  # flags only: for any other option, Typer loads pydantic
def list_conversations(options: Options) -> None:
    """List the latest conversations."""
    with open_store() as store:
        _print(store.recent(-1 if options.everything else _USUAL_LIMIT), options)


@takes("limit as_json")
def search(options: Options, words: list[str]) -> None:
    """Search questions, answers and tool activity."""
    with open_store() as store:
        _print(store.search(" ".join(words), options.limit or _USUAL_LIMIT), options)


@takes("verbose quiet")
def show(options: Options, conversation: Id = None) -> None:
    """Show a conversation, step by step."""
    import sys

    from react_cli.history.export import as_markdown
    from react_cli.ui.recording import show_turn

    with open_store() as store:
        loaded = store.load(conversation)
    if sys.stdout.isatty() or options.quiet:
        for turn in loaded.turns:
            show_turn(turn, verbosity(options))
    else:
        print(as_markdown(loaded), end="")


@takes("form as_json output")
def export(options: Options, conversation: Id = None) -> None:
    """Write a conversation as Markdown, or as JSON that `react replay` can run."""
    from pathlib import Path

    from react_cli.history.export import as_json, as_markdown, write
    from react_cli.ui.plain import out

    form = "json" if options.as_json else options.form and options.form.lower()
    if form not in (None, "json", "markdown", "md"):
        raise typer.BadParameter("the formats are markdown and json.")
    with open_store() as store:
        loaded = store.load(conversation)
    if options.output:
        write(loaded, Path(options.output), form)
    else:
        out((as_json if form == "json" else as_markdown)(loaded).rstrip("\n"))


def delete(conversations: Annotated[list[str], typer.Argument(metavar="ID")]) -> None:
    """Delete conversations for good."""
    with open_store() as store:
        for conversation in conversations:
            print(f"Deleted {store.delete(conversation)}.")


COMMANDS = {
    "list": list_conversations,
    "show": show,
    "search": search,
    "export": export,
    "delete": delete,
}
