"""Requests on a small model's behalf, and what they cost."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal

from react_cli.engine.seams import Stream
from react_cli.events import Delta, Event, Notice
from react_cli.messages import Json, RequestUsage
from react_cli.models.chat import ChatModel
from react_cli.models.failures import Failure
from react_cli.models.guided.examples import Lesson
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.live import LiveReply
from react_cli.models.protocols.wire import Completion

Preload = Callable[[Json], Iterator[Event]]  # given a request that holds a prompt's fixed start
_MOST_TOKENS = 1024
# A template that knows this mark drops its header, whose date would spoil the cache every day.
_NO_HEADER = "/system_override"


class _Unseen(LiveReply):
    def feed(self, piece: str) -> Iterator[Delta]:
        return iter(())


class Writer:
    def __init__(self, chat: ChatModel, preload: Preload) -> None:
        self._chat, self._preload = chat, preload
        self.spent: list[RequestUsage] = []

    def write(
        self,
        lesson: Lesson,
        turns: list[str],
        schema: Json | None = None,
        shown_as: Literal["thought", "answer"] | None = "answer",
        most_tokens: int = _MOST_TOKENS,
    ) -> Stream[Completion]:
        """The reply to `turns`, the user's and the model's in alternation, after the lesson's."""
        chat = self._chat
        request: Json = {"chat_template_kwargs": {"enable_thinking": False}}
        if chat.profile.is_ollama:
            request = {"reasoning_effort": "none"}
        if lesson.examples:
            yield from self._preload(request | {"messages": self._messages(lesson, [""])})
        request["messages"] = self._messages(lesson, turns)
        if schema is not None:
            shape = {"name": "reply", "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        body = {"max_tokens": most_tokens, "temperature": 0} | chat.profile.body(request)
        retries = chat.retries()
        while True:
            live = (LiveReply if shown_as else _Unseen)(ToolIndex(()), True, shown_as or "thought")
            try:
                completion = yield from chat.complete(body, retries, live)
            except Failure as failure:
                yield from chat.recover(failure, retries, body)
            else:
                self.spent.append(chat.usage_of(body, completion))
                if completion.finish == "length" and not shown_as and most_tokens == _MOST_TOKENS:
                    yield Notice("A call was cut off at the output limit, so it was not run.", True)
                return completion

    def fill(self, lesson: Lesson, turns: list[str], schema: Json) -> Stream[Any]:
        """A value that fits the schema, written out of sight. None if there was none."""
        written = yield from self.write(lesson, turns, schema, shown_as=None)
        try:
            value = json.loads(written.text)
        except ValueError:
            return None
        return value if _has_shape(value, schema) else None

    def pick(self, lesson: Lesson, turn: str) -> Stream[str]:
        """One of the words that the examples reply with, or "". With no grammar, it is a token."""
        written = yield from self.write(lesson, [turn], shown_as=None, most_tokens=3)
        return next((word for word in lesson.examples[1::2] if word in written.text.lower()), "")

    def _messages(self, lesson: Lesson, turns: list[str]) -> list[Json]:
        mark = _NO_HEADER if _NO_HEADER in self._chat.profile.props.get("chat_template", "") else ""
        return [{"role": "system", "content": f"{lesson.instruction} {mark}".strip()}] + [
            {"role": "assistant" if at % 2 else "user", "content": text}
            for at, text in enumerate([*lesson.examples, lesson.opening + turns[0], *turns[1:]])
        ]


def _has_shape(value: Any, schema: Json) -> bool:
    """An old server may ignore the grammar."""
    if schema["type"] == "array":
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)
    return isinstance(value, dict) and all(
        isinstance(value.get(k), str) for k in schema["required"]
    )
