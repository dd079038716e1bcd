"""OpenAI's Responses API, translated to and from the Chat Completions shapes that we use."""

from collections.abc import Iterator

from react_cli.messages import Json


def request(chat: Json) -> Json:
    body: Json = {
        key: chat[key] for key in ("model", "stream", "temperature", "tool_choice") if key in chat
    }
    body |= {"store": False, "include": ["reasoning.encrypted_content"]}
    body["input"] = [item for message in chat["messages"] for item in _items(message)]
    if "tools" in chat:
        body["tools"] = [
            {"type": "function", "strict": False} | t["function"] for t in chat["tools"]
        ]
    if cap := chat.get("max_completion_tokens") or chat.get("max_tokens"):
        body["max_output_tokens"] = cap
    return body


def _items(message: Json) -> Iterator[Json]:
    content = message["content"]
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": content,
        }
        return
    yield from message.get("reasoning_items", ())
    if isinstance(content, list):
        content = [
            {"type": "input_text", "text": part["text"]}
            if part["type"] == "text"
            else {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
            for part in content
        ]
    if content:
        yield {"role": message["role"], "content": content}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def chunk(event: Json) -> Json:
    item, response = event.get("item") or {}, event.get("response") or {}
    delta: Json = {}
    match event.get("type"), item.get("type"):
        case "response.output_text.delta" | "response.refusal.delta", _:
            delta = {"content": event["delta"]}
        case "response.reasoning_summary_text.delta", _:
            delta = {"reasoning": event["delta"]}
        case "response.output_item.done", "reasoning":
            delta = {"reasoning_items": [item]}
        case "response.output_item.done", "function_call":
            function = {"name": item["name"], "arguments": item["arguments"]}
            delta = {"tool_calls": [{"id": item["call_id"], "function": function}]}
        case "response.completed" | "response.incomplete" as kind, _:
            usage = response.get("usage") or {}
            return {
                "choices": [{"finish_reason": "stop" if kind.endswith("d") else "length"}],
                "usage": {
                    "prompt_tokens": usage.get("input_tokens"),
                    "completion_tokens": usage.get("output_tokens"),
                    "prompt_tokens_details": usage.get("input_tokens_details"),
                },
            }
        case "response.failed" | "error", _:
            return {"error": response.get("error") or event}
        case None, _:
            return event
    return {"choices": [{"delta": delta}]}
