"""The text of HTML pages and Jupyter notebooks."""

import json
import re
from collections import Counter
from typing import Any

from react_cli.files.documents.document import Document, plain_letters
from react_cli.files.text import well_formed
from react_cli.wording import counted

_SPACES = re.compile(r"\s+")
_UNSEEN = {"script", "style", "template"}
_BLOCK = re.compile(
    r"h[1-6r]|p|br|div|li|[oud]l|d[dt]|tr|table|caption|title|pre|blockquote|section|article"
    r"|header|footer|nav|main|aside|address|fig\w+|form|option|button|label|summary|details"
)
_STRUCK = dict.fromkeys(("del", "s", "strike"), "~~")
_BEFORE = {"td": " | ", "th": " | ", "sup": "^"} | _STRUCK  # or two figures would run into one
_WIDEST = 100


def html_text(html: str) -> str:
    """All that a page shows, with a line for each paragraph or table row."""
    from lxml.etree import HTMLParser

    parser = HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)
    parser.feed(html.encode(errors="replace"))
    lines = (line.rstrip().removeprefix("| ") for line in parser.close().split("\n"))
    return plain_letters("\n".join(filter(None, lines)))


class _Page:
    """Gathers text as lxml calls it."""

    def __init__(self) -> None:
        self._pieces = ["\n"]
        self._open: Counter[str] = Counter()
        self._link = ""
        self._row = self._column = 0
        self._covered: dict[int, int] = {}  # the last row that a merged cell takes, by column

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open[tag] += 1
        self._part(tag)
        if self._open["table"] == 1:
            self._align(tag, attributes)
        self.data(f" {attributes.get('alt', '')} " if tag == "img" else _BEFORE.get(tag, ""))
        if tag == "a":
            self._link = attributes.get("href", "")

    def end(self, tag: str) -> None:
        self._open[tag] -= 1
        self.data(_STRUCK.get(tag, ""))
        if tag == "a" and self._link.startswith("http") and self._link != self._pieces[-1]:
            self.data(f" ({self._link})")
        self._part(tag)

    def data(self, text: str) -> None:
        if not self._open["pre"]:
            text = _SPACES.sub(" ", text)
            text = text.lstrip() if self._pieces[-1][-1].isspace() else text
        if text and not any(map(self._open.get, _UNSEEN)):
            self._pieces.append(text)

    def close(self) -> str:
        return "".join(self._pieces)

    def _align(self, tag: str, attributes: dict[str, str]) -> None:
        """Leave an empty cell wherever a merged one reaches, so that figures keep their column."""
        if tag in ("table", "tr"):
            self._row, self._column = self._row + 1, 0
            self._covered = self._covered if tag == "tr" else {}
        elif tag in ("td", "th"):
            while self._covered.get(self._column, 0) >= self._row:
                self.data(_BEFORE[tag])
                self._column += 1
            wide, deep = (_span(attributes.get(name, "")) for name in ("colspan", "rowspan"))
            columns = range(self._column, self._column + min(wide, _WIDEST))
            self._covered |= dict.fromkeys(columns, self._row + deep - 1)
            self._column += 1

    def _part(self, tag: str) -> None:
        """A block starts a line, unless that would break up a table's row."""
        if tag != "tr" and (self._open["td"] or self._open["th"]):
            self.data(" " if _BLOCK.fullmatch(tag) else "")
        elif _BLOCK.fullmatch(tag):
            self._pieces.append("\n")


def _span(written: str) -> int:
    return max(1, int(written[:6])) if written.isdecimal() else 1


def read_notebook(text: str, name: str) -> Document | None:
    """Its cells and their output; None for any other JSON."""
    blocks, pictures = [], 0
    try:
        notebook = json.loads(text)
        for cell in notebook["cells"] if notebook["nbformat"] else ():
            source = "".join(cell["source"])
            blocks.append(f"```\n{source}\n```" if cell["cell_type"] == "code" else source)
            for output in cell.get("outputs", ()):
                pictures += any(kind.startswith("image/") for kind in output.get("data", ()))
                blocks.append(f"Output:\n{_output_text(output).rstrip()}")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    notes = [f"Left out: {counted(pictures, 'picture')} in {name}."] if pictures else []
    return Document([well_formed("\n\n".join(blocks))], notes)


def _output_text(output: Any) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    forms = output.get("data", {})
    text = "".join(output.get("text") or forms.get("text/markdown") or forms.get("text/plain", ""))
    is_html = text[:1] in ("", "<") and "text/html" in forms  # as in <IPython.HTML object>
    return html_text("".join(forms["text/html"])) if is_html else text
