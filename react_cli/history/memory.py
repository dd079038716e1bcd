"""Remembered facts: a text file with one fact a line, which the user may edit."""

from collections.abc import Callable
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.files.storage import folder, write_private
from react_cli.files.text import read_text, well_formed

_RELATED = 0.25


def _file() -> Path:
    return folder("data") / "memory.txt"


def load() -> list[str]:
    lines = read_text(_file()).split("\n") if _file().exists() else []
    return [line.strip() for line in lines if line.strip()]


def add(fact: str) -> None:
    if not fact.strip():
        raise ConfigError("The fact is empty. Say what to remember.")
    _rewrite(lambda facts: [*facts, " ".join(well_formed(fact).split())])


def remove(unwanted: list[str]) -> None:
    from react_cli.files import indexes  # which a plain question has no need to load

    _rewrite(lambda facts: [fact for fact in facts if fact not in unwanted])
    indexes.prune(_file(), dict.fromkeys(load(), ""))


def search(query: str, most: int) -> tuple[list[str], list[str]]:
    """The facts that are related in words or meaning, closest first, and notes."""
    from react_cli.files import indexes
    from react_cli.files.index import Excerpt, Index, Source

    newest_first = dict.fromkeys(reversed(load()), "")

    def look(index: Index) -> tuple[list[Excerpt], list[str]]:
        new = index.keep_only(newest_first)
        index.add(Source(fact, "", [Excerpt(fact, 0, 1, fact)]) for fact in new)
        return index.search(query, most, _RELATED)

    found, notes = indexes.use(_file(), newest_first, look)
    return [excerpt.text for excerpt in found], notes


def _rewrite(change: Callable[[list[str]], list[str]]) -> None:
    from filelock import FileLock

    with FileLock(_file().with_suffix(".lock")):
        write_private(_file(), "".join(f"{fact}\n" for fact in dict.fromkeys(change(load()))))
