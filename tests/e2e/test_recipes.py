"""Each recipe, with its files and commands taken from the page, typed into a real terminal."""

import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter
from conftest import COMMAND, ROOT
from samples import pdf, write
from servers import call

from react_cli.files.tables.rows import read_rows

PAGE = (ROOT / "docs/recipes.md").read_text("utf-8")
BY_COUNTRY = (
    "SELECT country, sum(revenue) AS revenue FROM orders JOIN customers USING (customer) "
    "GROUP BY 1 ORDER BY 2 DESC"
)
BUGGY = "def add(a, b):\n    return a - b\n"


def recipe(title):
    """The code blocks of a section, in order."""
    section = PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?s)```\w+\n(.*?)```", section)


@pytest.fixture
def shell(terminal, tmp_path, monkeypatch):
    """Starts commands in a terminal, with `react` where `uv tool install` puts it."""
    command = Path.home() / ".local/bin/react"
    write({command: f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n'})
    command.chmod(0o755)
    for folder in (Path(sys.executable).parent, command.parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def start(commands):
        write({tmp_path / "typed.sh": commands})
        return terminal(shell=f"sh -e {tmp_path / 'typed.sh'}")

    return start


def finished(session):
    assert session.exit_code() == 0, session.text
    return session.text


def heard(model):
    return [m["content"] for m in model.bodies[-1]["messages"] if m["role"] == "tool"]


def write_orders(path):
    rows = [["Orders"], [], ["customer", "revenue"], ["Ada", 120], ["Ben", 75], ["Cal", 230]]
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("orders")
        for number, row in enumerate([*rows, ["Total", 425]]):
            sheet.write_row(number, 0, row)


def test_question_a_folder_of_spreadsheets(model, shell):
    [commands] = recipe("Question a folder of spreadsheets")
    write_orders("orders.xlsx")
    write({"customers.csv": "customer,country\nAda,France\nBen,Peru\nCal,France\n"})
    model.play(call("query_data", path=".", sql=BY_COUNTRY, chart="bar"), "France, with 350.")
    model.play(call("query_data", path=".", sql=BY_COUNTRY, save_as="by-country.xlsx"), "Saved.")
    shown = finished(shell(commands))
    assert "Table customers, 3 rows" in shown and "█" in shown and "350 found in step 1" in shown
    saved = read_rows(Path("by-country.xlsx"))
    assert [row.cells for row in saved.rows] == [["France", "350"], ["Peru", "75"]]


def test_answer_from_a_handbook(model, shell):
    agent, commands, checks, scoring = recipe("Answer from a handbook")
    handbook = pdf("Expenses are paid monthly.", "Everyone has 28 days of leave a year.")
    write({"agents.d/handbook.md": agent, "../checks.csv": checks, "handbook.pdf": handbook})
    search = call("search_documents", query="days of leave")
    model.play(search, "You get 30 days.", "You get 28 days.", search, "You get 28 days.")
    assert "28 found in step 1" in finished(shell(commands))
    assert "handbook.pdf page 2" in heard(model)[0]
    offered = {tool["function"]["name"] for tool in model.bodies[0]["tools"]}
    assert offered == {"search_documents", "read_file"}
    assert "100%" in finished(shell(scoring))


def test_wrap_an_internal_api(model, shell, web, home):
    variables, plugin, commands = recipe("Wrap an internal API")
    variables = re.sub(r"https://\S+", web.origin, variables)
    token = "tok-5f1d9c27ab"
    write({".env": re.sub(r"(?<=TOKEN=).*", token, variables), "tools.d/orders.py": plugin})
    web.routes["/orders/1042"] = lambda r: {"status": "packed", "you": r.headers["authorization"]}
    web.routes["/orders/1042/cancel"] = {"status": "cancelled"}
    model.play(call("get_order", number=142), call("get_order", number=1042))
    model.play(call("cancel_order", number=1042), "It is cancelled.")
    session = shell(commands)
    session.expect("[y]es")
    assert [request.path for request in web.requests] == ["/orders/1042"] * 2
    session.send("y\r")
    assert token not in finished(session) + str(model.bodies)
    assert token.encode() not in (home / "history.db").read_bytes()
    assert web.requests[-1].headers["authorization"] == f"Bearer {token}"
    missing, found, cancelled = heard(model)
    assert "no such order" in missing and "packed" in found and "cancelled" in cancelled


@pytest.fixture
def failing_test(model):
    test = "from src.calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
    write({"src/calc.py": BUGGY, "test_calc.py": test})
    run = call("run_shell", command="pytest -q")
    model.play(
        run, call("edit_file", path="src/calc.py", old="a - b", new="(a + b)"), run, "Fixed."
    )


def test_fix_a_failing_test(model, shell, failing_test):
    fix, undo, _ = recipe("Fix a failing test")
    session = shell(fix)
    session.expect("[y]es")
    assert "+    return (a + b)" in session.text
    session.send("y\r")
    finished(session)
    assert "1 failed" in heard(model)[0] and "1 passed" in heard(model)[2]
    finished(shell(undo))
    assert Path("src/calc.py").read_text() == BUGGY


def test_fix_a_failing_test_unattended(model, shell, failing_test, monkeypatch):
    if pytest.importorskip("sandlock").landlock_abi_version() < 6:
        pytest.skip("needs Landlock")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    finished(shell(recipe("Fix a failing test")[2]))
    assert "1 failed" in heard(model)[0] and "1 passed" in heard(model)[2]


def test_classify_a_file_of_rows(model, shell):
    tickets, command = recipe("Classify a file of rows")
    write({"tickets.csv": tickets})
    model.rule = lambda body: (
        '{"topic": "billing", "urgent": true}'
        if "charged twice" in body["messages"][-1]["content"]
        else '{"topic": "bug", "urgent": false}'
    )
    finished(shell(command))
    rows = csv.DictReader(Path("classified.csv").read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["topic"], row["urgent"], row["status"]) for row in rows] == [
        ("1", "billing", "true", "answered"),
        ("2", "bug", "false", "answered"),
    ]
    assert not any("tools" in body for body in model.bodies)


@pytest.mark.parametrize("total", ["425", "452"])
def test_run_from_cron(model, shell, home, total):
    script, entry = recipe("Run from cron")
    shop = Path.home() / "shop"
    settings = f"REACT_BASE_URL={model.url}\nREACT_MODEL=scripted\n"
    write({shop / "report.sh": script, home / "config.env": settings})
    write_orders(shop / "orders.xlsx")
    model.play(call("query_data", path="orders.xlsx", sql="SELECT sum(revenue) FROM orders"))
    model.play(*[f"Orders came to {total}."] * 2)
    kept = {name: os.environ.get(name, "") for name in ("HOME", "REACT_HOME", "PYTHONPATH")}
    job = subprocess.run(
        entry.split(maxsplit=5)[5],
        shell=True,
        env=kept | {"PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    reports = [path.read_text() for path in shop.glob("reports/????-??-??.md")]
    if total == "425":
        assert (job.returncode, reports) == (0, ["Orders came to 425.\n"])
    else:
        assert (job.returncode, reports) == (3, []) and "452" in job.stderr
