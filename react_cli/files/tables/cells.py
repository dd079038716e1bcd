"""What one cell seems to hold, from its spelling alone."""

import re
from enum import Enum, auto

from react_cli.files import numbers

MISSING = {"", "na", "n/a", "n.a.", "n.a", "#n/a", "null", "none", "nan", "nat", "\\n", "?"}
MISSING |= {"-", "--", "–", "—", ".", "..", "...", "…"}
MISSING |= {f"{sign}{gap}-" for sign in numbers.CURRENCY_SIGNS for gap in ("", " ")}  # in accounts
CURRENCY = rf"[A-Z]{{1,2}}\$|{numbers.CURRENCY}"  # with US$ and the like
_UNIT = (
    rf"{CURRENCY}|%|°[CF]?|(?<=\s)(?![A-Z][a-z]{{2}})[^\W\d]{{1,12}}(?:/\w{{1,5}})?"
    r"|(?![a-f]\b)[a-zµ]{1,3}"  # 12a is a seat or a flat
)
NUMBER = re.compile(
    rf"""(?P<lead>[-+−(]?)(?:(?P<before>{CURRENCY})\s*(?P<sign>[-−(]?))?
    (?P<digits>[.,]?\d(?:[\d.,{numbers.GROUPERS}]*\d)?(?:[eE][-+]\d{{1,3}}|e\d{{1,2}}|(?<=\.\d)\d*E\d+)?)
    \s*(?P<after>{_UNIT})?(?P<trail>[-)]?)""",
    re.VERBOSE,
)
DATE = re.compile(
    r"""(?:(?P<weekday>[A-Za-z]{3,9}),?\ )??
    (?P<date>\d{1,4}(?P<mark>[-/.])\d{1,2}(?P=mark)\d{1,4}
      | \d{1,2}(?:st|nd|rd|th)?[-/. ]+[A-Za-z]{3,9}[-/., ]+\d{2}(?:\d\d)?
      | [A-Za-z]{3,9}\.?\ \d{1,2}(?:st|nd|rd|th)?,?\ \d{4})
    (?:(?P<gap>T|,?\ )(?P<time>\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?)(?P<half>\ ?[AaPp][Mm])?
      (?P<zone>\ ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?""",
    re.VERBOSE,
)


class Seems(Enum):
    MISSING = auto()
    WORDS = auto()
    NUMBER = auto()
    DATE = auto()


FIGURES = (Seems.NUMBER, Seems.DATE)


def seems(cell: str) -> Seems:
    if cell.lower() in MISSING:
        return Seems.MISSING
    if DATE.fullmatch(cell):
        return Seems.DATE
    return Seems.NUMBER if NUMBER.fullmatch(cell) else Seems.WORDS


def excerpt(text: str, most: int = 40) -> str:
    return repr(text if len(text) <= most else text[: most - 1] + "…")
