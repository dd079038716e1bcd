"""A model behind an OpenAI-compatible API: send a request, read its stream, and try again."""

import math
import time
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.errors import ContextOverflow, ProviderError
from react_cli.events import Delta, Event, Notice, Restart, Waiting
from react_cli.messages import Json, Prompt, Question, Reply, RequestUsage, ToolSpec
from react_cli.models import quirks, window
from react_cli.models.failures import Failure
from react_cli.models.presets import Endpoint
from react_cli.models.profile import Profile
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.live import LiveReply
from react_cli.models.protocols.parsing.reader import read_reply
from react_cli.models.protocols.wire import CUT_OFF, Completion
from react_cli.models.stream import Assembler, expecting_a_chat_api
from react_cli.models.throttle import Throttle, throttle_for
from react_cli.models.transport import transport_for

_TRIES = 5
_TRIES_IF_UNREACHABLE = 3
_PARDONS = 15  # for being refused while other requests pass
_LONGEST_WAIT = 120
_NOTICEABLE_WAIT = 15
_PLAIN_TOOL = ToolSpec("do_nothing", "Does nothing.", {"properties": {"why": {"type": "string"}}})


class Retries:
    """The tries at one reply, and what has been shown of it so far."""

    def __init__(self, endpoint: Endpoint, timeout: float | None, throttle: Throttle) -> None:
        self._endpoint, self._throttle = endpoint, throttle
        self._failed, self._pardons = 0, _PARDONS
        self._sent_at, self._failed_at = 0.0, math.inf
        self.timeout = timeout
        self._shown: list[Delta] = []  # in this try
        self._to_match: dict[str, str] = {}  # shown in an earlier try, and not yet repeated
        self._matched: dict[str, int] = {}

    def wait_or_give_up(self, failure: Failure) -> Iterator[Event]:
        is_limited = failure.status == 429
        if is_limited and self._pardons and self._throttle.passed_at > self._failed_at:
            self._pardons -= 1
        else:
            self._failed += 1
        self._failed_at = time.monotonic()
        most = _TRIES_IF_UNREACHABLE if failure.broken in ("unreachable", "stalled") else _TRIES
        asked = failure.retry_after
        seconds = 0.25 * 2**self._failed if asked is None else asked
        if not failure.is_passing or self._failed >= most or not seconds <= _LONGEST_WAIT:
            raise ProviderError(failure.explain(self._endpoint)) from failure
        if failure.broken == "stalled" and self.timeout:
            self.timeout *= 2  # it may only be slow
        if is_limited:
            self._throttle.slow_down(self._sent_at, seconds)
        yield Waiting(failure.reason, seconds)
        time.sleep(seconds)

    def begin(self) -> None:
        self._sent_at = self._throttle.wait_for_turn()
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
        self._throttle = throttle_for(endpoint.base_url, endpoint.model)
        self._set_aside: list[ToolSpec] = []  # so one that is mended is offered again
        self._warned: set[str] = set()

    def connect(self) -> None:
        self.transport.load()
        self.profile.look_at(self.transport)

    def close(self) -> None:
        self.transport.close()

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        try:
            reply = yield from self._ask(prompt)
        except ProviderError as error:
            if not isinstance(error, ContextOverflow):
                self.profile.take_back()
            raise
        self.profile.confirm()
        self._throttle.passed_at = time.monotonic()
        for warning in self.profile.warnings():
            if warning not in self._warned:
                self._warned.add(warning)
                yield Notice(warning, warning=True)
        return reply

    def _ask(self, prompt: Prompt) -> Stream[Reply]:
        profile, retries = self.profile, self.retries()
        spent: list[RequestUsage] = []
        while True:
            offered = self._without_refused_tools(prompt)
            tools = ToolIndex(offered.tools, prompt.answer_schema)
            protocol, body = profile.protocol, self.request(offered)
            try:
                live = LiveReply(tools, protocol.native)
                completion = yield from self.complete(body, retries, live)
            except Failure as failure:
                if refused := self._refused_tools(failure, offered, body):
                    self._set_aside += refused
                    names, why = ", ".join(spec.name for spec in refused), failure.gist
                    yield Notice(f"{self.name} refuses {names}, now set aside: {why}.", True)
                elif (guess := quirks.adapt(profile.quirks, failure, body)) != profile.quirks:
                    yield from self._try_out(guess, failure)
                elif failure.is_bad_generation:
                    return _recover(failure, tools)
                else:
                    yield from self.recover(failure, retries, body)
                continue
            spent.append(self.usage_of(body, completion))
            reply = protocol.read(completion, tools)
            if not profile.was_misheard(body, self.transport.bytes_sent, completion, reply):
                return replace(_finished(reply, completion), spent=tuple(spent))
            yield from self._try_out(replace(profile.quirks, text_only=True))

    def _try_out(self, guess: quirks.Quirks, failure: Failure | None = None) -> Stream[None]:
        was_native = self.profile.protocol.native
        self.profile.try_out(guess, failure)
        if was_native and not self.profile.protocol.native:
            yield Notice(f"{self.name} does not take native tool calls; moving to text ReAct.")

    def _without_refused_tools(self, prompt: Prompt) -> Prompt:
        if not (names := [spec.name for spec in prompt.tools if spec in self._set_aside]):
            return prompt
        tools = tuple(spec for spec in prompt.tools if spec.name not in names)
        system = f"{prompt.system}\n\nThese tools are not available: {', '.join(names)}."
        return replace(prompt, tools=tools, system=system)

    def _refused_tools(self, failure: Failure, prompt: Prompt, sent: Json) -> list[ToolSpec]:
        """Those that the error names; or, if it blames a schema, the first that brings it back."""
        if "tools" not in sent or not failure.is_about_a_tool:
            return []
        if named := failure.tools_named(prompt.tools):
            return named

        def is_refused(count: int) -> bool:
            tools = (_PLAIN_TOOL, *prompt.tools[:count])
            trial = self.request(Prompt("", [Question("Hello")], tools))
            try:
                with closing(self._chunks(trial, self._settings.timeout)) as chunks:
                    Assembler().add(next(filter(None, chunks), {}))
            except Failure as again:
                return again.is_about_a_tool
            return False

        count = bisect_left(range(len(prompt.tools) + 1), True, key=is_refused)
        return list(prompt.tools[count - 1 : count]) if count else []

    def request(self, prompt: Prompt) -> Json:
        return self.profile.body(self.profile.protocol.request(prompt))

    def retries(self) -> Retries:
        embedded = self.endpoint.provider == "local"
        return Retries(self.endpoint, None if embedded else self._settings.timeout, self._throttle)

    def recover(self, failure: Failure, retries: Retries, sent: Json) -> Stream[None]:
        """Return once the request is worth sending again, or raise."""
        if failure.is_overflow:
            self.profile.make_room(failure, sent)
        else:
            yield from retries.wait_or_give_up(failure)

    def complete(self, body: Json, retries: Retries, live: LiveReply) -> Stream[Completion]:
        """Send one request, showing its text through `live` as it comes."""
        self.profile.room.check_before(body)
        assembler, patience = Assembler(), retries.timeout or math.inf
        retries.begin()
        heard, has_said_so = time.monotonic(), False
        with closing(self._chunks(body, retries.timeout)) as chunks:
            for chunk in chunks:
                size = assembler.size
                reasoning, text = assembler.add(chunk)
                if reasoning:
                    yield from retries.show(Delta("thought", reasoning))
                for delta in live.feed(text) if text else ():
                    yield from retries.show(delta)
                if live.over:
                    return assembler.result()
                if assembler.size > size:  # a keep-alive or an empty delta is no sign of life
                    heard = time.monotonic()
                elif (silence := time.monotonic() - heard) > patience:
                    if assembler.result().finish:
                        break
                    raise Failure(f"it wrote nothing for {patience:g} s", broken="stalled")
                elif silence > min(patience / 2, _NOTICEABLE_WAIT) and not has_said_so:
                    has_said_so = True
                    yield Notice(f"Still waiting for {self.name} to write.", warning=True)
        if (completion := assembler.result()).finish is None:
            raise Failure("the reply ended early", broken="dropped")
        for delta in live.flush():
            yield from retries.show(delta)
        return completion

    def _chunks(self, body: Json, timeout: float | None) -> Generator[Any]:
        """The reply in the shapes of Chat Completions, whichever API the model is behind."""
        if self.endpoint.provider == "anthropic" or self.profile.quirks.responses_api:
            from react_cli.models.apis import anthropic, responses

            api = anthropic if self.endpoint.provider == "anthropic" else responses
            request = api.request(body) | self.profile.options_in(body)
            events = self.transport.stream(api.PATH, request, timeout)
            with closing(events), expecting_a_chat_api():
                yield from api.chunks(events)
        else:
            yield from self.transport.stream("/chat/completions", body, timeout)

    def usage_of(self, body: Json, completion: Completion) -> RequestUsage:
        """As counted by the server; estimated where we hung up before it said."""
        counted = completion.usage
        details = counted.get("prompt_tokens_details") or {}
        return RequestUsage(
            counted.get("prompt_tokens") or window.prompt_tokens(body),
            counted.get("completion_tokens") or window.reply_tokens(completion),
            details.get("cached_tokens") or 0,
            self.endpoint.model,
            self.endpoint.preset.vendor,
            0.0 if self.endpoint.provider == "local" else counted.get("cost"),
            details.get("cache_write_tokens") or 0,
        )


def _finished(reply: Reply, completion: Completion) -> Reply:
    """With the model's reasoning as its thought if it gave no other, and marked if cut off."""
    if completion.reasoning.strip() and not reply.thought:
        provider_data = reply.provider_data | {"thought_is_reasoning": True}
        reply = replace(reply, thought=completion.reasoning.strip(), provider_data=provider_data)
    if completion.finish != "length" or reply.calls:
        return reply
    return replace(reply, cut_off=True) if reply.answer else replace(reply, problem=CUT_OFF)


def _recover(failure: Failure, tools: ToolIndex) -> Reply:
    """Read the call that the server would not pass on, or have the model try again."""
    generation = str(failure.error.get("failed_generation") or "")
    reply = read_reply(generation, tools)
    if reply.calls or (reply.answer and reply.answer != generation.strip()):
        return reply
    return Reply(problem=f"Your tool call failed: {failure.message} Try again.", text=generation)
