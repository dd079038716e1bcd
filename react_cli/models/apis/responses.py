"""OpenAI's Responses API, for the models that take tools nowhere else."""

from collections.abc import Iterable, Iterator

from react_cli.messages import Json

PATH = "/responses"
_AS_THEY_ARE = ("model", "stream", "temperature", "tool_choice", "reasoning")


def request(chat: Json) -> Json:
    body: Json = {key: chat[key] for key in _AS_THEY_ARE if key in chat}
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
    # The model's own items go back whole: reasoning with its summary, a message with its phase.
    yield from (own := message.get("output_items", ()))
    if isinstance(content, list):
        content = [
            {"type": "input_text", "text": part["text"]}
            if part["type"] == "text"
            else {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
            for part in content
        ]
    if content and not any(item["type"] == "message" for item in own):
        yield {"role": message["role"], "content": content}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def chunks(events: Iterable[Json]) -> Iterator[Json]:
    text_is = "content"
    for event in events:
        item, response = event.get("item") or {}, event.get("response") or {}
        delta: Json = {}
        match event.get("type"), item.get("type"):
            case "response.output_item.added", "message":
                text_is = "reasoning" if item.get("phase") == "commentary" else "content"
            case "response.output_text.delta" | "response.refusal.delta", _:
                delta = {text_is: event["delta"]}
            case "response.reasoning_summary_text.delta", _:
                delta = {"reasoning": event["delta"]}
            case "response.reasoning_summary_text.done", _:
                delta = {"reasoning": "\n\n"}
            case "response.function_call_arguments.delta" | "response.reasoning_text.delta", _:
                delta = {"preview": event["delta"]}  # of an item that comes whole later
            case "response.output_item.done", "reasoning" | "message":
                delta = {"output_items": [item]}
            case "response.output_item.done", "function_call":
                function = {"name": item["name"], "arguments": item["arguments"]}
                delta = {"tool_calls": [{"id": item["call_id"], "function": function}]}
            case "response.completed" | "response.incomplete" as kind, _:
                yield _ending(response, complete=kind == "response.completed")
            case "response.failed" | "error", _:
                yield {"error": response.get("error") or event}
            case None, _:
                yield event
        yield {"choices": [{"delta": delta}]}


def _ending(response: Json, complete: bool) -> Json:
    usage = response.get("usage") or {}
    filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
    finish = "stop" if complete else "content_filter" if filtered else "length"
    return {
        "choices": [{"finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
        },
    }
