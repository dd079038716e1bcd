"""Score one model and protocol on all the cases."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import reduce
from typing import get_type_hints

from react_cli.agent import Agent
from react_cli.errors import ReactError
from react_cli.evaluation.log import Log
from react_cli.evaluation.runner import Runner, add_cost
from react_cli.evaluation.scoring import Case
from react_cli.messages import Json, Result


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


def _is_outcome(record: Json) -> bool:
    """Another version may have written the log."""
    kinds = get_type_hints(Outcome) | {"unsourced": list}
    return record.keys() == kinds.keys() and all(isinstance(record[k], kinds[k]) for k in kinds)


class Trial:
    def __init__(
        self, make_agent: Callable[[], Agent], cases: list[Case], fresh: bool, place: int = 0
    ) -> None:
        """`place` tells it from a like trial in the same command."""
        self.runner, self._cases = Runner(make_agent), cases
        self.log = Log("eval", (cases, self.runner.setup, place))
        if fresh:
            self.log.clear()
        logged = ((at, self.log.get(str(at))) for at in range(len(cases)))
        self.outcomes = {at: Outcome(**each) for at, each in logged if each and _is_outcome(each)}

    def run(self, concurrency: int) -> Generator[Outcome]:
        left = [
            (at, case.question) for at, case in enumerate(self._cases) if at not in self.outcomes
        ]
        yield from self.runner.ask_each(left, concurrency, self._keep)
        if all(outcome.status == "error" for outcome in self.outcomes.values()):
            raise ReactError(self.outcomes[0].failure)  # which is no score

    def _keep(self, index: int, result: Result) -> Outcome:
        self.outcomes[index] = outcome = self._scored(index, result)
        if outcome.status != "error":
            self.log.put(str(index), vars(outcome))
        return outcome

    def _scored(self, index: int, result: Result) -> Outcome:
        case, usage = self._cases[index], result.usage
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

    def report(self) -> Json:
        outcomes = [self.outcomes[index] for index in sorted(self.outcomes)]
        total = len(outcomes)
        right = sum(outcome.failure is None for outcome in outcomes)
        return {
            "agent": self.runner.agent.settings.agent or None,
            "model": self.runner.agent.model.name,
            "protocol": self.runner.agent.settings.protocol,
            "right": right,
            "total": total,
            "accuracy": right / total,
            "mean_steps": sum(outcome.steps for outcome in outcomes) / total,
            "mean_seconds": sum(outcome.seconds for outcome in outcomes) / total,
            "tokens": sum(outcome.tokens for outcome in outcomes),
            "cost_usd": reduce(add_cost, (outcome.cost_usd for outcome in outcomes)),
            "cases": [vars(outcome) | {"right": outcome.failure is None} for outcome in outcomes],
        }
