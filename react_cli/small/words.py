"""Rough comparison of words, across plurals, case and snake_case."""

import re

_FILLER = frozenset(
    [
        "a",
        "an",
        "and",
        "any",
        "are",
        "as",
        "at",
        "be",
        "by",
        "can",
        "did",
        "do",
        "doe",
        "find",
        "for",
        "from",
        "get",
        "give",
        "given",
        "how",
        "i",
        "in",
        "info",
        "is",
        "it",
        "its",
        "look",
        "lookup",
        "many",
        "me",
        "much",
        "of",
        "on",
        "one",
        "or",
        "return",
        "s",
        "tell",
        "that",
        "the",
        "their",
        "thi",
        "to",
        "tool",
        "up",
        "use",
        "wa",
        "what",
        "when",
        "where",
        "which",
        "who",
        "will",
        "with",
        "you",
    ]
)


def singular(word: str) -> str:
    return re.sub(r"(?<=\w\w)(?:(?<=[sxz])es|(?<=[cs]h)es|(?<!s)s)$", "", re.sub("ies$", "y", word))


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return [singular(word) for word in re.findall(r"[^\W_]+", spaced.lower())]


def keywords(text: str) -> set[str]:
    return set(words(text)) - _FILLER
