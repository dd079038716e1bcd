"""The built-in tools, with their services played on loopback."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from samples import docx, pdf
from servers import Http, Server

from react_cli import ToolError
from react_cli.tools.builtin import fetch
from react_cli.tools.builtin.weather import get_weather
from react_cli.tools.builtin.web_search import web_search
from react_cli.tools.builtin.wikipedia import search_wikipedia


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
    with pytest.raises(ToolError, match="Cannot reach Wikipedia"):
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
    monkeypatch.setattr("react_cli.tools.builtin.web_search.PAUSE", 0)
    for name, value in settings.items():
        monkeypatch.setenv(name, value.format(web.origin))
    web.routes["/search"] = found
    assert web_search("q") == "T u\na & b"
    web.routes["/search"] = {}
    assert web_search("q").startswith("No results")
    web.routes["/search"] = Http(429, "", {"Retry-After": "60"})
    with pytest.raises(ToolError, match="rate limit"):
        web_search("q")


def test_web_search_with_no_key(monkeypatch):
    class Engine:
        def __init__(self, timeout, verify): ...
        def text(self, query, max_results):
            return [{"title": query, "href": "u", "body": "b"}]

    monkeypatch.setattr("ddgs.DDGS", Engine)
    assert web_search("q") == "q u\nb"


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


@pytest.mark.parametrize(
    ("city", "chosen", "is_noted"),
    [
        ("San Francisco, CA", "California", False),
        ("Richmond, CA", "California", True),
        ("Richmond, B.C., Canada", "British Columbia", False),
        ("Richmond, va, USA", "Virginia", False),
        ("London, CA", "Ontario", True),
        ("Montréal, Québec", "Quebec", False),
    ],
)
def test_weather_reads_the_codes_of_states(web, monkeypatch, city, chosen, is_noted):
    monkeypatch.setenv("REACT_GEOCODING_URL", f"{web.origin}/find")
    monkeypatch.setenv("REACT_WEATHER_URL", f"{web.origin}/weather")
    rows = [
        ("San Francisco", "California", "US", 860_000),
        ("Richmond", "Virginia", "US", 220_000),
        ("Richmond", "British Columbia", "CA", 200_000),
        ("Richmond", "California", "US", 110_000),
        ("London", "Ontario", "CA", 400_000),
        ("London", "California", "US", 1_800),
        ("Montréal", "Quebec", "CA", 1_700_000),
    ]
    places = [
        dict(zip(("name", "admin1", "country_code", "population"), row, strict=True))
        for row in rows
    ]
    places = [
        place | {"country": {"US": "United States", "CA": "Canada"}[place["country_code"]]}
        for place in places
    ]
    web.routes["/find"] = lambda r: {"results": [p for p in places if p["name"] == r.query["name"]]}
    web.routes["/weather"] = {"current": {}}
    said = get_weather(city)
    assert said.split(", ")[1] == chosen and ("[Note:" in said) == is_noted


def test_brave_is_asked_in_turns_and_a_short_limit_is_waited_out(web, monkeypatch):
    monkeypatch.setattr("react_cli.tools.builtin.web_search.PAUSE", 0.1)
    monkeypatch.setenv("BRAVE_API_KEY", "k")
    monkeypatch.setenv("REACT_BRAVE_URL", f"{web.origin}/search")
    times, replies = [], [Http(429, "", {"Retry-After": "0"}), {}, {}, {}]
    web.routes["/search"] = lambda request: times.append(time.monotonic()) or replies.pop(0)
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(web_search, "abc")) == {"No results. Try other words."}
    assert all(later - earlier >= 0.1 for earlier, later in pairwise(times[1:]))


def test_fetch_uses_the_one_reader_and_decoder(web):
    web.routes["/a"] = Http(200, docx("In Word"), {"Content-Type": "text/html"})
    web.routes["/b"] = Http(200, "Irène".encode(), {"Content-Type": "text/plain; charset=latin-1"})
    web.routes["/c"] = Http(
        200, "č".encode("cp1250"), {"Content-Type": "text/plain; charset=windows-1250"}
    )
    assert [fetch.fetch_url(f"{web.origin}/{p}", [web.origin]) for p in "abc"] == [
        "In Word",
        "Irène",
        "č",
    ]


def test_loopback_is_never_sent_through_a_proxy(web, monkeypatch):
    proxy = Server()
    proxy.routes["/"] = Http(200, "by proxy")
    monkeypatch.setenv("ALL_PROXY", proxy.origin)
    monkeypatch.setenv("REACT_WIKIPEDIA_URL", web.origin)
    web.routes["/"] = {}
    assert search_wikipedia("x").startswith("No results")
    assert fetch.fetch_url(web.origin, [web.origin]) == "{}" and not proxy.requests
    assert fetch.fetch_url("http://site.test/", ["http://site.test/"]) == "by proxy"
    proxy.close()
