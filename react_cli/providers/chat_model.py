"""A model behind an OpenAI-compatible API."""

from contextlib import closing
from dataclasses import replace

from react_cli.config.endpoint import Endpoint
from react_cli.config.settings import Settings
from react_cli.engine.model import Stream
from react_cli.errors import ProviderError
from react_cli.events import Delta, Notice
from react_cli.messages import Json, Prompt, Reply, Spend
from react_cli.protocols.wire import Completion
from react_cli.providers import counts, quirks, responses
from react_cli.providers.assembler import Assembler
from react_cli.providers.failures import Failure
from react_cli.providers.profile import Profile
from react_cli.providers.retries import Retries
from react_cli.providers.transport import Transport
from react_cli.replies.calls import Catalogue
from react_cli.replies.live import LiveReply
from react_cli.replies.reader import read_reply

ANSWER_CUT_OFF = Notice("The answer was cut off at the model's output limit.", warning=True)


class ChatModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.transport, self.profile = Transport(endpoint), Profile(endpoint, settings)

    def connect(self) -> None:
        self.transport.load()
        self.profile.look_at(self.transport)

    def close(self) -> None:
        self.transport.close()

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        profile = self.profile
        if profile.protocol.native and profile.quirks.text_only and profile.props and prompt.tools:
            warning = (
                f"The server will hide the tools from {self.name}. Leave out --protocol native."
            )
            yield Notice(warning, warning=True)
        tools = Catalogue(prompt.tools)
        retries = self.retries()
        spent: list[Spend] = []
        while True:
            protocol, body = profile.protocol, self.request(prompt)
            try:
                completion = yield from self.complete(
                    body, retries, LiveReply(tools, protocol.native)
                )
            except Failure as failure:
                if (adapted := quirks.adapt(profile.quirks, failure, body)) != profile.quirks:
                    yield from profile.adopt(adapted, failure)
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
            profile.has_called_tools |= bool(reply.calls) and protocol.native
            if profile.was_misheard(body, completion):
                yield from profile.adopt(replace(profile.quirks, text_only=True), None)
                continue
            if completion.finish == "length" and reply.answer:
                yield ANSWER_CUT_OFF
            if completion.reasoning.strip() and not reply.thought:
                echo = reply.echo | {"thought_is_reasoning": True}
                reply = replace(reply, thought=completion.reasoning.strip(), echo=echo)
            return replace(reply, spent=tuple(spent))

    def request(self, prompt: Prompt) -> Json:
        return self.profile.body(self.profile.protocol.request(prompt))

    def retries(self) -> Retries:
        embedded = self.endpoint.provider == "local"
        return Retries(self.endpoint, None if embedded else self._settings.timeout)

    def recover(self, failure: Failure, retries: Retries) -> Stream[None]:
        """Return once the request is worth sending again, or raise."""
        if failure.is_overflow:
            self.profile.make_room(failure)
        else:
            yield from retries.wait_or_give_up(failure)

    def complete(self, body: Json, retries: Retries, live: LiveReply) -> Stream[Completion]:
        """Send one request, showing its text through `live` as it comes."""
        translated = self.profile.quirks.responses_api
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


def _recover(failure: Failure, tools: Catalogue) -> Reply:
    """Read the call that the server would not pass on, or have the model try again."""
    generation = str(failure.error.get("failed_generation") or "")
    reply = read_reply(generation, tools)
    if reply.calls or (reply.answer and reply.answer != generation.strip()):
        return reply
    return Reply(problem=f"Your tool call failed: {failure.message} Try again.", text=generation)
