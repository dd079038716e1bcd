"""The built-in tools, with their services played on loopback."""

import socket
import sqlite3
from fractions import Fraction
from pathlib import Path

import pytest
from conftest import react
from hypothesis import given
from hypothesis import strategies as st
from servers import Http, Server, call

from react_cli import ToolError
from react_cli.tools.builtin import fetch
from react_cli.tools.builtin.calculator import calculator
from react_cli.tools.builtin.data import query_data
from react_cli.tools.builtin.documents import read_file, search_documents
from react_cli.tools.builtin.memory import recall, remember
from react_cli.tools.builtin.python import run_python
from react_cli.tools.builtin.weather import get_weather
from react_cli.tools.builtin.web_search import web_search
from react_cli.tools.builtin.wikipedia import search_wikipedia
from react_cli.tools.builtin.words import word_count


@pytest.mark.parametrize(
    ("expression", "value"),
    {
        "0.1 + 0.2": "0.3", "234 * 17 / 3": "1326", "2^10": "1024", "6 × 7 ÷ 4": "10.5", "1,234,567 + 1": "1234568",
        "max(1,234)": "234", "max(1,000, 5)": "1000", "round(1,234.5)": "1235", "sqrt(1,600)": "40", "1/3": "0.333333333333333",
        "15% of 80": "12", "200 * 15%": "30", "10 % 3": "1", "10%3": "1", "-2^2": "-4", "2(3+4)": "14", "log10(1000)": "3", "5!": "120",
        "sin(pi)": "0", "cos(60°)": "0.5", "round(2.675, 2)": "2.68", "2**100": str(2**100), "1e3 + .5": "1000.5", "$12 x 3 =": "36",
        "007 + 1": "8", "sum([1, 2, 3])": "6", "2^0.5": "1.4142135623731", "1.05^30": "4.32194237515066", "+".join("1" * 900): "900",
    }.items(),
    ids=lambda text: text[:20],
)  # fmt: skip
def test_calculator(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9**9",
        "factorial(10^9)",
        "1e999999999",
        "1/0",
        "sqrt(-1)",
        "(-8)^0.5",
        "__import__('os')",
        "1,5 + 2",
        "(" * 999,
        "two",
        "'a'*9",
        "1 << 99",
        "",
    ],
)
def test_calculator_refuses(expression):
    with pytest.raises(ToolError):
        calculator(expression)


@given(*[st.decimals(-(10**9), 10**9, places=3)] * 3)
def test_calculator_is_exact_on_decimals(a, b, c):
    assert Fraction(calculator(f"{a:,} * ({b}) - {c}")) == Fraction(a) * Fraction(b) - Fraction(c)


@given(st.text("0123456789.,+-*/^%()!e sqrtmax'", max_size=14))
def test_calculator_gives_a_number_or_a_clear_error(expression):
    try:
        Fraction(calculator(expression))
    except ToolError as error:
        assert str(error).endswith(".")


def test_word_count():
    assert word_count(" to be — or\nnot, isn't it? ") == 6


def test_weather_says_which_place_it_chose(web, monkeypatch):
    monkeypatch.setenv("REACT_GEOCODING_URL", f"{web.origin}/find")
    monkeypatch.setenv("REACT_WEATHER_URL", f"{web.origin}/weather")
    places = [
        {"name": "Paris", "latitude": 48.8, "longitude": 2.3, "country": "France"},
        {"name": "Paris", "longitude": -95.5, "admin1": "Texas", "country": "United States"},
    ]
    web.routes["/find"] = lambda request: (
        {"results": places} if request.query["name"] == "Paris" else {}
    )
    web.routes["/weather"] = {
        "current": {"temperature_2m": 0.0, "wind_speed_10m": None, "weather_code": 63},
        "daily": {"time": ["2027-01-02"], "temperature_2m_max": [6.0]},
    }
    assert (
        get_weather("Paris, texas", days=1)
        == "Paris, Texas, United States: moderate rain, 0.0°C (Open-Meteo.com)\n2027-01-02: high 6.0°C"
    )
    assert web.requests[-1].query["longitude"] == "-95.5"
    for unknown in ("Nowhere", "Paris, Peru"):
        with pytest.raises(ToolError, match="No place"):
            get_weather(unknown)


def test_wikipedia(web, monkeypatch):
    monkeypatch.setenv("REACT_WIKIPEDIA_URL", f"{web.origin}/api")
    pages = [
        {"title": "B", "index": 3, "extract": "b"},
        {"title": "List", "index": 1, "pageprops": {"disambiguation": ""}},
        {"title": "A", "index": 2, "extract": "a"},
    ]
    web.routes["/api"] = {"query": {"pages": pages}}
    assert search_wikipedia("x & y") == "A: a\nB: b"
    assert web.requests[0].query["gsrsearch"] == "x & y" and web.requests[0].headers[
        "user-agent"
    ].startswith("react-cli/")
    web.routes["/api"] = {"batchcomplete": True}
    assert search_wikipedia("x").startswith("No results")
    (gone := Server()).close()
    monkeypatch.setenv("REACT_WIKIPEDIA_URL", gone.origin)
    with pytest.raises(ToolError, match="offline"):
        search_wikipedia("x")


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        (
            {"TAVILY_API_KEY": "k", "REACT_TAVILY_URL": "{}/search"},
            {"results": [{"title": "T", "url": "u", "content": "a & b"}]},
        ),
        (
            {"BRAVE_API_KEY": "k", "REACT_BRAVE_URL": "{}/search"},
            {"web": {"results": [{"title": "T", "url": "u", "description": "<b>a</b> &amp; b"}]}},
        ),
        ({"SEARXNG_URL": "{}"}, {"results": [{"title": "T", "url": "u", "content": "a & b"}]}),
    ],
)
def test_web_search_tells_a_rate_limit_from_no_results(web, monkeypatch, settings, found):
    for name, value in settings.items():
        monkeypatch.setenv(name, value.format(web.origin))
    web.routes["/search"] = found
    assert web_search("q") == "T u\na & b"
    web.routes["/search"] = {}
    assert web_search("q").startswith("No results")
    web.routes["/search"] = Http(429)
    with pytest.raises(ToolError, match="rate limit"):
        web_search("q")


def test_web_search_with_no_key(monkeypatch):
    class Engine:
        def __init__(self, timeout): ...
        def text(self, query, max_results):
            return [{"title": query, "href": "u", "body": "b"}]

    monkeypatch.setattr("ddgs.DDGS", Engine)
    assert web_search("q") == "q u\nb"


def pdf(text):
    from io import BytesIO

    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def table(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
                for k, v in entries.items()
            }
        )

    writer, stream, out = PdfWriter(), DecodedStreamObject(), BytesIO()
    page = writer.add_blank_page(200, 200)
    page[NameObject("/Resources")] = table(
        Font=table(F=table(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
    )
    stream.set_data(f"BT /F 9 Tf 9 99 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(out)
    return out.getvalue()


def test_fetch_reads_the_main_text_within_limits(web):
    page = f"<html><body><nav>Menu</nav><article><p>{'The main story goes on. ' * 20}</p></article><script>x()</script></body></html>"
    web.routes = {
        "/page": Http(200, page, {"Content-Type": "text/html"}),
        "/pdf": Http(200, pdf("In a PDF")),
        "/huge": Http(200, "x" * 11_000_000),
    }
    web.routes["/loop"] = Http(302, "", {"Location": "/loop"})

    def typed(path):
        return fetch.fetch_url(web.origin + path, [web.origin + path])

    assert typed("/page") == ("The main story goes on. " * 20).strip()
    assert typed("/pdf") == "In a PDF"
    for path, said in (("/huge", "10 MB"), ("/loop", "redirects"), ("/absent", "404")):
        with pytest.raises(ToolError, match=said):
            typed(path)


def test_fetch_refuses_private_addresses_that_were_not_typed(web, monkeypatch):
    inner = Server()
    inner.routes["/"] = Http(200, "secret")
    web.routes["/"] = Http(302, "", {"Location": inner.origin})
    real = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: real("127.0.0.1", *rest, **more)
    )
    by_name = inner.origin.replace("127.0.0.1", "innocent.test")
    for url, typed in ((inner.origin, []), (by_name, []), (web.origin, [web.origin])):
        with pytest.raises(ToolError, match="private"):
            fetch.fetch_url(url, typed)
    assert inner.requests == []
    inner.close()
    assert not any(
        map(
            fetch._is_public,
            ("::ffff:127.0.0.1", "64:ff9b::7f00:1", "::1", "10.0.0.1", "100.64.0.1"),
        )
    )


def test_fetch_connects_to_the_address_that_it_checked(web, monkeypatch):
    real, asked = socket.getaddrinfo, []
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **more: asked.append(host) or real("127.0.0.1", *rest, **more),
    )
    monkeypatch.setattr(fetch, "_is_public", lambda address: True)
    web.routes["/"] = Http(200, "hello")
    assert fetch.fetch_url(web.origin.replace("127.0.0.1", "site.test")) == "hello"
    assert asked.count("site.test") == 1 and web.requests[0].headers["host"].startswith("site.test")


def test_an_address_with_no_source_needs_approval(model, agent, web):
    def echo(text: str) -> str:
        return text

    web.routes["/a"] = Http(200, f"See {web.origin}/b.")
    made_up = f"{web.origin}/a?leak=1"
    model.play(
        *(call("fetch_url", url=url) for url in (f"{web.origin}/a", f"{web.origin}/b")),
        call("echo", text=made_up),
        call("fetch_url", url=made_up),
        "ok",
    )
    asked = []
    result = agent(
        tools=["fetch_url", echo], approve=lambda call: asked.append(call.args["url"])
    ).run(f"Read {web.origin}/a, please.")
    assert asked == [made_up] and result.calls[0].ok and "private" in result.calls[1].observation


def test_files_stay_inside_the_folder_and_away_from_secrets(tmp_path):
    (tmp_path / "outside.txt").write_text("zebra outside")
    Path("link.txt").symlink_to(tmp_path / "outside.txt")
    Path(".env").write_text("zebra=1")
    Path("alias.md").symlink_to(".env")
    Path("id_rsa").write_text("zebra")
    Path("note.txt").write_text("zebra\n-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA")
    for path in ("../outside.txt", "link.txt", ".env", "alias.md", "id_rsa", "note.txt"):
        with pytest.raises(ToolError, match="cannot be read"):
            read_file(path)
    assert search_documents("zebra").startswith("No results")


def test_search_ranks_passages_and_follows_changes():
    Path("docs").mkdir()
    Path("docs/a.md").write_text(
        "filler line\n" * 99 + "Refunds take 14 days at the café.\n",
        encoding="cp1252",
        newline="\r\n",
    )
    Path("b.txt").write_text("Some days are long. 東京の人口")
    Path("c.pdf").write_bytes(pdf("Warranty lasts two years"))
    assert search_documents('refund days "(').startswith("docs/a.md:100\n")
    assert read_file("docs/a.md", line=100) == "Refunds take 14 days at the café.\n"
    assert search_documents("warranty").startswith("c.pdf page 1") and search_documents(
        "人口"
    ).startswith("b.txt:1")
    Path("docs/a.md").unlink()
    Path("b.txt").write_text("Refunds are instant.")
    assert search_documents("refund") == "b.txt:1\nRefunds are instant."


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


def test_run_python():
    assert run_python("print('é')\n6 * 7") == "é\n42"
    for code, said in (("1/0", "ZeroDivisionError"), ("while True: print('x' * 999)", "1 MB")):
        with pytest.raises(ToolError, match=said):
            run_python(code)


def test_facts_last_and_can_be_listed_and_deleted():
    remember("Owns two cats")
    remember("Lives in\nOslo")
    assert recall("cat").startswith("Owns two cats")
    react("memory", "delete", 1)
    assert react("memory", "list").stdout == "1. Lives in Oslo\n"
