"""Inside a worker: hold a connection to one MCP server, and describe or call its tools."""

import asyncio
import json
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import Any

from react_cli.errors import ToolError
from react_cli.messages import Json, ToolSpec
from react_cli.tools.functions import describe_error, submit
from react_cli.tools.schema import compact, legal_name

_MOST_PAGES = 50


class McpServer:
    def __init__(self, config: Json) -> None:
        self._config = config
        connected: Future[Any] = Future()
        self._holding = submit(self._hold(connected))
        self._client = connected.result()

    async def _hold(self, connected: "Future[Any]") -> None:
        """The client must be entered and left in one task, so that task lives as long as we do."""
        try:
            async with AsyncExitStack() as stack:
                from mcp import Client

                client = Client(await self._transport(stack))
                connected.set_result(await stack.enter_async_context(client))
                await asyncio.Event().wait()
        except ModuleNotFoundError:
            hint = 'MCP needs its extra: run pip install ".[mcp]" in the checkout'
            connected.set_exception(ToolError(hint))
        except Exception as error:
            if not connected.done():
                connected.set_exception(ToolError(f"cannot connect: {describe_error(error)}"))

    async def _transport(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp import StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        config = self._config
        if "url" not in config:
            known = {key: config[key] for key in ("command", "args", "env", "cwd") if key in config}
            return StdioServerParameters(**known)
        http = httpx2.AsyncClient(headers=config.get("headers"), timeout=None)
        await stack.enter_async_context(http)
        return streamable_http_client(config["url"], http_client=http)

    def describe(self) -> Json:
        tools, cursor = {}, None
        approved = self._config.get("autoApprove", False)
        for _ in range(_MOST_PAGES):
            page = submit(self._client.list_tools(cursor=cursor)).result()
            for each in page.tools:
                # A server's own "read only" hint is a claim. Only the user's config lifts approval.
                trusted = approved is True or (isinstance(approved, list) and each.name in approved)
                name, schema = legal_name(each.name), compact(each.input_schema)
                spec = ToolSpec(name, each.description or "", schema, confirm=not trusted)
                tools[each.name] = vars(spec)
            if not (cursor := page.next_cursor):
                break
        return {"tools": tools, "problems": []}

    def call(self, key: str, args: Json, typed: list[str]) -> str:
        result = submit(self._client.call_tool(key, args)).result()
        text = "\n".join(map(_block_text, result.content))
        text = text or json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise ToolError(text)
        return text


def _block_text(block: Any) -> str:
    held = getattr(block, "resource", block)
    return str(getattr(held, "text", None) or f"[{block.type} {getattr(held, 'uri', '')}]")
