"""List and delete the facts that the agent was told to remember."""

from typing import Annotated

import typer

from react_cli.errors import ConfigError


def list_facts() -> None:
    """List the facts, each with its number."""
    from react_cli import facts
    from react_cli.ui.plain import out

    numbered = (f"{number}. {fact}" for number, fact in enumerate(facts.load(), 1))
    out("\n".join(numbered) or "Nothing has been remembered yet.")


def delete(numbers: Annotated[list[int], typer.Argument(metavar="NUMBER", min=1)]) -> None:
    """Forget facts, by their numbers in the list."""
    from react_cli import facts

    known = facts.load()
    if max(numbers) > len(known):
        raise ConfigError(f"There is no fact {max(numbers)}. See `react memory list`.")
    facts.remove([known[number - 1] for number in numbers])
    print(f"Forgot {len(set(numbers))} fact(s).")


COMMANDS = {"list": list_facts, "delete": delete}
