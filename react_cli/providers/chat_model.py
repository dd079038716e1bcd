"""A model behind an OpenAI-compatible API."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from react_cli.config.endpoint import Endpoint
from react_cli.config.settings import Settings
from react_cli.engine.model import Stream
from react_cli.errors import ContextOverflow, ProviderError
from react_cli.events import Delta, Notice
from react_cli.messages import Json, Prompt, Reply, Spend
from react_cli.protocols.native import NativeProtocol
from react_cli.protocols.text import TextProtocol
from react_cli.protocols.wire import Completion
from react_cli.providers import counts, quirks, responses
from react_cli.providers.assembler import Assembler
from react_cli.providers.failures import Failure
from react_cli.providers.retries import Retries
from react_cli.providers.transport import Transport
from react_cli.replies.calls import Catalogue
from react_cli.replies.live import LiveReply
from react_cli.replies.reader import read_reply

_OLLAMA_PORT = ":11434"
_USUAL_WINDOW = 128_000  # assumed until the server says otherwise


class ChatModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.transport = Transport(endpoint)
        self.props: Json = {}  # what llama.cpp says of itself, if that is the server
        self._key = f"{endpoint.model} at {endpoint.base_url}"
        self._has_called_tools = self._looked = False
        self._cap = settings.max_tokens
        self._set_quirks(quirks.recall(self._key))

    @property
    def window(self) -> int:
        # Ollama cuts the prompt without a word, so we must stay inside its window unprompted.
        ollama = self.endpoint.provider == "ollama" or _OLLAMA_PORT in self.endpoint.host
        stated = self._settings.env.get("OLLAMA_CONTEXT_LENGTH") or ""
        usual = int(stated) if stated.isdecimal() else counts.SILENT_WINDOW
        assumed = usual if ollama else _USUAL_WINDOW
        return self._settings.context_window or self._quirks.window or assumed

    def prepare(self) -> None:
        self.transport.load()

    def connect(self) -> None:
        """Ask a server of one's own what it is. llama.cpp may have changed its model since."""
        self.prepare()
        may_be_llama = self.endpoint.provider in ("", "llamacpp", "local")
        if may_be_llama and not self._looked and self._quirks.server != "other":
            self._look_at_server()

    def _look_at_server(self) -> None:
        try:
            props = self.transport.beside_api("/props")
        except Failure as failure:
            if failure.broken == "unreachable" or failure.status in (401, 503):
                return  # the request proper will say what is wrong
            props = None
        self._looked = True
        if not (isinstance(props, dict) and "chat_template_caps" in props):
            self._learn(replace(self._quirks, server="other"))
            return
        self.props = props
        text_only = props["chat_template_caps"].get("supports_tools") is False
        window = props.get("default_generation_settings", {}).get("n_ctx") or self._quirks.window
        self._learn(replace(self._quirks, server="llama.cpp", text_only=text_only, window=window))

    def close(self) -> None:
        self.transport.close()

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        if self._protocol.native and self._quirks.text_only and self.props and prompt.tools:
            warning = (
                f"The server will hide the tools from {self.name}. Leave out --protocol native."
            )
            yield Notice(warning, warning=True)
        tools = Catalogue(prompt.tools)
        retries = self.retries()
        spent: list[Spend] = []
        while True:
            protocol, body = self._protocol, self.body(self.request(prompt))
            try:
                completion = yield from self.complete(
                    body, retries, LiveReply(tools, protocol.native)
                )
            except Failure as failure:
                if (adapted := quirks.adapt(self._quirks, failure, body)) != self._quirks:
                    yield from self._adopt(adapted, failure)
                elif failure.is_bad_generation:
                    return _recover(failure, tools)
                else:
                    yield from self.recover(failure, retries)
                continue
            spent.append(self.spend(body, completion))
            if completion.finish == "content_filter":
                raise ProviderError(
                    f"{self.name} filtered its reply. Put the question another way."
                )
            reply = protocol.read(completion, tools)
            self._has_called_tools |= bool(reply.calls) and protocol.native
            if self._was_misheard(body, completion):
                yield from self._adopt(replace(self._quirks, text_only=True), None)
                continue
            if completion.finish == "length" and reply.answer:
                yield Notice("The answer was cut off at the model's output limit.", warning=True)
            if completion.reasoning.strip() and not reply.thought:
                echo = reply.echo | {"thought_is_reasoning": True}
                reply = replace(reply, thought=completion.reasoning.strip(), echo=echo)
            return replace(reply, spent=tuple(spent))

    def request(self, prompt: Prompt) -> Json:
        return self._protocol.request(prompt)

    def retries(self) -> Retries:
        embedded = self.endpoint.provider == "local"
        return Retries(self.endpoint, None if embedded else self._settings.timeout)

    def recover(self, failure: Failure, retries: Retries) -> Stream[None]:
        """Return once the request is worth sending again, or raise."""
        if not failure.is_overflow:
            yield from retries.wait_or_give_up(failure)
        elif self._cap and self._cap > (failure.window or self._cap * 4) // 4:
            self._cap //= 2  # the cap counts towards the limit, even on a one-word prompt
        else:
            self._learn(replace(self._quirks, window=failure.window or self._quirks.window))
            raise ContextOverflow(
                f"The prompt is too large for {self.name}: {failure.message[:300]} "
                "Shorten the question, or offer fewer tools with --tools."
            ) from failure

    def body(self, request: Json) -> Json:
        preset, learned = self.endpoint.preset, self._quirks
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

    def complete(self, body: Json, retries: Retries, live: LiveReply) -> Stream[Completion]:
        """Send one request, showing its text through `live` as it comes."""
        translated = self._quirks.responses_api
        path = "/responses" if translated else "/chat/completions"
        request = responses.request(body) if translated else body
        assembler = Assembler()
        retries.begin()
        with closing(self.transport.stream(path, request, retries.timeout)) as chunks:
            for chunk in chunks:
                reasoning, text = assembler.add(responses.chunk(chunk) if translated else chunk)
                if reasoning:
                    yield from retries.show(Delta("thought", reasoning))
                for delta in live.feed(text) if text else ():
                    yield from retries.show(delta)
                if live.over:
                    return assembler.result()
        if (completion := assembler.result()).finish is None:
            raise Failure("the reply ended early", broken="dropped")
        for delta in live.flush():
            yield from retries.show(delta)
        return completion

    def spend(self, body: Json, completion: Completion) -> Spend:
        """As counted by the server; estimated where we hung up before it said."""
        usage = completion.usage
        return Spend(
            usage.get("prompt_tokens") or counts.message_tokens(body) + counts.tool_tokens(body),
            usage.get("completion_tokens") or counts.reply_tokens(completion),
            (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            self.endpoint.model,
            self.endpoint.preset.vendor,
            self.cost_of(usage.get("cost")),
        )

    def cost_of(self, billed: float | None) -> float | None:
        return 0.0 if self.endpoint.provider == "local" else billed

    def _was_misheard(self, body: Json, completion: Completion) -> bool:
        """Whether the server dropped the tools without a word. Raises if it cut the prompt."""
        if self.endpoint.preset.hosted or self.props:
            return False
        is_guess = self.window > counts.SILENT_WINDOW and not self._settings.context_window
        if is_guess and counts.cut_the_prompt(body, completion):
            self._learn(replace(self._quirks, window=counts.SILENT_WINDOW))
            raise ContextOverflow(f"{self.name} cuts its prompt short. Raise its context size.")
        may_move = self._settings.protocol == "auto" and not self._has_called_tools
        return may_move and counts.dropped_the_tools(body, completion)

    def _adopt(self, adapted: quirks.Quirks, failure: Failure | None) -> Stream[None]:
        if adapted.text_only and not self._quirks.text_only:
            if self._settings.protocol == "native":
                raise ProviderError(
                    f"{self.name} does not take native tool calls ({failure}). "
                    "Leave out --protocol native."
                )
            yield Notice(f"{self.name} does not take native tool calls; moving to text ReAct.")
        self._learn(adapted)

    def _learn(self, learned: quirks.Quirks) -> None:
        if learned != self._quirks:
            self._set_quirks(learned)
            if self.endpoint.provider != "local":  # whose port is new each time
                quirks.remember(self._key, learned)

    def _set_quirks(self, learned: quirks.Quirks) -> None:
        self._quirks, chosen = learned, self._settings.protocol
        self._protocol: TextProtocol | NativeProtocol
        if chosen == "text" or (chosen == "auto" and learned.text_only):
            self._protocol = TextProtocol(
                with_example=not self.endpoint.preset.hosted,
                with_grammar=learned.server == "llama.cpp" and learned.text_only,
            )
        else:
            needs = (*self.endpoint.preset.needs, *learned.needs)
            self._protocol = NativeProtocol(self._key, needs, learned.refused)


def _recover(failure: Failure, tools: Catalogue) -> Reply:
    """Read the call that the server would not pass on, or have the model try again."""
    generation = str(failure.error.get("failed_generation") or "")
    reply = read_reply(generation, tools)
    if reply.calls or (reply.answer and reply.answer != generation.strip()):
        return reply
    return Reply(problem=f"Your tool call failed: {failure.message} Try again.", text=generation)
