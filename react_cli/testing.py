"""Test your tools and agents with no server."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from react_cli.engine.seams import Stream
from react_cli.errors import ProviderError
from react_cli.events import Delta
from react_cli.messages import Prompt, Reply, ToolCall
from react_cli.models.protocols.parsing.calls import ToolIndex

Move = str | ToolCall | Sequence[ToolCall] | Reply | Exception


class ScriptedModel:
    """Plays one move a turn: an answer, a call, several calls, a whole `Reply` or an error.

    Calls are checked against the tools as a real model's are. `prompts` keeps what it was asked.
    """

    name = "scripted"

    def __init__(self, script: Iterable[Move], window: int = 128_000) -> None:
        self._script, self.window = iter(script), window
        self.prompts: list[Prompt] = []

    def reply(self, prompt: Prompt) -> Stream[Reply]:
        self.prompts.append(replace(prompt, messages=list(prompt.messages)))
        move = next(self._script, ProviderError("The script is over. Add a move to it."))
        if isinstance(move, Exception):
            raise move
        if isinstance(move, str):
            yield Delta("answer", move)
            return Reply(answer=move, text=move)
        if not isinstance(move, Reply):
            move = Reply(calls=(move,) if isinstance(move, ToolCall) else tuple(move))
        tools = ToolIndex(prompt.tools)
        return replace(move, calls=tuple(tools.call(c.tool, c.args) for c in move.calls))

    def prepare(self) -> None:
        pass

    def connect(self) -> Stream[None]:
        yield from ()

    def close(self) -> None:
        pass
