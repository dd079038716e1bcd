"""A small model's turn: plan once, follow the plan, mend it if a call fails, then answer."""

import re
from dataclasses import replace

from react_cli.engine.model import Stream
from react_cli.engine.receipts import find_receipts
from react_cli.messages import Json, Prompt, Reply, ToolResult
from react_cli.small import prompt
from react_cli.small.checks import Checker
from react_cli.small.intent import wants_a_plan
from react_cli.small.kit import is_free_text
from react_cli.small.plan import Faulty
from react_cli.small.search import Search
from react_cli.small.walk import Value, Walk, failed
from react_cli.small.words import parts
from react_cli.small.writer import Writer

_PLAINLY = "You are a helpful assistant. Answer briefly."
_MOST_PLANS = 4
_SHOWN_CHARS = 500
_NUMERAL = r"(?:0|[1-9]\d{0,17})(?:\.\d+)?"
_WRITTEN_SUM = re.compile(rf"(?i)(?:what(?:['’]s| is) )?({_NUMERAL}(?: [-+*/] {_NUMERAL})+)\??")
# Of a reply in words: another plan, or a verdict ahead of the facts, which is as good as a guess.
_BAD_STARTS = ("answer", "Answer", "Results", "```", "Yes", "No")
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
        if not (self._plans or self._steps):
            self._plan()
        if self._plans and (request := self._request_for_numbers()):
            self._plans.clear()
            return Reply(answer=request)
        if not self._plans:
            return (yield from self._say(prompt.plain_messages(self._asked, _PLAINLY)))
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

    def _plan(self) -> None:
        """A plan for each thing that is asked, joined into one; or none."""
        if not (self._kit.functions or self._kit.symbols):
            return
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
        self._plans += [", ".join(dict.fromkeys(plans))] if plans else []

    def _plan_if_wanted(self, messages: list[Json], question: str) -> str | None:
        wanted = wants_a_plan(self._writer, self._asked, self._kit, messages, question)
        if wanted == "no":
            return None
        return self._search(messages, question).first_plan(is_unsure=wanted == "maybe")

    def _request_for_numbers(self) -> str:
        """Better to ask than to call a tool with a number that the model made up."""
        if self._steps:
            return ""
        missing = list(self._checker(self._question.text).made_up(self._plans[-1]))
        wanted = ", ".join(dict.fromkeys(parameter for _, parameter in missing))
        return f"To use {missing[0][0]}, I need to know: {wanted}." if missing else ""

    def _plan_again(self) -> bool:
        declined = any(result.seconds is None and not result.ok for result in self._results)
        if (
            declined
            or not self._results
            or self._asked.last_turn
            or len(self._plans) >= _MOST_PLANS
        ):
            return False
        last, messages = self._results[-1], self._messages
        if has_a_hint := not last.ok and any(map(is_free_text, last.args)):
            messages = prompt.with_a_hint(messages, last)  # no edit of ours can mend a query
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

    def _after_plan(self, response: str) -> list[Json]:
        return self._messages + prompt.chat("", f"{prompt.OPENING} {self._plans[-1]}", response)[1:]

    def _pick(self, result: ToolResult, options: list[str]) -> str:
        if (key := f"{result} {options}") not in self._picks:
            messages = self._after_plan(prompt.pick_message(result))
            picked, _ = self._writer.choose(messages, prompt.pick_opening(result), options)
            self._picks[key] = picked if picked in options else options[0]
        return self._picks[key]

    def _admission(self) -> str:
        """Asked to answer from failures, a small model makes something up."""
        shown = [result for result in self._results if failed(result)][:1] or self._results[-1:]
        reasons = (f" {result} gave: {result.observation[:_SHOWN_CHARS]}" for result in shown)
        return "I could not work that out." + "".join(reasons)

    def _conclude(self, results: list[ToolResult], values: list[Value]) -> Stream[Reply]:
        question = self._question.text
        is_a_passage = self._kit.is_a_search(results[-1].tool)
        needs_words = (
            self._asked.answer_schema or _WANTS_A_JUDGEMENT.search(question) or is_a_passage
        )
        if len(values) == 1 and not needs_words and (bare := values[0].bare):
            return Reply(answer=bare)  # the model could only copy it, slowly, or get it wrong
        told = prompt.results_message(question[-200:], [*map(prompt.result_line, results)])
        no_plan = [[token, False] for token in _BAD_STARTS]
        reply = yield from self._say(self._after_plan(told), logit_bias=no_plan)
        sources = [("", text) for text in (told, *prompt.said_so_far(self._asked))]
        receipts = find_receipts(reply.answer or "", iter(sources))
        if self._asked.answer_schema or all(receipt.source is not None for receipt in receipts):
            return reply
        # It has invented a figure, or done a sum in its head. The results are worth more.
        found = "\n".join(prompt.result_line(result)[:_SHOWN_CHARS] for result in results)
        return Reply(answer=f"This is what I found:\n{found}")

    def _say(self, messages: list[Json], **options: object) -> Stream[Reply]:
        if schema := self._asked.answer_schema:
            shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            options = {"response_format": shape}
        answer = yield from self._writer.words(messages, "answer", **options)
        return Reply(answer=answer, text=answer) if answer else Reply(problem="Reply in words.")
