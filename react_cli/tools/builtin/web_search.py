"""Web search: by Tavily, Brave or SearXNG where one is set up, and otherwise with no key."""

import html
import os
import re
import threading
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.builtin._web import PAUSE, SECONDS, request_json, shorten
from react_cli.tools.tool import tool

_RESULTS = 5
_BRAVE_TURN = threading.Lock()
_Hit = tuple[str, str, str]  # title, address, excerpt


@tool(hint="Recent news on the web.", role="catch-all", web=True)
def web_search(query: str) -> str:
    """Search the web."""
    engines = {"TAVILY_API_KEY": _tavily, "BRAVE_API_KEY": _brave, "SEARXNG_URL": _searxng}
    setting = next((name for name in engines if os.environ.get(name)), None)
    hits = engines[setting](query, os.environ[setting]) if setting else _keyless(query)
    lines = (f"{title} {url}\n{shorten(excerpt, 250)}" for title, url, excerpt in hits[:_RESULTS])
    return "\n\n".join(lines) or "No results. Try other words."


def _hits(results: Any, address: str, excerpt: str) -> list[_Hit]:
    return [(r.get("title") or "", r.get(address) or "", r.get(excerpt) or "") for r in results]


def _tavily(query: str, key: str) -> list[_Hit]:
    url = os.environ.get("REACT_TAVILY_URL", "https://api.tavily.com/search")
    body, headers = {"query": query, "max_results": _RESULTS}, {"Authorization": f"Bearer {key}"}
    found = request_json("Tavily", url, "POST", json=body, headers=headers)
    return _hits(found.get("results", ()), "url", "content")


def _brave(query: str, key: str) -> list[_Hit]:
    url = os.environ.get("REACT_BRAVE_URL", "https://api.search.brave.com/res/v1/web/search")
    params, headers = {"q": query, "count": _RESULTS}, {"X-Subscription-Token": key}
    _BRAVE_TURN.acquire()  # its free plan allows one request a second
    try:
        found = request_json("Brave", url, params=params, headers=headers).get("web", {})
    finally:
        threading.Timer(PAUSE, _BRAVE_TURN.release).start()
    return [
        (title, address, html.unescape(re.sub(r"</?\w+>", "", excerpt)))
        for title, address, excerpt in _hits(found.get("results", ()), "url", "description")
    ]


def _searxng(query: str, instance: str) -> list[_Hit]:
    url = instance.rstrip("/").removesuffix("/search") + "/search"
    try:
        found = request_json("SearXNG", url, params={"q": query, "format": "json"})
    except ToolError as error:
        if "answered 403" in str(error):
            raise ToolError("SearXNG refuses JSON. Add json to its search.formats.") from None
        raise
    if not found.get("results") and (down := found.get("unresponsive_engines")):
        raise ToolError(f"SearXNG's engines did not answer: {down}")
    return _hits(found.get("results", ()), "url", "content")


def _keyless(query: str) -> list[_Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        engine = DDGS(timeout=SECONDS, verify=os.environ.get("SSL_CERT_FILE") or True)
        return _hits(engine.text(query, max_results=_RESULTS), "href", "body")
    except DDGSException as error:
        if "no results" in str(error).lower():  # an engine that blocks us looks just the same
            raise ToolError("No results, or the search engines are rate limiting us.") from None
        reason = str(error)[:150]
        raise ToolError(f"Cannot reach a search engine ({reason}). We may be offline.") from None
