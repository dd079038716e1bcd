"""Counting words."""


def word_count(text: str) -> int:
    """Count the words in a text."""
    return sum(any(map(str.isalnum, word)) for word in text.split())
