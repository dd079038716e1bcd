"""Find the web addresses in a text."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

_URL = re.compile(r"""https?://[^\s<>"'`\\\]]+""", re.IGNORECASE)


def urls(text: str) -> Iterator[str]:
    for match in _URL.finditer(text):
        url = match[0].rstrip(".,;:!?*")
        unopened = url.count(")") - url.count("(")  # the sentence's brackets, not the address's
        for _ in range(min(unopened, 3)):
            url = url.removesuffix(")").rstrip(".,;:!?*")
        yield url


def without_urls(text: str) -> str:
    return _URL.sub(" ", text)


def comparable_url(url: str) -> str:
    """Without the differences that lead to the same page."""
    host, _, path = re.sub(r"(?i)^https?://(www\.)?", "", url).partition("#")[0].partition("/")
    return f"{host.lower()}/{unquote(path)}".rstrip("/")
