"""Counting words."""

from react_cli.tools.tool import tool


@tool(hint="Count the words of a quoted text.", role="catch-all")
def word_count(text: str) -> int:
    """Count words."""
    return sum(any(map(str.isalnum, word)) for word in text.split())
