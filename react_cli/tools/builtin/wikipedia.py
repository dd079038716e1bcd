"""Wikipedia's search and summaries, in one request."""

import os

from react_cli.errors import ToolError
from react_cli.tools.builtin._web import request_json, shorten
from react_cli.tools.tool import tool

_QUERY = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "generator": "search",
    "gsrlimit": 3,
    "prop": "extracts|pageprops|info",
    "exintro": 1,
    "explaintext": 1,
    "ppprop": "disambiguation",
    "inprop": "url",
    "redirects": 1,
}


@tool(hint="Public facts about famous people and places.", role="catch-all", web=True)
def search_wikipedia(query: str) -> str:
    """Look up facts."""
    url = os.environ.get("REACT_WIKIPEDIA_URL", "https://en.wikipedia.org/w/api.php")
    found = request_json("Wikipedia", url, params=_QUERY | {"gsrsearch": query})
    if "error" in found:
        raise ToolError(f"Wikipedia refused the search: {found['error'].get('info')}")
    pages = sorted(found.get("query", {}).get("pages", []), key=lambda page: page.get("index", 0))
    articles = [page for page in pages if "disambiguation" not in page.get("pageprops", {})]
    summaries = [
        f"{page['title']}: {shorten(page.get('extract', ''), 400 if rank else 1000)} "
        + page.get("fullurl", "")
        for rank, page in enumerate(articles)
    ]
    return "\n".join(map(str.strip, summaries)) or "No results. Try fewer or more exact words."
