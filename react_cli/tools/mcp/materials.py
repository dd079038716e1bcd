"""Inside a worker: read an MCP server's resources and prompts, as plain JSON."""

import base64
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError
from mcp_types import METHOD_NOT_FOUND

from react_cli.errors import ToolError
from react_cli.messages import Json

_MOST_PAGES = 50
_MOST_MB = 50


async def fetch(request: Json, client: Any) -> Any:
    if request["want"] == "resource":
        if not (contents := (await client.read_resource(request["uri"])).contents):
            raise ToolError("the server gave nothing for it.")
        return [_part(each.uri, each) for each in contents]
    if request["want"] == "prompt":
        prompt = await client.get_prompt(request["name"], request["arguments"])
        return _flattened(request["name"], prompt.messages)
    kinds = ["prompts"] if request["want"] == "prompts" else ["resources", "resource_templates"]
    lists = [await listed(getattr(client, f"list_{kind}"), kind) for kind in kinds]
    items = [each.model_dump(exclude_none=True) for found, _ in lists for each in found]
    return {"items": items, "is_cut": any(is_cut for _, is_cut in lists)}


async def listed(list_page: Callable[..., Awaitable[Any]], kind: str) -> tuple[list[Any], bool]:
    """All that a server has of a kind, and whether there were pages left over."""
    items, cursor = [], None
    for _ in range(_MOST_PAGES):
        try:
            page = await list_page(cursor=cursor)
        except MCPError as error:
            if error.code == METHOD_NOT_FOUND:
                return [], False
            raise
        items += getattr(page, kind)
        if not (cursor := page.next_cursor):
            break
    return items, bool(cursor)


def bytes_of(held: Any) -> bytes:
    """What a resource or an image holds."""
    if hasattr(held, "text"):
        return bytes(held.text.encode(errors="replace"))
    return base64.b64decode(held.blob if hasattr(held, "blob") else held.data)


def _part(name: str, held: Any) -> Json:
    try:
        data = bytes_of(held)
    except ValueError:
        raise ToolError(f"the server sent {name} damaged: it is not base64.") from None
    if len(data) > _MOST_MB * 1_000_000:
        raise ToolError(f"{name} is over the limit of {_MOST_MB} MB. Ask for a part of it.")
    return {"name": name, "data": base64.b64encode(data).decode()}


def _flattened(name: str, messages: list[Any]) -> Json:
    """A prompt as one question. If it is a dialogue, each text says whose it is."""
    texts, parts, notes = [], [], []
    is_dialogue = any(message.role != "user" for message in messages)
    for message in messages:
        block, speaker = message.content, f"{message.role.title()}: " if is_dialogue else ""
        if block.type == "text":
            texts.append(speaker + block.text)
        elif block.type == "resource_link":
            texts.append(f"{speaker}{block.name} - {block.uri}")
        elif block.type == "resource":
            parts.append(_part(block.resource.uri, block.resource))
        elif block.type == "image":
            parts.append(_part(name, block))
        else:
            notes.append(f"The prompt's {block.type} was left out.")
    if not (text := "\n\n".join(texts).strip()) and not parts:
        raise ToolError("the server gave a prompt with no text or image.")
    return {"text": text, "parts": parts, "notes": notes}
