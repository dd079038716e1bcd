"""Find the dates and times of day in a text, however they are spelled."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_MONTH_NAMES = (
    "january jan januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february feb februar février febrero febbraio fevereiro februari lutego февраля",
    "march mar märz mars marzo março maart marca марта",
    "april apr avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maj maja мая",
    "june jun juni juin junio giugno junho czerwca июня",
    "july jul juli juillet julio luglio julho lipca июля",
    "august aug août agosto augustus augusti sierpnia августа",
    "september sep sept septembre septiembre settembre setembro września сентября",
    "october oct oktober okt octobre octubre ottobre outubro października октября",
    "november nov novembre noviembre novembro listopada ноября",
    "december dec dezember décembre diciembre dicembre dezembro grudnia декабря",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_START, _END = r"(?=\d)(?<![\dA-Za-z_])(?<!\d[-./,:])", r"(?![\d%]|[.:]\d|,\d{3}\b)"
_YEAR, _ORDINAL = r"(?P<year>[12]\d{3})", "(?:st|nd|rd|th|er|º)?"
_NAME, _TO = r"(?P<name>[^\W\d_]{3,12})\b", r"(?: ?[-–] ?| (?:to|and|bis|au|al) )"
_DAY, _UNTIL = rf"(?P<day>\d\d?){_ORDINAL}", rf"(?P<until>\d\d?){_ORDINAL}"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_START}{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        rf"{_START}(?P<day>\d\d?)(?P<mark>[-/.])(?P<either>\d\d?)(?P=mark){_YEAR}{_END}",
        rf"{_START}(?P<day>\d\d?)/(?P<either>\d\d?)/(?P<short>\d\d){_END}",
        rf"{_START}(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?",
        rf"{_START}{_DAY}(?:\.?{_TO}{_UNTIL})?\.?(?: of | de |[- ]){_NAME}"
        rf"(?:(?:\.?,? | de |-){_YEAR}{_END})?",
        rf"\b{_NAME}\.? (?:the )?{_DAY}(?:{_TO}{_UNTIL})?\b{_END}(?:,? {_YEAR}{_END})?",
        rf"\b{_NAME}(?:\.?,? | de ){_YEAR}{_END}",
        rf"{_START}{_YEAR}-(?P<month>[01]\d)(?![-\d])",
    )
]
_TIME = re.compile(
    r"""(?=\d)(?<![\d:.])(?P<hour>\d\d?)
    (?: (?: [:h] | \.(?=\d\d\ ?(?:[ap]m|Uhr)\b) ) (?P<minute>[0-5]\d)
        (?: :(?P<second>[0-5]\d) (?:\.\d+)? (?:Z|[-+]\d\d:?\d\d(?!:))? )? (?!\d)
      | (?=\s?(?:[AaPp]\.?[Mm]|Uhr)\b) )
    (?: \s? (?P<half>[AaPp]) (?:[Mm]\b|\.[Mm]\b\.?) )?""",
    re.VERBOSE,
)
_LEAP_YEAR = 2000

Parts = tuple[int | None, int | None, int | None]


class Moment(NamedTuple):
    """A date as (year, month, day) or a time as (hour, minute, second); None where unsaid."""

    text: str
    start: int
    readings: tuple[Parts, ...]  # 01/02/2024 has two, and so has 2:30


def blanked(text: str, spans: list[tuple[int, int]]) -> str:
    """With these spans struck out, and everything else in its place."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        start = max(start, at)
        pieces += text[at:start], "~" * (end - start)
        at = max(at, end)
    return "".join([*pieces, text[at:]])


def find_dates(text: str) -> list[Moment]:
    """In order. A range, such as 3-5 March, gives both of its ends."""
    found: list[Moment] = []
    for pattern in _DATES:
        dates = [each for match in pattern.finditer(text) for each in _dates_in(match)]
        text = blanked(text, [(each.start, each.start + len(each.text)) for each in dates])
        found += dates
    return sorted(found, key=lambda each: each.start)


def _dates_in(match: re.Match[str]) -> Iterator[Moment]:
    named = {key: value for key, value in match.groupdict().items() if value and key != "mark"}
    name = named.pop("name", "")
    if name and (name.lower() not in _MONTHS or (name == "may" and "year" not in named)):
        return
    parts = {key: int(value) for key, value in named.items()}
    years = [parts["short"] + 2000, parts["short"] + 1900] if "short" in parts else []
    month = _MONTHS.get(name.lower()) or parts.get("month") or parts.get("either", 0)
    for day in (parts.get("day"), *([parts["until"]] if "until" in parts else [])):
        orders = [(month, day), *([(day, month)] if day and "either" in parts else [])]
        readings = []
        for year in years or [parts.get("year")]:  # type: ignore[list-item]
            for its_month, its_day in dict.fromkeys(orders):
                with suppress(ValueError):
                    date(year or _LEAP_YEAR, its_month, 1 if its_day is None else its_day)
                    readings.append((year, its_month, its_day))
        if readings:
            yield Moment(match[0], match.start(), tuple(readings))


def find_times(text: str) -> Iterator[Moment]:
    for match in _TIME.finditer(text):
        hour, minute = int(match["hour"]), int(match["minute"] or 0)
        if match["half"]:
            hours = [hour % 12 + 12 * (match["half"] in "Pp")]
        else:
            hours = [hour, hour + 12] if len(match["hour"]) == 1 and hour else [hour]
        second = int(match["second"]) if match["second"] else None
        yield Moment(match[0], match.start(), tuple((each, minute, second) for each in hours))
