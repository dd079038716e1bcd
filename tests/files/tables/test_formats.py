import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path

import duckdb
import pytest
import xlsxwriter

from react_cli.errors import ConfigError, ToolError
from react_cli.files.tables import workbook
from react_cli.files.tables.formats import table_files
from react_cli.files.tables.rows import read_rows
from react_cli.files.tables.save import Copied, write_rows
from react_cli.tools.builtin.data import query_data

HEADER = ["rider", "km", "day"]
RIDES = [["a", 14, date(2025, 3, 4)], ["b", 22, date(2025, 4, 3)]]
RECORDS = json.loads(json.dumps([dict(zip(HEADER, r, strict=True)) for r in RIDES], default=str))


def write_xlsx(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in (sheets or {"rides": [HEADER, *RIDES]}).items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)


def write_ods(path):
    def cell(value):
        kind = {str: "string", int: "float", date: "date"}[type(value)]
        held = {"float": f'office:value="{value}"', "date": f'office:date-value="{value}"'}
        return f'<table:table-cell office:value-type="{kind}" {held.get(kind, "")}><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [HEADER, *RIDES]
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><office:body><office:spreadsheet><table:table table:name="rides">{rows}</table:table></office:spreadsheet></office:body></office:document-content>',
        )


def write_sqlite(path, script=None):
    rides = "CREATE TABLE rides (rider, km INT, day); INSERT INTO rides VALUES ('a', 14, '2025-03-04'), ('b', 22, '2025-04-03')"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script or rides)


def write_delimited(path, separator):
    path.write_text("\n".join(separator.join(map(str, row)) for row in [HEADER, *RIDES]))


def write_parquet(path):
    write_delimited(plain := Path("plain.txt"), ",")
    duckdb.execute(f"COPY (FROM read_csv('{plain}')) TO '{path}' (FORMAT parquet)").fetchall()


WRITERS = {
    "csv": lambda path: write_delimited(path, ","),
    "tsv": lambda path: write_delimited(path, "\t"),
    "xlsx": write_xlsx,
    "xls": lambda path: shutil.copy(Path(__file__).with_name("rides.xls"), path),
    "ods": write_ods,
    "json": lambda path: path.write_text(json.dumps(RECORDS, indent=2)),
    "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    "parquet": write_parquet,
    "db": write_sqlite,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_is_told_by_its_bytes(kind):
    WRITERS[kind](path := Path("rides.csv" if kind != "csv" else "rides.xlsx"))
    sql = "SELECT count(*) n, sum(km) km, max(day) AS last FROM rides"
    assert query_data(path.name, sql) == "n,km,last\n2,36,2025-04-03"
    found = read_rows(path)
    assert [found.header, *(row.cells for row in found.rows), found.notes] == [
        HEADER,
        *([str(cell) for cell in row] for row in RIDES),
        [],
    ]


def test_a_folders_files_join_whatever_their_formats():
    Path("data/old").mkdir(parents=True)
    for kind, write in WRITERS.items():
        write(Path("data", f"my {kind}.{kind}"))
    Path("data/broken.json").write_text('{"a":')
    Path("data/old/.hidden.csv").write_text("a\n1")
    joined = " JOIN ".join(f"my_{k}" + " USING (rider, day)" * (k != "csv") for k in WRITERS)
    assert query_data("data", f"SELECT sum(my_db.km + my_ods.km) km FROM {joined}") == "km\n72"
    described = query_data("data")
    assert described.count("2 rows") == 9 and "broken.json: It is not valid JSON" in described
    assert len(table_files(Path("data"))) == 10
    Path("data/broken 2.csv").write_text("n\n1")
    assert query_data("data", "FROM broken_2") == "n\n1"


def test_files_of_one_stem_are_not_confused():
    Path("old").mkdir()
    for n, name in enumerate(["a.csv", "a.tsv", "old/a.csv"]):
        Path(name).write_text(f"n\n{n}")
    sql = "SELECT (FROM a_csv) x, (FROM 'a.tsv') y, (FROM old_a) z"
    assert query_data(".", sql) == "x,y,z\n0,1,2"
    with pytest.raises(ToolError, match=r"(?s)No such table: a\..*a_tsv"):
        query_data(".", "FROM a")


def test_every_sheet_is_a_table_and_the_first_answers_to_the_file():
    teams = [["rider", "team"], ["b", "Red"]]
    write_xlsx("Book 1.xlsx", **{"Rides 2025": [HEADER, *RIDES], "teams": teams, "blank": []})
    sql = 'SELECT team, km FROM "Rides 2025" JOIN teams USING (rider)'
    assert query_data("Book 1.xlsx", sql) == "team,km\nRed,22"
    first = query_data("Book 1.xlsx", "SELECT sum(km) km FROM Book_1")
    assert first.startswith("km\n36") and "first of the tables Rides_2025, teams" in first
    assert query_data(".", "SELECT team FROM teams") == "team\nRed"


def test_titles_merged_cells_and_formulas():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        merged = {"B2:F2": "Title", "B4:B5": "region", "C4:D4": "2024", "E4:F4": "2025"}
        for cells, text in (merged | {"B6:B7": "North"}).items():
            sheet.merge_range(cells, text)
        sheet.write_row("C5", ["n", "zip", "n", "zip"])
        sheet.write("B8", "South")
        for row in (5, 6, 7):
            sheet.write_row(row, 2, [1.001, "01234", None, "01235"])
            sheet.write_formula(row, 4, "=ROW()-1", None, row)
        sheet.write("B9", "Total")
        sheet.write_formula("E9", "=SUM(E6:E8)", None, 18)
        sheet.write_formula("F9", "=1+1", None, "")
    sql = (
        'SELECT region, sum("2024 n"), sum("2025 n"), min("2024 zip") FROM t GROUP BY 1 ORDER BY 1'
    )
    found = query_data("t.xlsx", sql)
    assert found.splitlines()[1:3] == ["North,2.002,11,01234", "South,1.001,7,01234"]
    for said in ("line 2 ('Title')", "line 9", "merged", "has 1 formula with no"):
        assert said in found


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_saved_by_libreoffice(kind):
    shutil.copy(Path(__file__).parent.with_name("saved") / f"book.{kind}", "book")
    sql = """SELECT sum(amount), max(day), max(time), (SELECT sum("2025 Out") FROM years),
        (SELECT sum(v_number) FROM off WHERE team = 2024) FROM sales WHERE region = 'North'"""
    found = query_data("book", sql)
    assert found.splitlines()[1] == "31.425,2025-03-02,26:24:00,13,3"
    assert "line 9" in found and "#DIV/0!" in found and (kind == "xls" or "currency" in found)


def test_a_workbook_past_a_limit_is_refused(monkeypatch):
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)
    with pytest.raises(ToolError, match="limit of 20,000,000 cells"):
        query_data("far.xlsx")
    with zipfile.ZipFile("packed.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 2_000_000_000
    with pytest.raises(ToolError, match="unpacks to over the limit"):
        query_data("packed.xlsx")
    write_xlsx("t.xlsx")
    monkeypatch.setattr(workbook, "_MEMORY_MB", 1)
    with pytest.raises(ToolError, match="limit of 1 MB of memory"):
        query_data("t.xlsx")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty"),
        (b"PK\x03\x04 cut short", "not a workbook, or is damaged"),
        (b"SQLite format 3\0 cut short", "damaged"),
        (b"PAR1\x15 cut short", "t.csv"),
        (b"%PDF-1.7", "a PDF"),
        (b"<html><table>", "HTML"),
        (bytes(range(256)) * 4 + bytes(99), "not a table"),
        (b'[{"a": 1},\n{"a": ', "not valid JSON.*line 2"),
    ],
)
def test_what_is_no_table_is_refused_by_its_cause(data, said):
    Path("t.csv").write_bytes(data)
    with pytest.raises(ToolError, match=said):
        query_data("t.csv")


@pytest.mark.parametrize(
    "shape",
    [
        {"meta": {"page": 1}, "data": RECORDS},
        {"a": {"km": 14}, "b": {"km": 22}},
        {"rider": ["a", "b"], "km": [14, 22]},
        {"rider": {"0": "a", "1": "b"}, "km": {"0": 14, "1": 22}},
        {"columns": ["rider", "km"], "data": [["a", 14], ["b", 22]]},
        [["rider", "km"], ["a", "14"], ["b", 22]],
    ],
)
def test_json_records_are_found_however_they_are_wrapped(shape):
    Path("t.json").write_text(json.dumps(shape))
    assert query_data("t.json", "SELECT count(*) n, sum(km) km FROM t").startswith("n,km\n2,36")


def test_json_values_keep_their_meaning():
    Path("t.json").write_text(
        '[{"id": 123456789012345678901, "a/b": "007", "c": {"code": "01-02-03", "n": 1}, "l": [1, 2]}]'
    )
    found = query_data("t.json", 'SELECT id, "a/b", c.code, c.n - 3, unnest(l) FROM t')
    assert found.splitlines()[1:] == [f"123456789012345678901,007,01-02-03,-2,{n}" for n in (1, 2)]


def test_sqlite_full_text_tables_and_stray_bytes():
    write_sqlite(
        "t.db",
        """CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('hello'), ('bye');
        CREATE TABLE t (name); INSERT INTO t VALUES ('Ann'), (CAST(x'636166e9' AS TEXT));""",
    )
    assert query_data("t.db", "select * from notes") == "body\nhello\nbye"
    assert query_data("t.db", "SELECT * FROM notes WHERE notes MATCH 'bye'") == "body\nbye"
    assert query_data("t.db", "SELECT * FROM t").startswith("name\nAnn\ncafé\n[Note: Some text")
    assert query_data("t.db").count("Table") == 2


def test_rows_come_as_written_and_load_no_duckdb():
    Path("t.csv").write_text("My cases\n\nquestion;expected;\nWhy?;007;\nHow?;1.10\n")
    found = read_rows(Path("t.csv"), known=["question"])
    assert [(row.line, row.cells) for row in found.rows] == [
        (4, ["Why?", "007"]),
        (5, ["How?", "1.10"]),
    ]
    Path("t.jsonl").write_text('{"a": 1.10, "b": [1.5]}\n{"a": null}')
    assert [r.cells for r in read_rows(Path("t.jsonl")).rows] == [["1.10", "[1.5]"], ["", ""]]
    with pytest.raises(ConfigError, match="Cannot read"):
        read_rows(Path("none.csv"))
    code = """import sys, pathlib; from react_cli.files.tables.rows import read_rows
read_rows(pathlib.Path('t.csv')); assert 'duckdb' not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_whole_rows_keep_their_spaces_and_types():
    Path("t.csv").write_bytes(b'text,n\r\n" a\r\nb", 1\r\n# urgent,\r\n@ada,2\r\nTotal,3\r\n=1,')
    found = read_rows(Path("t.csv"), whole=True)
    assert [row.values[0] for row in found.rows] == [" a\r\nb", "# urgent", "@ada", "Total", "=1"]
    write_rows(Path("out.csv"), found.header, [map(Copied, row.values) for row in found.rows])
    assert Path("out.csv").read_bytes() == Path("t.csv").read_bytes().replace(b"=", b"'=") + b"\r\n"
    rows = [["two\nlines ", 1.5, True], *RIDES]
    write_xlsx("t.xlsx", rides=[[], HEADER, *rows])
    assert [row.values for row in read_rows(Path("t.xlsx"), whole=True).rows] == rows


def test_without_duckdb_the_cause_is_named_and_sqlite_works(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    Path("t.csv").write_text("n\n1")
    write_sqlite("t.db")
    with pytest.raises(ToolError, match="needs the duckdb package"):
        query_data("t.csv")
    assert query_data("t.db", "SELECT sum(km) km FROM rides") == "km\n36"


def test_every_file_that_a_folder_leaves_out_is_named():
    for name in "abcdefg":
        Path(f"{name}.json").write_text('{"cut": ')
    Path("good.csv").write_text("n\n1")
    assert "Nor could these be read: f, g." in query_data(".")


def test_lists_past_the_limit_are_not_dropped_in_silence():
    Path("t.json").write_text(json.dumps({f"k{n}": [{"a": n}] for n in range(101)}))
    assert "100 longest lists of 101" in query_data("t.json", "SELECT a FROM k0")


def test_the_folder_of_a_parquet_file_adds_no_column_to_its_rows():
    Path("t.csv").write_text("n\n1")
    query_data("t.csv", "FROM t", save_as="year=2024/t.parquet")
    assert read_rows(Path("year=2024/t.parquet")).header == ["n"]
