"""A small model's turn: plan once, follow the plan, mend it if a call fails, then answer."""

import re
from dataclasses import replace

from react_cli.engine.model import Stream
from react_cli.figures import figures
from react_cli.messages import Json, Prompt, Reply, ToolResult
from react_cli.small import grammar, prompt
from react_cli.small.checks import Checker
from react_cli.small.plan import Faulty
from react_cli.small.search import Search
from react_cli.small.walk import Value, Walk, failed
from react_cli.small.words import parts
from react_cli.small.writer import Writer

_SURE_OF_A_PLAN = 0.6  # the examples lean towards plans, so an even chance means "no"
_MOST_PLANS = 4
_NUMERAL = r"(?:0|[1-9]\d{0,17})(?:\.\d+)?"
_WRITTEN_SUM = re.compile(rf"(?i)(?:what(?:['’]s| is) )?({_NUMERAL}(?: [-+*/] {_NUMERAL})+)\??")
_FIRST_WORD = prompt.OPENING.split()[0]
# A reply starts with a capital, or with code that was asked for.
_STARTS_A_PLAN = re.compile(r"Results|(?!(?:def|class|import|from|for|print)$)[a-z]")
_STARTS_A_PLAN_OR_CODE = re.compile(r"Results|[a-z`]")
_ASKS_FOR_CODE = re.compile(r"(?i)\b(write|code|script|snippet|program|implement|regex)")
_WANTS_A_JUDGEMENT = re.compile(r"(?i)^(is|are|was|were|do|does|did|can|will|should)\b|\bor\b")


class Turn:
    """One reply. All that it needs of earlier ones, it finds in the steps' echoes."""

    def __init__(self, writer: Writer, asked: Prompt) -> None:
        self._asked, self._writer = asked, writer
        self._question, self._steps = prompt.latest_question(asked)[1], prompt.steps_so_far(asked)
        self._results = [call for step in self._steps for call in step.calls]
        self._kit = prompt.kit_for(asked)
        self._messages = prompt.opening_messages(asked)
        earlier = self._steps[-1].echo if self._steps else {}
        self._plans: list[str] = list(earlier.get("plans", ()))
        self._picks: dict[str, str] = dict(earlier.get("picks", {}))

    def reply(self) -> Stream[Reply]:
        reply = yield from self._decide()
        return replace(reply, echo={"plans": self._plans, "picks": self._picks})

    def _decide(self) -> Stream[Reply]:
        followed = len(self._plans)
        if not self._plans and (self._steps or not self._first_plan()):
            return (yield from self._say(self._messages))
        while True:
            try:
                walk = Walk(self._plans[-1], self._kit, self._results, self._pick)
            except Faulty:
                if self._plan_again():
                    continue
                return Reply(answer=self._admission())
            if walk.next_calls and not self._asked.last_turn:
                is_new = len(self._plans) > followed
                return Reply(f"Plan: {self._plans[-1]}" if is_new else "", walk.next_calls)
            return (yield from self._conclude(walk.used, walk.values))

    def _first_plan(self) -> bool:
        """A plan for each thing that is asked, joined into one."""
        if not (self._kit.functions or self._kit.symbols):
            return False
        *earlier, last = self._messages
        lead = last["content"].removesuffix(self._question.text)
        plans = []
        for part in parts(self._question.text):
            if self._kit.calculator and (written_out := _WRITTEN_SUM.fullmatch(part)):
                plans.append(written_out[1])  # it is a plan as it stands
                continue
            messages = earlier + prompt.chat(lead + part)
            start = _STARTS_A_PLAN if _ASKS_FOR_CODE.search(part) else _STARTS_A_PLAN_OR_CODE
            wants_one = self._writer.chance_of(messages, start) >= _SURE_OF_A_PLAN
            if wants_one and (plan := self._search(messages, part).best()):
                plans.append(plan)
                earlier, lead = earlier + prompt.chat(lead + part, f"{prompt.OPENING} {plan}"), ""
        self._plans += [", ".join(dict.fromkeys(plans))] if plans else []
        return bool(plans)

    def _plan_again(self) -> bool:
        declined = any(result.seconds is None and not result.ok for result in self._results)
        if declined or self._asked.last_turn or len(self._plans) >= _MOST_PLANS:
            return False
        plan = self._search(self._messages, self._question.text).best(self._plans[-1])
        if plan is None or plan in self._plans:
            return False
        self._plans.append(plan)
        return True

    def _search(self, messages: list[Json], question: str) -> Search:
        known = [self._asked.system, *prompt.said_so_far(self._asked)]
        known += [result.observation for result in self._results if not failed(result)]
        checker = Checker(
            self._kit, question, " ".join(known), [r.args for r in self._results if failed(r)]
        )
        return Search(self._writer, messages, self._kit, checker, self._results)

    def _after_plan(self, response: str) -> list[Json]:
        return self._messages + prompt.chat("", f"{prompt.OPENING} {self._plans[-1]}", response)[1:]

    def _pick(self, result: ToolResult, options: list[str]) -> str:
        if (key := f"{result} {options}") not in self._picks:
            messages = self._after_plan(prompt.pick_message(result))
            choices = grammar.one_of(f" {option}" for option in options)
            picked, _ = self._writer.line(messages, prompt.pick_opening(result), choices)
            self._picks[key] = picked if picked in options else options[0]
        return self._picks[key]

    def _admission(self) -> str:
        """Asked to answer from failures, a small model makes something up."""
        shown = [result for result in self._results if failed(result)][:1] or self._results[-1:]
        reasons = (f" {result} gave: {result.observation[:300]}" for result in shown)
        return "I could not work that out." + "".join(reasons)

    def _conclude(self, results: list[ToolResult], values: list[Value]) -> Stream[Reply]:
        question = self._question.text
        needs_words = self._asked.answer_schema or _WANTS_A_JUDGEMENT.search(question)
        if len(values) == 1 and not needs_words and (bare := values[0].bare):
            return Reply(answer=bare)  # the model could only copy it, slowly, or get it wrong
        told = prompt.results_message(question[-200:], [*map(prompt.result_line, results)])
        numbers = grammar.text_with_only(figure.text for figure in figures(told))
        return (yield from self._say(self._after_plan(told), numbers))

    def _say(self, messages: list[Json], rules: str | None = None) -> Stream[Reply]:
        schema = self._asked.answer_schema
        shape: Json = {"json_schema": schema} if schema else {"grammar": rules}
        banned = [
            _FIRST_WORD,
            "Results",
            *["```"] * (not _ASKS_FOR_CODE.search(self._question.text)),
        ]
        no_plan = None if schema else [[token, False] for token in banned]
        answer = yield from self._writer.words(messages, logit_bias=no_plan, **shape)
        return Reply(answer=answer, text=answer) if answer else Reply(problem="Reply in words.")
