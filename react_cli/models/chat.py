"""A model behind an OpenAI-compatible API: send a request, read its stream, and try again."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.errors import ProviderError
from react_cli.events import Delta, Event, Notice, Restart, Waiting
from react_cli.messages import Json, Prompt, Reply, RequestUsage
from react_cli.models import quirks, responses, usage
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.live import LiveReply
from react_cli.models.protocols.parsing.reader import read_reply
from react_cli.models.protocols.wire import Completion
from react_cli.models.quirks import Profile
from react_cli.models.stream import Assembler
from react_cli.models.transport import transport_for

ANSWER_CUT_OFF = Notice("The answer was cut off at the model's output limit.", warning=True)
_TRIES = 5
_TRIES_IF_UNREACHABLE = 3
_LONGEST_WAIT = 120


class Retries:
    """The tries at one reply, and what has been shown of it so far."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint, self._failed = endpoint, 0
        self.timeout = timeout
        self._shown: list[Delta] = []  # in this try
        self._to_match: dict[str, str] = {}  # shown in an earlier try, and not yet repeated
        self._matched: dict[str, int] = {}

    def wait_or_give_up(self, failure: Failure) -> Iterator[Event]:
        self._failed += 1
        most = _TRIES_IF_UNREACHABLE if failure.broken in ("unreachable", "stalled") else _TRIES
        asked = failure.retry_after
        seconds = 0.25 * 2**self._failed if asked is None else asked
        if not failure.is_passing or self._failed >= most or not seconds <= _LONGEST_WAIT:
            raise ProviderError(failure.explain(self._endpoint)) from failure
        if failure.broken == "stalled" and self.timeout:
            self.timeout *= 2  # it may only be slow
        yield Waiting(failure.reason, seconds)
        time.sleep(seconds)

    def begin(self) -> None:
        for kind in ("thought", "answer"):
            shown = "".join(delta.text for delta in self._shown if delta.kind == kind)
            self._to_match[kind] = max(shown, self._to_match.get(kind, ""), key=len)
        self._shown, self._matched = [], dict.fromkeys(self._to_match, 0)

    def show(self, delta: Delta) -> Iterator[Event]:
        """Pass on only what an earlier try has not already shown."""
        self._shown.append(delta)
        at = self._matched[delta.kind]
        expected = self._to_match[delta.kind][at : at + len(delta.text)]
        self._matched[delta.kind] += len(expected)
        if not delta.text.startswith(expected):
            self._to_match = dict.fromkeys(self._to_match, "")
            yield Restart()
            yield from self._shown
        elif fresh := delta.text[len(expected) :]:
            yield Delta(delta.kind, fresh)


class ChatModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self.name, self.endpoint, self._settings = endpoint.label, endpoint, settings
        self.transport, self.profile = transport_for(endpoint), Profile(endpoint, settings)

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
        tools = ToolIndex(prompt.tools)
        retries = self.retries()
        spent: list[RequestUsage] = []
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
                    yield from self.recover(failure, retries, body)
                continue
            spent.append(self.usage_of(body, completion))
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
                provider_data = reply.provider_data | {"thought_is_reasoning": True}
                reply = replace(
                    reply, thought=completion.reasoning.strip(), provider_data=provider_data
                )
            return replace(reply, spent=tuple(spent))

    def request(self, prompt: Prompt) -> Json:
        return self.profile.body(self.profile.protocol.request(prompt))

    def retries(self) -> Retries:
        embedded = self.endpoint.provider == "local"
        return Retries(self.endpoint, None if embedded else self._settings.timeout)

    def recover(self, failure: Failure, retries: Retries, sent: Json) -> Stream[None]:
        """Return once the request is worth sending again, or raise."""
        if failure.is_overflow:
            self.profile.make_room(failure, sent)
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

    def usage_of(self, body: Json, completion: Completion) -> RequestUsage:
        """As counted by the server; estimated where we hung up before it said."""
        counted = completion.usage
        return RequestUsage(
            counted.get("prompt_tokens") or usage.message_tokens(body) + usage.tool_tokens(body),
            counted.get("completion_tokens") or usage.reply_tokens(completion),
            (counted.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            self.endpoint.model,
            self.endpoint.preset.vendor,
            self.cost_of(counted.get("cost")),
        )

    def cost_of(self, billed: float | None) -> float | None:
        return 0.0 if self.endpoint.provider == "local" else billed


def _recover(failure: Failure, tools: ToolIndex) -> Reply:
    """Read the call that the server would not pass on, or have the model try again."""
    generation = str(failure.error.get("failed_generation") or "")
    reply = read_reply(generation, tools)
    if reply.calls or (reply.answer and reply.answer != generation.strip()):
        return reply
    return Reply(problem=f"Your tool call failed: {failure.message} Try again.", text=generation)
