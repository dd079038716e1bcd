"""Run the cases, noting each outcome at once, so that an interrupted run can go on."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from react_cli.agent import Agent
from react_cli.engine.seams import drain
from react_cli.errors import ReactError
from react_cli.evaluation.scoring import Case
from react_cli.files.storage import fingerprint, folder, make_private
from react_cli.messages import Json
from react_cli.tools.threads import in_background


@dataclass(frozen=True)
class Outcome:
    index: int
    question: str
    expected: str
    answer: str
    failure: str | None
    status: str
    steps: int
    tokens: int
    cost_usd: float | None
    seconds: float
    unsourced: list[str]
    conversation: str | None


class Trial:
    """One model and protocol, over all the cases."""

    def __init__(self, make_agent: Callable[[], Agent], cases: list[Case], fresh: bool) -> None:
        self._make_agent, self._cases = make_agent, cases
        self.agent = agent = make_agent()
        self.problems = agent.toolbox.refresh()
        tools = [(tool.spec, tool.source) for tool in agent.toolbox.tools.values()]
        setup = cases, agent.model.name, vars(agent.settings) | {"env": None}, agent.strict, tools
        self._log = folder("cache") / "eval" / f"{fingerprint(repr(setup))}.jsonl"
        self.outcomes: dict[int, Outcome] = {}
        if fresh:
            self.forget()
        with suppress(OSError):
            for line in self._log.read_text(encoding="utf-8").splitlines():
                with suppress(ValueError, TypeError):  # a line that a kill cut short
                    outcome = Outcome(**json.loads(line))
                    self.outcomes[outcome.index] = outcome

    def forget(self) -> None:
        self._log.unlink(missing_ok=True)

    def run(self, concurrency: int) -> Iterator[Outcome]:
        idle = [self.agent]
        drain(self.agent.get_ready())
        if not self.agent.model.name.startswith("local"):  # which has every core already
            idle += [self._make_agent() for _ in range(min(concurrency, len(self._cases)) - 1)]
        agents = list(idle)
        waiting = [index for index in range(len(self._cases)) if index not in self.outcomes][::-1]
        running: dict[Future[Outcome], Agent] = {}
        try:
            while waiting or running:
                while waiting and idle:
                    agent = idle.pop()
                    running[in_background(partial(self._attempt, agent, waiting.pop()))] = agent
                for attempt in wait(running, return_when=FIRST_COMPLETED).done:
                    idle.append(running.pop(attempt))
                    yield self._note(attempt.result())
        finally:
            for agent in agents:
                agent.close()

    def _attempt(self, agent: Agent, index: int) -> Outcome:
        case = self._cases[index]
        agent.new_conversation()
        try:
            agent.run(case.question)
        except ReactError:
            if not self.outcomes:  # nothing has worked yet: the setup is at fault, not this case
                raise
        result = agent.turns[-1]
        usage = result.usage
        return Outcome(
            index=index,
            question=case.question,
            expected=case.expected,
            answer=result.answer,
            failure=case.failure(result),
            status=result.status,
            steps=len(result.steps),
            tokens=usage.input_tokens + usage.output_tokens,
            cost_usd=usage.cost_usd,
            seconds=round(usage.seconds, 3),
            unsourced=result.unsourced,
            conversation=result.conversation,
        )

    def _note(self, outcome: Outcome) -> Outcome:
        self.outcomes[outcome.index] = outcome
        if outcome.status != "error":
            with suppress(OSError):
                make_private(self._log)
                with self._log.open("a", encoding="utf-8") as log:
                    log.write("\n" + json.dumps(vars(outcome)))
        return outcome

    def report(self) -> Json:
        outcomes = [self.outcomes[index] for index in sorted(self.outcomes)]
        total, costs = len(outcomes), [outcome.cost_usd for outcome in outcomes]
        right = sum(outcome.failure is None for outcome in outcomes)
        return {
            "model": self.agent.model.name,
            "protocol": self.agent.settings.protocol,
            "right": right,
            "total": total,
            "accuracy": right / total,
            "mean_steps": sum(outcome.steps for outcome in outcomes) / total,
            "mean_seconds": sum(outcome.seconds for outcome in outcomes) / total,
            "tokens": sum(outcome.tokens for outcome in outcomes),
            "cost_usd": None if None in costs else sum(cost or 0 for cost in costs),
            "cases": [vars(outcome) | {"right": outcome.failure is None} for outcome in outcomes],
        }
