"""Find a plan. The model's first try stands unless the checks doubt it.

Then we try a few others, aimed at the doubts, and weigh how likely the model finds each against
what the checks hold against it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from react_cli.files.numbers import find_numbers
from react_cli.messages import Json, ToolResult
from react_cli.models.guided import edits, grammar
from react_cli.models.guided.checks import STRONG, Checker, Doubt
from react_cli.models.guided.kit import NUMBER, Kit
from react_cli.models.guided.plan import Faulty
from react_cli.models.guided.prompt import OPENING
from react_cli.models.guided.shortlist import WAY_OUT
from react_cli.models.guided.walk import Walk
from react_cli.models.guided.words import asks_for_a_sum, possible_names
from react_cli.models.guided.writer import Writer

_ROUNDS = 4
_TRIES_A_ROUND = 3
_COST_OF_ANOTHER = 2.0  # in place of the comma's own: the model far prefers to stop at one call


@dataclass
class Draft:
    plan: str
    likelihood: float
    doubts: list[Doubt]
    fault: Faulty | None = None  # why it cannot work, given the results so far

    @property
    def is_dubious(self) -> bool:
        return sum(doubt.weight for doubt in self.doubts) >= STRONG

    @property
    def score(self) -> float:
        return self.likelihood - sum(d.weight for d in self.doubts) - 1000 * bool(self.fault)


class Attempt(NamedTuple):
    """A way to have the model write a plan: under a grammar, or by choosing one."""

    rules: str = ""
    choices: tuple[str, ...] = ()
    start: str = ""  # the part of the plan that is given
    likelihood: float = 0  # of that part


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
        self._tried: set[Attempt] = set()

    def first_plan(self, is_unsure: bool) -> str | None:
        """`is_unsure` says that the model would as soon have replied in words."""
        self._try(Attempt(grammar.plan_grammar(self._kit)))
        best = self._best()
        # With no tool that fits, a forced plan answers some other question.
        is_forced = (is_unsure or not self._checker.related) and not self._ends_in_a_search(best)
        return None if self._is_unusable(best) or (is_forced and best.is_dubious) else best.plan

    def next_plan(self, failed_plan: str, has_a_hint: bool) -> str | None:
        failed = self._drafts[failed_plan] = self._judge(failed_plan, 0)
        if has_a_hint:
            self._try(Attempt(grammar.plan_grammar(self._kit)))
        best = self._best()
        # What the user's own data lacks, the web has only something like.
        looks_elsewhere = self._searches(best) - self._searches(failed) - set(self._checker.related)
        return None if self._is_unusable(best) or best.is_dubious or looks_elsewhere else best.plan

    def _best(self) -> Draft:
        for _ in range(_ROUNDS):
            leader = self._leader()
            if not (leader.doubts or leader.fault):
                break
            for attempt in islice(self._alternatives(leader), _TRIES_A_ROUND):
                self._try(attempt)
                # A plan that has grown well is the one to go on from.
                if len(self._leader().doubts) < (len(leader.doubts) if attempt.start else 1):
                    break
        return self._leader()

    def _is_unusable(self, draft: Draft) -> bool:
        return bool(draft.fault) or WAY_OUT.name in self._searches(draft)

    def _searches(self, draft: Draft) -> set[str]:
        return set(filter(self._kit.is_a_search, re.findall(r"(\w+)\(", draft.plan)))

    def _ends_in_a_search(self, draft: Draft) -> bool:
        """Whose words need not be the question's, so that doubts about them count for little."""
        return not draft.fault and self._kit.is_a_search(edits.last_call(draft.plan, self._kit))

    def _leader(self) -> Draft:
        return max(self._drafts.values(), key=lambda draft: draft.score)

    def _try(self, attempt: Attempt) -> Draft:
        self._tried.add(attempt)
        start = f"{OPENING} {attempt.start}".strip()
        if attempt.choices:
            rest, likelihood = self._writer.choose(self._messages, start, attempt.choices)
        else:
            rest, likelihood = self._writer.line(self._messages, start, attempt.rules)
        plan = f"{attempt.start} {rest}".strip()
        return self._drafts.setdefault(plan, self._judge(plan, attempt.likelihood + likelihood))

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

    def _alternatives(self, draft: Draft) -> Iterator[Attempt]:
        """The most promising first."""
        kit, question = self._kit, self._checker.question
        wanted = [doubt.wants for doubt in draft.doubts if doubt.wants]
        hops = list(dict.fromkeys([*wanted, *(self._checker.related if draft.fault else ())]))
        names = possible_names(question)
        attempts = self._cleanest(edits.without_the_failed_hop(draft.plan, draft.fault), draft)
        attempts += self._cleanest(edits.near(draft.plan, kit, question, hops, draft.fault), draft)
        attempts += self._cleanest(edits.around(draft.plan, kit, hops), draft)
        longer = [] if draft.fault else self._longer(draft)
        name_doubts = [doubt for doubt in draft.doubts if doubt.about_a_name]
        renamed = [Attempt(grammar.plan_grammar(kit, names))] if name_doubts else []
        has_a_wrong_name = not all(doubt.left_out for doubt in name_doubts)
        attempts += renamed + longer if has_a_wrong_name else longer + renamed
        openings = [*wanted, *(self._checker.likely_openings() if draft.fault else ())]
        numbers = [f"{figure.value:.15g}" for figure in find_numbers(question)]
        is_only_arithmetic = numbers and not self._checker.related
        if is_only_arithmetic and draft.doubts[0].weight >= STRONG:
            openings.append(NUMBER)
        attempts += [
            Attempt(grammar.plan_grammar(kit, names, first, numbers))
            for first in openings
            if first != NUMBER or kit.symbols
        ]
        return (attempt for attempt in dict.fromkeys(attempts) if attempt not in self._tried)

    def _longer(self, draft: Draft) -> list[Attempt]:
        """Go on from a plan that leaves something out: with arithmetic, or with another call."""
        kit, question, attempts = self._kit, self._checker.question, []
        left_out = any(doubt.left_out for doubt in draft.doubts)
        is_a_sum = bool(kit.symbols) and asks_for_a_sum(question)
        last = edits.last_call(draft.plan, kit)
        if left_out and last and not is_a_sum and re.search(r"\b(and|or|also)\b", question, re.I):
            rules, likelihood = grammar.more_calls(kit, last), draft.likelihood - _COST_OF_ANOTHER
            attempts.append(Attempt(rules, start=f"{draft.plan},", likelihood=likelihood))
            attempts += self._cleanest(edits.for_the_others(draft.plan, question), draft)
        lacks_a_number = any(doubt.wants == NUMBER for doubt in draft.doubts)
        if (left_out and is_a_sum) or (lacks_a_number and kit.symbols):
            rules = grammar.more_arithmetic(kit, possible_names(question))
            attempts.append(Attempt(rules, start=draft.plan, likelihood=draft.likelihood))
        return attempts

    def _cleanest(self, plans: Iterable[str], rival: Draft) -> list[Attempt]:
        """A choice of the plans with the fewest doubts, if that is fewer than the rival has."""
        drafts = [self._judge(plan, rival.likelihood) for plan in plans]
        top = max((draft.score for draft in drafts), default=rival.score)
        best = tuple(draft.plan for draft in drafts if draft.score == top)
        return [Attempt(choices=best)] if top > rival.score else []
