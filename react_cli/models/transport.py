"""Send a request and read its reply: plain dicts out, plain dicts back.

OpenAI and Groq are reached through their SDKs, and every other server through httpx2 alone, which
loads far sooner. Of an SDK we use the low-level call: its typed helpers walk the whole history on
every request, and its retries and its keep-alives cannot be seen.
"""

import gc
import json
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from react_cli import __version__
from react_cli.files.http import client_for, network_advice
from react_cli.messages import Json
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint
from react_cli.tools.threads import Lane, in_background

_CONNECT_SECONDS = 10
_MOST_EVENT_BYTES = 32_000_000


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._base_url = endpoint.base_url.rstrip("/")
        self._client: Any = None
        self._loading = threading.Lock()
        self.bytes_sent = 0  # in the last streamed request
        self._lane = Lane()
        self._draining: Future[Any] | None = None

    def load(self) -> None:
        with self._loading, _collection_paused():
            self._client = self._client or self._make_client()

    def stream(self, path: str, body: Json, timeout: float | None) -> Generator[Any]:
        """The chunks of a streamed reply, with {} for a keep-alive. Closing it hangs up."""
        self.load()
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":"), default=str)
        data = content.encode(errors="replace")
        self.bytes_sent = len(data)
        limits = self._http.Timeout(timeout, connect=_CONNECT_SECONDS)
        with self._translated():
            response = self._post(path, data, limits)
            with ExitStack() as hang_up:
                hang_up.callback(response.close)
                _raise_if_refused(response)
                kind = response.headers.get("content-type", "")
                if "html" in kind:
                    raise Failure("it sent a web page", status=200)
                # JSON is an error, or comes from a server that does not stream.
                read = _whole_body if "application/json" in kind else _events
                yield from read(pieces := response.iter_bytes())
                # Only a body read to its end leaves its connection fit for the next request. Some
                # servers linger after their last event, so we wait for none, and keep only one.
                if not response.is_closed and (not self._draining or self._draining.done()):
                    hang_up.pop_all()
                    self._draining = in_background(partial(deque, pieces, 0), self._lane.start)

    def beside_api(self, path: str, body: Json | None = None, timeout: float | None = 3) -> Any:
        """Call one of a server's own routes, which stand next to /v1."""
        self.load()
        method, url = "GET" if body is None else "POST", self._base_url.removesuffix("/v1") + path
        with self._translated():
            response = self._client.request(method, url, json=body, timeout=timeout)
            _raise_if_refused(response)
            return response.json()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _make_client(self) -> Any:
        self._http = import_module("httpx2")
        headers = {"User-Agent": f"react-cli/{__version__}", "Content-Type": "application/json"}
        return client_for(self._base_url, headers=headers | self._endpoint.headers)

    def _post(self, path: str, content: bytes, timeout: Any) -> Any:
        """The response, with its body still unread."""
        url = self._base_url + path
        request = self._client.build_request("POST", url, content=content, timeout=timeout)
        return self._client.send(request, stream=True)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        http = self._http
        try:
            yield
        except (http.ConnectError, http.ConnectTimeout, http.ProxyError) as error:
            advice = network_advice(self._base_url, error)
            raise Failure(str(error), broken="unreachable", advice=advice) from error
        except http.HTTPError as error:
            stalled = isinstance(error, http.TimeoutException)
            raise Failure(str(error), broken="stalled" if stalled else "dropped") from error
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Failure("its reply was not JSON", broken="dropped") from error


class SdkTransport(Transport):
    """The SDK adds its own headers, such as OpenAI's organisation and project."""

    def _make_client(self) -> Any:
        is_groq = self._endpoint.provider == "groq"
        self._sdk = _import_sdk("groq" if is_groq else "openai")
        self._http = import_module("httpx" if is_groq else "httpx2")
        self._prefix = "/openai/v1" if is_groq else ""
        client = client_for(self._base_url, self._http)
        self._service = (self._sdk.Groq if is_groq else self._sdk.OpenAI)(
            api_key=self._endpoint.key,
            base_url=self._base_url.removesuffix(self._prefix),
            max_retries=0,
            http_client=client,
        )
        return client

    def _post(self, path: str, content: bytes, timeout: Any) -> Any:
        try:
            return self._service.post(
                self._prefix + path,
                content=content,
                cast_to=object,
                stream=True,
                stream_cls=self._sdk.Stream[object],
                options={"timeout": timeout},
            ).response
        except self._sdk.APIStatusError as error:
            return error.response
        except self._sdk.APIConnectionError as error:
            if isinstance(cause := error.__cause__, self._http.HTTPError):
                raise cause from None
            raise self._http.ConnectError(str(cause or error)) from error  # such as from SOCKS


def transport_for(endpoint: Endpoint) -> Transport:
    return (SdkTransport if endpoint.provider in ("openai", "groq") else Transport)(endpoint)


def _raise_if_refused(response: Any) -> None:
    if response.is_success:
        return
    body = response.read().decode(errors="replace")
    with suppress(ValueError):
        body = json.loads(body)
    if response.is_redirect:  # never followed, since the key would go along
        body = f"it redirects to {response.headers.get('location')}"
    raise Failure(body, response.status_code, response.headers)


def _events(pieces: Iterable[bytes]) -> Iterator[Any]:
    """Server-sent events. The libraries' own readers swallow keep-alives, which we must time."""
    data: list[bytes] = []
    for line in _lines(pieces):
        if line is None:
            yield {}
        elif line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif not line and data:
            event, data = b"\n".join(data), []
            if event.startswith(b"[DONE]"):
                return
            yield json.loads(event or b"{}")


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes | None]:
    """Whole lines, with None after each piece and a blank line at the end."""
    unfinished = bytearray()
    for piece in pieces:
        ended, newline, rest = piece.rpartition(b"\n")
        if newline:
            yield from bytes(unfinished + ended + newline).splitlines()
            unfinished.clear()
        _extend(unfinished, rest)
        yield None
    yield from (*bytes(unfinished).splitlines(), b"")


def _whole_body(pieces: Iterable[bytes]) -> Iterator[Any]:
    body = bytearray()
    for piece in pieces:
        _extend(body, piece)
        yield {}
    yield json.loads(body)


def _extend(held: bytearray, piece: bytes) -> None:
    held += piece
    if len(held) > _MOST_EVENT_BYTES:
        raise Failure(f"it sent over {_MOST_EVENT_BYTES // 10**6} MB in one piece", status=200)


def _import_sdk(name: str) -> Any:
    return import_module(name)


# CPython maps and unmaps a block of its frame stack each time a call crosses a block's edge, which
# an SDK's deep imports do thousands of times. One huge frame gets them a block with room to spare,
# and saves a tenth of a question's time on OpenAI.
_import_sdk.__code__ = _import_sdk.__code__.replace(co_stacksize=70_000)


@contextmanager
def _collection_paused() -> Iterator[None]:
    """An import makes many objects and no garbage, and looking for some is slow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
