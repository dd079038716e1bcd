"""Requests to llama.cpp on a small model's behalf, and what they cost."""

import math
import re
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from react_cli.engine.model import Stream, drain
from react_cli.messages import Json, Spend
from react_cli.providers.chat_model import ChatModel
from react_cli.providers.failures import Failure
from react_cli.providers.retries import Retries
from react_cli.replies.calls import Catalogue
from react_cli.replies.live import LiveReply

T = TypeVar("T")
_LINE_TOKENS = 200
_REPLY_TOKENS = 600


class Writer:
    def __init__(self, model: ChatModel) -> None:
        self._model = model
        self.spent: list[Spend] = []

    def line(self, messages: list[Json], start: str, grammar: str) -> tuple[str, float]:
        """The rest of a line after `start`, and its log-probability."""
        done = self._continue(messages, start, grammar=grammar, n_predict=_LINE_TOKENS, n_probs=1)
        tokens = done.get("completion_probabilities", ())
        return done["content"].strip(), sum(token["logprob"] for token in tokens)

    def chance_of(self, messages: list[Json], first_token: re.Pattern[str]) -> float:
        done = self._continue(messages, "", n_predict=1, n_probs=10)
        likely = (done.get("completion_probabilities") or [{}])[0].get("top_logprobs", ())
        return sum(math.exp(each["logprob"]) for each in likely if first_token.match(each["token"]))

    def rest(self, messages: list[Json], start: str) -> str:
        """The rest of a reply that begins with `start`."""
        done = self._continue(messages, start, n_predict=_REPLY_TOKENS, stop=[])
        return str(done["content"].rstrip())

    def words(
        self, messages: list[Json], kind: Literal["thought", "answer"] = "answer", **options: Any
    ) -> Stream[str]:
        """A whole reply, streamed as that kind of text."""
        body = self._model.profile.body(
            {"messages": messages, "max_tokens": _REPLY_TOKENS} | options
        )
        completion = yield from self._retried(
            lambda retries: self._model.complete(
                body, retries, LiveReply(Catalogue(()), True, kind)
            )
        )
        self.spent.append(self._model.spend(body, completion))
        return completion.text.strip()

    def _continue(self, messages: list[Json], start: str, **options: Any) -> Json:
        """`start` goes into the prompt, where it is read in bulk rather than decoded."""

        def send(_: Retries) -> Stream[Any]:
            yield from ()
            server = self._model.transport
            text = server.beside_api("/apply-template", {"messages": messages})["prompt"] + start
            request = {"prompt": text, "temperature": 0, "stop": ["\n"]} | options
            return server.beside_api("/completion", request, None)

        done: Json = drain(self._retried(send))
        counts = done["tokens_evaluated"], done["tokens_predicted"]
        self.spent.append(Spend(*counts, billed_usd=self._model.cost_of(None)))
        return done

    def _retried(self, send: Callable[[Retries], Stream[T]]) -> Stream[T]:
        retries = self._model.retries()
        while True:
            try:
                return (yield from send(retries))
            except Failure as failure:
                yield from self._model.recover(failure, retries)
