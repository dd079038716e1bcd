"""How a number is written: the one syntax for tables, arguments, sums, receipts and scores."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

GROUPERS = " '’\u00a0\u202f\u2009"  # part thousands under either decimal mark
CURRENCY_SIGNS = "$€£₹¥₩₽₺₪฿"
CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD"
CURRENCY = f"(?:[{CURRENCY_SIGNS}]|{CURRENCY_CODES})"


def _digits(point: str, comma: str) -> str:
    groups = rf"(?:{comma}\d{{3}})+|(?:{comma}\d\d){{1,3}}{comma}\d{{3}}|(?:[{GROUPERS}]\d{{3}})+"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{groups})|\d+)"
    return rf"(?:{whole}(?:{point}\d+)?|{point}\d+)(?:[eE][-+]?\d{{1,3}})?"


# By decimal mark. Python and DuckDB read these patterns alike.
UNSIGNED = {".": _digits(r"\.", ","), ",": _digits(",", r"\.")}
NUMBER_WITH = {mark: f"[-+−]?{digits}" for mark, digits in UNSIGNED.items()}

PERCENT = -2  # as a power of ten
_SCALE_WORDS = {
    -2: "% ％ percent percentage pct pp prozent procent pourcent porciento porcento percento",
    3: "thousand tausend tsd mille mil mila duizend 千",
    4: "万 萬",
    5: "lakh lakhs",
    6: "million millions millionen mio mn mln millón millones milione milioni milhão milhões "
    "miljoen 百万",
    7: "crore crores",
    8: "億 亿",
    9: "billion bn milliarde milliarden mrd milliard milliards miliardo miliardi bilhão bilhões "
    "miljard milmillones",
    12: "trillion tn billionen 兆",
}
SCALES = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
_LETTERS = {"k": 3, "m": 6, "b": 9}
_SCALE = re.compile(
    r"[^\S\n]?(?:[%％]|百万|[千万萬億亿兆]|(?i:p(?:er|our|or) c\w+|mil millones)\b|[^\W\d_]+)"
)
_IN_TEXT = re.compile(
    # A decimal comma is the reading only where no list, such as 1,2,3, could be meant.
    rf"""(?=[\d.])(?<![\d_])(?<![^\W\d]\.)(?:
        (?<!\d[.,])(?=[\d.{GROUPERS}]{{1,30}},\d|\d+\.\d+\.)(?!(?>{UNSIGNED["."]})(?![.,]?\d))
        {UNSIGNED[","]}(?![.,]?\d)
      | (?:(?<![\w.])|(?!\.)){UNSIGNED["."]}(?!\d)
    )""",
    re.VERBOSE,
)
_SIGN = re.compile(
    rf"(?:(?<![\w)%°+–-])([-−–+])|\b(minus) )(?:{CURRENCY} ?)?$"
    rf"|(?<=[{CURRENCY_SIGNS}])([-−])$|(?<=[\u3040-\u9fff])([-−])$"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} {_TEENS}".split())}
NUMBER_WORDS |= {word: n * 10 for n, word in enumerate(_TENS.split(), 2)}
_TIMES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_ONES = "|".join(_SMALL.split()[1:10])
_TO_99 = rf"(?:(?:{_TENS.replace(' ', '|')})[- ](?:{_ONES})|{'|'.join(NUMBER_WORDS)})\b"
_MULTIPLIER = rf"(?:{'|'.join(_TIMES)})\b"
_SPELLED = re.compile(
    rf"\b(?:{_TO_99}|a(?= {_MULTIPLIER})|dozen\b)"
    rf"(?:[- ]{_MULTIPLIER}(?:(?: and)? {_TO_99})?){{0,8}}",
    re.IGNORECASE | re.ASCII,
)
_MOST_CHARS = 4100  # the calculator's longest result
_MOST_EXPONENT = 308  # past a float's, 4e999 is more likely a hash


class Number(NamedTuple):
    """A number in a text."""

    text: str  # as written, with its "million" or "%" but not its sign
    start: int
    digits: Decimal  # without sign or scale
    power: int = 0  # of ten, for its scale
    sign: int = 0  # 0 where none is written

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def value(self) -> float:
        return float(self.digits)

    @property
    def amount(self) -> Decimal:
        """With its sign and scale: -5% is -0.05."""
        size = self.digits.scaleb(self.power) if self.power else self.digits
        return size.copy_negate() if self.sign < 0 else size


def read_number(text: str, mark: str = ".") -> Decimal:
    """The value of a text that is one number, with this decimal mark. Otherwise a ValueError."""
    if not re.fullmatch(NUMBER_WITH[mark], text := text.strip()):
        raise ValueError(f"{text[:40]!r} is not a number")
    return Decimal(re.sub(rf"[^\deE+\-{mark}]", "", text.replace("−", "-")).replace(",", "."))


def readings(text: str) -> dict[str, Decimal]:
    """Its value under each decimal mark that fits: 1,234 has two, and 1,5 has one."""
    fitting = (mark for mark, pattern in NUMBER_WITH.items() if re.fullmatch(pattern, text.strip()))
    return {mark: read_number(text, mark) for mark in fitting}


def has_a_number(text: str) -> bool:
    """A quick test, which errs only towards yes."""
    return bool(re.search(r"\d", text) or _SPELLED.search(text.replace("_", " ")))


def find_numbers(text: str) -> Iterator[Number]:
    """The numbers in digits. Where both marks fit, as in 1,234, the decimal mark is the point."""
    for match in _IN_TEXT.finditer(text):
        if len(written := match[0]) <= _MOST_CHARS:
            plain = written.replace(".", "", 1).isdecimal()
            digits = Decimal(written) if plain else next(iter(readings(written).values()))
            if "e" not in written.lower() or abs(digits.adjusted()) < _MOST_EXPONENT:
                yield _dressed(text, match, digits)


def find_spelled_numbers(text: str) -> Iterator[Number]:
    """The numbers in English words, such as "two hundred and forty-two"."""
    for match in _SPELLED.finditer(text):
        total = group = 0
        for word in re.split("[- ]", match[0].lower()):
            group = (group or 1) * _TIMES[word] if word in _TIMES else group
            group += NUMBER_WORDS.get(word, 0)
            if _TIMES.get(word, 0) >= 1000:
                total, group = total + group, 0
        yield _dressed(text, match, Decimal(total + group))


def _dressed(text: str, match: re.Match[str], digits: Decimal) -> Number:
    """With the sign before it and the scale after it."""
    start, end = match.span()
    sign = _SIGN.search(text, max(0, start - 10), start)
    power = 0
    if after := _SCALE.match(text, end):
        word = "".join(after[0].lower().split())
        # A bare "5m" is as likely metres or minutes.
        is_money = start and text[start - 1] in CURRENCY_SIGNS
        is_letter = after[0] in ("k", "K", "M", "B") or (is_money and after[0] in ("m", "b"))
        power = _LETTERS[word] if is_letter else SCALES.get(word, 0)
        end = after.end() if power else end
    direction = 0 if sign is None else 1 if sign[1] == "+" else -1
    return Number(text[start:end], start, digits, power, direction)
