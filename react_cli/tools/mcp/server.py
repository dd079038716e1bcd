"""Our side as an MCP server: the protocol on stdio, in its current and its handshake revisions."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from react_cli import __version__
from react_cli.messages import Decision, ToolCall, ToolResult, ToolSpec

_WATCH_SECONDS = 1
_AT_ONCE = 32
_MOST_UNANSWERED = 1000
_YES_OR_NO = {"type": "object", "properties": {}}  # a form with no fields: accepting it is the yes
_ANSWER = "approval"
_CANNOT_ASK = (
    "it needs approval, and this client cannot ask for it. "
    "The user can start `react serve` with --allow {tool}"
)

Confirm = Callable[[str], Decision]  # given the question for the user


class Offer(Protocol):
    """What is served. These may block, and are called on any thread."""

    def specs(self, afresh: bool = False) -> list[ToolSpec]: ...

    def run(self, call: ToolCall, confirm: Confirm, cancelled: threading.Event) -> ToolResult: ...


class ToolServer:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._changes = InMemorySubscriptionBus()
        self._old_client: ServerSession | None = None  # is told of changes without subscribing
        self._unanswered: dict[str, str] = {}  # questions, by the token that went with each
        # Apart from the default pool of threads, which reads and writes the protocol.
        self._threads = anyio.CapacityLimiter(_AT_ONCE)

    async def serve(self) -> None:
        """Until the client closes our input."""
        server: Server[Any] = Server(
            "react",
            version=__version__,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._changes),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(self._announce_changes, self._offer.specs())
            await server.run(incoming, outgoing, options)
            tasks.cancel_scope.cancel()

    async def _announce_changes(self, known: list[ToolSpec]) -> None:
        while True:
            await anyio.sleep(_WATCH_SECONDS)
            before, known = known, await self._specs(afresh=False)
            if known != before:
                await self._changes.publish(ToolsListChanged())
                if self._old_client:
                    await self._old_client.send_tool_list_changed()

    async def _specs(self, afresh: bool) -> list[ToolSpec]:
        return await anyio.to_thread.run_sync(self._offer.specs, afresh, abandon_on_cancel=True)

    async def _list(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._old_client = context.session
        return types.ListToolsResult(tools=list(map(_described, await self._specs(afresh=True))))

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """No thread waits for the user: a call that needs their answer is tried again with it."""
        asked = self._unanswered.pop(params.request_state or "", None)
        answer: object = (params.input_responses or {}).get(_ANSWER)
        unasked: list[str] = []

        def confirm(question: str) -> Decision:
            if not _can_ask(context.session):
                return Decision(run=False, reason=_CANNOT_ASK.format(tool=params.name))
            if question == asked and isinstance(answer, types.ElicitResult):
                return Decision(run=answer.action == "accept")
            unasked.append(question)
            return Decision(run=False)

        while True:
            result = await self._run(ToolCall(params.name, params.arguments or {}), confirm)
            if not unasked:
                return _reported(result)
            asked = unasked.pop()
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._input_required(asked)
            answer = types.ElicitResult(action="cancel")
            with suppress(MCPError):
                answer = await context.session.elicit_form(asked, _YES_OR_NO, context.request_id)

    async def _run(self, call: ToolCall, confirm: Confirm) -> ToolResult:
        cancelled = threading.Event()
        try:
            return await anyio.to_thread.run_sync(
                lambda: self._offer.run(call, confirm, cancelled),
                abandon_on_cancel=True,
                limiter=self._threads,
            )
        finally:
            cancelled.set()

    def _input_required(self, question: str) -> types.InputRequiredResult:
        """The token makes an answer count once, and only for the question that was put."""
        self._unanswered[token := secrets.token_urlsafe()] = question
        if len(self._unanswered) > _MOST_UNANSWERED:
            del self._unanswered[next(iter(self._unanswered))]
        form = types.ElicitRequestFormParams(message=question, requested_schema=_YES_OR_NO)
        return types.InputRequiredResult(
            input_requests={_ANSWER: types.ElicitRequest(params=form)}, request_state=token
        )


def _can_ask(session: ServerSession) -> bool:
    """A client that names no way of asking means forms."""
    ways = session.client_capabilities.elicitation if session.client_capabilities else None
    return ways is not None and (ways.form is not None or ways.url is None)


def _described(spec: ToolSpec) -> types.Tool:
    tool = types.Tool(name=spec.name, description=spec.description, input_schema=spec.parameters)
    if spec.confirm:
        tool.description = f"{spec.description}\n\nNeeds the user's approval.".strip()
        tool.annotations = types.ToolAnnotations(read_only_hint=False, destructive_hint=True)
    return tool


def _reported(result: ToolResult) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=result.observation)]
    for url in filter(None, result.images.values()):
        kind, _, data = url.removeprefix("data:").partition(";base64,")
        content.append(types.ImageContent(data=data, mime_type=kind))
    return types.CallToolResult(content=content, is_error=not result.ok)
