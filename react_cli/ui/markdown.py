"""Streaming Markdown: each finished line is printed once, for good, and only a short tail is live.

So a chunk costs the same to draw however long the answer has grown.
"""

import re
from contextlib import suppress

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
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

_TABLE_ROWS, _TAIL_ROWS = 40, 3  # held back at most: to line columns up, and of a paragraph
_COLOURED_CHARS = 40_000  # of a code block, since lexing is slow
_CODE_COLOURS = Syntax.get_theme("ansi_light")  # the terminal's own palette, so it suits any theme
_STYLES = {"em": "italic", "strong": "bold", "a": "underline", "code": "cyan"}
# CommonMark would take the marks out of 2*3*4, *.py, __init__ and f[i](), so we pass it only
# stars around words and links to the web.
_MARKUP = re.compile(
    r"""(?<![^\s(\["“—])\*++(?![\s.,/)])|(?<![\s/(])\*++(?![\w/(]|\.\w)"""
    r"|\[[^\[\]]{1,200}\]\(https?://\S+\)"
)
_MARKS = re.compile(r"\*+|[_\[]")
_CELL_BORDER = re.compile(r"`[^`]*`|\\\||(\|)")  # GFM would split `a|b`, and drop spare cells


def _keep_marks(state: StateInline, silent: bool) -> bool:
    if not (marks := _MARKS.match(state.src, state.pos)) or _MARKUP.match(state.src, state.pos):
        return False
    state.pending += "" if silent else marks[0]
    state.pos = marks.end()
    return True


_BLOCKS = MarkdownIt("zero").enable(["fence", "heading", "hr", "list", "blockquote"])
_SPANS = MarkdownIt("zero").enable(["backticks", "emphasis", "link"])
_SPANS.inline.ruler.before("emphasis", "keep_marks", _keep_marks)
_SPANS.normalizeLink = str  # type: ignore[assignment, method-assign]


def inline(line: str, style: str = "") -> Text:
    text, opened = Text(style=style), []
    for token in _SPANS.parseInline(line)[0].children or ():
        if token.nesting > 0:
            opened.append((len(text), token.attrs.get("href")))
        elif token.nesting < 0:
            start, address = opened.pop()
            text.stylize(_STYLES[token.tag], start)
            if address and not text.plain.endswith(str(address)):
                text.append(f" ({address})", "dim")
        else:
            text.append(token.content, _STYLES.get(token.tag))
    return text


class MarkdownStream:
    def __init__(self, console: Console) -> None:
        self._console, self._longest = console, console.width * _TAIL_ROWS
        self._ready: list[Segment] = []
        self._pending: list[str] = []  # the unfinished line
        self._carried: Text | None = None  # the unfilled last row of a long line
        self._indent = self._pending_size = self._code_size = 0
        self._fence = ""
        self._lexer: Lexer | None = None
        self._table: list[str] = []
        self._table_goes_on = False  # its heading is on the screen already

    @property
    def tail(self) -> Text:
        """What has come but is not ready to be printed."""
        pending = "".join(self._pending[-self._longest :])
        pending = safe("\n".join([*self._table[-2:], pending])[-self._longest :])
        return (self._carried or Text()) + (Text(pending) if self._fence else inline(pending))

    def feed(self, text: str, flush: bool = True) -> None:
        *lines, rest = text.split("\n")
        for line in lines:
            self._finish_line(safe("".join(self._pending) + line))
            self._pending, self._pending_size = [], 0
        self._pending.append(rest)
        self._pending_size += len(rest)
        if self._pending_size > self._longest and not self._fence:
            self._break_paragraph()
        if flush:
            self.flush()

    def flush(self) -> None:
        ready, self._ready = self._ready, []
        if ready:
            self._console.print(Segments(ready), crop=False)

    def close(self) -> None:
        if self._pending_size or self._carried:
            self.feed("\n")
        self._end_table()
        self.flush()

    def _finish_line(self, line: str) -> None:
        if self._fence:
            self._add_code(line)
        elif self._carried is None and (row := line.strip())[:1] == row[-1:] == "|":
            if len(self._table) == _TABLE_ROWS + 2:
                self._end_table(goes_on=True)
            self._table.append(row)
        else:
            self._end_table()
            self._add_rows(self._rows(line, is_whole=True))

    def _break_paragraph(self) -> None:
        """A long paragraph is printed row by row, before its end has come."""
        pending = "".join(self._pending)
        done = pending[: pending.rfind(" ") + 1]
        in_span = done.count("`") % 2 or done.count("**") % 2 or done.count("[") > done.count("]")
        if len(pending) > 4 * self._longest or (done and not in_span and done[0] != "|"):
            done = done or pending
            self._end_table()
            self._pending, self._pending_size = [pending[len(done) :]], len(pending) - len(done)
            *rows, last = self._rows(safe(done))
            self._add_rows(rows)
            last.rstrip()
            self._carried = last + " " * done.endswith(" ")

    def _rows(self, line: str, is_whole: bool = False) -> list[Text]:
        """The rows of a line, with a list item's later rows under its first word."""
        lead, words, style = Text(), line.lstrip(), ""
        match _BLOCKS.parse(words) if self._carried is None else None:
            case [fence] if fence.type == "fence" and is_whole:
                self._fence, self._lexer, self._code_size = fence.markup, None, 0
                self._indent = len(line) - len(words)
                with suppress(ClassNotFound, IndexError):
                    self._lexer = get_lexer_by_name(fence.info.split()[0], ensurenl=False)
                return [Text(words.rstrip(), "dim")]
            case [first, title, _] if first.type == "heading_open" and title.content:
                line, style = title.content, "bold underline"
            case [first, second, *_] if first.tag in ("ul", "ol", "blockquote"):
                words = words[len(second.info * (first.tag == "ol") + first.markup) :].lstrip()
                bullet = "•" if self._console.encoding.startswith("utf") else "*"
                lead, line = Text(line.removesuffix(words).replace("*", bullet), "cyan"), words
        body = inline(line, style)
        if self._carried is not None:
            lead, body = self._carried[: self._indent], self._carried[self._indent :] + body
        self._carried, self._indent = None, len(lead)
        rows = body.wrap(self._console, max(10, self._console.width - len(lead)), overflow="fold")
        return [Text.assemble(" " * len(lead) if n else lead, row) for n, row in enumerate(rows)]

    def _add_rows(self, rows: list[Text]) -> None:
        self._ready += Text.assemble(*(row + "\n" for row in rows)).render(self._console)

    def _add_code(self, line: str) -> None:
        """With no border, padding or wrapping, and with its tabs, so that it copies cleanly."""
        if line.strip().startswith(self._fence) and not line.strip().strip(self._fence[0]):
            self._fence = ""
            self._add_rows([Text(line.strip(), "dim")])
            return
        line = line.removeprefix(" " * self._indent)
        self._code_size += len(line)
        lexer = self._lexer if self._code_size < _COLOURED_CHARS and len(line) < 2000 else None
        tokens = lexer.get_tokens(line) if lexer else ()
        pieces = [Segment(part, _CODE_COLOURS.get_style_for_token(kind)) for kind, part in tokens]
        self._ready += [*(pieces or [Segment(line)]), Segment.line()]

    def _end_table(self, goes_on: bool = False) -> None:
        lines, rows = self._table, [_cells(line) for line in self._table]
        is_table = len(lines) > 1 and all(re.fullmatch(":?-+:?", cell) for cell in rows[1])
        # Past this many columns, Rich would squeeze some to nothing.
        if is_table and (columns := max(map(len, rows))) * 7 <= self._console.width:
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            table.show_header = not self._table_goes_on
            for heading in rows[0] + [""] * (columns - len(rows[0])):
                table.add_column(inline(heading), overflow="fold")
            for row in rows[2:]:
                table.add_row(*map(inline, row))
            self._ready += self._console.render(table)
        else:
            for line in lines[2 if is_table and self._table_goes_on else 0 :]:
                self._add_rows(self._rows(line))
        self._table_goes_on = goes_on and is_table
        self._table = lines[:2] if self._table_goes_on else []


def _cells(line: str) -> list[str]:
    parted = _CELL_BORDER.sub(lambda m: "\0" if m[1] else m[0].replace("\\|", "|"), line[1:-1])
    return [cell.strip() for cell in parted.split("\0")]
