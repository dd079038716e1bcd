"""Requests on a small model's behalf, and what they cost."""

import difflib
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from react_cli.engine.seams import Stream, drain
from react_cli.files.numbers import find_numbers
from react_cli.messages import Json, RequestUsage
from react_cli.models.chat import ANSWER_CUT_OFF, ChatModel, Retries
from react_cli.models.failures import Failure
from react_cli.models.guided import grammar, prompt
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.live import LiveReply

T = TypeVar("T")
Scored = tuple[str, float]  # a text and its log-probability
_LINE_TOKENS = 200
_REPLY_TOKENS = 600


class Writer:
    """On llama.cpp, which takes a grammar and goes on from a reply's given start."""

    def __init__(self, model: ChatModel) -> None:
        self._model = model
        self.spent: list[RequestUsage] = []

    def line(self, messages: list[Json], start: str, rules: str) -> Scored:
        """The rest of a line after `start`."""
        done = self._continue(
            messages, start, grammar=rules, n_predict=_LINE_TOKENS, n_probs=1, stop=["\n"]
        )
        tokens = done.get("completion_probabilities", ())
        return done["content"].strip(), sum(token["logprob"] for token in tokens)

    def choose(self, messages: list[Json], start: str, options: Sequence[str]) -> Scored:
        return self.line(messages, start, grammar.one_of(f" {option}" for option in options))

    def chance_of(self, messages: list[Json], first_token: re.Pattern[str]) -> float:
        done = self._continue(messages, "", n_predict=1, n_probs=10)
        likely = (done.get("completion_probabilities") or [{}])[0].get("top_logprobs", ())
        return sum(math.exp(each["logprob"]) for each in likely if first_token.match(each["token"]))

    def rest(self, messages: list[Json], start: str) -> str:
        """The rest of a reply that begins with `start`."""
        return str(self._continue(messages, start, n_predict=_REPLY_TOKENS)["content"].rstrip())

    def words(
        self, messages: list[Json], kind: Literal["thought", "answer"] = "answer", **options: Any
    ) -> Stream[str]:
        """A whole reply, streamed as that kind of text."""
        request = {"messages": messages, "max_tokens": _REPLY_TOKENS} | options
        body = self._model.profile.body(request)
        completion = yield from self._retried(
            messages,
            lambda retries: self._model.complete(
                body, retries, LiveReply(ToolIndex(()), True, kind)
            ),
        )
        self.spent.append(self._model.usage_of(body, completion))
        if completion.finish == "length":
            yield ANSWER_CUT_OFF
        return completion.text.strip()

    def _continue(self, messages: list[Json], start: str, **options: Any) -> Json:
        """`start` goes into the prompt, where it is read in bulk rather than decoded."""

        def send(_: Retries) -> Stream[Any]:
            yield from ()
            server = self._model.transport
            text = server.beside_api("/apply-template", {"messages": messages})["prompt"] + start
            request = {"prompt": text, "temperature": 0} | options
            return server.beside_api("/completion", request, None)

        done: Json = drain(self._retried(messages, send))
        counts = done["tokens_evaluated"], done["tokens_predicted"]
        self.spent.append(RequestUsage(*counts, billed_usd=self._model.cost_of(None)))
        return done

    def _retried(self, messages: list[Json], send: Callable[[Retries], Stream[T]]) -> Stream[T]:
        retries = self._model.retries()
        while True:
            try:
                return (yield from send(retries))
            except Failure as failure:
                yield from self._model.recover(failure, retries, {"messages": messages})


class FreeWriter(Writer):
    """On Ollama, which does neither. The model's one free line answers every request for a line."""

    def __init__(self, model: ChatModel) -> None:
        super().__init__(model)
        self._lines: dict[str, str] = {}

    def line(self, messages: list[Json], start: str, rules: str) -> Scored:
        written = self._free_line(messages)
        return written[len(start) :].strip() if written.startswith(start) else "", 0

    def choose(self, messages: list[Json], start: str, options: Sequence[str]) -> Scored:
        written = self._free_line(messages).rpartition(" = ")[2]
        numbers = [f"{figure.value:.15g}" for figure in find_numbers(written)]
        named = [option for option in options if option in (written, *numbers)]
        return (named or difflib.get_close_matches(written, options, 1, cutoff=0))[0], -1

    def chance_of(self, messages: list[Json], first_token: re.Pattern[str]) -> float:
        return float(self._free_line(messages).startswith(prompt.OPENING))

    def rest(self, messages: list[Json], start: str) -> str:
        go_on = [prompt.said(start), *prompt.chat("Go on from there, to the final answer.")]
        return "\n" + drain(self.words(messages + go_on))

    def _free_line(self, messages: list[Json]) -> str:
        if (key := str(messages)) not in self._lines:
            self._lines[key] = drain(self.words(messages, stop=["\n"], max_tokens=_LINE_TOKENS))
        return self._lines[key]
