"""Think, act, observe, until there is an answer."""

import time
from collections.abc import Callable
from dataclasses import replace

from react_cli.engine.actions import Actor
from react_cli.engine.context import Context
from react_cli.engine.limits import Limits, best_answer
from react_cli.engine.model import Model, Stream
from react_cli.errors import ContextOverflow
from react_cli.events import StepDone, Thinking, Thought
from react_cli.messages import Reply, Spend, Status, Step

Check = Callable[["Run", str], str]  # what is wrong with an answer, or ""
_OVERFLOW_TRIES = 8


class Run:
    """The work on one question."""

    def __init__(
        self, model: Model, context: Context, actor: Actor, limits: Limits, check: Check
    ) -> None:
        self.model, self.context, self.actor = model, context, actor
        self.limits, self.check = limits, check
        self.steps: list[Step] = []
        self.spent: list[Spend] = []
        self.last = Reply()
        self.status: Status = "interrupted"  # until it ends some other way

    def loop(self) -> Stream[None]:
        while True:
            self.last = reply = yield from self.think()
            if reply.answer is not None:
                return
            yield from self.act(reply)

    def think(self) -> Stream[Reply]:
        """Ask the model for its next move. At a limit, that move has to be an answer."""
        limit = self.limits.reached
        yield Thinking(len(self.steps) + 1)
        started, already_spent = time.perf_counter(), len(self.spent)
        reply = yield from self._ask(last_turn=limit is not None)
        if limit and reply.answer is None:
            reply = Reply(answer=best_answer(self.steps))
        elif not limit and reply.answer and (problem := self.check(self, reply.answer)):
            reply = replace(reply, answer=None, problem=problem)
        if final := reply.answer is not None:
            self.status = limit or "answered"
        spent = tuple(self.spent[already_spent:])
        yield Thought(reply.thought, final, time.perf_counter() - started, spent)
        return reply

    def act(self, reply: Reply) -> Stream[None]:
        """Run the reply's calls. Every call gets a result, even after Ctrl-C."""
        batch = self.actor.begin(reply.calls)
        try:
            yield from batch.run()
        finally:
            step = self.record(reply.as_step(batch.finish()))
        yield StepDone(step)

    def record(self, step: Step) -> Step:
        step = self.limits.observe(step)
        self.steps.append(step)
        self.context.add(step)
        self.actor.observe(step)
        return step

    def _ask(self, last_turn: bool) -> Stream[Reply]:
        for _ in range(_OVERFLOW_TRIES):
            self.spent += yield from self.context.fit(self.model)
            try:
                reply = yield from self.model.reply(self.context.prompt(last_turn))
            except ContextOverflow as error:
                overflow = error
                self.context.overflowed(self.model.window)
            else:
                self.spent += reply.spent
                return reply
        raise overflow
