"""Markdown within a line, read warily: a mark that might mean something else is left alone."""

import re

from rich.text import Text

_SPAN = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?P<code>[^`].{0,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{1,200})\]\((?P<url>https?://[^\s()]*+(?:\([^\s()]*+\))?[^\s()]*+)\)"
    # Stars count only around words: 2*3*4, *.py, **kwargs and __init__ all keep theirs.
    r"|(?<![^\s(\[\"“—])(?P<stars>\*{1,3})(?P<stressed>[^\s*.,/)](?:[^*]|\s\*\s){0,500}?)(?<![\s/(.]\s)(?<![\s/(])(?P=stars)(?![\w*/(]|\.\w)"
)
_STRESS = {1: "italic", 2: "bold", 3: "bold italic"}


def inline(line: str, style: str = "") -> Text:
    text, at = Text(style=style), 0
    for span in _SPAN.finditer(line):
        text.append(line[at : span.start()])
        if span["code"]:
            text.append(span["code"], "cyan")
        elif span["url"]:
            text.append(span["label"], "underline")
            text.append(f" ({span['url']})" * (span["label"] != span["url"]), "dim")
        else:
            text.append(inline(span["stressed"], _STRESS[len(span["stars"])]))
        at = span.end()
    text.append(line[at:])
    return text


def is_balanced(line: str) -> bool:
    """Whether a line could be cut here without breaking a span."""
    return (
        line.count("`") % 2 == 0
        and line.count("**") % 2 == 0
        and line.count("[") <= line.count("]")
    )
