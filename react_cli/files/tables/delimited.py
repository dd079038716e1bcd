"""Load a CSV or TSV file into DuckDB, with each column given its real type."""

import re
import tempfile
from pathlib import Path
from typing import Any

from react_cli.errors import ToolError
from react_cli.files.tables.columns import Column, identifier, quoted
from react_cli.files.tables.layout import Layout, find_layout, read_table_text

_MOST_MB = 1000
_TOTAL = "(?i)(grand |sub)?(totals?|sum|summe|gesamt):?"


def load_delimited(db: Any, file: Path, table: str) -> list[str]:
    """Create the view `table`, and return what its reader should be told."""
    text = read_table_text(file, _MOST_MB)
    layout = find_layout(text)
    if layout is None:
        raise ToolError(f"{file.name} is empty.")
    notes = _load_raw(db, text, layout)
    del text
    columns = [Column(db, raw, name) for raw, name in _names(db, layout.header.cells).items()]
    # A column such as 1.234 can be read either way; the others, or the separator, say which.
    certain = {mark for column in columns if len(column.marks) == 1 for mark in column.marks}
    certain = certain or ({"."} if layout.separator != ";" else set())
    usual_mark = certain.pop() if len(certain) == 1 else None
    typed = ", ".join(f"{column.typed(usual_mark)} AS c{n}" for n, column in enumerate(columns))
    db.execute(f"CREATE TABLE _cells AS SELECT {typed} FROM raw; DROP TABLE raw")
    shown = []
    for number, column in enumerate(columns):
        # An ambiguous column fails only the queries that use it.
        refusal = f"error({quoted(f'In column {column.name}, {column.problem}.')} || c{number})"
        values = refusal if column.problem else f"c{number}"
        shown.append(f"{values} AS {identifier(column.name)}")
        if column.stray:
            notes.append(
                f"{column.name} is text, not numbers, because of values like {column.stray}."
            )
    db.execute(f"CREATE VIEW {table} AS SELECT {', '.join(shown)} FROM _cells")
    return notes


def _load_raw(db: Any, text: str, layout: Layout) -> list[str]:
    header, names = layout.header.cells, [f"c{n}" for n in range(len(layout.header.cells) + 1)]
    cells = "[" + ", ".join(f"trim(coalesce({name}, ''))" for name in names[:-1]) + "]"
    body = text[layout.header.end :]
    if f'{layout.separator} "' in body:  # DuckDB takes only one space before a quote as padding
        body = re.sub(rf'("(?:[^"]|"")*")|(?<={re.escape(layout.separator)}) +(?=")', r"\1", body)
    with tempfile.TemporaryDirectory() as scratch:
        (rows := Path(scratch, "rows.csv")).write_text(body, encoding="utf-8", newline="")
        db.execute(
            f"""CREATE TABLE raw AS SELECT * FROM read_csv(?, delim = ?, columns = ?, quote = '"',
                escape = '"', header = false, auto_detect = false, null_padding = true,
                strict_mode = false, parallel = false)
            WHERE trim(concat({", ".join(names)})) != '' AND {cells} != ?""",
            [str(rows), layout.separator, dict.fromkeys(names, "VARCHAR"), header],
        )
    if long := db.execute(f"FROM raw WHERE trim({names[-1]}) != '' LIMIT 1").fetchone():
        row = layout.separator.join(cell or "" for cell in long)[:100]
        raise ToolError(
            f"The row {row!r} has more cells than the header. "
            f"Quote cells that hold {layout.separator!r}."
        )
    return _drop_footer(db, len(header))


def _drop_footer(db: Any, width: int) -> list[str]:
    """A totals row or a closing note would be counted as data."""
    notes = []
    last_rows = db.execute("SELECT rowid, * FROM raw ORDER BY rowid DESC LIMIT 5").fetchall()
    for rowid, *cells in last_rows[:-1]:
        filled = [cell.strip() for cell in cells if cell and cell.strip()]
        is_note = width > 2 and len(filled) == 1 and len(filled[0].split()) > 3
        if not (is_note or re.fullmatch(_TOTAL, filled[0])):
            break
        db.execute("DELETE FROM raw WHERE rowid = ?", [rowid])
        notes.append(f"Left out the closing row {filled[0][:40]!r}, which is not data.")
    return notes


def _names(db: Any, header: list[str]) -> dict[str, str]:
    """A distinct name for each raw column, less those with neither heading nor values."""
    names: dict[str, str] = {}
    for number, heading in enumerate(header):
        if heading or db.execute(f"FROM raw WHERE trim(c{number}) != '' LIMIT 1").fetchone():
            name = " ".join(heading.split()) or f"column{number + 1}"
            taken = name.lower() in map(str.lower, names.values())
            names[f"c{number}"] = f"{name}_{number + 1}" if taken else name
    return names
