"""What one model on one server refuses or needs: guessed from an error, and kept once it worked."""

import re
from dataclasses import dataclass, fields, replace

from react_cli.files.storage import read_cache, write_cache
from react_cli.messages import Json
from react_cli.models.failures import Failure
from react_cli.models.protocols.wire import TOOL_IMAGES

_FILE = "learned.json"
CAP_NAMES = ("max_tokens", "max_completion_tokens")
# What a request can do without, and the words by which an error names it.
_OPTIONAL = {
    **{name: name for name in ("stream_options", "temperature", "tool_choice", "grammar")},
    **{name: name for name in ("reasoning_content", "reasoning_details", "chat_template_kwargs")},
    "cache_control": "cache_control",
    "reasoning_effort": "reasoning_effort|not support thinking",
    "reasoning": "reasoning.summar",
    "thinking_blocks": r"thinking\W{0,2}block",
}
_NO_TOOLS = re.compile(
    r"(not support|n't support|unsupported|unrecognized|unknown|extra_forbidden|no endpoints found)"
    r".{0,60}\b(tools?|function.calling)\b"
    r"|\b(tools?|function.calling)\b.{0,60}(not supported|unsupported|not permitted|not enabled)"
    r"|--jinja|--enable-auto-tool-choice"
)
_UNKNOWN = re.compile(
    r"unsupported|not support|deprecated|only the default|unknown|unrecognized|unexpected"
    r"|extra_forbidden|not permitted"
)
_OUT_OF_RANGE = re.compile(
    r"range|between|too (large|high|low|small)|(less|greater|more) than|at (most|least)"
    r"|m(ax|in)imum|exceed|[<>]"
)


@dataclass(frozen=True)
class Quirks:
    text_only: bool = False
    refused: tuple[str, ...] = ()  # parameters and echoed fields to leave out
    unsuited: tuple[str, ...] = ()  # likewise, but only this value was refused: never saved
    needs: tuple[str, ...] = ()  # fields that every assistant message must carry
    cap_name: str = ""
    reasoning_effort: str = ""
    responses_api: bool = False
    window: int = 0
    server: str = ""  # "llama.cpp", "ollama" or "other", once we have looked

    @property
    def left_out(self) -> tuple[str, ...]:
        return self.refused + self.unsuited

    def learned(self) -> Json:
        return {name: value for name, value in vars(self).items() if value and name != "unsuited"}


def recall(key: str) -> Quirks:
    return _from_record(read_cache(_FILE).get(key))


def remember(key: str, quirks: Quirks) -> None:
    write_cache(_FILE, everything_learned() | {key: quirks.learned()})


def everything_learned() -> dict[str, Json]:
    learned = {key: _from_record(noted).learned() for key, noted in read_cache(_FILE).items()}
    return {key: facts for key, facts in learned.items() if facts}


def forget_everything() -> None:
    write_cache(_FILE, {})


def _from_record(noted: object) -> Quirks:
    """Whatever is not of the shape that we write is forgotten, and learned again if need be."""
    facts: Json = {}
    for field in fields(Quirks):
        value = noted.get(field.name) if isinstance(noted, dict) else None
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            value = tuple(value)
        if type(value) is type(field.default):
            facts[field.name] = value
    quirks = Quirks(**facts)
    return replace(
        quirks,
        refused=tuple(name for name in quirks.refused if name in (*_OPTIONAL, "cap")),
        cap_name=quirks.cap_name if quirks.cap_name in CAP_NAMES else "",
        window=max(0, quirks.window),
    )


def adapt(quirks: Quirks, failure: Failure, sent: Json) -> Quirks:
    """The quirks under which the request might pass. Unchanged if the error teaches nothing."""
    words = f"{failure.param} {failure.words}"
    is_about_the_name = bool(_UNKNOWN.search(words)) and not _OUT_OF_RANGE.search(words)

    def add(field: str, name: str) -> Quirks:
        names: Json = {field: tuple(dict.fromkeys((*getattr(quirks, field), name)))}
        return replace(quirks, **names)

    if failure.is_bad_generation:
        forced = "tool_choice" in sent and "tool choice is none" in words
        return add("refused", "tool_choice") if forced else quirks
    if not failure.is_about_the_request or failure.is_overflow:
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
        return add("needs", "reasoning_content")
    if "thought_signature" in words:
        return add("needs", "thought_signature")
    if "tools" in sent and (failure.param == "tools" or _NO_TOOLS.search(words)):
        too_many_or_bad = re.search("invalid schema|too long|maximum", words)
        return quirks if too_many_or_bad else replace(quirks, text_only=True)
    for cap, other in (CAP_NAMES, CAP_NAMES[::-1]):
        if cap in sent and (cap in words or "max_output_tokens" in words):
            if _OUT_OF_RANGE.search(words):
                return add("unsuited", "cap")
            if not quirks.cap_name:
                return replace(quirks, cap_name=other)
            return add("refused" if is_about_the_name else "unsuited", "cap")
    has_old_images = without_old_images(sent["messages"]) != sent["messages"]
    if has_old_images and re.search("image|vision|multimodal|must be a string", words):
        return add("unsuited", "old_images")
    for name, naming in _OPTIONAL.items():
        was_sent = name in sent or any(name in message for message in sent["messages"])
        if was_sent and re.search(naming, words):
            varies = name in ("temperature", "thinking_blocks")
            return add("unsuited" if varies and not is_about_the_name else "refused", name)
    return quirks


def without_old_images(messages: list[Json]) -> list[Json]:
    """So that a tool's picture, or an earlier turn's, does not stop a blind model."""
    latest = max(at for at, message in enumerate(messages) if message["role"] == "user")
    kept: list[Json] = []
    for at, message in enumerate(messages):
        parts = message["content"] if isinstance(message["content"], list) else []
        text = "\n".join(part["text"] for part in parts if part["type"] == "text")
        if parts and (at < latest or TOOL_IMAGES in text):
            text = f"{text.replace(TOOL_IMAGES, '')}\n[An image was left out here.]".lstrip()
            message = message | {"content": text}
        kept.append(message)
    return kept
