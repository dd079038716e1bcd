"""Requests to the services behind the built-in tools."""

import os
import time
from functools import cache
from typing import Any

from react_cli import __version__
from react_cli.errors import ConfigError, ToolError
from react_cli.files.http import client_for, network_advice

SECONDS = 15
PAUSE = 1.1  # for a service that allows one request a second
_LONGEST_WAIT = 10


def user_agent() -> str:
    """Wikimedia gives twenty times the allowance to clients that name their operator."""
    return f"react-cli/{__version__} ({os.environ.get('REACT_CONTACT', 'command-line agent')})"


@cache
def _client(url: str) -> Any:
    return client_for(url, headers={"User-Agent": user_agent()}, timeout=SECONDS)


def unreachable(what: str, url: str, error: Exception) -> ToolError:
    if isinstance(error, ConfigError):
        return ToolError(str(error))
    reason = str(error) or type(error).__name__
    return ToolError(f"Cannot reach {what} ({reason}). {network_advice(url, error)}")


def request_json(service: str, url: str, method: str = "GET", **options: Any) -> Any:
    import httpx2

    try:
        response = _client(url).request(method, url, **options)
        wait = response.headers.get("retry-after", "")
        if response.status_code == 429 and (not wait.isdecimal() or int(wait) <= _LONGEST_WAIT):
            time.sleep(int(wait) if wait.isdecimal() else PAUSE)
            response = _client(url).request(method, url, **options)
    except (httpx2.HTTPError, httpx2.InvalidURL, ConfigError) as error:
        raise unreachable(service, url, error) from None
    if response.status_code in (429, 432, 433):
        raise ToolError(f"{service} is rate limiting us{f' for {wait} s' * wait.isdecimal()}.")
    if not response.is_success:
        raise ToolError(f"{service} answered {response.status_code}: {response.text[:200]}")
    try:
        return response.json()
    except ValueError:
        raise ToolError(f"{service} did not answer with JSON.") from None


def shorten(text: str, chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= chars else text[:chars].rpartition(" ")[0] + " …"
