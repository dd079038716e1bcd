"""Remembered facts: a text file with one fact a line, which the user may edit."""

from collections.abc import Callable
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.files.storage import folder, write_private
from react_cli.files.text import read_text


def _file() -> Path:
    return folder("data") / "memory.txt"


def load() -> list[str]:
    lines = read_text(_file()).split("\n") if _file().exists() else []
    return [line.strip() for line in lines if line.strip()]


def add(fact: str) -> None:
    if not fact.strip():
        raise ConfigError("The fact is empty. Say what to remember.")
    _rewrite(lambda facts: [*facts, " ".join(fact.split())])


def remove(unwanted: list[str]) -> None:
    _rewrite(lambda facts: [fact for fact in facts if fact not in unwanted])


def _rewrite(change: Callable[[list[str]], list[str]]) -> None:
    from filelock import FileLock

    with FileLock(_file().with_suffix(".lock")):
        write_private(_file(), "".join(f"{fact}\n" for fact in dict.fromkeys(change(load()))))
