"""Draw a result, whose first column goes along the chart and whose others are its series."""

import io
import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from react_cli.errors import ToolError
from react_cli.files.tables.save import replacing
from react_cli.files.tables.sql import as_shown
from react_cli.wording import counted

KINDS = ("bar", "line", "scatter")
SUFFIXES = (".svg", ".png")
MOST_POINTS = 20_000
_WIDTH, _HEIGHT, _MOST_BARS, _MOST_SERIES = 76, 12, 40, 3
_FONTS = "Helvetica, Arial, DejaVu Sans, Liberation Sans, Noto Sans, sans-serif"


class Chart:
    def __init__(self, kind: str, names: list[str], rows: list[tuple[Any, ...]]) -> None:
        if len(rows) > MOST_POINTS:
            raise ToolError(f"A chart takes {MOST_POINTS:,} rows at most. Group or filter them.")
        self._kind, self._along, self.notes = kind, _label(names[0]), list[str]()
        numeric = [n for n in range(1, len(names)) if any(_is_number(row[n]) for row in rows)]
        if not numeric:
            raise ToolError("A chart needs rows of a label or an x value, and then a number.")
        numeric = numeric[:_MOST_SERIES]
        if left := [name for n, name in enumerate(names) if n and n not in numeric]:
            self.notes.append(f"The chart leaves out the columns {', '.join(left)}.")
        is_measured = kind != "bar" and all(
            row[0] is None or _is_number(row[0]) or isinstance(row[0], date) for row in rows
        )
        self._labels = None if is_measured else [_label(row[0]) for row in rows]
        self._are_dates = is_measured and any(isinstance(row[0], date) for row in rows)
        places = [_place(row[0]) for row in rows] if is_measured else list(range(len(rows)))
        self._series: list[tuple[str, list[tuple[Any, float]]]] = []
        for n in numeric:
            pairs = zip(places, (row[n] for row in rows), strict=True)
            points = sorted((x, float(y)) for x, y in pairs if x is not None and _is_number(y))
            self._series += [(_label(names[n]), points)] * bool(points)
            if missing := len(rows) - len(points):
                left_out = f"{counted(missing, 'row')} of {names[n]}"
                self.notes.append(f"The chart leaves out {left_out}: no value.")
        if not self._series:
            raise ToolError(f"There is nothing to draw: {names[0]} is empty.")

    def as_text(self) -> str:
        """In a fence, by which the screen knows to show it whole."""
        lines = self._bars() if self._kind == "bar" else self._plots()
        return "\n".join(["```chart", *(line.rstrip() for line in lines), "```"])

    def _bars(self) -> list[str]:
        labels, most = self._labels or [], _MOST_BARS // len(self._series)
        if len(labels) > most:
            self.notes.append(f"The chart on screen has the first {most} rows of {len(labels):,}.")
        indent, lines = min(24, max(map(cell_len, labels[:most]))), []
        for name, points in self._series:
            shown = [(x, y) for x, y in points if x < most]
            low, high = _extent([0, *(y for _, y in shown)])
            room = _WIDTH - indent - 3 - max((len(as_shown(y)) for _, y in shown), default=0)
            zero = round(-low / (high - low) * room)
            lines.append(f"{name} by {self._along}")
            for x, y in shown:
                length = round(abs(y) / (high - low) * room)
                bar = " " * (zero - length * (y < 0)) + ("█" * length or "▏")
                label = labels[x]
                if cell_len(label) > indent:
                    label = set_cell_size(label, indent - 1) + "…"
                lines.append(f"{set_cell_size(label, indent)} {bar} {as_shown(y)}")
        return lines

    def _plots(self) -> list[str]:
        """One above another, as there is no colour. Braille dots would cost the model dearly."""
        lines = []
        for name, points in self._series:
            xs, ys = [x for x, _ in points], [y for _, y in points]
            ticks = [as_shown(max(ys)), *[""] * (_HEIGHT - 2), as_shown(min(ys))]
            indent = max(map(len, ticks))
            width = _WIDTH - indent - 2
            dots = list(zip(_scaled(xs, width), _scaled(ys, _HEIGHT), strict=True))
            marks = {}
            for (x0, y0), (x1, y1) in pairwise(dots if self._kind == "line" else ()):
                steps = max(abs(x1 - x0), abs(y1 - y0))
                for part in (step / steps for step in range(steps)):
                    marks[round(x0 + (x1 - x0) * part), round(y0 + (y1 - y0) * part)] = "·"
            marks |= dict.fromkeys(dots, "•")
            lines.append(f"{name} by {self._along}")
            for tick, y in zip(ticks, reversed(range(_HEIGHT)), strict=True):
                row = "".join(marks.get((x, y), " ") for x in range(width))
                lines.append(f"{tick:>{indent}} │{row}")
            first, last = (self._tick(points[end][0]) for end in (0, -1))
            lines.append(" " * (indent + 2) + first + last.rjust(width - cell_len(first)))
        return lines

    def _tick(self, x: float, *_: object) -> str:
        if self._are_dates:
            moment = datetime.min + timedelta(seconds=round(x))
            return moment.isoformat(" ", "minutes").removesuffix(" 00:00")
        return (self._labels[int(x)] if self._labels else as_shown(x))[:20]

    def save(self, path: Path) -> None:
        svg = self._as_svg()
        with replacing(path) as draft:
            if path.suffix.lower() == ".png":
                import resvg_py

                draft.write_bytes(resvg_py.svg_to_bytes(svg, background="white", zoom=2))
            else:
                draft.write_text(svg, encoding="utf-8")

    def _as_svg(self) -> str:
        import leather

        chart = leather.Chart(f"{', '.join(name for name, _ in self._series)} by {self._along}")
        labels, height = self._labels, 600
        if labels and self._kind == "bar":
            # Each bar needs a name of its own.
            is_unique = len(set(labels)) == len(labels)
            labels = labels if is_unique else [f"{n}. {text}" for n, text in enumerate(labels, 1)]
            many = len(self._series) > 1
            bars = {
                (x, n): (y, f"{labels[x]}: {name}" if many else labels[x])
                for n, (name, points) in enumerate(self._series)
                for x, y in points
            }
            ordered = [bars[key] for key in sorted(bars)]
            chart.add_bars(ordered)
            height = 120 + 24 * len(ordered)
            if len(ordered) > 10 * _MOST_BARS:
                raise ToolError(f"A chart takes {10 * _MOST_BARS} bars at most. Group the rows.")
        else:
            if labels or self._are_dates:  # the library's own scale of dates can leave points out
                xs = sorted({x for _, points in self._series for x, _ in points})
                low, high = _extent(xs)
                ticks = [low]
                for x in xs:
                    ticks += [x] * (x - ticks[-1] >= (high - low) / 5)
                chart.add_x_scale(low - (high - low) / 15, high + (high - low) / 15)
                chart.add_x_axis(ticks, self._tick)
            for name, points in self._series:
                (chart.add_line if self._kind == "line" else chart.add_dots)(points, name=name)
        chart.to_svg(out := io.StringIO(), height=height)
        return out.getvalue().replace('"Monaco"', f'"{_FONTS}"')


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and math.isfinite(value)


def _place(value: Any) -> float | None:
    """Along the chart: for a date, in seconds."""
    if isinstance(value, date):
        clock = value.time() if isinstance(value, datetime) else time()
        return (datetime.combine(value, clock) - datetime.min).total_seconds()
    return None if value is None else float(value)


def _extent(values: list[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    return low, high if high > low else low + max(1, abs(low))


def _scaled(values: list[float], places: int) -> list[int]:
    low, high = _extent(values)
    return [round((value - low) / (high - low) * (places - 1)) for value in values]


def _label(value: object) -> str:
    text = "NULL" if value is None else as_shown(value)
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return printable.replace("```", "'")
