"""What we know of one model on one server, and so what we send it. It learns as it goes."""

from dataclasses import replace
from typing import Any

from react_cli.config.endpoint import Endpoint
from react_cli.config.settings import Settings
from react_cli.engine.model import Stream
from react_cli.errors import ContextOverflow, ProviderError
from react_cli.events import Notice
from react_cli.messages import Json
from react_cli.protocols.native import NativeProtocol
from react_cli.protocols.text import TextProtocol
from react_cli.protocols.wire import Completion
from react_cli.providers import counts, quirks
from react_cli.providers.failures import Failure
from react_cli.providers.transport import Transport

_OLLAMA_PORT = ":11434"
_USUAL_WINDOW = 128_000  # assumed until the server says otherwise


class Profile:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.props: Json = {}  # what llama.cpp says of itself, if that is the server
        self.has_called_tools = self._looked = False
        self._key = f"{endpoint.model} at {endpoint.base_url}"
        self._cap = settings.max_tokens
        self._set_quirks(quirks.recall(self._key))

    @property
    def is_ollama(self) -> bool:
        return self.endpoint.provider == "ollama" or _OLLAMA_PORT in self.endpoint.host

    @property
    def window(self) -> int:
        # Ollama cuts the prompt without a word, so we must stay inside its window unprompted.
        stated = self._settings.env.get("OLLAMA_CONTEXT_LENGTH") or ""
        usual = int(stated) if stated.isdecimal() else counts.SILENT_WINDOW
        assumed = usual if self.is_ollama else _USUAL_WINDOW
        return self._settings.context_window or self.quirks.window or assumed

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
            body["messages"] = quirks.without_old_images(body["messages"])
        return {k: v for k, v in body.items() if v is not None and k not in learned.refused}

    def make_room(self, overflow: Failure) -> None:
        """Return if a lower cap may be enough, and otherwise have the engine shrink the prompt."""
        if self._cap and self._cap > (overflow.window or self._cap * 4) // 4:
            self._cap //= 2  # the cap counts towards the limit, even on a one-word prompt
            return
        self._learn(replace(self.quirks, window=overflow.window or self.quirks.window))
        raise ContextOverflow(
            f"The prompt is too large for {self.name}: {overflow.message[:300]} "
            "Shorten the question, or offer fewer tools with --tools."
        ) from overflow

    def was_misheard(self, body: Json, completion: Completion) -> bool:
        """Whether the server dropped the tools without a word. Raises if it cut the prompt."""
        if self.endpoint.preset.hosted or self.props:
            return False
        is_guess = self.window > counts.SILENT_WINDOW and not self._settings.context_window
        if is_guess and counts.cut_the_prompt(body, completion):
            self._learn(replace(self.quirks, window=counts.SILENT_WINDOW))
            raise ContextOverflow(f"{self.name} cuts its prompt short. Raise its context size.")
        may_move = self._settings.protocol == "auto" and not self.has_called_tools
        return may_move and counts.dropped_the_tools(body, completion)

    def adopt(self, adapted: quirks.Quirks, failure: Failure | None) -> Stream[None]:
        if adapted.text_only and not self.quirks.text_only:
            if self._settings.protocol == "native":
                raise ProviderError(
                    f"{self.name} does not take native tool calls ({failure}). "
                    "Leave out --protocol native."
                )
            yield Notice(f"{self.name} does not take native tool calls; moving to text ReAct.")
        self._learn(adapted)

    def _learn(self, learned: quirks.Quirks) -> None:
        if learned != self.quirks:
            self._set_quirks(learned)
            if self.endpoint.provider != "local":  # whose port is new each time
                quirks.remember(self._key, learned)

    def _set_quirks(self, learned: quirks.Quirks) -> None:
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
