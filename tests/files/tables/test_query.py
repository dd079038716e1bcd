import sqlite3
from pathlib import Path

import pytest

from react_cli import ToolError
from react_cli.tools.builtin.data import query_data

STAFF = {
    "clean": "name,age,salary,hired\nJosé,36,1200.5,2020-01-31\nAnn,9,900,2021-02-03\nZoë,100,,2019-12-25\n".encode(),
    "spreadsheet": "Staff list;;;\r\nMade by HR;2027;;\r\n;;;\r\nName;Age;Salary;Hired\r\nJosé;36;1.200,50 €;31.01.2020\r\n;;;\r\nAnn;9;900,00 €;03.02.2021\r\nZoë;100;;25.12.2019\r\nTotal;145;2.100,50 €;\r\n".encode(
        "cp1252"
    ),
    "tabs": 'NAME\tAGE\tSALARY\tHIRED\nJosé\t 36\t"$1,200.50"\t1/31/2020\nAnn\t9\t$900\t2/3/2021\nZoë\t100\tN/A\t12/25/2019'.encode(
        "utf-16"
    ),
    "hint": "sep=|\nname|age|salary|hired\nJosé|36|1200.5|31 Jan 2020\nAnn|9|900|3 Feb 2021\nZoë|100|-|25 Dec 2019\n\n".encode(
        "utf-8-sig"
    ),
}


@pytest.mark.parametrize("saved", STAFF)
def test_query_data_reads_files_as_people_save_them(saved):
    Path("employees.csv").write_bytes(STAFF[saved])
    sql = "SELECT count(*) FILTER (age > 35), sum(salary), max(hired), max(name) FROM employees"
    assert query_data("employees.csv", sql).splitlines()[1] == "2,2100.5,2021-02-03,Zoë"


@pytest.mark.parametrize("table", ["staff.csv", "'staff.csv'", '"staff.csv"', "Staff"])
def test_the_table_goes_by_its_files_name_too(table):
    Path("staff.csv").write_bytes(STAFF["clean"])
    assert query_data("staff.csv", f"SELECT max(age) FROM {table}").endswith("100")
    assert query_data("staff.csv", "SELECT max(staff.age) FROM staff").endswith("100")


def test_an_ambiguous_column_fails_only_the_queries_that_use_it():
    Path("my data.csv").write_text(
        "id;day;size;zip\n1;01/02/2024;1.234;01234\n2;03/04/2024;2.500;98765\n"
    )
    assert query_data("my data.csv", "SELECT min(zip) z, sum(id) s FROM my_data") == "z,s\n01234,3"
    for column, said in (("day", "day first or month first"), ("size", "two ways")):
        with pytest.raises(ToolError, match=said):
            query_data("my data.csv", f"SELECT max({column}) FROM my_data")


def test_text_is_compared_without_case_and_a_stray_value_is_named():
    rows = ["Sales,1", "sales,2", "SALES,3", "Sales,4", "Board,#DIV/0!"]
    Path("t.csv").write_text("\n".join(["```csv", "team,n", *rows, "```"]))
    assert query_data("t.csv", "SELECT count(*) c FROM t WHERE team = 'sales'").startswith("c\n4")
    with pytest.raises(ToolError, match="#DIV/0!"):
        query_data("t.csv", "SELECT sum(n) FROM t")


def test_sql_is_read_only_and_reaches_no_other_file():
    import duckdb

    Path("t.csv").write_text("n\n1\n")
    Path("other.csv").write_text("n\n2\n")
    duckdb.sql("COPY (SELECT 1 n) TO 't.parquet'")
    with sqlite3.connect("t.db") as db:
        db.execute("CREATE TABLE t AS SELECT 1 n")
    for file in ("t.csv", "t.parquet", "t.db"):
        assert query_data(file, "SELECT n FROM t") == "n\n1" and "n" in query_data(file)
        for sql in (
            "DELETE FROM t",
            "SELECT * FROM 'other.csv'",
            "SELECT * FROM read_text('other.csv')",
            "ATTACH 'x.db' AS x",
            "COPY t TO 'x.db'",
            "VACUUM INTO 'x.db'",
            "SELECT 1; DROP TABLE t",
        ):
            with pytest.raises(ToolError):
                query_data(file, sql)
    assert not Path("x.db").exists()
