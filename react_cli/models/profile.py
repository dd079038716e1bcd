"""All that we know of one model on one server, and so what a request to it holds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from react_cli.config.settings import Settings
from react_cli.errors import ConfigError, ProviderError
from react_cli.messages import Json, Reply
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint
from react_cli.models.protocols.native import NativeProtocol
from react_cli.models.protocols.text import TextProtocol
from react_cli.models.protocols.wire import Completion
from react_cli.models.quirks import CAP_NAMES, Quirks, recall, remember, without_old_images
from react_cli.models.transport import Transport
from react_cli.models.window import Window, dropped_the_tools

_USUAL_PORTS = {"11434": "ollama", "1234": "lmstudio"}
# Temperature 0 makes calls repeatable, but reasoning models loop at it, as their makers warn.
_TEMPERATURES = {
    r"qwen-?[3-9]|qwq|deepseek-r1|openthinker": 0.6,
    r"gemini|gpt-oss|claude|deepseek|magistral|kimi|glm|minimax|nemotron|think|reason": None,
}


class Profile:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        if taken := settings.options.keys() & {"model", "messages", "tools", "stream"}:
            raise ConfigError(f"{min(taken)} is for react itself to set. Leave that option out.")
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.props: Json = {}  # what llama.cpp says of itself, if that is the server
        self._has_called_tools = self._has_reasoned = self._looked = False
        self._key = f"{endpoint.model} at {endpoint.base_url}"
        self._cap = settings.max_tokens or endpoint.preset.default_cap
        self._is_default = endpoint.model == endpoint.preset.default_model
        self._proved = recall(self._key)
        self._set_quirks(self._proved)
        usual = endpoint.preset.default_window if self._is_default else 0
        self.room = Window(self.name, settings, self.quirks.window or usual)

    @property
    def window(self) -> int:
        return self.room.tokens

    @property
    def is_ollama(self) -> bool:
        return self._server == "ollama"

    @property
    def _server(self) -> str:
        by_port = _USUAL_PORTS.get(self.endpoint.host.rpartition(":")[2])
        return self.endpoint.provider or by_port or self.quirks.server

    def look_at(self, server: Transport) -> None:
        """Ask a server of one's own what it is, and how large its window."""
        may_be_llama = self.endpoint.provider in ("", "llamacpp", "local")
        if may_be_llama and not self._looked and self.quirks.server not in ("other", "ollama"):
            self._identify(server)
        self.room.ask(server, self._server, self.endpoint.model)

    def _identify(self, server: Transport) -> None:
        """llama.cpp is asked in every run, since it may have changed its model."""
        try:
            props = _own_route(server, "/props")
            caps = props.get("chat_template_caps")
            is_ollama = not caps and "models" in _own_route(server, "/api/ps")
        except Failure:
            return  # the request proper will say what is wrong
        self._looked = True
        if isinstance(caps, dict):
            self.props = props
            self.room.stated = props.get("default_generation_settings", {}).get("n_ctx") or 0
            self._learn(server="llama.cpp", text_only=caps.get("supports_tools") is False)
        else:
            self._learn(server="ollama" if is_ollama else "other")

    def body(self, request: Json) -> Json:
        endpoint, quirks = self.endpoint, self.quirks
        usual_effort = endpoint.preset.default_effort if self._is_default else None
        options, left_out = self._settings.options, quirks.left_out
        cap = None if "cap" in left_out or options.keys() & CAP_NAMES else self._cap
        optional: dict[str, Any] = {
            "temperature": self._temperature,
            "reasoning_effort": quirks.reasoning_effort or usual_effort,
            quirks.cap_name or endpoint.preset.cap_name: cap,
            # Groq sends its counts unasked, and refuses fields that it does not know.
            "stream_options": None if endpoint.provider == "groq" else {"include_usage": True},
        }
        if quirks.responses_api:
            effort = options.get("reasoning_effort")
            optional["reasoning"] = {"summary": "auto"} | ({"effort": effort} if effort else {})
        if endpoint.provider == "local":
            optional["chat_template_kwargs"] = {"enable_thinking": False}
        if endpoint.provider == "openrouter" and "claude" in endpoint.model:
            optional["cache_control"] = {"type": "ephemeral"}  # the others cache unasked
        body: Json = {"model": endpoint.model, "stream": True} | optional | options | request
        if "old_images" in left_out:
            body["messages"] = without_old_images(body["messages"])
        return {k: v for k, v in body.items() if v is not None and k not in left_out}

    def options_in(self, body: Json) -> Json:
        """The user's options, for an API of another form, less those that it names otherwise."""
        names = self._settings.options.keys() - {*CAP_NAMES, "reasoning_effort"}
        return {name: value for name, value in body.items() if name in names}

    @property
    def _temperature(self) -> float | None:
        """None leaves it to the server."""
        if self._settings.temperature is not None or self.endpoint.provider == "local":
            return self._settings.temperature or 0
        usual = None if self._has_reasoned or self.quirks.responses_api else 0
        name = self.endpoint.model.lower()
        return next((t for family, t in _TEMPERATURES.items() if re.search(family, name)), usual)

    def warnings(self) -> Iterator[str]:
        """What the user asked for and this server does not get."""
        left_out, settings = self.quirks.left_out, self._settings
        if "temperature" in left_out and settings.temperature is not None:
            yield f"{self.name} refuses temperature {settings.temperature:g}, and uses its own."
        for name in sorted(settings.options.keys() & left_out):
            yield f"{self.name} refuses the option {name}, which is now left out."
        if settings.max_tokens and "cap" in left_out:
            yield f"{self.name} refuses an output limit of {settings.max_tokens}, and uses its own."
        elif settings.max_tokens and self._cap != settings.max_tokens:
            yield f"The output limit was lowered to {self._cap} tokens to fit {self.name}."
        if "old_images" in left_out:
            yield f"{self.name} refused a tool's or an earlier turn's image, so it is left out."
        if self.protocol.native and self.quirks.text_only and self.props:
            yield f"The server will hide the tools from {self.name}. Leave out --protocol native."

    def make_room(self, overflow: Failure, sent: Json) -> None:
        """Return if a lower cap may be enough, and otherwise have the engine shrink the prompt."""
        # The cap counts towards the limit, even on a one-word prompt.
        if self._cap and overflow.limit and self._cap > overflow.limit // 4:
            self._cap = max(min(self._cap, overflow.limit) // 2, overflow.limit // 4)
            return
        if overflow.window:
            self._learn(window=overflow.window)
        raise self.room.refused(sent, overflow) from overflow

    def was_misheard(self, body: Json, size: int, completion: Completion, reply: Reply) -> bool:
        """Whether the server dropped the tools without a word. Raises if it cut the prompt."""
        self._has_called_tools |= bool(reply.calls) and self.protocol.native
        self._has_reasoned |= bool(completion.reasoning) or completion.text.startswith("<think")
        if self.endpoint.preset.hosted or self.props:
            return False
        self.room.check_after(body, size, completion)
        may_move = self._settings.protocol == "auto" and not self._has_called_tools
        return may_move and dropped_the_tools(body, completion)

    def try_out(self, guess: Quirks, failure: Failure | None = None) -> None:
        if guess.text_only and not self.quirks.text_only and self._settings.protocol == "native":
            raise ProviderError(
                f"{self.name} does not take native tool calls ({failure}). "
                "Leave out --protocol native."
            )
        self._set_quirks(guess)

    def confirm(self) -> None:
        """A request passed, so what was guessed for it is a fact."""
        if self.quirks != self._proved:
            self._learn(**vars(self.quirks))

    def take_back(self) -> None:
        self._set_quirks(self._proved)

    def _learn(self, **facts: Any) -> None:
        before, self._proved = self._proved, replace(self._proved, **facts)
        if (quirks := replace(self.quirks, **facts)) != self.quirks:
            self._set_quirks(quirks)
        # The embedded server's port is new each time.
        if self._proved != before and self.endpoint.provider != "local":
            remember(self._key, self._proved)

    def _set_quirks(self, quirks: Quirks) -> None:
        self.quirks, chosen, endpoint = quirks, self._settings.protocol, self.endpoint
        self.protocol: TextProtocol | NativeProtocol
        if chosen == "text" or (chosen == "auto" and quirks.text_only):
            self.protocol = TextProtocol(
                with_example=not endpoint.preset.hosted,
                with_grammar=quirks.server == "llama.cpp" and quirks.text_only,
            )
        else:
            needs = (*endpoint.preset.needs, *quirks.needs)
            is_gemini = endpoint.provider == "gemini" or "gemini" in endpoint.model.lower()
            self.protocol = NativeProtocol(self._key, needs, quirks.left_out, is_gemini)


def _own_route(server: Transport, path: str) -> Json:
    """Empty if the server has no such route. Raises if it is too soon to tell."""
    try:
        said = server.beside_api(path)
    except Failure as failure:
        if failure.broken in ("unreachable", "stalled") or failure.status in (401, 429, 503):
            raise
        return {}
    return said if isinstance(said, dict) else {}
