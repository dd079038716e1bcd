"""A question with gaps such as `{column}`, and the rows or lines that fill them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from react_cli.errors import ConfigError
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.formats import TABLE_SUFFIXES, kind_of
from react_cli.files.tables.rows import Rows, read_rows
from react_cli.files.text import detect, read_text
from react_cli.files.workspace import refuse_private_key
from react_cli.messages import Passage, Question
from react_cli.wording import listed

_BRACES = re.compile(r"\{(\{[^{}]*\})\}|\{([^{}\n]*)\}")
_LIKE_A_NAME = re.compile(r"""\s*[^\W\d][^"':,\\]*""")  # and not like JSON, a set or a pattern
_MOST_NAMED = 30


@dataclass(frozen=True)
class _Filled(Question):
    """Only the template is the user's own words. What a row put in it is attached material."""

    template: str = ""

    @property
    def passages(self) -> list[Passage]:
        return [Passage("user", self.template), *super().passages]


class Template:
    def __init__(self, question: Question, header: Sequence[str], file_name: str) -> None:
        self._question, self._header, self._file_name = question, header, file_name
        gaps = {match[2] for match in _BRACES.finditer(question.text) if match[2] is not None}
        self._columns = {gap: at for gap in sorted(gaps) if (at := self._column(gap)) is not None}

    @property
    def notes(self) -> list[str]:
        if not self._columns:
            return ["The question names no {column}, so each row is attached to it whole."]
        return [
            f"@{{{gap}}} attaches no file. The model gets the name, and can use read_file."
            for gap in self._columns
            if f" @{{{gap}}}" in f" {self._question.text}"
        ]

    def words(self, cells: Sequence[str]) -> list[tuple[str, str]]:
        """The columns that the question takes from a row, each with its cell."""
        used = self._columns.values() or range(len(cells))
        return [(self._header[at], cells[at]) for at in used]

    def fill(self, cells: Sequence[str]) -> Question:
        def filling(match: re.Match[str]) -> str:
            escaped, gap = match.groups()
            return cells[self._columns[gap]] if gap in self._columns else escaped or match[0]

        asked = self._question
        if not self._columns:
            row = "\n".join(map(": ".join, self.words(cells)))
            asked = replace(asked, attached=f"{asked.attached}\n\n{row}".lstrip("\n"))
        text = _BRACES.sub(filling, asked.text)
        return _Filled(text, asked.attached, asked.images, "attached", template=asked.text)

    def _column(self, gap: str) -> int | None:
        """None for braces that are only text."""
        found = [at for at, name in enumerate(self._header) if name == gap]
        found = found or [at for at, name in enumerate(self._header) if _plain(name) == _plain(gap)]
        if len(found) > 1:
            raise ConfigError(
                f"{self._file_name} has {len(found)} columns named {gap}. Rename one."
            )
        if not found and _LIKE_A_NAME.fullmatch(gap):
            names = listed([f"{{{name[:60]}}}" for name in self._header], _MOST_NAMED)
            advice = (
                "A plain list must not be named as a table is: end its name in .txt."
                if gap == "line"
                else f"For the braces themselves, write {{{{{gap}}}}}."
            )
            raise ConfigError(
                f"{self._file_name} has no column {{{gap}}}. It has {names}. {advice}"
            )
        return found[0] if found else None


def read_input(path: Path, question: str) -> Rows:
    """Text is a plain list, unless it is named as a table or the question names a column."""
    gaps = {match[2].strip().lower() for match in _BRACES.finditer(question) if match[2]}
    names_a_column = any(map(_LIKE_A_NAME.fullmatch, gaps - {"line"}))
    is_text = kind_of(path) in ("delimited", "json") and path.suffix.lower() not in TABLE_SUFFIXES
    table = (
        _read_lines(path) if is_text and not names_a_column else read_rows(path, gaps, whole=True)
    )
    if not table.rows:
        raise ConfigError(f"{path.name} has no rows, so there is nothing to ask.")
    return table


def _read_lines(path: Path) -> Rows:
    refuse_private_key(text := read_text(path), path.name)
    lines = enumerate(text.split("\n"), 1)
    rows = [Row([line], n, values=[line]) for n, line in lines if line.strip()]
    return Rows(["line"], rows, detect(path).notes(path.name))


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
