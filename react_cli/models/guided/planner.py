"""A small model's turn: plan once, follow the plan, mend it if a call fails, then answer."""

import re
from dataclasses import replace

from react_cli.engine.seams import Stream
from react_cli.messages import Json, Prompt, Reply, ToolResult
from react_cli.models.guided import answers, prompt
from react_cli.models.guided.checks import Checker
from react_cli.models.guided.intent import wants_a_plan
from react_cli.models.guided.kit import is_free_text
from react_cli.models.guided.plan import Faulty
from react_cli.models.guided.search import Search
from react_cli.models.guided.walk import Walk, failed
from react_cli.models.guided.words import parts
from react_cli.models.guided.writer import Writer

_MOST_PLANS = 4
_NUMERAL = r"(?:0|[1-9]\d{0,17})(?:\.\d+)?"
_WRITTEN_SUM = re.compile(rf"(?i)(?:what(?:['’]s| is) )?({_NUMERAL}(?: [-+*/] {_NUMERAL})+)\??")


class Turn:
    """One reply. All that it needs of earlier ones, it finds in the steps' echoes."""

    def __init__(self, writer: Writer, asked: Prompt) -> None:
        asked = prompt.without_the_schema(asked)
        self._asked, self._writer = asked, writer
        self._question, self._steps = asked.question, prompt.steps_so_far(asked)
        self._results = [call for step in self._steps for call in step.calls]
        self._kit = prompt.kit_for(asked)
        self._messages = prompt.opening_messages(asked)
        earlier = self._steps[-1].provider_data if self._steps else {}
        self._plans: list[str] = list(earlier.get("plans", ()))
        self._picks: dict[str, str] = dict(earlier.get("picks", {}))

    def reply(self) -> Stream[Reply]:
        reply = yield from self._decide()
        return replace(reply, provider_data={"plans": self._plans, "picks": self._picks})

    def _decide(self) -> Stream[Reply]:
        followed = len(self._plans)
        if not self._steps and (plan := self._first_plan()):
            if request := self._request_for_numbers(plan):
                return Reply(answer=request)
            self._plans.append(plan)
        if not self._plans:
            return (yield from answers.plain_reply(self._writer, self._asked))
        while True:
            try:
                walk = Walk(self._plans[-1], self._kit, self._results, self._pick)
            except Faulty:
                if self._plan_again():
                    continue
                return answers.admission(self._results)
            if walk.next_calls and not self._asked.last_turn:
                is_new = len(self._plans) > followed
                return Reply(f"Plan: {self._plans[-1]}" if is_new else "", walk.next_calls)
            return (yield from answers.from_results(self._writer, self._asked, self._planned, walk))

    def _first_plan(self) -> str:
        """A plan for each thing that is asked, joined into one; or none."""
        if not (self._kit.functions or self._kit.symbols):
            return ""
        *earlier, last = self._messages
        lead = last["content"].removesuffix(self._question.text)
        plans = []
        for part in parts(self._question.text):
            if self._kit.calculator and (written_out := _WRITTEN_SUM.fullmatch(part)):
                plans.append(written_out[1])  # it is a plan as it stands
                continue
            messages = earlier + prompt.chat(lead + part)
            if plan := self._plan_if_wanted(messages, part):
                plans.append(plan)
                earlier, lead = earlier + prompt.chat(lead + part, f"{prompt.OPENING} {plan}"), ""
        return ", ".join(dict.fromkeys(plans))

    def _plan_if_wanted(self, messages: list[Json], question: str) -> str | None:
        wanted = wants_a_plan(self._writer, self._asked, self._kit, messages, question)
        if wanted == "no":
            return None
        return self._search(messages, question).first_plan(is_unsure=wanted == "maybe")

    def _request_for_numbers(self, plan: str) -> str:
        """Better to ask than to call a tool with a number that the model made up."""
        missing = list(self._checker(self._question.text).made_up(plan))
        wanted = ", ".join(dict.fromkeys(parameter for _, parameter in missing))
        return f"To use {missing[0][0]}, I need to know: {wanted}." if missing else ""

    def _plan_again(self) -> bool:
        errors = [result for result in self._results if not result.ok]
        declined = any(error.seconds is None for error in errors)
        if declined or self._asked.last_turn or len(self._plans) >= _MOST_PLANS:
            return False
        messages = self._messages
        if has_a_hint := any(is_free_text(name) for error in errors[-1:] for name in error.args):
            messages = prompt.with_a_hint(messages, errors[-1])  # no edit of ours can mend a query
        plan = self._search(messages, self._question.text).next_plan(self._plans[-1], has_a_hint)
        if plan is None or plan in self._plans:
            return False
        self._plans.append(plan)
        return True

    def _search(self, messages: list[Json], question: str) -> Search:
        return Search(self._writer, messages, self._kit, self._checker(question), self._results)

    def _checker(self, question: str) -> Checker:
        known = [self._asked.system, *prompt.said_so_far(self._asked)]
        known += [result.observation for result in self._results if not failed(result)]
        refused = [result.args for result in self._results if failed(result)]
        return Checker(self._kit, question, " ".join(known), refused)

    @property
    def _planned(self) -> list[Json]:
        return [*self._messages, prompt.said(f"{prompt.OPENING} {self._plans[-1]}")]

    def _pick(self, result: ToolResult, options: list[str]) -> str:
        if (key := f"{result} {options}") not in self._picks:
            messages = self._planned + prompt.chat(prompt.pick_message(result))
            picked, _ = self._writer.choose(messages, prompt.pick_opening(result), options)
            self._picks[key] = picked if picked in options else options[0]
        return self._picks[key]
