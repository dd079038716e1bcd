"""The model that an agent talks to: hosted, on a server of one's own, or embedded."""

import math
import threading
from contextlib import suppress
from dataclasses import replace

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.messages import Prompt, Question, Reply
from react_cli.models.chat import ChatModel
from react_cli.models.embedded import server
from react_cli.models.embedded.server import EmbeddedServer
from react_cli.models.failures import Failure
from react_cli.models.guided import planner, working
from react_cli.models.guided.prompt import EXAMPLE_TOKENS, opening_messages
from react_cli.models.guided.writer import FreeWriter, Writer
from react_cli.models.presets import choose_endpoint

_SMALL_PARAMETERS = 4e9
_PLACEHOLDER = "QUESTION-GOES-HERE"


class ServedModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        endpoint = choose_endpoint(settings)
        self._chat = ChatModel(endpoint, settings)
        self._embedded: EmbeddedServer | None = None
        if endpoint.provider == "local":
            self._embedded = server.EmbeddedServer(endpoint.model, settings)
        self._guided = False
        self._has_snapshot = False
        self._connecting = threading.Lock()

    @property
    def name(self) -> str:
        return self._chat.name

    @property
    def window(self) -> int:
        if not self._guided:
            return self._chat.profile.window

        return self._chat.profile.window - EXAMPLE_TOKENS

    def prepare(self) -> None:
        if self._embedded:
            self._embedded.launch()
            import openai  # noqa: F401  (while the model loads)
        else:
            self._chat.transport.load()

    def connect(self) -> Stream[None]:
        with self._connecting:
            if self._embedded:
                endpoint = yield from self._embedded.start()
                if endpoint != self._chat.endpoint:
                    self._chat, self._has_snapshot = ChatModel(endpoint, self._settings), False
            self._chat.connect()
            if not self._guided:  # asked again each time, since the server may have been down
                self._guided = self._needs_guidance()

    def _needs_guidance(self) -> bool:
        """A small model on llama.cpp or Ollama that was not made for tool calls."""
        if self._settings.protocol != "auto":
            return bool(self._embedded) and self._settings.protocol == "text"
        profile, server, size = self._chat.profile, self._chat.transport, math.inf
        with suppress(Failure, LookupError, TypeError):
            if profile.props and not profile.props["chat_template_caps"].get("supports_tools"):
                size = float(server.beside_api("/v1/models")["data"][0]["meta"]["n_params"])
            elif profile.is_ollama:
                shown = server.beside_api("/api/show", {"model": profile.endpoint.model})
                if "tools" not in shown["capabilities"]:
                    size = float(shown["model_info"]["general.parameter_count"])
        return size < _SMALL_PARAMETERS

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        # The planner sends only text.
        if not (self._guided and prompt.tools) or prompt.question.images:
            yield from self._load_snapshot(prompt)
            return (yield from self._chat.reply(prompt))

        writer = Writer(self._chat) if self._chat.profile.props else FreeWriter(self._chat)
        if working.is_a_word_problem(prompt):
            reply = yield from working.work_out(writer, prompt)
        else:
            yield from self._load_snapshot(prompt)
            reply = yield from planner.Turn(writer, prompt).reply()
        return replace(reply, spent=tuple(writer.spent))

    def _load_snapshot(self, prompt: Prompt) -> Stream[None]:
        if self._embedded and prompt.tools and not self._has_snapshot:
            yield from self._embedded.snapshots.load(
                self._chat.transport, self._fixed_start(prompt)
            )
            self._has_snapshot = True

    def _fixed_start(self, prompt: Prompt) -> str:
        """The prompt's text up to where the first question would begin."""

        # The system text stays out: it may hold the user's words, or a summary of them.
        blank = replace(prompt, system="", messages=[Question(_PLACEHOLDER)], last_turn=False)
        if self._guided:
            request = self._chat.profile.body({"messages": opening_messages(blank)})
        else:
            request = self._chat.request(blank)
        with suppress(Failure):
            text = self._chat.transport.beside_api("/apply-template", request)["prompt"]
            return str(text.partition(_PLACEHOLDER)[0])
        return ""

    def close(self) -> None:
        self._chat.close()
        if self._embedded:
            self._embedded.close()
