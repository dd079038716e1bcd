"""Think, act, observe, until there is an answer or a limit is reached."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from react_cli.engine.context import Context
from react_cli.engine.execute import Batch, Executor, was_refused
from react_cli.engine.seams import Model, Stream
from react_cli.errors import ContextOverflow
from react_cli.events import Notice, StepDone, Thinking, Thought
from react_cli.messages import Reply, RequestUsage, Status, Step

Check = Callable[["Run", str], str]  # what is wrong with an answer, or ""
_OVERFLOW_TRIES = 8
_NUDGE = (
    "You have made this call before, with the same result. "
    "Do something different, or answer from what you have."
)
_STRIKES = 3


class Limits:
    def __init__(self, max_steps: int, go_on: Callable[[], bool] | None = None) -> None:
        """`go_on` is asked, at the step limit, whether to allow as many steps again."""
        self._max_steps = self._steps_left = max_steps
        self._go_on = go_on
        self._rejected_in_a_row = 0
        self._outcomes: Counter[tuple[str, str, int]] = Counter()
        self.reached: Status | None = None

    def observe(self, step: Step) -> Step:
        """Count a step, and return it with a nudge if it went round in a circle."""
        outcomes = {
            (call.tool, json.dumps(call.args, sort_keys=True), hash(call.observation))
            for call in step.calls
        }
        if any(each.was != each.now for call in step.calls for each in call.changes):
            self._outcomes.clear()  # a test that fails again after an edit is no circle
        self._outcomes.update(outcomes)
        repeats = max((self._outcomes[outcome] for outcome in outcomes), default=0)
        self._rejected_in_a_row = 0 if step.calls else self._rejected_in_a_row + 1
        self._steps_left -= 1
        if max(repeats, self._rejected_in_a_row) >= _STRIKES:
            self.reached = "stuck"
        elif self._steps_left <= 0:
            self.reached = "max_steps"
        return replace(step, note=_NUDGE) if repeats > 1 else step

    def offer_more(self) -> None:
        if self.reached == "max_steps" and self._go_on and self._go_on():
            self._steps_left, self.reached = self._max_steps, None


class Run:
    """The work on one question."""

    def __init__(
        self, model: Model, context: Context, executor: Executor, limits: Limits, check: Check
    ) -> None:
        self.model, self.context, self.executor = model, context, executor
        self.limits, self.check = limits, check
        self.steps: list[Step] = []
        self.spent: list[RequestUsage] = []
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
        self.limits.offer_more()
        limit = self.limits.reached
        yield Thinking(len(self.steps) + 1)
        started, already_spent = time.perf_counter(), len(self.spent)
        reply = yield from self._ask(last_turn=limit is not None)
        if limit and reply.answer is None:
            reply = Reply(answer=best_answer(self.steps))
        elif not limit and reply.answer and (problem := self.check(self, reply.answer)):
            reply = replace(reply, answer=None, problem=problem)
        if final := reply.answer is not None:
            refused = any(was_refused(call) for step in self.steps for call in step.all_calls)
            ending: Status = "cut_off" if reply.cut_off else "refused" if refused else "answered"
            self.status = limit or ending
            if reply.cut_off:
                yield Notice("The answer was cut off at the model's output limit.", warning=True)
        spent = tuple(self.spent[already_spent:])
        yield Thought(reply.thought, final, time.perf_counter() - started, spent)
        return reply

    def act(self, reply: Reply) -> Stream[None]:
        """Run the reply's calls. Every call gets a result, even after Ctrl-C."""
        batch = Batch(self.executor, reply.calls)
        try:
            yield from batch.run()
        finally:
            step = self.record(reply.as_step(batch.finish()))
        yield StepDone(step)
        yield from (Notice(text, warning=True) for text in step.notices)

    def record(self, step: Step) -> Step:
        step = self.limits.observe(step)
        self.steps.append(step)
        self.spent += [usage for call in step.calls for usage in call.spent]
        self.context.add(step)
        self.executor.observe(step)
        return step

    def _ask(self, last_turn: bool) -> Stream[Reply]:
        for _ in range(_OVERFLOW_TRIES):
            self.spent += yield from self.context.fit()
            try:
                reply = yield from self.model.reply(self.context.prompt(last_turn))
            except ContextOverflow as error:
                overflow = error
            else:
                self.spent += reply.spent
                return reply
        raise overflow


def best_answer(steps: list[Step]) -> str:
    """For when the model will not answer even on its last turn."""
    for step in reversed(steps):
        for call in reversed(step.calls):
            if call.ok:
                return f"I could not finish. {call.tool} last gave: {call.observation[:1000]}"
    return "I could not find an answer."
