"""`react memory`."""

from react_cli.errors import ConfigError
from react_cli.history import memory
from react_cli.ui.terminal import out
from react_cli.wording import counted


def add(fact: str) -> None:
    memory.add(fact)
    out("Remembered.")


def list_facts() -> None:
    numbered = (f"{number}. {fact}" for number, fact in enumerate(memory.load(), 1))
    out("\n".join(numbered) or "Nothing has been remembered yet.")


def delete(numbers: list[int]) -> None:
    known = memory.load()
    if max(numbers) > len(known):
        raise ConfigError(f"There is no fact {max(numbers)}. See `react memory list`.")
    memory.remove([known[number - 1] for number in numbers])
    out(f"Forgot {counted(len(set(numbers)), 'fact')}.")
