"""What every reader of a format gives."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from react_cli.errors import ToolError

_TYPOGRAPHY = re.compile("[\ufb00-\ufb06]|\u00ad\n?")


class Document(NamedTuple):
    pages: Sequence[str]  # only a PDF has more than one
    left_out: Sequence[str] = ()
    assumed: Sequence[str] = ()
    is_paged: bool = False
    rendered: str = ""  # the name of a file whose markup was dropped

    @property
    def notes(self) -> list[str]:
        source = f"This is the text of {self.rendered}; read_file with raw=true gives its markup."
        return [*self.left_out, *self.assumed, *[source] * bool(self.rendered)]

    @property
    def text(self) -> str:
        if len(self.pages) == 1:
            return self.pages[0]
        return "\n\n".join(f"[page {n}]\n{page}" for n, page in enumerate(self.pages, 1) if page)


class Unreadable(ToolError):
    """`why` is the few words under which a search counts such files."""

    def __init__(self, name: str, why: str, advice: str) -> None:
        super().__init__(f"{name} is {why}. {advice}")
        self.why = why


def pictures_unread(name: str) -> str:
    return f"{name} has pictures, which were not read."


def plain_letters(text: str) -> str:
    """Without the ligatures and soft hyphens of typesetting. NFKC would also turn 10² into 102."""
    return _TYPOGRAPHY.sub(
        lambda found: "" if found[0][0] == "\u00ad" else unicodedata.normalize("NFKC", found[0]),
        text,
    )


def unpacks_too_far(name: str, limit_mb: int) -> Unreadable:
    advice = f"It unpacks to over the limit of {limit_mb} MB. Use a part of it."
    return Unreadable(name, "too large", advice)
