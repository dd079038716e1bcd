"""Make the README's picture: type questions into a real `react chat`, and draw its screen as SVG.

The chat is held with your default model, in a folder that has one small workbook.

python docs/screenshot.py docs/chat.svg
"""

import argparse
import os
import sys
import tempfile
from html import escape
from pathlib import Path

import pexpect
import pyte
import xlsxwriter

ORDERS = [
    ("date", "region", "product", "revenue"),
    ("2026-03-02", "North", "kettle", 1240.5),
    ("2026-03-05", "South", "lamp", 2310),
    ("2026-03-11", "West", "kettle", 980),
    ("2026-03-16", "North", "lamp", 1875.25),
    ("2026-03-23", "South", "toaster", 415),
    ("2026-03-30", "North", "toaster", 702),
]
QUESTIONS = ["Which region brought in the most revenue, and how much?"]
CELL, LINE = 8.43, 17
NAMES = ("default", "red", "green", "brown", "blue", "magenta", "cyan", "background")
DARK = ("#d8dee9", "#f47067", "#6bc46d", "#daaa3f", "#6cb6ff", "#dcbdfb", "#56d4dd", "#1c2128")
LIGHT = ("#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#ffffff")


class Screen(pyte.Screen):
    """pyte has no dim text, so we note it as blinking."""

    def select_graphic_rendition(self, *codes, **options):
        if not {38, 48} & set(codes):
            codes = [5 if code == 2 else code for code in codes]
        super().select_graphic_rendition(*codes, **options)


def record(questions, columns):
    screen = Screen(columns, 120)
    stream = pyte.ByteStream(screen)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        with xlsxwriter.Workbook(Path(folder, "orders.xlsx")) as book:
            sheet = book.add_worksheet("orders")
            for number, row in enumerate(ORDERS):
                sheet.write_row(number, 0, row)
        env = os.environ | {"REACT_HOME": home, "TERM": "xterm-256color"}
        args = ["-m", "react_cli", "chat"]
        child = pexpect.spawn(sys.executable, args, env=env, cwd=folder, dimensions=(120, columns))
        screen.write_process_input = child.send
        for asked, question in enumerate([*questions, None], 1):
            while (text := "\n".join(screen.display)).count("You:") < asked or " tok" not in text:
                stream.feed(child.read_nonblocking(65536, 600))
            if question:
                child.send(question + "\r")
                while " tok" in "\n".join(screen.display):
                    stream.feed(child.read_nonblocking(65536, 600))
        child.close(force=True)
    rows = [screen.buffer[y] for y in range(screen.cursor.y + 1)]
    return [*rows, screen.buffer[119]]  # with the toolbar drawn up under the prompt


def draw(rows, columns, theme):
    colours, parts = dict(zip(NAMES, theme, strict=True)), []
    for y, row in enumerate(rows):
        runs = {}
        for x in range(columns):
            if (cell := row[x]).data.strip():
                style = f'fill="{colours.get(cell.fg, theme[0])}"' + ' opacity=".6"' * cell.blink
                style += ' font-weight="bold"' * cell.bold + ' font-style="italic"' * cell.italics
                runs.setdefault((style, x if ord(cell.data[0]) > 0xFFFF else 0), []).append(
                    (x, cell.data)
                )
        for (style, _), cells in runs.items():
            places = " ".join(f"{16 + x * CELL:.1f}" for x, _ in cells)
            text = escape("".join(data for _, data in cells))
            parts.append(f'<text x="{places}" y="{28 + y * LINE}" {style}>{text}</text>')
    size = f'width="{32 + columns * CELL:.0f}" height="{32 + len(rows) * LINE}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
    ground = f'<rect {size} rx="8" fill="{colours["background"]}"/>'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', ground, *parts, "</svg>\n"]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("questions", nargs="*", default=QUESTIONS)
    parser.add_argument("--columns", type=int, default=80)
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()
    rows = record(options.questions, options.columns)
    options.output.write_text(
        draw(rows, options.columns, LIGHT if options.light else DARK), "utf-8"
    )
