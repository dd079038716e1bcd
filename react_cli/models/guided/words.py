"""Rough comparison of words, across plurals, case and snake_case."""

import re

_FILLER = (
    "a about an and any are as at be by calculate can compute did do doe find for from get give "
    "given how i in info is it its look lookup many me much of on one or out return s such tell "
    "that the their thi to tool up use wa what when where which who will with you"
)
_FILLER_WORDS = frozenset(_FILLER.split())
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+(?: [A-Z]\w+)*")
_FILE_NAME = re.compile(r"\w\.(?:txt|md|pdf|json|py|log|ya?ml|toml|rst|html)\b")
_SUM_WORDS = re.compile(
    r"(?i)\b(total|sum|combined|(al)?together|in all|between them|than|difference|average|mean"
    r"|add|plus|subtract|minus|multipl\w+|times|divide\w*|double|triple|halve|left|remain\w*)\b"
)
_LONGEST_NAME = 5


def singular(word: str) -> str:
    return re.sub(r"(?<=\w\w)(?:(?<=[sxz])es|(?<=[cs]h)es|(?<!s)s)$", "", re.sub("ies$", "y", word))


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return [
        singular(re.sub(r"(?<=\w{4})ing$", "", word))
        for word in re.findall(r"[^\W_]+", spaced.lower())
    ]


def keywords(text: str) -> set[str]:
    return set(words(text)) - _FILLER_WORDS


def proper_names(sentence: str) -> list[str]:
    return _PROPER_NAME.findall(sentence)


def subject(sentence: str) -> set[str]:
    """The keywords that say what is asked, rather than about whom."""
    return keywords(_PROPER_NAME.sub("", sentence))


def topic(sentence: str) -> set[str]:
    """The subject, and the words that an address or a file's name stands for."""
    found = subject(sentence)
    if re.search(r" (my|about me)\b", sentence):
        found.add("user")
    if "://" in sentence:
        return found | {"url", "fetch"}
    return found | {"read", "file"} if _FILE_NAME.search(sentence) else found


def asks_for_a_sum(question: str) -> bool:
    return bool(_SUM_WORDS.search(question))


def parts(question: str) -> list[str]:
    """The question, or each of the few questions in it."""
    pieces = [piece.strip() for piece in re.split(r"(?<=\?)\s", question)]
    asked = [re.sub(r"(?i)^(also|and),? ", "", piece) for piece in pieces]
    return asked if 1 < len(asked) <= 4 and all(p.endswith("?") for p in asked) else [question]


def possible_names(question: str) -> list[str]:
    """The short runs of the question's words that could be a name, also in the singular."""
    tokens = re.findall(r"\w[\w./:@-]*\w|\w|[,;?]", re.sub(r"['’]s\b", " ,", question))[:80]
    runs = [
        tokens[start : start + length]
        for start in range(len(tokens))
        for length in range(1, _LONGEST_NAME + 1)
    ]
    names = [" ".join(run) for run in runs if not {",", ";", "?"} & set(run) and keywords(run[-1])]
    return [form for name in names for form in (name, singular(name))]
