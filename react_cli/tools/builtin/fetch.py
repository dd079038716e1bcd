"""Fetch a page's main text, without letting a page steer us into a private network."""

import ipaddress
import socket
import time
from collections.abc import Sequence
from typing import Any

from react_cli.errors import ConfigError, ToolError
from react_cli.files.documents.document import Document, plain_letters
from react_cli.files.documents.markup import html_text
from react_cli.files.documents.reader import HEAD, format_of, read_document, read_plain, render
from react_cli.files.http import client_for, is_proxied
from react_cli.messages import with_notes
from react_cli.tools.builtin._web import SECONDS, unreachable, user_agent
from react_cli.tools.tool import tool

_MOST_BYTES = 10_000_000
_MOST_SECONDS = 30
_MOST_REDIRECTS = 5
_CARRIES_IPV4 = ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96")


@tool(hint="Open a web address.", url_argument="url", web=True)
def fetch_url(url: str, _typed: Sequence[str] = ()) -> str:
    """Read a web page."""
    import httpx2

    deadline = time.monotonic() + _MOST_SECONDS
    try:
        address = _parse(url)
        typed = {_origin(_parse(each)) for each in _typed}
        for _ in range(_MOST_REDIRECTS + 1):
            response, body = _get(address, _origin(address) in typed, deadline)
            if not response.has_redirect_location:
                break
            address = _parse(str(address.join(response.headers["location"])))
        else:
            raise ToolError(f"The address redirects more than {_MOST_REDIRECTS} times.")
    except (httpx2.InvalidURL, ValueError) as error:
        raise ToolError(f"{url} is not a usable address, or leads to none ({error}).") from None
    except (httpx2.HTTPError, OSError, ConfigError) as error:
        raise unreachable(url, str(address), error) from None
    if not response.is_success:
        raise ToolError(f"The server answered {response.status_code} {response.reason_phrase}.")
    document = _read(body, response, str(address))
    text = (
        document.text.strip() or "The page has no text. It may need a browser to run its scripts."
    )
    return with_notes(text, [*document.left_out, *document.assumed])


def _parse(url: str) -> Any:
    import httpx2

    address = httpx2.URL(url.strip() if "://" in url else f"https://{url.strip()}")
    if address.scheme not in ("http", "https") or not address.host:
        raise ToolError("Only http:// and https:// addresses can be fetched.")
    return address


def _origin(address: Any) -> tuple[str, int | None]:
    return address.host, address.port


def _is_public(text: str) -> bool:
    ip = ipaddress.ip_address(text)
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(ip) % 2**32)
        wraps = any(ip in network for network in _CARRIES_IPV4)
        ip = ip.ipv4_mapped or ip.sixtofour or (carried if wraps else ip)
    return ip.is_global and not ip.is_multicast


def _get(address: Any, typed: bool, deadline: float) -> tuple[Any, bytes]:
    host, target = address.raw_host.decode(), address
    if not typed:
        found = [
            str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        ]
        if not all(map(_is_public, found)):
            raise ToolError(f"{host} is a private address, and the user did not type it.")
        if not is_proxied(str(address)):
            # Connect to the very address that was checked: a second look-up could give another.
            target = address.copy_with(host=found[0])
    headers = {"Host": address.netloc.decode(), "User-Agent": user_agent()}
    options: Any = {"headers": headers, "extensions": {"sni_hostname": host}}
    client = client_for(str(address), timeout=SECONDS)
    with client, client.stream("GET", target, **options) as reply:
        body = bytearray()
        for piece in reply.iter_bytes() if reply.is_success else ():
            body += piece
            if len(body) > _MOST_BYTES:
                raise ToolError(f"The page is over the limit of {_MOST_BYTES // 10**6} MB.")
            if time.monotonic() > deadline:
                raise ToolError(f"The page took over {_MOST_SECONDS} s to arrive.")
        return reply, bytes(body)


def _read(body: bytes, response: Any, url: str) -> Document:
    if format_of(body[:HEAD]):
        return read_document(body, url)
    plain = read_plain(body, url, response.charset_encoding)
    if "html" not in response.headers.get("content-type", "").lower():
        return render(plain, url)
    import trafilatura

    main = trafilatura.extract(plain.text, url=url, include_links=True, include_comments=False)
    return plain._replace(pages=[plain_letters(main or html_text(plain.text))])
