"""Draw a result, whose first column goes along the chart and whose others are its series."""

import io
import math
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from react_cli.errors import ToolError
from react_cli.files.tables.save import replacing
from react_cli.files.tables.sql import as_shown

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
        places = [_place(row[0]) for row in rows] if is_measured else list(range(len(rows)))
        self._series: list[tuple[str, list[tuple[Any, float]]]] = []
        for n in numeric:
            pairs = zip(places, (row[n] for row in rows), strict=True)
            points = sorted((x, float(y)) for x, y in pairs if x is not None and _is_number(y))
            self._series += [(_label(names[n]), points)] * bool(points)
            if missing := len(rows) - len(points):
                self.notes.append(
                    f"The chart leaves out {missing:,} row(s) of {names[n]}: no value."
                )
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
                label = (
                    labels[x]
                    if cell_len(labels[x]) <= indent
                    else set_cell_size(labels[x], indent - 1) + "…"
                )
                lines.append(f"{set_cell_size(label, indent)} {bar} {as_shown(y)}")
        return lines

    def _plots(self) -> list[str]:
        """One above another, since there is no colour to tell series apart."""
        import plotille

        lines = []
        for name, points in self._series:
            xs = [x.toordinal() + _day_part(x) if isinstance(x, date) else x for x, _ in points]
            ys = [y for _, y in points]
            (left, right), (low, high) = _extent(xs), _extent(ys)
            top, bottom = as_shown(high), as_shown(low)
            indent = max(len(top), len(bottom))
            width = _WIDTH - indent - 2
            canvas = plotille.Canvas(width, _HEIGHT, 0, 0, 1, 1)
            # Just short of 1, or the last point would fall outside.
            dots = [
                ((x - left) / (right - left) * 0.995, (y - low) / (high - low) * 0.985)
                for x, y in zip(xs, ys, strict=True)
            ]
            for before, dot in zip([dots[0], *dots], dots, strict=False):
                canvas.line(*(before if self._kind == "line" else dot), *dot)
            ticks = [top, *[""] * (_HEIGHT - 2), bottom]
            first, last = (self._tick(points[end][0]) for end in (0, -1))
            lines.append(f"{name} by {self._along}")
            lines += [
                f"{t:>{indent}} │{row}"
                for t, row in zip(ticks, canvas.plot().splitlines(), strict=True)
            ]
            lines.append(" " * (indent + 2) + first + last.rjust(width - cell_len(first)))
        return lines

    def _tick(self, x: Any) -> str:
        return (self._labels[x] if self._labels else as_shown(x))[:25]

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
            # Each bar needs a name of its own, and the first is drawn at the bottom.
            is_unique = len(set(labels)) == len(labels)
            labels = labels if is_unique else [f"{n}. {text}" for n, text in enumerate(labels, 1)]
            many = len(self._series) > 1
            bars = {
                (x, n): (y, f"{labels[x]}: {name}" if many else labels[x])
                for n, (name, points) in enumerate(self._series)
                for x, y in points
            }
            ordered = [bars[key] for key in sorted(bars, reverse=True)]
            chart.add_bars(ordered)
            height = 120 + 24 * len(ordered)
            if len(ordered) > 10 * _MOST_BARS:
                raise ToolError(f"A chart takes {10 * _MOST_BARS} bars at most. Group the rows.")
        else:
            if labels:
                ticks = list(range(0, len(labels), -(-len(labels) // 8)))
                chart.add_x_axis(ticks, lambda x, *_: labels[int(x)][:12])
            for name, points in self._series:
                (chart.add_line if self._kind == "line" else chart.add_dots)(points, name=name)
        out = io.StringIO()
        out.close = lambda: None  # type: ignore[method-assign]
        chart.to_svg(out, height=height)
        return out.getvalue().replace('"Monaco"', f'"{_FONTS}"')


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and math.isfinite(value)


def _place(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    return value if value is None or isinstance(value, date) else float(value)


def _day_part(day: date) -> float:
    return (
        (day.hour * 3600 + day.minute * 60 + day.second) / 86400 if isinstance(day, datetime) else 0
    )


def _extent(values: list[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    return low, high if high > low else low + max(1, abs(low))


def _label(value: object) -> str:
    text = "NULL" if value is None else as_shown(value)
    return "".join(letter if letter.isprintable() else " " for letter in text[:60]).replace(
        "```", "'"
    )
