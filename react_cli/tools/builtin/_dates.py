"""The calculator's dates, times of day and durations."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from fractions import Fraction

from react_cli.errors import ToolError
from react_cli.files.dates import Moment, find_dates, find_times
from react_cli.files.numbers import UNSIGNED, read_number
from react_cli.files.units import UNITS

_SECONDS = {name: Fraction(unit.size) for name, unit in UNITS.items() if unit.measures == "time"}
_DAY, _MONTH = _SECONDS["day"], _SECONDS["month"]
_UNIT = rf"(?:{'|'.join(_SECONDS)})(?![a-z(])"
_SPAN = re.compile(rf"({UNSIGNED['.']}) ?({_UNIT})")
_SPANS = re.compile(rf"(?<![\w.]){_SPAN.pattern}(?: ?(?:and )?{_SPAN.pattern})*")
_WANTED_UNIT = re.compile(rf"\b(?:in|to|as) ({_UNIT})$")
_DATE_AND_TIME = re.compile(r"(_\d+_)(?:t| | at )(_\d+_)")
_ISO = re.compile(r"(?<![\d.])[12]\d{3}-[01]\d-[0-3]\d(?![\d.])")
_NO_DATE = date(2000, 1, 1)  # the day of a time that has none


@dataclass(frozen=True)
class Duration:
    seconds: Fraction
    unit: Fraction = _DAY  # the largest that it is shown in
    months: Fraction = Fraction(0)  # kept apart, as they have no fixed length

    def __add__(self, other: object) -> "Duration":
        if not isinstance(other, Duration):
            return NotImplemented
        unit = max(self.unit, other.unit)
        return Duration(self.seconds + other.seconds, unit, self.months + other.months)

    def __sub__(self, other: "Duration") -> "Duration":
        return self + -other

    def __neg__(self) -> "Duration":
        return self * -1

    def __abs__(self) -> "Duration":
        return -self if self.length < 0 else self

    def __mul__(self, times: Fraction | float) -> "Duration":
        return Duration(self.seconds * Fraction(times), self.unit, self.months * Fraction(times))

    __rmul__ = __mul__

    def __truediv__(self, other: "Duration | Fraction") -> "Duration | Fraction":
        if not isinstance(other, Duration):
            return self * (1 / Fraction(other))
        if (self.months or other.months) and (self.seconds or other.seconds):
            raise ToolError(
                "Months and years have no fixed length. Divide by 30.44 days or 365.25 days."
            )
        return self.length / other.length

    @property
    def length(self) -> Fraction:
        return self.seconds + self.months * _MONTH

    def __str__(self) -> str:
        counts, rest = [(self.months, "month")], abs(self.seconds)
        sign = -1 if self.seconds < 0 else 1
        names = [name for name in ("day", "hour", "minute") if _SECONDS[name] <= self.unit]
        for name in names:
            count, rest = divmod(rest, _SECONDS[name])
            counts.append((Fraction(count * sign), name))
        counts.append((rest * sign, "second"))
        shown = (f"{float(n):.15g} {name}{'s' * (abs(n) != 1)}" for n, name in counts if n)
        return " ".join(shown) or f"0 {(*names, 'second')[0]}s"


@dataclass(frozen=True)
class Instant:
    at: datetime
    has_date: bool
    has_time: bool

    def __add__(self, span: object) -> "Instant":
        if not isinstance(span, Duration):
            raise ToolError("Add a duration with its unit, such as 30 days or 90 minutes.")
        if span.months.denominator != 1:
            raise ToolError("A part of a month has no fixed length. Give it in days.")
        year, month = divmod(self.at.year * 12 + self.at.month - 1 + int(span.months), 12)
        try:
            day = min(self.at.day, calendar.monthrange(year, month + 1)[1])
            at = self.at.replace(year, month + 1, day) + timedelta(seconds=float(span.seconds))
        except (ValueError, OverflowError):
            raise ToolError("That date is outside the years 1 to 9999.") from None
        return Instant(at, self.has_date, self.has_time or bool(span.seconds % _DAY))

    __radd__ = __add__

    def __sub__(self, other: "Instant | Duration") -> "Instant | Duration":
        if not isinstance(other, Instant):
            return self + -other
        if self.has_date != other.has_date:
            raise ToolError("Give both times a date, or neither.")
        if not self.has_date and self.at < other.at:
            raise ToolError("That is negative, or else runs past midnight. Give each time a date.")
        seconds = Fraction((self.at - other.at) // timedelta(milliseconds=1), 1000)
        return Duration(seconds, _DAY if self.has_date else _SECONDS["hour"])

    def __lt__(self, other: "Instant") -> bool:
        return self.at < other.at if isinstance(other, Instant) else NotImplemented

    def __str__(self) -> str:
        clock = f"{self.at:%H:%M:%S}".removesuffix(":00")
        if self.has_date:
            return f"{self.at.date()}{f' {clock}' * self.has_time} ({self.at:%A})"
        days = (self.at.date() - _NO_DATE).days
        return clock + f" ({days:+} day{'s' * (abs(days) > 1)})" * bool(days)


Timely = Duration | Instant


def with_placeholders(text: str) -> tuple[str, dict[str, Timely]]:
    """The expression with a name in place of each date, time and duration, and their values."""
    values: dict[str, Timely] = {}

    def named(value: Timely) -> str:
        values[name := f"_{len(values)}_"] = value
        return name

    def joined(match: re.Match[str]) -> str:
        day, clock = values[match[1]], values[match[2]]
        if isinstance(day, Instant) and isinstance(clock, Instant) and not clock.has_date:
            return named(replace(day, at=datetime.combine(day.at, clock.at.time()), has_time=True))
        return match[0]

    text = re.sub(r"\btoday\b(?:\(\))?", str(date.today()), text)
    text = re.sub(r"\bnow\b(?:\(\))?", f"{datetime.now():%Y-%m-%d %H:%M}", text)
    text = re.sub(rf"({_ISO.pattern})-(?={_ISO.pattern})", r"\1 - ", text)
    if wanted := _WANTED_UNIT.search(text):
        text = f"({text[: wanted.start()]}) / 1 {wanted[1]}"
    days = find_dates(text)
    for day in reversed(days):
        if not _is_a_subtraction(day, days):
            text = text[: day.start] + named(_day(day)) + text[day.start + len(day.text) :]
    if impossible := _ISO.search(text):
        raise ToolError(f"There is no date {impossible[0]}. To subtract, put spaces around -.")
    if re.search(r"_t[\d:.]+(?:z|[-+]\d\d:?\d\d(?!-))|:\d\d:\d\d[-+]\d\d:\d\d(?!:)", text):
        raise ToolError("Time zones are not read. Give both times in one zone, without it.")
    for clock in reversed(list(find_times(text))):
        text = text[: clock.start] + named(_clock(clock)) + text[clock.start + len(clock.text) :]
    text = _SPANS.sub(lambda match: named(_duration(match[0])), text)
    return _DATE_AND_TIME.sub(joined, text), values


def _is_a_subtraction(day: Moment, days: list[Moment]) -> bool:
    return len(days) == 1 and bool(re.fullmatch(r"\d{4}-1\d", day.text))


def _day(written: Moment) -> Instant:
    year, month, day = written.readings[0]
    is_plain = _ISO.fullmatch(written.text) or re.search(r"[^\W\d]", written.text)
    if not (is_plain and year and month and day and year >= 1500):
        raise ToolError(
            f"{written.text} can be read in more than one way. Write a whole date as YYYY-MM-DD, "
            "or a sum with spaces around its signs."
        )
    return Instant(datetime(year, month, day), True, False)


def _clock(written: Moment) -> Instant:
    hour, minute, second = (part or 0 for part in written.readings[0])
    if hour > 23:
        raise ToolError(f"{written.text} is no time of day. Write a duration as 2 hours 5 minutes.")
    return Instant(datetime.combine(_NO_DATE, time(hour, minute, second)), False, True)


def _duration(text: str) -> Duration:
    total = Duration(Fraction(0), Fraction(0))
    for count, unit in _SPAN.findall(text):
        size = _SECONDS[unit]
        one = Duration(size, size) if size < _MONTH else Duration(Fraction(0), _DAY, size / _MONTH)
        total += one * Fraction(read_number(count))
    return total
