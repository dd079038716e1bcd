"""What one model on one server refuses or needs: learned from its errors, and remembered."""

import re
from dataclasses import dataclass, fields, replace

from react_cli.files import read_cache, write_cache
from react_cli.messages import Json
from react_cli.providers.failures import Failure

_FILE = "learned.json"
_CAPS = ("max_tokens", "max_completion_tokens")
_OPTIONAL = (
    *("stream_options", "temperature", "tool_choice", "reasoning_effort"),
    *("reasoning_content", "reasoning_details", "chat_template_kwargs", "grammar"),
)
_NO_TOOLS = re.compile(
    r"(not support|n't support|unsupported|unrecognized|unknown|extra_forbidden|no endpoints found)"
    r".{0,60}\b(tools?|function.calling)\b"
    r"|\b(tools?|function.calling)\b.{0,60}(not supported|unsupported|not permitted|not enabled)"
    r"|--jinja|--enable-auto-tool-choice"
)


@dataclass(frozen=True)
class Quirks:
    text_only: bool = False
    refused: tuple[str, ...] = ()  # parameters and echoed fields to leave out
    needs: tuple[str, ...] = ()  # fields that every assistant message must carry
    cap_name: str | None = None
    reasoning_effort: str | None = None
    responses_api: bool = False
    window: int | None = None
    server: str | None = None  # "llama.cpp" or "other", once we have looked

    def learned(self) -> Json:
        return {name: value for name, value in vars(self).items() if value}


def recall(key: str) -> Quirks:
    noted = read_cache(_FILE).get(key, {})
    known = {field.name for field in fields(Quirks)} & noted.keys()
    return Quirks(**{n: tuple(v) if isinstance(v := noted[n], list) else v for n in known})  # type: ignore[arg-type]


def remember(key: str, quirks: Quirks) -> None:
    write_cache(_FILE, read_cache(_FILE) | {key: quirks.learned()})


def everything_learned() -> Json:
    return read_cache(_FILE)


def forget_everything() -> None:
    write_cache(_FILE, {})


def without_old_images(messages: list[Json]) -> list[Json]:
    """So that a picture in an earlier turn does not end the conversation for a blind model."""
    latest = max(at for at, message in enumerate(messages) if message["role"] == "user")
    return [
        m | {"content": m["content"][0]["text"]}
        if at < latest and isinstance(m["content"], list)
        else m
        for at, m in enumerate(messages)
    ]


def adapt(quirks: Quirks, failure: Failure, sent: Json) -> Quirks:
    """The quirks under which the request might pass. Unchanged if the error teaches nothing."""
    words = f"{failure.param} {failure.words}"

    def refuse(name: str) -> Quirks:
        return replace(quirks, refused=tuple(dict.fromkeys((*quirks.refused, name))))

    def need(name: str) -> Quirks:
        return replace(quirks, needs=tuple(dict.fromkeys((*quirks.needs, name))))

    if failure.is_bad_generation:
        forced = "tool_choice" in sent and "tool choice is none" in words
        return refuse("tool_choice") if forced else quirks
    if failure.status not in (None, 400, 404, 422, 500, 501):
        return quirks
    if "tools" in sent and "function tools with reasoning_effort" in words:
        if sent.get("reasoning_effort") == "none" or "reasoning_effort" in quirks.refused:
            return replace(quirks, responses_api=True)
        return replace(quirks, reasoning_effort="none")
    if quirks.reasoning_effort and re.search("reasoning.effort", words):
        return replace(quirks, responses_api=True)  # it needs "none" for tools, and refuses it
    if re.search(r"only (supported|available) .{0,12}v1/responses", words):
        return replace(quirks, responses_api=True)
    if "must be passed back" in words:
        return need("reasoning_content")
    if "thought_signature" in words:
        return need("thought_signature")
    if "tools" in sent and (failure.param == "tools" or _NO_TOOLS.search(words)):
        too_many_or_bad = re.search("invalid schema|too long|maximum", words)
        return quirks if too_many_or_bad else replace(quirks, text_only=True)
    if failure.is_overflow:
        return quirks
    for cap, other in (_CAPS, _CAPS[::-1]):
        if cap in sent and cap in words:
            return refuse("cap") if quirks.cap_name else replace(quirks, cap_name=other)
    has_old_images = without_old_images(sent["messages"]) != sent["messages"]
    if has_old_images and re.search("image|vision|multimodal|must be a string", words):
        return refuse("old_images")
    words = words.replace("not support thinking", "reasoning_effort")
    for name in _OPTIONAL:
        was_sent = name in sent or any(name in message for message in sent["messages"])
        if was_sent and name in words:
            return refuse(name)
    return quirks
