"""How much a model can be sent: what its server states, what it refused, and what it cut."""

import re
import sys
from contextlib import suppress

from react_cli.config.settings import Settings
from react_cli.engine.seams import estimate_tokens
from react_cli.errors import ContextOverflow
from react_cli.messages import Json, to_json
from react_cli.models.failures import Failure
from react_cli.models.protocols.wire import Completion
from react_cli.models.transport import Transport

_USUAL = 128_000
_OLLAMAS_USUAL = 4096
_NEARLY_FULL = 0.9
_WITH_REPLY = 1.2  # a window, as a multiple of the prompt that it holds
_DIGITS = re.compile("[0-9]+")
# Where a server says how large a window each model is loaded with: the route, list and field.
_STATED_AT = {
    "ollama": ("/api/ps", "models", "context_length"),
    "lmstudio": ("/api/v0/models", "data", "loaded_context_length"),
    "vllm": ("/v1/models", "data", "max_model_len"),
}


class Window:
    def __init__(self, name: str, settings: Settings, known: int) -> None:
        self._name, self._settings = name, settings
        self._known = known  # from a preset or an error
        self.stated = 0  # by the server, just now
        self._cuts_silently = False
        # Our count is a guess, so these come down until a prompt fits.
        self._below_refused = self._below_dense = sys.maxsize
        self._refusals = 0

    @property
    def tokens(self) -> int:
        """As `estimate_tokens` counts them."""
        return min(self._real, self._below_refused, self._below_dense)

    @property
    def _real(self) -> int:
        certain = [size for size in (self._settings.context_window, self.stated) if size]
        return min(certain, default=self._known or _USUAL)

    def ask(self, server: Transport, kind: str, model: str) -> None:
        """Before each question, since a model may be loaded again with another window."""
        self._below_dense, self._refusals = sys.maxsize, 0
        if kind not in _STATED_AT:
            return
        self.stated = _stated(server, kind, model)
        self._cuts_silently = kind != "vllm"
        if kind == "ollama" and not self.stated:
            with suppress(Failure):  # with no prompt this only loads it, as the question would
                server.beside_api("/api/generate", {"model": model}, self._settings.timeout)
                self.stated = _stated(server, kind, model)
            configured = self._settings.env.get("OLLAMA_CONTEXT_LENGTH") or ""
            self._known = int(configured) if configured.isdecimal() else _OLLAMAS_USUAL

    def check_before(self, body: Json) -> None:
        """Raise if a server that gives no warning would cut this prompt.

        Many models spend a token on each digit, four times what the usual estimate allows.
        """
        if not self._cuts_silently:
            return
        texts = _texts(body)
        size = prompt_tokens(body)
        extra = [_extra_for_digits(text) for text in texts]
        excess = size + sum(extra) - self._real * _NEARLY_FULL
        if excess > 0 and sum(extra) > self._real * (1 - _NEARLY_FULL) / 2:
            most, text = max(zip(extra, texts, strict=True))
            density = 1 + most / estimate_tokens(text)
            with_reply = (size - excess / density) * _WITH_REPLY
            self._below_dense = int(min(with_reply, self.tokens * _NEARLY_FULL))
            raise self._overflow(f"it takes {self._real:,} tokens.")

    def check_after(self, body: Json, size: int, completion: Completion) -> None:
        """Raise if far more was sent than was counted, and the count is what a 4k window holds."""
        counted = _counted_prompt(completion)
        is_guess = not (self.stated or self._settings.context_window)
        could_be_cut = _OLLAMAS_USUAL / 8 < counted <= _OLLAMAS_USUAL < self._real
        too_many = max(_OLLAMAS_USUAL * 1.1, counted * 1.5)
        # Its size in bytes settles most cases, without a count of the whole history at each step.
        if is_guess and could_be_cut and size / 3 > too_many and prompt_tokens(body) > too_many:
            self._known, self._cuts_silently = _OLLAMAS_USUAL, True
            raise ContextOverflow(f"{self._name} cuts its prompt short. Raise its context size.")

    def refused(self, body: Json, failure: Failure) -> ContextOverflow:
        """Come down, and return the error that has the engine shrink the prompt."""
        self._refusals += 1  # each takes a larger step, since our count may be far too low
        size = int(min(prompt_tokens(body), self._below_refused) * max(0.5, 0.9**self._refusals))
        self._below_refused = min(size, failure.limit or size)
        return self._overflow(failure.message[:300])

    def _overflow(self, why: str) -> ContextOverflow:
        return ContextOverflow(
            f"The prompt is too large for {self._name}: {why} "
            "Shorten the question, or offer fewer tools with --tools."
        )


def _stated(server: Transport, kind: str, model: str) -> int:
    route, listing, field = _STATED_AT[kind]
    names = {model.lower(), f"{model.lower()}:latest"}
    with suppress(Failure, LookupError, TypeError, ValueError, AttributeError):
        for entry in server.beside_api(route)[listing]:
            if names & {str(entry.get(key)).lower() for key in ("name", "model", "id")}:
                return int(entry[field])
    return 0


def prompt_tokens(body: Json) -> int:
    return 5 * len(body["messages"]) + sum(map(estimate_tokens, _texts(body)))


def reply_tokens(completion: Completion) -> int:
    calls = "".join(call.name + call.arguments for call in completion.calls)
    return estimate_tokens(completion.reasoning + completion.text + calls)


def dropped_the_tools(body: Json, completion: Completion) -> bool:
    """The server's count is about right for the messages alone."""
    messages, counted = prompt_tokens({"messages": body["messages"]}), _counted_prompt(completion)
    tools = prompt_tokens(body) - messages
    is_near = 0.6 * messages <= counted <= min(1.4 * messages, messages + tools / 3)
    return is_near and tools >= 60 and tools > messages / 2


def _texts(body: Json) -> list[str]:
    texts = [to_json(body["tools"])] if "tools" in body else []
    for message in body["messages"]:
        content = message["content"]
        text = content[0]["text"] if isinstance(content, list) else content or ""
        texts.append(f"{text}{message.get('tool_calls', '')}")
    return texts


def _extra_for_digits(text: str) -> int:
    """A token for each digit, and one for what parts it from the next, less what was allowed."""
    return sum(len(run) + 1 for run in _DIGITS.findall(text)) * 3 // 4


def _counted_prompt(completion: Completion) -> int:
    """The prompt's count, or 0 from a server that miscounts even its own reply."""
    counted, written = completion.usage.get("completion_tokens") or 0, reply_tokens(completion)
    believable = written / 2 - 2 <= counted <= written * 2 + 2
    return int(completion.usage.get("prompt_tokens") or 0) if believable else 0
