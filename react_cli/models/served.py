"""The model that an agent talks to: hosted, on a server of one's own, or embedded."""

import math
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.events import Event, Notice
from react_cli.messages import Json, Prompt, Reply
from react_cli.models.chat import ChatModel
from react_cli.models.failures import Failure
from react_cli.models.presets import choose_endpoint

if TYPE_CHECKING:
    from react_cli.models.embedded.server import EmbeddedServer

_SMALL_PARAMETERS = 5e9  # takes in the "4B" models, which are a little over


class ServedModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        endpoint = choose_endpoint(settings)
        self._chat = ChatModel(endpoint, settings)
        self._embedded: EmbeddedServer | None = None
        if endpoint.provider == "local":
            from react_cli.models.embedded import server  # a hosted model needs none of it

            self._embedded = server.EmbeddedServer(endpoint.model, settings)
        self.guided = False
        self._unsaid = settings.server_notice
        self._connecting = threading.Lock()

    @property
    def name(self) -> str:
        return self._chat.name

    @property
    def window(self) -> int:
        return self._chat.profile.window

    def prepare(self) -> None:
        if self._embedded:
            self._embedded.launch()
            import httpx2  # noqa: F401  (while the model loads)
        else:
            self._chat.transport.load()

    def connect(self) -> Stream[None]:
        if notice := self._unsaid:
            self._unsaid = ""
            yield Notice(notice, warning=True)
        with self._connecting:
            if self._embedded:
                endpoint = yield from self._embedded.start()
                if endpoint != self._chat.endpoint:
                    self._chat = ChatModel(endpoint, self._settings)
            self._chat.connect()
            if not self.guided:  # asked again each time, since the server may have been down
                self.guided = self._needs_guidance()

    def _needs_guidance(self) -> bool:
        """Whether this is the embedded model, or a small one on llama.cpp or Ollama."""
        if self._embedded:
            return self._settings.protocol != "native"
        profile, server, size = self._chat.profile, self._chat.transport, math.inf
        if self._settings.protocol == "auto":
            with suppress(Failure, LookupError, TypeError):
                if profile.props:
                    size = float(server.beside_api("/v1/models")["data"][0]["meta"]["n_params"])
                elif profile.is_ollama:
                    shown = server.beside_api("/api/show", {"model": profile.endpoint.model})
                    size = float(shown["model_info"]["general.parameter_count"])
        return size < _SMALL_PARAMETERS

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        if not self.guided or prompt.question.images:  # guidance sends only text
            return self._chat.reply(prompt)
        from react_cli.models.guided.step import GuidedStep  # loads the readers of files
        from react_cli.models.guided.writer import Writer

        return GuidedStep(Writer(self._chat, self._preload), prompt).reply()

    def system_text(self, prompt: Prompt) -> str:
        """The system message as it is sent. Under guidance, only the user's part of it."""
        if self.guided:
            return prompt.system
        return str(self._chat.request(prompt)["messages"][0]["content"])

    def _preload(self, start: Json) -> Iterator[Event]:
        if self._embedded:
            yield from self._embedded.snapshots.load(self._chat.transport, start)

    def close(self) -> None:
        self._chat.close()
        if self._embedded:
            self._embedded.close()
