"""Find a plan. The model's first try stands unless the checks doubt it.

Then we try a few others, aimed at the doubts, and weigh how likely the model finds each against
what the checks hold against it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from react_cli.messages import Json, ToolResult
from react_cli.small import edits, grammar
from react_cli.small.checks import STRONG, Checker, Doubt
from react_cli.small.kit import NUMBER, Kit
from react_cli.small.plan import Faulty
from react_cli.small.prompt import OPENING
from react_cli.small.walk import Walk
from react_cli.small.words import possible_names
from react_cli.small.writer import Writer

_ROUNDS = 3
_TRIES_A_ROUND = 3


@dataclass
class Draft:
    plan: str
    likelihood: float
    doubts: list[Doubt]
    fault: Faulty | None = None  # why it cannot work, given the results so far

    @property
    def score(self) -> float:
        return self.likelihood - sum(d.weight for d in self.doubts) - 1000 * bool(self.fault)


class Search:
    def __init__(
        self,
        writer: Writer,
        messages: list[Json],
        kit: Kit,
        checker: Checker,
        results: Sequence[ToolResult],
    ) -> None:
        self._writer, self._messages, self._kit = writer, messages, kit
        self._checker, self._results = checker, results
        self._drafts: dict[str, Draft] = {}
        self._grammars_used: set[str] = set()

    def best(self, failed_plan: str | None = None) -> str | None:
        if failed_plan:
            self._drafts[failed_plan] = self._judge(failed_plan, 0)
        else:
            self._try(grammar.plan_grammar(self._kit))
        for _ in range(_ROUNDS):
            leader = self._leader()
            if not (leader.doubts or leader.fault):
                break
            for _, rules in zip(range(_TRIES_A_ROUND), self._alternatives(leader), strict=False):
                if not self._try(rules).doubts and not self._leader().doubts:
                    break
        leader = self._leader()
        # After a failure, or with no tool that fits, a forced plan answers some other question.
        is_forced = failed_plan or not self._checker.related
        is_a_stretch = is_forced and sum(doubt.weight for doubt in leader.doubts) >= STRONG
        return None if leader.fault or is_a_stretch else leader.plan

    def _leader(self) -> Draft:
        return max(self._drafts.values(), key=lambda draft: draft.score)

    def _try(self, rules: str) -> Draft:
        self._grammars_used.add(rules)
        plan, likelihood = self._writer.line(self._messages, OPENING, rules)
        return self._drafts.setdefault(plan, self._judge(plan, likelihood))

    def _judge(self, plan: str, likelihood: float) -> Draft:
        doubts = [Doubt(1)]
        try:
            doubts = self._checker.doubts(plan)
            walk = Walk(plan, self._kit, self._results, lambda _, options: options[0])
            if not (walk.next_calls or walk.used):
                raise Faulty("It calls nothing.")
        except Faulty as fault:
            return Draft(plan, likelihood, [*doubts, Doubt(1)], fault)
        return Draft(plan, likelihood, doubts)

    def _alternatives(self, draft: Draft) -> Iterator[str]:
        """Grammars, each of which leads to a different plan; the most promising first."""
        kit, wanted = self._kit, [doubt.wants for doubt in draft.doubts if doubt.wants]
        hops = list(dict.fromkeys([*wanted, *(self._checker.related if draft.fault else ())]))
        names = possible_names(self._checker.question)
        nearby = edits.near(draft.plan, kit, self._checker.question, hops, draft.fault)
        candidates = self._cleanest(nearby, draft) + self._cleanest(
            edits.around(draft.plan, kit, hops), draft
        )
        if any(doubt.about_a_name for doubt in draft.doubts):
            candidates.append(grammar.plan_grammar(kit, names))
        if NUMBER in wanted and not draft.fault:
            candidates.append(grammar.plan_grammar(kit, names, after=draft.plan))
        openings = [*wanted, *(self._checker.likely_openings() if draft.fault else ())]
        candidates += [grammar.plan_grammar(kit, names, first) for first in openings]
        return (rules for rules in dict.fromkeys(candidates) if rules not in self._grammars_used)

    def _cleanest(self, plans: Iterable[str], rival: Draft) -> list[str]:
        """A grammar of the plans with the fewest doubts, if that is fewer than the rival has."""
        drafts = [self._judge(plan, rival.likelihood) for plan in plans]
        top = max((draft.score for draft in drafts), default=rival.score)
        best = [f" {draft.plan}" for draft in drafts if draft.score == top]
        return [grammar.one_of(best)] if top > rival.score else []
