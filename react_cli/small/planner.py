"""A small model's turn: plan once, follow the plan, mend it if a call fails, then answer."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from react_cli.engine.model import Stream, drain
from react_cli.figures import figures
from react_cli.messages import Json, Prompt, Question, Reply, Spend, Step, ToolResult
from react_cli.providers.chat_model import ChatModel
from react_cli.providers.failures import Failure
from react_cli.providers.retries import Retries
from react_cli.replies.calls import Catalogue
from react_cli.replies.live import LiveReply
from react_cli.small import checks, grammar
from react_cli.small import prompt as words
from react_cli.small.kit import Kit
from react_cli.small.plan import Faulty, Value, Walk, failed

T = TypeVar("T")
_SURE_OF_A_PLAN = 0.75  # the examples lean towards plans, so an even chance means "no"
_TEMPERATURES = (0.0, 0.0, 0.7, 1.0)  # a try for each
_MOST_PLANS = 4
_PLAN_TOKENS = 160
_ANSWER_TOKENS = 600


class Turn:
    """One reply. All that it needs of earlier ones, it finds in the steps' echoes."""

    def __init__(self, model: ChatModel, prompt: Prompt) -> None:
        self._model, self._prompt = model, prompt
        latest = max(i for i, m in enumerate(prompt.messages) if isinstance(m, Question))
        self._question: Question = prompt.messages[latest]  # type: ignore[assignment]
        self._steps = [m for m in prompt.messages[latest:] if isinstance(m, Step)]
        self._results = [call for step in self._steps for call in step.calls]
        self._kit = Kit(prompt.tools, self._question.text)
        self.messages = words.opening_messages(prompt, self._kit)
        earlier = self._steps[-1].echo if self._steps else {}
        self._tried: list[str] = list(earlier.get("tried", ()))
        self._picks: dict[str, str] = dict(earlier.get("picks", {}))
        self._spent: list[Spend] = []

    def reply(self) -> Stream[Reply]:
        reply = yield from self._decide()
        echo = (
            {"plan": self._tried[-1], "tried": self._tried, "picks": self._picks}
            if self._tried
            else {}
        )
        return replace(reply, echo=echo, spent=tuple(self._spent))

    def _decide(self) -> Stream[Reply]:
        is_new = not self._tried
        if is_new:
            plan = None if self._steps or not self._wants_a_plan() else self._write_plan([])
            if plan is None:
                return (yield from self._say(self.messages, None))
            self._tried.append(plan)
        while True:
            try:
                walk = self._walk(self._tried[-1])
            except Faulty as fault:
                if self._prompt.last_turn or not (plan := self._mend(fault)):
                    return (yield from self._conclude(self._results, []))
                self._tried.append(plan)
                is_new = True
                continue
            if walk.next_calls and not self._prompt.last_turn:
                return Reply(f"Plan: {self._tried[-1]}" if is_new else "", walk.next_calls)
            return (yield from self._conclude(walk.used, walk.values))

    def _walk(self, plan: str) -> Walk:
        return Walk(plan, self._kit, self._results, self._pick)

    def _wants_a_plan(self) -> bool:
        if not (self._kit.functions or self._kit.symbols):
            return False
        first = self._generate(self.messages, "", n_predict=1, n_probs=5)
        likely = (first.get("completion_probabilities") or [{}])[0].get("top_logprobs", ())
        chance = sum(
            math.exp(t["logprob"]) for t in likely if t["token"] == words.OPENING.split()[0]
        )
        return chance >= _SURE_OF_A_PLAN

    def _write_plan(self, feedback: list[Json]) -> str | None:
        """The first plan that passes the checks, or else the one that fails the fewest."""
        faults: dict[str, list[str]] = {}
        names: list[str] = []
        for seed, temperature in enumerate(_TEMPERATURES):
            plan = self._generate(
                self.messages + feedback,
                words.OPENING,
                grammar=grammar.plan_grammar(self._kit, names),
                temperature=temperature,
                seed=seed + 10 * len(self._tried),
            )["content"].strip()
            if (found := self._complaints(plan)) is not None:
                faults.setdefault(plan, found)
                if not found:
                    break
                if any('mention "' in complaint for complaint in found):
                    names = checks.names_in_question(self._question.text)
            if found and not seed:
                feedback = feedback + self._exchange(plan, words.correction(found))
        return min(faults, key=lambda plan: len(faults[plan]), default=None)

    def _complaints(self, plan: str) -> list[str] | None:
        """None for a plan that is of no use at all."""
        try:
            walk = Walk(plan, self._kit, self._results, lambda _, options: options[0])
        except Faulty:
            return None
        if plan in self._tried or not (walk.next_calls or walk.used):
            return None
        return checks.complaints(plan, self._kit, self._question.text, self._known())

    def _known(self) -> str:
        history = (m["content"] for m in self.messages[words.EXAMPLE_MESSAGES + 1 :])
        first = self._prompt.messages[0]
        opening = first.whole if isinstance(first, Question) else ""
        return " ".join(
            [
                self._prompt.system,
                opening,
                *history,
                *(r.observation for r in self._results if not failed(r)),
            ]
        )

    def _mend(self, fault: Faulty) -> str | None:
        declined = any(result.seconds is None and not result.ok for result in self._results)
        if declined or len(self._tried) >= _MOST_PLANS:
            return None
        plan = self._tried[-1]
        for repair in checks.repairs(plan, fault.node, self._kit) if fault.node else ():
            if self._complaints(repair) == []:
                return repair
        return self._write_plan(self._exchange(plan, words.correction([str(fault)])))

    @staticmethod
    def _exchange(plan: str, response: str) -> list[Json]:
        return words.chat("", f"{words.OPENING} {plan}", response)[1:]

    def _pick(self, result: ToolResult, options: list[str]) -> str:
        if (key := f"{result} {options}") not in self._picks:
            asked = f"{words.result_line(result)}\nWhich value in this is needed for: {self._question.text}"
            messages = self.messages + self._exchange(self._tried[-1], asked)
            choices = grammar.one_of(f" {option}" for option in options)
            picked = self._generate(messages, "The value is", grammar=choices)["content"].strip()
            self._picks[key] = picked if picked in options else options[0]
        return self._picks[key]

    def _conclude(self, results: list[ToolResult], values: list[Value]) -> Stream[Reply]:
        lines = [words.result_line(result) for result in results]
        told = words.results_message(self._question.text[-200:], lines)
        notes = "".join(f"\n{step.note}" for step in self._steps[-1:] if not step.calls)
        messages = self.messages + self._exchange(self._tried[-1], told + notes)
        numbers = [figure.text for figure in figures(told)]
        bare = [str(v.content) for v in values if _is_bare(v.content)]
        if self._prompt.answer_schema or not values or len(bare) < len(values):
            return (yield from self._say(messages, grammar.text_with_only(numbers)))
        return Reply(answer=", ".join(bare))

    def _say(self, messages: list[Json], numbers: str | None) -> Stream[Reply]:
        request: Json = {"messages": messages, "max_tokens": _ANSWER_TOKENS, "dry_multiplier": 0}
        request["logit_bias"] = [[words.OPENING.split()[0], False]]
        if self._prompt.answer_schema:
            request["json_schema"] = self._prompt.answer_schema
        elif numbers:
            request["grammar"] = numbers
        body = self._model.body(request)
        completion = yield from self._retried(
            lambda retries: self._model.complete(body, retries, LiveReply(Catalogue(()), True))
        )
        self._spent.append(self._model.spend(body, completion))
        if answer := completion.text.strip():
            return Reply(answer=answer, text=answer)
        return Reply(problem="Reply in words.")

    def _generate(self, messages: list[Json], start: str, **options: Any) -> Json:
        """Continue a reply from `start`, which is read in bulk rather than decoded."""

        def send(retries: Retries) -> Stream[Json]:
            server = self._model.transport
            text = server.beside_api("/apply-template", {"messages": messages})["prompt"] + start
            request = {"prompt": text, "temperature": 0, "n_predict": _PLAN_TOKENS, "stop": ["\n"]}
            yield from ()
            return server.beside_api("/completion", request | options, None)  # type: ignore[no-any-return]

        done = drain(self._retried(send))
        counts = done["tokens_evaluated"], done["tokens_predicted"]
        self._spent.append(Spend(*counts, billed_usd=self._model.cost_of(None)))
        return done

    def _retried(self, send: Callable[[Retries], Stream[T]]) -> Stream[T]:
        retries = self._model.retries()
        while True:
            try:
                return (yield from send(retries))
            except Failure as failure:
                yield from self._model.recover(failure, retries)


def _is_bare(content: object) -> bool:
    return type(content) in (int, float) or (isinstance(content, str) and len(content.split()) <= 4)
