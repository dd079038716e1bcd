"""Find the numbers in a text, however they are written."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_NUMBER = re.compile(
    r"""(?<![\d_])(?<![^\W\d]\.)
    (?P<digits>
        [1-9]\d{0,2} (?: (?:,\d{3})+ | (?:,\d\d)+,\d{3} ) (?:\.\d+)? (?!\d)   # 1,234.5  1,23,456
      | [1-9]\d{0,2} (?: (?:\.\d{3}){2,} (?:,\d+)? | \.\d{3},\d+ ) (?!\d)     # 1.234.567  1.234,5
      | [1-9]\d{0,2} (?:[ '’\u00a0\u202f\u2009]\d{3})+ (?:[.,]\d+)? (?!\d)     # 1 234,5
      | (?<!\d,) \d+,\d{1,2} (?!,?\d)                                         # 3,5
      | (?: \d+(?:\.\d+)? | (?<![\w.])\.\d+ ) (?:[eE][-+]?\d{1,3}\b)?
    )
    (?P<unit> \s?(?:%|percent\b|(?:thousand|million|billion|trillion|lakh|crore)\b)
            | (?:[kKMB]|bn)\b )?""",
    re.VERBOSE,
)
_SCALES = {"thousand": 1e3, "k": 1e3, "lakh": 1e5, "million": 1e6, "m": 1e6, "crore": 1e7}
_SCALES |= {"billion": 1e9, "b": 1e9, "bn": 1e9, "trillion": 1e12, "%": 0.01, "percent": 0.01}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen twenty"
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} {_TEENS}".split())}
NUMBER_WORDS |= {word: n * 10 for n, word in enumerate(_TENS.split(), 3)} | {"dozen": 12}
_WORD = re.compile(rf"\b(?:{'|'.join(NUMBER_WORDS)})\b", re.IGNORECASE)
_MOST_DIGITS = 300  # a float holds no more


class Number(NamedTuple):
    text: str  # as written
    start: int
    value: float  # never negative: a sign is too often a dash
    step: float  # the worth of its last digit
    scale: float = 1  # of "million" or "%"

    def parts(self) -> list[float]:
        """Its values if it is really a list, as "120 140" or the CSV row "7,250" may be."""
        pieces = re.split(r"[ ,]", self.text)
        return [f.value for p in pieces for f in find_numbers(p)] if len(pieces) > 1 else []


def find_numbers(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        digits = match["digits"]
        if not digits.isdigit():
            grouped = re.search(r",\d{3}(?:\.\d+)?$", digits) and not re.search(r"[. ]\d+,", digits)
            if not grouped and ("," in digits or digits.count(".") > 1):
                digits = digits.replace(".", "").replace(",", ".")
            digits = re.sub(r"[^\d.eE+-]", "", digits)
        mantissa, _, exponent = digits[:_MOST_DIGITS].lower().partition("e")
        value = float(f"{mantissa}e{exponent or 0}")
        if math.isfinite(value):
            step = float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")
            scale = _SCALES.get((match["unit"] or "").strip().lower(), 1)
            yield Number(match[0], match.start(), value, step, scale)


def find_spelled_numbers(text: str) -> Iterator[Number]:
    for match in _WORD.finditer(text):
        if (value := NUMBER_WORDS.get(match[0].lower())) is not None:
            yield Number(match[0], match.start(), value, 1)


def signed(figure: Number, text: str) -> float:
    """The figure's value with the sign and the "million" that `text` gives it."""
    before = text[max(0, figure.start - 3) : figure.start]
    negative = re.search(r"(?<![\w)])[-−][$€£]?$", before)
    return figure.value * max(figure.scale, 1) * (-1 if negative else 1)
