"""The text of HTML pages and Jupyter notebooks."""

import json
import re
from html.parser import HTMLParser
from typing import Any

from react_cli.files.documents.document import Document, plain_letters
from react_cli.files.text import well_formed

_UNSEEN = {"script", "style", "template"}
_BLOCK = re.compile(
    r"h[1-6r]|p|br|div|li|[oud]l|d[dt]|tr|table|caption|title|pre|blockquote|section|article"
    r"|header|footer|nav|main|aside|address|fig\w+|form|option|button|label|summary|details"
)
_BEFORE = {"td": " | ", "th": " | ", "sup": "^"}  # or two figures would run into one


def html_text(html: str) -> str:
    """All that a page shows, with a line for each paragraph or table row."""
    parser = _Page()
    parser.feed(html.replace("<![", "<!-["))  # the parser fails on Word's <![if]> sections
    parser.close()
    lines = (line.rstrip().removeprefix("| ") for line in "".join(parser.pieces).split("\n"))
    return plain_letters("\n".join(filter(None, lines)))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._open: set[str] = set()
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open.add(tag)
        if tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag == "img" and (described := dict(attrs).get("alt")):
            self.handle_data(f" {described} ")
        elif tag in _BEFORE:
            self.handle_data(_BEFORE[tag])
        self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        self._open.discard(tag)
        if tag == "a" and self._link.startswith("http") and self._link != self.pieces[-1]:
            self.pieces.append(f" ({self._link})")
        self._part(tag)

    def handle_data(self, data: str) -> None:
        if "pre" not in self._open:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.pieces[-1][-1].isspace() else data
        if data and not self._open & _UNSEEN:
            self.pieces.append(data)

    def _part(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self._open -= {"td", "th"}  # their end tags are optional
        if _BLOCK.fullmatch(tag) and not self._open & {"td", "th"}:
            self.pieces.append("\n")
        elif _BLOCK.fullmatch(tag):
            self.handle_data(" ")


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
    notes = [f"{pictures} picture(s) in {name} were left out."] if pictures else []
    return Document([well_formed("\n\n".join(blocks))], notes)


def _output_text(output: Any) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    forms = output.get("data", {})
    text = "".join(output.get("text") or forms.get("text/markdown") or forms.get("text/plain", ""))
    return (
        html_text("".join(forms["text/html"])) if text[:1] in "<" and "text/html" in forms else text
    )
