"""Anthropic's Messages API. Its OpenAI-compatible one has no prompt caching."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from react_cli.messages import Json

PATH = "/messages"
_USUAL_CAP = 16_000  # the API wants one
_CACHED = {"cache_control": {"type": "ephemeral"}}


def request(chat: Json) -> Json:
    """The system text is cached for later questions, and the whole prompt for the next step."""
    system, *said = chat["messages"]
    messages: list[Json] = []
    for message in said:
        role = "assistant" if message["role"] == "assistant" else "user"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _blocks(message)
    body: Json = {key: chat[key] for key in ("model", "stream", "temperature") if key in chat}
    body |= {"max_tokens": chat.get("max_tokens", _USUAL_CAP), "messages": messages} | _CACHED
    body["system"] = [{"type": "text", "text": system["content"]} | _CACHED]
    if "tools" in chat:
        functions = (tool["function"] for tool in chat["tools"])
        body["tools"] = [
            {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
            for f in functions
        ]
    if "tool_choice" in chat:
        body["tool_choice"] = {"type": chat["tool_choice"]}
    return body


def _blocks(message: Json) -> Iterator[Json]:
    content = message["content"] or ""
    if message["role"] == "tool":
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
        return
    yield from message.get("thinking_blocks", ())
    parts: list[Any] = content if isinstance(content, list) else [{"type": "text", "text": content}]
    for part in parts:
        if part["type"] == "image_url":
            kind, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
            yield {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
        elif part["text"].strip():  # a blank block is refused
            yield part
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        yield {"type": "tool_use", "id": call["id"], "name": name, "input": arguments}


def chunks(events: Iterable[Json]) -> Iterator[Json]:
    block: Json = {}  # the one that is being written
    counts: Json = {}
    for event in events:
        change, delta = event.get("delta") or {}, {}
        match event.get("type"), change.get("type"):
            case "message_start", _:
                counts = event["message"].get("usage") or {}
            case "content_block_start", _:
                block = event["content_block"]
                if block["type"] == "tool_use":
                    call = {"id": block["id"], "function": {"name": block["name"]}}
                    delta = {"tool_calls": [call | {"index": event["index"]}]}
            case _, "text_delta":
                delta = {"content": change["text"]}
            case _, "input_json_delta":
                function = {"arguments": change["partial_json"]}
                delta = {"tool_calls": [{"index": event["index"], "function": function}]}
            case _, "thinking_delta":
                block["thinking"] += change["thinking"]
                delta = {"reasoning": change["thinking"]}
            case _, "signature_delta":
                block["signature"] = change["signature"]
            case "content_block_stop", _ if block["type"].endswith("thinking"):
                delta = {"thinking_blocks": [block]}
            case "message_delta", _:
                counts |= {name: n for name, n in (event.get("usage") or {}).items() if n}
                yield {"choices": [{"finish_reason": change["stop_reason"]}]} | _usage(counts)
            case "error", _:
                yield event
        yield {"choices": [{"delta": delta}]}


def _usage(counts: Json) -> Json:
    """Anthropic counts cached tokens apart from the rest of the prompt."""
    details = {
        "cached_tokens": counts.get("cache_read_input_tokens") or 0,
        "cache_write_tokens": counts.get("cache_creation_input_tokens") or 0,
    }
    usage = {
        "prompt_tokens": counts.get("input_tokens", 0) + sum(details.values()),
        "completion_tokens": counts.get("output_tokens"),
        "prompt_tokens_details": details,
    }
    return {"usage": usage}
