"""Facts that last from one conversation to the next."""

from react_cli.history import memory
from react_cli.messages import with_notes
from react_cli.tools.tool import tool

_RESULTS = 10


@tool(hint="Save a note, when the user says to remember it.", confirm=True)
def remember(fact: str) -> str:
    """Save a fact for later chats."""
    memory.add(fact)
    return "Remembered."


@tool(hint="What the user once asked you to remember.", role="memories")
def recall(query: str) -> str:
    """Find saved facts. An empty query lists all."""
    newest_first = memory.load()[::-1]
    if not newest_first or not any(map(str.isalnum, query)):
        return "\n".join(newest_first) or "Nothing has been remembered yet."
    found, notes = memory.search(query, _RESULTS + 1)
    if len(found) > _RESULTS:
        notes.append(f"These are the {_RESULTS} closest facts; more are related.")
    facts = "\n".join(found[:_RESULTS])
    return with_notes(facts or "Nothing remembered is related to that.", notes)
