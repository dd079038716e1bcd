"""Random tables, written in random dialects, come back exactly."""

import csv
import io
import json
from datetime import date
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from react_cli.files.tables.query import query
from react_cli.files.tables.rows import read_rows

TEXT = st.text("abé漢😀 ,;|\t\n\"'\\#=0.", max_size=8).map(lambda text: f"X{text}y")
VALUES = {
    "text": TEXT,
    "whole": st.integers(-(10**15), 10**15),
    "money": st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    "day": st.dates(date(1950, 1, 1), date(2049, 1, 1)),
    "code": st.integers(0, 9999).map("0{:04}".format),
}
FIRST = {"text": "Xy", "whole": 7, "money": 0.25, "day": date(2020, 1, 25), "code": "00001"}
DIALECTS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "marks": st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), ("\xa0", ",")]),
        "dates": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"]),
        "title": st.booleans(),
        "blank_at": st.integers(1, 12),
    }
)


@st.composite
def tables(draw):
    """The first row settles what no reader could otherwise know, such as the order of a date."""
    kinds = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4))
    cells = st.tuples(*(st.none() | VALUES[kind] for kind in kinds))
    rows = [tuple(FIRST[kind] for kind in kinds), *draw(st.lists(cells, max_size=8))]
    header = ["id", *(f"{kind}_{'abcd'[n]}" for n, kind in enumerate(kinds))]
    return header, [[-1000 - n, *row] for n, row in enumerate(rows)]


def spelled(value, dialect):
    if isinstance(value, float):
        return f"{value:,.2f}".translate(dict(zip(b",.", dialect["marks"], strict=True)))
    if isinstance(value, date):
        return value.strftime(dialect["dates"])
    return "" if value is None else str(value)


def write(header, rows, dialect):
    lines = [header, *([spelled(value, dialect) for value in row] for row in rows)]
    written = list(lines)
    written.insert(dialect["blank_at"], [""] * len(header))
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=dialect["separator"], quoting=dialect["quoting"], lineterminator="\n"
    )
    writer.writerows([["Staff list"], []] * dialect["title"] + written)
    data = text.getvalue().replace("\n", dialect["end"])
    Path("t.csv").write_bytes(data.encode(dialect["encoding"]))
    return lines


@given(tables(), DIALECTS)
def test_cells_come_back_as_written(table, dialect):
    lines = write(*table, dialect)
    found = read_rows(Path("t.csv"))
    assert [found.header, *(row.cells for row in found.rows)] == lines


@settings(max_examples=50)
@given(tables(), DIALECTS)
def test_values_come_back_with_their_types(table, dialect):
    header, rows = table
    write(header, rows, dialect)
    Path("out.json").unlink(missing_ok=True)
    query("t.csv", "FROM t", save_as="out.json")
    records = [dict(zip(header, row, strict=True)) for row in rows]
    assert json.loads(Path("out.json").read_bytes()) == json.loads(json.dumps(records, default=str))
