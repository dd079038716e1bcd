"""HTTP clients that respect the user's proxy and certificates, and what to say when they fail."""

import ipaddress
import os
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from react_cli.errors import ConfigError

if TYPE_CHECKING:
    import httpx2


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_proxied(url: str) -> bool:
    from urllib.request import getproxies, proxy_bypass  # slow to load

    parts = urlsplit(url)
    has_proxy = bool(getproxies().keys() & {parts.scheme, "all"})
    return has_proxy and not is_loopback(url) and not proxy_bypass(parts.netloc)


def client_for(url: str, library: ModuleType | None = None, **options: Any) -> "httpx2.Client":
    """A client for the server of `url` alone, so it follows no redirect.

    `library` is for an SDK that insists on the older httpx.
    """
    import ssl

    import httpx2  # slow to load

    named = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    try:
        # Loading the certificate store takes a tenth of a second, and plain HTTP has no use for it.
        plain = urlsplit(url).scheme == "http"
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else _authorities(*named)
    except OSError as error:
        raise ConfigError(
            f"SSL_CERT_FILE names {os.environ.get('SSL_CERT_FILE')}, which cannot be read as PEM "
            f"certificates ({error.strerror}). Correct it, or unset it."
        ) from error
    http = library or httpx2
    try:
        client: httpx2.Client = http.Client(verify=verify, trust_env=is_proxied(url), **options)
    except (ValueError, http.InvalidURL):
        raise ConfigError(  # the library's own message may hold the proxy's password
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a proxy that can be used. "
            "Write it as http://HOST:PORT or socks5://HOST:PORT."
        ) from None
    return client


@cache
def _authorities(*_named: str | None) -> Any:
    """Loaded once for each place where they are named, since a batch has many clients."""
    import httpx2

    return httpx2.create_ssl_context()


def network_advice(url: str, error: BaseException) -> str:
    """The next step, as a sentence, after a failure to connect to `url`."""
    said = str(error).lower()
    if "certificate" in said and ("mismatch" in said or "expired" in said):
        return (
            "Its certificate is out of date or for another name: check the address and the clock."
        )
    if "certificate" in said:
        return "If you trust its certificate's authority, name its PEM file in SSL_CERT_FILE."
    if "wrong_version_number" in said or "record layer failure" in said:
        return "It does not speak TLS: try http:// in its address."
    if is_proxied(url):
        return (
            "Check the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or add the host to NO_PROXY."
        )
    if is_loopback(url):
        return "Check that the server is running."
    return "Check the address and your connection."
