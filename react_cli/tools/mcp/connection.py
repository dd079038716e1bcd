"""Reach one MCP server through the SDK: as a child process, over HTTP, or over the older SSE."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import IO, Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client import oauth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from react_cli.errors import ToolError
from react_cli.files.http import is_proxied, network_advice
from react_cli.files.storage import folder
from react_cli.messages import Json
from react_cli.tools.functions import describe_error

_CLIENT_NAME = "react"
# The SDK gives a server little but PATH and HOME. It needs these to reach the network as we do.
_NETWORK = re.compile(
    r"(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE"
)


@asynccontextmanager
async def connect(
    config: Json, log: IO[bytes] | None, on_message: Any, auth: Any = None
) -> AsyncIterator[Client]:
    """`log` takes the server's stderr. Without `auth`, a sign-in that was saved is used."""

    async def enter(transport: Any) -> Client:
        # Whatever a tool gave is worth showing, even if it breaks the tool's own output schema.
        client = Client(
            transport, message_handler=on_message, validate_tool_results=False, cache=None
        )
        return await stack.enter_async_context(client)

    async with AsyncExitStack() as stack:
        if not (url := config.get("url")):
            env = {name: value for name, value in os.environ.items() if _NETWORK.fullmatch(name)}
            given = {key: config[key] for key in ("command", "args", "cwd")}
            server = StdioServerParameters(**given, env=env | config["env"])
            yield await enter(stdio_client(server, errlog=log))  # type: ignore[arg-type]
            return
        if not auth and "authorization" not in map(str.lower, config["headers"]):
            auth = oauth.OAuthApp(_CLIENT_NAME, store=_tokens()).auth(url, user_id="local")
        statuses: list[int] = []

        async def note(response: httpx2.Response) -> None:
            statuses.append(response.status_code)

        def http(**_: Any) -> httpx2.AsyncClient:
            return httpx2.AsyncClient(
                headers=config["headers"],
                auth=auth,
                timeout=None,
                verify=httpx2.create_ssl_context(),
                trust_env=is_proxied(url),
                event_hooks={"response": [note]},
            )

        client = None
        if not config["sse"]:
            try:
                session = await stack.enter_async_context(http())
                client = await enter(streamable_http_client(url, http_client=session))
            except* MCPError:
                # These are how the protocol says that a server may speak only the older transport.
                if statuses and statuses[-1] >= 400 and statuses[-1] not in (400, 404, 405):
                    raise ToolError(f"it answered HTTP {statuses[-1]}") from None
                if not statuses or statuses[-1] < 400:
                    raise
        yield client or await enter(sse_client(url, httpx_client_factory=http))  # type: ignore[arg-type]


def explain(error: BaseException, config: Json) -> str:
    """Why a server could not be reached, and what to do."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error.__cause__, oauth.OAuthError):
        error = error.__cause__
    if isinstance(error, oauth.AuthorizationRequiredError):
        return (
            f"it needs you to sign in. Run `react tools login {config['name']}`, "
            'or give it a token in "headers"'
        )
    if isinstance(error, httpx2.HTTPStatusError):  # its own words hold the address, and any token
        return f"it answered HTTP {error.response.status_code}"
    if isinstance(error, httpx2.TransportError):
        return f"{describe_error(error)}. {network_advice(config['url'], error)}"
    if isinstance(error, FileNotFoundError):
        return f"{error.filename or config.get('command')} was not found. Check its path"
    return str(error) if isinstance(error, ToolError | MCPError) else describe_error(error)


async def sign_in(config: Json) -> None:
    """Connect once with the user's browser at hand. The tokens are kept for later runs."""
    try:
        async with connect(
            config, None, None, oauth.BrowserAuth(_CLIENT_NAME, store=_tokens())
        ) as client:
            await client.list_tools()
    except Exception as error:
        raise ToolError(f"Cannot sign in to {config['name']}: {explain(error, config)}") from error


def _tokens() -> oauth.FileOAuthStore:
    return oauth.FileOAuthStore(folder("data") / "mcp", encryption_key=None)
