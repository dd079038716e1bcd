"""Requests to the services behind the built-in tools."""

import os
from functools import cache
from typing import Any

from react_cli import __version__
from react_cli.errors import ToolError

SECONDS = 15


def user_agent() -> str:
    """Wikimedia gives twenty times the allowance to clients that name their operator."""
    return f"react-cli/{__version__} ({os.environ.get('REACT_CONTACT', 'command-line agent')})"


@cache
def _client() -> Any:
    import httpx2

    return httpx2.Client(headers={"User-Agent": user_agent()}, timeout=SECONDS)


def request_json(service: str, url: str, method: str = "GET", **options: Any) -> Any:
    import httpx2

    try:
        response = _client().request(method, url, **options)
    except httpx2.HTTPError as error:
        reason = str(error) or type(error).__name__
        raise ToolError(
            f"Cannot reach {service} ({reason}). This machine may be offline."
        ) from None
    if response.status_code in (429, 432, 433):
        wait = response.headers.get("retry-after")
        raise ToolError(f"{service} is rate limiting us" + (f" for {wait} s." if wait else "."))
    if not response.is_success:
        raise ToolError(f"{service} answered {response.status_code}: {response.text[:200]}")
    try:
        return response.json()
    except ValueError:
        raise ToolError(f"{service} did not answer with JSON.") from None


def shorten(text: str, chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= chars else text[:chars].rpartition(" ")[0] + " …"
