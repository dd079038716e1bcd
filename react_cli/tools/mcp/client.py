"""Inside a worker: hold a connection to one MCP server, and put our requests to it."""

import asyncio
import json
import os
import re
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from referencing import Registry

from react_cli.errors import ToolError
from react_cli.files.documents.reader import image_type
from react_cli.messages import Json, ToolSpec, to_json, with_notes
from react_cli.tools.functions import NOT_STARTED, submit
from react_cli.tools.mcp import materials
from react_cli.tools.mcp.connection import connect, explain
from react_cli.tools.results import as_text
from react_cli.tools.schema import compact, free_name, legal_name

_LOG_BYTES, _LOG_LINES = 4000, 5
_DECLARING = {"anyOf", "oneOf", "allOf", "additionalProperties", "unevaluatedProperties"}


class McpServer:
    """It connects when first used, and again whenever the server has died or forgotten us."""

    def __init__(self, config: Json) -> None:
        self._config = config
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._client: Any = None
        self._holding: asyncio.Task[None] | None = None
        self._connecting = asyncio.Lock()
        self._schemas: dict[str, Json] = {}
        self._may_have_changed = False

    def describe(self) -> Json:
        offer: Json = submit(self._use(self._list, only_reads=True)).result()
        return offer

    def call(self, request: Json, wanted: Callable[[], bool]) -> Any:
        if "want" in request:
            return self._fetch(request)

        async def call(client: Any) -> Any:
            if not self._schemas:
                await self._list(client)
            _check(request["args"], self._schemas.get(request["key"], {}))
            if not wanted():
                raise ToolError(NOT_STARTED)
            return await client.call_tool(request["key"], request["args"])

        result = submit(self._use(call)).result()
        if result.is_error:
            raise ToolError(_result_text(result))
        return {"text": _result_text(result), "relist": self._may_have_changed}

    def _fetch(self, request: Json) -> Any:
        try:
            return submit(self._use(partial(materials.fetch, request), only_reads=True)).result()
        except MCPError as error:
            said = f"{self._config['name']} said: {str(error).rstrip('.')}."
            raise ToolError(f"{said} In a chat, /mcp lists what it has.") from None

    async def _use(
        self, work: Callable[[Any], Awaitable[Any]], only_reads: bool = False, again: bool = False
    ) -> Any:
        client = await self._connected()
        try:
            return await work(client)
        except (SessionNotFoundError, ConnectionClosedError) as error:
            self._client = None if self._client is client else self._client
            # A server that does not know our session has not acted on the request.
            if not again and (only_reads or isinstance(error, SessionNotFoundError)):
                return await self._use(work, again=True)
            raise ToolError(
                f"The connection to {self._config['name']} was lost, perhaps after it had acted. "
                f"The next call connects again.{self._last_words()}"
            ) from None

    async def _connected(self) -> Any:
        async with self._connecting:
            if self._client is None:
                if self._holding:
                    self._holding.cancel()
                    await asyncio.wait([self._holding])
                self._log.truncate(0)
                ready = asyncio.get_running_loop().create_future()
                self._holding, self._schemas = asyncio.create_task(self._hold(ready)), {}
                self._client = await ready
            return self._client

    async def _hold(self, ready: "asyncio.Future[Any]") -> None:
        """A client must be entered and left in one task, so this lives as long as it does."""
        try:
            async with connect(self._config, self._log, self._on_message) as client:
                tools = client.server_capabilities.tools
                self._may_have_changed = bool(tools and tools.list_changed)
                ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                reason = explain(error, self._config).rstrip(".")
                ready.set_exception(ToolError(f"cannot connect: {reason}.{self._last_words()}"))
        finally:
            self._client = None

    async def _on_message(self, message: Any) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            self._may_have_changed = True

    def _last_words(self) -> str:
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _LOG_BYTES))
        lines = self._log.read().decode(errors="replace").splitlines()
        # A stack's frames are indented, and would crowd out the line that says what went wrong.
        said = [line for line in lines if re.match(r"\S", line) and re.search(r"\w", line)] or lines
        return f" It said: {' / '.join(said[-_LOG_LINES:])}" if said else ""

    async def _list(self, client: Any) -> Json:
        found, is_cut = await materials.listed(client.list_tools, "tools")
        listed = {each.name: each for each in found}
        self._schemas = {key: each.input_schema for key, each in listed.items()}
        problems = [f"its tools past the first {len(listed)}"] if is_cut else []
        taken = {key for key in listed if key == legal_name(key)}  # these keep their names
        tools = {}
        for key, each in listed.items():
            taken.add(name := key if key == legal_name(key) else free_name(key, taken))
            try:
                tools[key] = vars(self._spec(name, each))
            except (TypeError, AttributeError, RecursionError):
                problems.append(f"{key}: its input schema is not valid")
        return {"tools": tools, "problems": problems, "instructions": client.instructions or ""}

    def _spec(self, name: str, tool: Any) -> ToolSpec:
        # A server's own "read only" hint is a claim. Only the user's config lifts approval.
        approved = self._config["approved"]
        trusted = approved is True or (isinstance(approved, list) and tool.name in approved)
        schema = compact(tool.input_schema)
        declared = dict(schema["properties"] or {})  # raises if it is no mapping
        if not (declared or _DECLARING & schema.keys()):
            schema["additionalProperties"] = True  # as JSON Schema has it when nothing is said
        description = tool.description or ""
        if name != legal_name(tool.name):  # only its own name tells it from its namesakes
            description = f"({tool.name}) {description}".strip()
        return ToolSpec(name, description, schema, confirm=not trusted)


def _check(args: Json, schema: Json) -> None:
    problem = None
    with suppress(Exception):  # a schema that we cannot apply is left to its server
        checker = validators.validator_for(schema, Draft202012Validator)
        # With an empty registry, a reference to a web address is never fetched.
        problem = best_match(checker(schema, registry=Registry()).iter_errors(args))
    if problem:
        place = ".".join(map(str, problem.absolute_path))
        said = ": ".join(filter(None, (place, problem.message[:300])))
        raise ToolError(f"Bad arguments: {said}.")


def _result_text(result: Any) -> str:
    parts, notes = [], []
    for block in result.content:
        held = getattr(block, "resource", block)
        if block.type == "resource_link":
            about = (block.title or block.name, block.description, str(block.uri))
            parts.append(" - ".join(filter(None, about)))
        elif hasattr(held, "text"):
            parts.append(held.text)
        elif image := _image_in(held):
            parts.append(as_text(image))
        else:
            what = filter(None, (block.type, held.mime_type, str(getattr(held, "uri", ""))))
            notes.append(
                f"Only text and pictures are passed on, so this was left out: {' '.join(what)}."
            )
    data = result.structured_content
    if data is not None and not _repeats(parts, data):
        parts.append(to_json(data))
    return with_notes(as_text("\n".join(parts)), notes)


def _image_in(held: Any) -> bytes | None:
    with suppress(ValueError):
        if image_type(data := materials.bytes_of(held)):
            return data
    return None


def _repeats(texts: list[str], data: Any) -> bool:
    """Whether the structured result is only the text again, as servers are advised to send it."""

    def read(text: str) -> Any:
        with suppress(ValueError):
            return json.loads(text)
        return text

    values = list(map(read, texts))
    forms = [*values, *texts, values, texts] if texts else []
    return data in forms or data in [{"result": form} for form in forms]
