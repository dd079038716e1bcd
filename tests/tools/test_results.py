import dataclasses
import datetime
import itertools
import json
import sqlite3
from collections import namedtuple
from decimal import Decimal

import numpy
import pydantic
import pytest

from react_cli import ToolError
from react_cli.tools.results import as_text


def read(value):
    return json.loads(as_text(value))


def test_a_frame_arrives_with_every_row_and_its_index():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"n": range(120), "even": [n % 2 == 0 for n in range(120)]})
    assert read(frame) == [{"n": n, "even": n % 2 == 0} for n in range(120)]
    assert read({"in": frame.groupby("even").sum()})["in"][0] == {"even": False, "n": 3600}
    assert read(frame["n"])["119"] == 119 and read(frame.columns) == ["n", "even"]
    assert read(pandas.DataFrame({"n": [5]}, index=[2024])) == [{"index": 2024, "n": 5}]
    days = pandas.DataFrame({"day": pandas.to_datetime(["2025-01-02", None])})
    assert read(days) == [{"day": "2025-01-02T00:00:00"}, {"day": None}]


def test_an_array_arrives_whole():
    assert read(numpy.arange(5000)) == list(range(5000))
    assert read({numpy.int64(1): numpy.float32(0.5), "ok": numpy.True_}) == {"1": 0.5, "ok": True}
    assert read(numpy.array(["2025-01-02"], "datetime64[ns]"))[0].startswith("2025-01-02")
    assert read(numpy.array([(1, 2.5)], [("a", int), ("b", float)])) == [{"a": 1, "b": 2.5}]


def test_rows_keep_their_names_even_those_that_come_twice():
    db = sqlite3.connect(":memory:")
    sql, row = "select 1 id, 2 id, x'6869' blob", {"id": 1, "id (2)": 2, "blob": "hi"}
    assert read(db.execute(sql)) == [row]
    db.row_factory = sqlite3.Row
    assert read(db.execute(sql).fetchone()) == row
    assert read(db.execute(sql).fetchall()) == read(db.execute(sql)) == [row]
    assert read(namedtuple("Point", "x y")(1, 2)) == {"x": 1, "y": 2}


def test_bytes_are_text_if_they_can_be():
    assert as_text("café".encode()) == "café"
    assert as_text(b"\x89PNG\0") == "5 bytes, in base64: iVBORwA="
    assert read(pydantic.create_model("M", b=bytes)(b=b"\xff")) == {"b": "1 bytes, in base64: /w=="}


def test_a_generator_gives_what_it_returns_too():
    def work(*steps):
        yield from steps
        return {"total": 77}

    assert read(work("working")) == {"yielded": ["working"], "returned": {"total": 77}}
    assert read(work()) == {"total": 77} and read(n for n in (1, 2)) == [1, 2]
    with pytest.raises(ToolError, match="Ask for less"):
        as_text(itertools.count())


def test_objects_show_their_values_and_no_address():
    class Order:
        def __init__(self):
            self.total, self._secret = Decimal("1.10"), "x"

    held = dataclasses.make_dataclass("Held", ["day", "order"])(datetime.date(2025, 1, 2), Order())
    assert read(held) == {"day": "2025-01-02", "order": {"total": "1.10"}}
    held.order.back = held
    with pytest.raises(ToolError, match="contains itself"):
        as_text(held)
