"""Facts that last from one conversation to the next."""

import re

from react_cli.history import memory
from react_cli.tools.tool import tool

_RESULTS = 10


@tool(confirm=True)
def remember(fact: str) -> str:
    """Save a fact for later conversations."""
    memory.add(fact)
    return "Remembered."


def recall(query: str) -> str:
    """Look up facts that the user asked you to remember."""
    asked = _stems(query)
    newest_first = memory.load()[::-1]
    # A query seldom shares a word with its fact ("diet", "is vegan"), so weak matches count too.
    ranked = sorted(newest_first, key=lambda fact: -len(asked & _stems(fact)))
    return "\n".join(ranked[:_RESULTS]) or "Nothing has been remembered yet."


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in re.findall(r"\w{3,}", text.casefold())}
