"""`react history`."""

import json
import sys
from contextlib import closing
from pathlib import Path

import typer

from react_cli.cli.options import Options
from react_cli.history.export import as_json, as_markdown, write
from react_cli.history.store import Listed, Store
from react_cli.messages import Conversation
from react_cli.ui.display import print_conversations, show_turn
from react_cli.ui.terminal import note, out


def list_conversations(limit: int, in_json: bool) -> None:
    with closing(Store()) as store:
        _print(store.recent(limit), in_json)


def search(words: str, limit: int, in_json: bool) -> None:
    with closing(Store()) as store:
        _print(store.search(words, limit), in_json)


def show(options: Options, conversation: str | None) -> None:
    loaded = _load(conversation)
    if sys.stdout.isatty() or options.quiet:
        for turn in loaded.turns:
            show_turn(turn, options.verbosity)
    else:
        print(as_markdown(loaded), end="")


def export(conversation: str | None, form: str | None, output: str | None) -> None:
    if form not in (None, "json", "markdown", "md"):
        raise typer.BadParameter("the formats are markdown and json.")
    if output:
        write(_load(conversation), Path(output), form)
    else:
        out((as_json if form == "json" else as_markdown)(_load(conversation)).rstrip("\n"))


def delete(conversations: list[str]) -> None:
    with closing(Store()) as store:
        for conversation in conversations:
            out(f"Deleted {store.delete(conversation)}.")


def _load(conversation: str | None) -> Conversation:
    with closing(Store()) as store:
        return store.load(conversation)


def _print(conversations: list[Listed], in_json: bool) -> None:
    if in_json:
        print(json.dumps([each._asdict() for each in conversations], indent=2))
    elif conversations:
        print_conversations(conversations)
    else:
        note("No conversations.")
