"""Time a table's first query beside bare DuckDB, each in a fresh process, imports included.

python benchmarks/tables.py [--huge]
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import rivals

QUERY = "SELECT count(*), round(sum(salary)) FROM {} WHERE age > 35"
RUNS = 3
MEASURED = """
import json, resource, sys, time
started, file, sql = time.perf_counter(), *sys.argv[1:]
{}
usage = resource.getrusage(resource.RUSAGE_SELF)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(json.dumps([time.perf_counter() - started, megabytes, [float(n) for n in found]]))
"""
BARE = """
import duckdb
found = duckdb.execute("SET enable_progress_bar = false").execute(sql).fetchall()[0]
"""
OURS = """
from react_cli.tools.builtin.data import query_data
found = query_data(file, sql).splitlines()[1].split(",")
"""


def write_pair(rows, columns):
    """The same table, clean and as a European spreadsheet saves it."""
    extra = [f"i * {n} % 10007 AS x{n}" for n in range(columns - 4)]
    table = f"""SELECT 'José ' || i AS name, 20 + i % 40 AS age, i % 9000 + 0.5 AS salary,
        DATE '2020-01-01' + (i % 900)::INT AS hired, {", ".join(extra)} FROM range({rows}) t(i)"""
    money = "format('{:t.}', floor(salary)::INT) || ',50 €' AS salary"
    spelled = f"SELECT * REPLACE ({money}, strftime(hired, '%d.%m.%Y') AS hired) FROM ({table})"
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.execute(f"COPY ({table}) TO 'clean.csv'; COPY ({spelled}) TO 'body' (DELIMITER ';')")
    blank = ";" * (columns - 1) + "\n"
    with (
        open("body", encoding="utf-8") as body,
        open("untidy.csv", "w", encoding="cp1252", newline="\r\n") as out,
    ):
        out.write(f"Staff list{blank}{blank}")
        while block := body.read(1 << 20):
            out.write(block + body.readline() + blank)
        out.write(f"Total;;1,00 €{blank[2:]}")
    Path("body").unlink()


def measure(code, file, table):
    command = [sys.executable, "-c", MEASURED.format(code), file, QUERY.format(table)]
    first, again = [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as home:  # with an empty cache
            env = os.environ | {"REACT_HOME": home}
            for runs in (first, again):
                runs.append(json.loads(subprocess.check_output(command, env=env)))
    return *min(first), min(again)[0]


def compare(rows, columns):
    write_pair(rows, columns)
    bare, bare_mb, expected, _ = measure(BARE, "clean.csv", "'clean.csv'")
    for name in ("clean", "untidy"):
        seconds, megabytes, found, again = measure(OURS, f"{name}.csv", name)
        assert found == expected, (found, expected)
        size = Path(f"{name}.csv").stat().st_size / 1e6
        yield [
            f"{rows:,} x {columns}, {name} ({size:,.0f} MB)",
            f"{bare:.2f} s, {bare_mb:,.0f} MB",
            f"{seconds:.2f} s, {megabytes:,.0f} MB",
            f"{seconds / bare:.1f}",
            f"{again:.2f} s",
        ]


if __name__ == "__main__":
    sizes = [(100_000, 5), (1_000_000, 5), (1_000_000, 20), (100_000, 200)]
    sizes += [(6_200_000, 20)] * ("--huge" in sys.argv)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        found = [row for size in sizes for row in compare(*size)]
    header = ["First query", "DuckDB on the clean file", "query_data", "Ratio", "In a later run"]
    rivals.print_table([header, *found])
