"""What one model on one server refuses or needs, learned from its errors, and so what we send."""

import re
import sys
from dataclasses import dataclass, fields, replace
from typing import Any

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.errors import ContextOverflow, ProviderError
from react_cli.events import Notice
from react_cli.files.storage import read_cache, write_cache
from react_cli.messages import Json
from react_cli.models import usage
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint
from react_cli.models.protocols.native import NativeProtocol
from react_cli.models.protocols.text import TextProtocol
from react_cli.models.protocols.wire import Completion
from react_cli.models.transport import Transport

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
_OLLAMA_PORT = ":11434"
_USUAL_WINDOW = 128_000  # assumed until the server says otherwise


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


class Profile:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.props: Json = {}  # what llama.cpp says of itself, if that is the server
        self.has_called_tools = self._looked = False
        self._key = f"{endpoint.model} at {endpoint.base_url}"
        self._cap = settings.max_tokens
        self._refused_size = (
            sys.maxsize
        )  # comes down with each overflow, since our count is a guess
        self._set_quirks(recall(self._key))

    @property
    def is_ollama(self) -> bool:
        return self.endpoint.provider == "ollama" or _OLLAMA_PORT in self.endpoint.host

    @property
    def window(self) -> int:
        # Ollama cuts the prompt without a word, so we must stay inside its window unprompted.
        stated = self._settings.env.get("OLLAMA_CONTEXT_LENGTH") or ""
        usual = int(stated) if stated.isdecimal() else usage.SILENT_WINDOW
        assumed = usual if self.is_ollama else _USUAL_WINDOW
        return min(
            self._settings.context_window or self.quirks.window or assumed, self._refused_size
        )

    def look_at(self, server: Transport) -> None:
        """Ask a server of one's own what it is. llama.cpp may have changed its model since."""
        may_be_llama = self.endpoint.provider in ("", "llamacpp", "local")
        if self._looked or not may_be_llama or self.quirks.server == "other":
            return
        try:
            props = server.beside_api("/props")
        except Failure as failure:
            if failure.broken == "unreachable" or failure.status in (401, 503):
                return  # the request proper will say what is wrong
            props = None
        self._looked = True
        if not (isinstance(props, dict) and "chat_template_caps" in props):
            self._learn(replace(self.quirks, server="other"))
            return
        self.props = props
        text_only = props["chat_template_caps"].get("supports_tools") is False
        window = props.get("default_generation_settings", {}).get("n_ctx") or self.quirks.window
        self._learn(replace(self.quirks, server="llama.cpp", text_only=text_only, window=window))

    def body(self, request: Json) -> Json:
        preset, learned = self.endpoint.preset, self.quirks
        usual_effort = (
            preset.default_effort if self.endpoint.model == preset.default_model else None
        )
        optional: dict[str, Any] = {
            "temperature": self._settings.temperature,
            "reasoning_effort": learned.reasoning_effort or usual_effort,
            learned.cap_name or preset.cap_name: None if "cap" in learned.refused else self._cap,
            # Groq sends its counts unasked, and refuses fields that it does not know.
            "stream_options": None if self.endpoint.provider == "groq" else {"include_usage": True},
        }
        if self.endpoint.provider == "local":
            optional["chat_template_kwargs"] = {"enable_thinking": False}
        body: Json = {"model": self.endpoint.model, "stream": True} | optional | request
        if "old_images" in learned.refused:
            body["messages"] = without_old_images(body["messages"])
        return {k: v for k, v in body.items() if v is not None and k not in learned.refused}

    def make_room(self, overflow: Failure, sent: Json) -> None:
        """Return if a lower cap may be enough, and otherwise have the engine shrink the prompt."""
        if self._cap and self._cap > (overflow.window or self._cap * 4) // 4:
            self._cap //= 2  # the cap counts towards the limit, even on a one-word prompt
            return
        size = usage.message_tokens(sent) + usage.tool_tokens(sent)
        self._refused_size = int(min(size, self._refused_size) * 0.9)
        self._learn(replace(self.quirks, window=overflow.window or self.quirks.window))
        raise ContextOverflow(
            f"The prompt is too large for {self.name}: {overflow.message[:300]} "
            "Shorten the question, or offer fewer tools with --tools."
        ) from overflow

    def was_misheard(self, body: Json, completion: Completion) -> bool:
        """Whether the server dropped the tools without a word. Raises if it cut the prompt."""
        if self.endpoint.preset.hosted or self.props:
            return False
        is_guess = self.window > usage.SILENT_WINDOW and not self._settings.context_window
        if is_guess and usage.cut_the_prompt(body, completion):
            self._learn(replace(self.quirks, window=usage.SILENT_WINDOW))
            raise ContextOverflow(f"{self.name} cuts its prompt short. Raise its context size.")
        may_move = self._settings.protocol == "auto" and not self.has_called_tools
        return may_move and usage.dropped_the_tools(body, completion)

    def adopt(self, adapted: Quirks, failure: Failure | None) -> Stream[None]:
        if adapted.text_only and not self.quirks.text_only:
            if self._settings.protocol == "native":
                raise ProviderError(
                    f"{self.name} does not take native tool calls ({failure}). "
                    "Leave out --protocol native."
                )
            yield Notice(f"{self.name} does not take native tool calls; moving to text ReAct.")
        self._learn(adapted)

    def _learn(self, learned: Quirks) -> None:
        if learned != self.quirks:
            self._set_quirks(learned)
            if self.endpoint.provider != "local":  # whose port is new each time
                remember(self._key, learned)

    def _set_quirks(self, learned: Quirks) -> None:
        self.quirks, chosen = learned, self._settings.protocol
        self.protocol: TextProtocol | NativeProtocol
        if chosen == "text" or (chosen == "auto" and learned.text_only):
            self.protocol = TextProtocol(
                with_example=not self.endpoint.preset.hosted,
                with_grammar=learned.server == "llama.cpp" and learned.text_only,
            )
        else:
            needs = (*self.endpoint.preset.needs, *learned.needs)
            self.protocol = NativeProtocol(self._key, needs, learned.refused)
