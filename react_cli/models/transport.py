"""The SDKs, used through their low-level calls: plain dicts out, plain dicts back.

Their typed helpers walk the whole history on every request, and their retries cannot be seen.
"""

import gc
import json
import os
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from react_cli.messages import Json
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint

_CONNECT_SECONDS = 10


@contextmanager
def _collection_paused() -> Iterator[None]:
    """An SDK's import makes many objects and no garbage, and looking for some is slow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._is_groq = endpoint.provider == "groq"
        self._client: Any = None
        self._loading = threading.Lock()

    def load(self) -> None:
        with self._loading:
            if self._client is None:
                with _collection_paused():
                    self._sdk = import_module("groq" if self._is_groq else "openai")
                    self._http = import_module("httpx" if self._is_groq else "httpx2")
                    self._client = self._make_client()

    def _make_client(self) -> Any:
        import ssl

        endpoint = self._endpoint
        # Loading the certificate store takes a tenth of a second, and plain HTTP has no use for it.
        plain = endpoint.base_url.startswith("http://")
        http = self._sdk.DefaultHttpxClient(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
            trust_env=not endpoint.host.startswith(("127.", "localhost", "[::1]")),
            follow_redirects=False,
        )
        # The SDK would otherwise take OpenAI's key and headers from the environment, for any host.
        headers: dict[str, Any] = {}
        if endpoint.provider not in ("openai", "groq"):
            ambient = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in ambient]
            headers = dict.fromkeys(
                ["OpenAI-Organization", "OpenAI-Project", *names], self._sdk.omit
            )
        headers["Authorization"] = f"Bearer {endpoint.key or 'none'}"
        make = self._sdk.Groq if self._is_groq else self._sdk.OpenAI
        return make(
            api_key=endpoint.key or "none",
            base_url=endpoint.base_url.rstrip("/").removesuffix("/openai/v1" * self._is_groq),
            max_retries=0,
            default_headers=headers,
            http_client=http,
        )

    def stream(self, path: str, body: Json, timeout: float | None) -> Generator[Json]:
        """The chunks of a streamed reply. Closing the iterator hangs up."""
        from pydantic_core import to_json

        self.load()
        with self._translated(connected=False):
            stream = self._client.post(
                "/openai/v1" * self._is_groq + path,
                content=to_json(body),
                cast_to=object,
                stream=True,
                stream_cls=self._sdk.Stream[object],
                options={"timeout": self._http.Timeout(timeout, connect=_CONNECT_SECONDS)},
            )
        with stream, self._translated(connected=True):
            kind = stream.response.headers.get("content-type", "")
            if "html" in kind:
                raise Failure("it sent a web page", status=200)
            if "application/json" in kind:  # an error, or a server that does not stream
                yield json.loads(stream.response.read())
            else:
                yield from stream

    def beside_api(self, path: str, body: Json | None = None, timeout: float | None = 3) -> Any:
        """Call one of llama.cpp's own routes, which stand next to /v1."""
        self.load()
        url = self._endpoint.base_url.rstrip("/").removesuffix("/v1") + path
        with self._translated(connected=False):
            if body is None:
                return self._client.get(url, cast_to=object, options={"timeout": timeout})
            return self._client.post(url, body=body, cast_to=object, options={"timeout": timeout})

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    @contextmanager
    def _translated(self, connected: bool) -> Iterator[None]:
        sdk, http = self._sdk, self._http
        try:
            yield
        except sdk.APIStatusError as error:
            raise Failure(error.body, error.status_code, error.response.headers) from error
        except (sdk.APIConnectionError, http.HTTPError) as error:
            cause = error if isinstance(error, http.HTTPError) else error.__cause__ or error
            if not connected and isinstance(cause, http.ConnectError | http.ConnectTimeout):
                raise Failure(str(cause), broken="unreachable") from error
            stalled = isinstance(cause, http.TimeoutException)
            raise Failure(str(cause), broken="stalled" if stalled else "dropped") from error
        except sdk.APIError as error:
            raise Failure(error.body) from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Failure("its reply was not JSON", broken="dropped") from error
