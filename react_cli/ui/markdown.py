"""Streaming Markdown: each finished line is printed once, for good, and only a short tail is live.

So a chunk costs the same to draw however long the answer has grown.
"""

import re
from contextlib import suppress

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
from rich import box
from rich.console import Console
from rich.segment import Segment, Segments
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from react_cli.ui.terminal import safe

_FENCE = re.compile(r"( *)(`{3,}|~{3,})\s*([\w+#.-]*)[^`]*")
_HEADING = re.compile(r"#{1,6} +(.+)")
_ITEM = re.compile(r"( {0,12})([-*+]|\d{1,9}[.)]|>) +")
_TABLE_RULE = re.compile(r"\|(?: *:?-+:? *\|)+")
_CELL_BORDER = re.compile(r"`[^`]*`|\\\||(\|)")
_TABLE_ROWS = 40  # held back at most, to line their columns up
_TAIL_ROWS = 3
_CODE_COLOURS = Syntax.get_theme("ansi_light")  # the terminal's own palette, so it suits any theme
_SPAN = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?P<code>[^`].{0,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{1,200})\]\((?P<url>https?://[^\s()]*+(?:\([^\s()]*+\))?[^\s()]*+)\)"
    # Stars count only around words: 2*3*4, *.py, **kwargs and __init__ all keep theirs.
    r"|(?<![^\s(\[\"“—])(?P<stars>\*{1,3})(?P<stressed>[^\s*.,/)](?:[^*]|\s\*\s){0,500}?)(?<![\s/(.]\s)(?<![\s/(])(?P=stars)(?![\w*/(]|\.\w)"
)
_STRESS = {1: "italic", 2: "bold", 3: "bold italic"}


class MarkdownStream:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._pending = ""
        self._carried: Text | None = None  # the unfilled last row of a long line
        self._indent = 0
        self._fence: tuple[int, str] | None = None
        self._lexer: Lexer | None = None
        self._table: list[str] = []
        self._table_goes_on = False  # its heading is on the screen already

    @property
    def tail(self) -> Text:
        """What has come but has not been printed."""
        pending = safe("\n".join([*self._table[-2:], self._pending]))[-self._longest_pending :]
        return (self._carried or Text()) + (Text(pending) if self._fence else inline(pending))

    @property
    def _longest_pending(self) -> int:
        return self._console.width * _TAIL_ROWS

    def feed(self, text: str) -> None:
        if "\n" in text:
            *lines, self._pending = (self._pending + text).split("\n")
            for line in lines:
                self._finish_line(safe(line))
        else:
            self._pending += text
        if len(self._pending) > self._longest_pending and not self._fence:
            self._print_full_rows()

    def close(self) -> None:
        if self._pending or self._carried:
            self.feed("\n")
        self._print_table()

    def _finish_line(self, line: str) -> None:
        if self._fence:
            self._code(line)
        elif self._carried is not None:
            self._print_rows(self._wrap(line))
        elif line.strip().startswith("|") and line.strip().endswith("|"):
            self._table.append(line.strip())
            if len(self._table) > _TABLE_ROWS + 2:
                *self._table, last = self._table
                head = self._table[:2] if _TABLE_RULE.fullmatch(self._table[1]) else []
                self._print_table(continued=True)
                self._table = [*head, last]
        else:
            self._print_table()
            if fence := _FENCE.fullmatch(line):
                self._open_code(fence)
            else:
                self._print_rows(self._wrap(line))

    def _print_full_rows(self) -> None:
        """A long paragraph is printed row by row, before its end has come."""
        done = self._pending[: self._pending.rfind(" ") + 1]
        overdue = len(self._pending) > 4 * self._longest_pending
        if overdue or (done and is_balanced(done) and not done.startswith("|")):
            done = done or self._pending
            self._print_table()
            self._pending = self._pending[len(done) :]
            *rows, last = self._wrap(safe(done))
            self._print_rows(rows)
            last.rstrip()
            self._carried = last + " " * done.endswith(" ")

    def _wrap(self, line: str) -> list[Text]:
        """The rows of a line, with a list item's later rows under its first word."""
        if self._carried is not None:
            lead, body = self._carried[: self._indent], self._carried[self._indent :] + inline(line)
        elif heading := _HEADING.fullmatch(line):
            lead, body = Text(), inline(heading[1], "bold underline")
        elif item := _ITEM.match(line):
            mark = "•" if item[2] == "*" and self._console.encoding.startswith("utf") else item[2]
            lead, body = Text(f"{item[1]}{mark} ", "cyan"), inline(line[item.end() :])
        else:
            lead, body = Text(), inline(line)
        self._carried, self._indent = None, len(lead)
        rows = body.wrap(self._console, max(10, self._console.width - len(lead)), overflow="fold")
        return [
            Text.assemble(lead if not n else " " * len(lead), row) for n, row in enumerate(rows)
        ]

    def _print_rows(self, rows: list[Text]) -> None:
        if rows:
            self._console.print(Text("\n").join(rows), soft_wrap=True)

    def _open_code(self, fence: re.Match[str]) -> None:
        self._fence, self._lexer = (len(fence[1]), fence[2]), None
        with suppress(ClassNotFound):
            self._lexer = get_lexer_by_name(fence[3], stripnl=False, ensurenl=False)
        self._console.print(Text(fence[0].strip(), "dim"))

    def _code(self, line: str) -> None:
        """With no border, padding or wrapping, and with its tabs, so that it copies cleanly."""
        assert self._fence is not None
        indent, fence = self._fence
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            self._fence = None
            self._console.print(Text(line.strip(), "dim"))
            return
        line = line.removeprefix(" " * indent)
        tokens = self._lexer.get_tokens(line) if self._lexer and len(line) < 2000 else None
        pieces = [
            Segment(part, _CODE_COLOURS.get_style_for_token(kind)) for kind, part in tokens or ()
        ]
        self._console.print(Segments([*(pieces or [Segment(line)]), Segment.line()]), crop=False)

    def _print_table(self, continued: bool = False) -> None:
        lines, self._table = self._table, []
        rows = [_cells(line) for line in lines]
        is_table = len(lines) > 1 and _TABLE_RULE.fullmatch(lines[1])
        # Past this many columns, Rich would squeeze some to nothing.
        if is_table and max(map(len, rows)) * 7 <= self._console.width:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            table.show_header = not self._table_goes_on
            for heading in rows[0] + [""] * (max(map(len, rows)) - len(rows[0])):
                table.add_column(inline(heading), overflow="fold")
            for row in rows[2:]:
                table.add_row(*map(inline, row))
            self._console.print(table)
        else:
            for line in lines[2 if is_table and self._table_goes_on else 0 :]:
                self._print_rows(self._wrap(line))
        self._table_goes_on = continued


def _cells(line: str) -> list[str]:
    parted = _CELL_BORDER.sub(lambda m: "\0" if m[1] else m[0].replace("\\|", "|"), line[1:-1])
    return [cell.strip() for cell in parted.split("\0")]


def inline(line: str, style: str = "") -> Text:
    text, at = Text(style=style), 0
    for span in _SPAN.finditer(line):
        text.append(line[at : span.start()])
        if span["code"]:
            text.append(span["code"], "cyan")
        elif span["url"]:
            text.append(span["label"], "underline")
            text.append(f" ({span['url']})" * (span["label"] != span["url"]), "dim")
        else:
            text.append(inline(span["stressed"], _STRESS[len(span["stars"])]))
        at = span.end()
    text.append(line[at:])
    return text


def is_balanced(line: str) -> bool:
    """Whether a line could be cut here without breaking a span."""
    return (
        line.count("`") % 2 == 0
        and line.count("**") % 2 == 0
        and line.count("[") <= line.count("]")
    )
