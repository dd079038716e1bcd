"""Read a column as dates or times, if that loses nothing."""

import re
from collections.abc import Collection
from datetime import date
from typing import Any

from react_cli.files.tables.cells import DATE, excerpt
from react_cli.files.tables.reading import MOSTLY, Context, Reading, shapes_of
from react_cli.files.tables.sql import quoted

_ORDERS = {"dmy": "day first", "mdy": "month first"}
_YEARS_AHEAD = 10  # a two-digit year is at most this far in the future
_ZONE_NAME = " ?(Z|UTC|GMT)$"
_ORDINAL = r"(\d)(?:st|nd|rd|th)\b"
_RESPELLED = {_ZONE_NAME: "+00", _ORDINAL: r"\1", r"(\.\d{6})\d+": r"\1", r"Sept\b": "Sep"}


def read_dates(db: Any, values: Collection[str], context: Context) -> Reading | None:
    """None if the values are not dates for the most part."""
    example, counts = shapes_of(values)
    parts = {s: found for s in example if (found := DATE.fullmatch(s)) and _day_formats(found)}
    if sum(counts[shape] for shape in parts) < MOSTLY * counts.total():
        return None
    is_zoned = 2 * sum(counts[s] for s, found in parts.items() if found["zone"]) > counts.total()
    kept = [found for found in parts.values() if bool(found["zone"]) == is_zoned]
    if not kept:
        return None
    sql = {order: _sql(kept, order) for order in _ORDERS}
    dmy, mdy = sql.values()
    failing = "list(v ORDER BY v) FILTER ({} IS NULL)"
    [(*failed, differing)] = db.execute(
        f"""SELECT {failing.format("dmy")}, {failing.format("mdy")}, min(v) FILTER (dmy != mdy)
        FROM (SELECT v, {dmy} dmy, {mdy} mdy FROM unnest(string_split(?, chr(31))) t(v))""",
        ["\x1f".join(values)],
    ).fetchall()
    strays = {order: each or [] for order, each in zip(_ORDERS, failed, strict=True)}
    is_open = strays["dmy"] == strays["mdy"]
    order = min(_ORDERS, key=lambda order: len(strays[order]))
    order = (context.the_proved(_ORDERS) or order) if is_open else order
    if len(strays[order]) > MOSTLY * counts.total():
        return None
    if is_open and differing and not context.the_proved(_ORDERS):
        note = (
            f"{context.name} is text, since {differing!r} may be day first or month first. The "
            f"columns {context.twin('dmy')} and {context.twin('mdy')} read it each way. "
            "Ask the user which, if the question does not tell."
        )
        return Reading(note=note, twins=sql, unsettled=f"({dmy} - {mdy}) IS NOT NULL", is_open=True)
    if strays[order]:
        return context.spoiled(strays[order], "date", sql[order])
    notes = []
    if is_open and differing:
        notes.append(f"{excerpt(differing)} was read {_ORDERS[order]}, as in another column")
    if "%y" in sql[order]:
        last = date.today().year + _YEARS_AHEAD
        notes.append(f"two-digit years were read as {last - 99} to {last}")
    if any(re.search("9", found["zone"] or "") for found in kept):
        notes.append(f"times were converted to UTC ({context.twin('text')} is as written)")
    note = f"In {context.name}, {'; '.join(notes)}." if notes else ""
    return Reading(sql[order], note, proves="" if is_open else order)


def _day_formats(found: re.Match[str], order: str = "dmy") -> list[str]:
    """The formats that a date of this shape may have."""
    text, mark = re.sub(_ORDINAL, r"\1", found["date"]), found["mark"]
    if not mark:
        numbered = re.sub(r"\d+$", lambda year: "%Y" if len(year[0]) == 4 else "%y", text)
        numbered = re.sub(r"\d+", "%d", numbered)
        return [re.sub("[A-Za-z]{3,}", month, numbered) for month in ("%b", "%B")]
    first, second, last = map(len, text.split(mark))
    if mark == "." and last != 4 and (second, last, first % 2) != (2, 2, 0):
        return []  # a version, such as 1.2.10
    if first == 4:
        return [mark.join(["%Y", "%m", "%d"])] * (last <= 2)
    pair = ["%d", "%m"] if order == "dmy" or mark == "." else ["%m", "%d"]
    return [mark.join([*pair, "%Y" if last == 4 else "%y"])] * (first <= 2 and last in (2, 4))


def _formats(found: re.Match[str], order: str) -> list[str]:
    lead, time = "", ""
    if weekday := found["weekday"]:
        lead = found[0][: found.start("date")].replace(weekday, "%a" if len(weekday) == 3 else "%A")
    if clock := found["time"]:
        time = found["gap"] + ("%I:%M" if found["half"] else "%H:%M")
        time += ":%S" * (clock.count(":") == 2) + ".%f" * ("." in clock)
        time += re.sub(r"\w+", "%p", found["half"] or "")
        time += re.sub(r"\S+", "%z", re.sub(_ZONE_NAME, "+00", found["zone"] or ""))
    return [lead + day + time for day in _day_formats(found, order)]


def _sql(parts: list[re.Match[str]], order: str) -> str:
    formats = sorted({each for found in parts for each in _formats(found, order)})
    written, value = "\n".join(found[0] for found in parts), "v"
    for pattern, plain in _RESPELLED.items():
        if re.search(pattern, written, re.MULTILINE):
            value = f"regexp_replace({value}, {quoted(pattern)}, {quoted(plain)})"
    tries = []
    if short := [each for each in formats if "%y" in each]:
        parsed, last = f"try_strptime({value}, {short})", date.today().year + _YEARS_AHEAD
        tries.append(f"{parsed} - to_years(100 * (year({parsed}) > {last})::INT)")
    if full := [each for each in formats if "%y" not in each]:
        # Or %Y would take 20 as a year of the first century.
        has_year = r"regexp_matches(v, '\d{4}')"
        tries.append(f"CASE WHEN {has_year} THEN try_strptime({value}, {full}) END")
    has_time = any(found["time"] for found in parts)
    return f"coalesce({', '.join(tries)})" + "::DATE" * (not has_time)
