"""Keep a recording's replies, and run its calls against today's tools."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from react_cli.engine.execute import Executor
from react_cli.errors import ReactError
from react_cli.messages import Result, Step, ToolResult
from react_cli.models.protocols.parsing.calls import ToolIndex


class Differs(ReactError):
    """A tool no longer gives what it gave."""


def rerun(turn: Result, executor: Executor) -> Iterator[Step]:
    """Each step as it goes today. Raises after the first whose observations differ."""
    tools = ToolIndex(executor.tools.specs)
    for number, step in enumerate(turn.steps, 1):
        # A call that was refused, mistaken or answered by the user said nothing about its tool.
        ran = [call for call in step.calls if call.seconds is not None]
        today = executor.carry_out(tuple(tools.call(call.tool, call.args) for call in ran))
        executor.observe(step := replace(step, calls=today))
        yield step
        for then, now in zip(ran, today, strict=True):
            if (then.observation, then.ok) != (now.observation, now.ok):
                raise Differs(f"Step {number} differs: {then}\n{_difference(then, now)}")


def _difference(then: ToolResult, now: ToolResult) -> str:
    pairs = zip(then.observation, now.observation, strict=False)
    agreed = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    start = max(0, agreed - 100)
    recorded, today = (result.observation[start : start + 500] for result in (then, now))
    return f"  recorded: {recorded}\n  today:    {today}"
