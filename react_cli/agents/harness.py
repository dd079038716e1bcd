"""From a model, its tools and the project to a run on one question."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from react_cli.agents import briefing
from react_cli.agents.briefing import is_guided, is_strict, paragraphs
from react_cli.agents.saved import SavedAgent, agent_files, read_agent
from react_cli.agents.shortlist import Kit, Shortlist
from react_cli.agents.skills import READ_SKILL, Skill, catalogue, find_skills, read_skill
from react_cli.config.settings import Settings
from react_cli.config.trust import Trust
from react_cli.engine.answer import AnswerCheck, AnswerSchema
from react_cli.engine.context import Context
from react_cli.engine.execute import Executor
from react_cli.engine.loop import Limits, Run
from react_cli.engine.seams import Model, Tools
from react_cli.errors import ReactError, ToolError
from react_cli.history import memory
from react_cli.messages import Conversation, Passage, Question, ToolCall, ToolResult, ToolSpec
from react_cli.tools.approval import Approver
from react_cli.tools.rules import Rules
from react_cli.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from react_cli.agents.stepping import Stepper

T = TypeVar("T")
_DEEPEST = 3  # agents below the one that the user asked


class _Read(NamedTuple, Generic[T]):
    found: T
    problems: list[str]  # what was skipped or cut


@dataclass(frozen=True)
class Harness:
    """One agent as it stands for one turn. The project's files are read anew for each."""

    settings: Settings
    model: Model
    toolbox: Toolbox
    names: Sequence[str] | None  # of the tools, skills and agents that it asked for; None for all
    now: Trust
    approve: Approver | None = None
    review: Approver | None = None
    go_on: Callable[[], bool] | None = None
    callers: tuple[str, ...] = ()  # the agents above it, if it is a tool
    heard: tuple[Passage, ...] = ()  # all that has been said to those

    @property
    def problems(self) -> list[str]:
        parts = self._instructions, self._skills, self._catalogue, self._facts
        return [problem for part in parts for problem in part.problems]

    @cached_property
    def agents(self) -> dict[str, SavedAgent]:
        """Those that it may call, which are never itself or one above it."""
        names = self.names if self.names and len(self.callers) < _DEEPEST else ()
        idle = (name for name in names if name not in (*self.callers, self.settings.agent))
        return {
            name: read_agent(self.saved_files[name]) for name in idle if name in self.saved_files
        }

    @cached_property
    def tools(self) -> Kit:
        own = {name: saved.as_tool for name, saved in self.agents.items()}
        own |= {READ_SKILL.name: READ_SKILL} if self._skills.found else {}
        return Kit(self.toolbox, self.names if self.callers else None, own, self._rules)

    @cached_property
    def offered(self) -> Tools:
        return Shortlist(self.tools, self.names or (), self._is_denied)

    def system(self, more: str = "") -> str:
        """`more` adds to the user's instructions."""
        parts = [self._instructions.found, more, self.toolbox.instructions, self._catalogue.found]
        if not is_guided(self.model):
            parts.append(briefing.surroundings(has_facts=bool(self._facts.found)))
        return self.settings.env.scrub(paragraphs(*parts))

    def start(
        self,
        earlier: Conversation,
        question: Question,
        schema: AnswerSchema | None = None,
        more: str = "",
        stepper: "Stepper | None" = None,
    ) -> tuple[Run, AnswerCheck]:
        """A `stepper` comes where an event loop drives the turn."""
        model, approve, review = self.model, self.approve, self.review
        if stepper:
            model = stepper.model(model)
            approve, review = (ask and stepper.approver(ask) for ask in (approve, review))
        instructions = self.settings.env.scrub(paragraphs(self._instructions.found, more))
        said = [*(message for turn in earlier.turns for message in turn.messages), question]

        facts, roles = self._facts_for(question), (a.instructions for a in self.agents.values())
        sources = paragraphs(instructions, *roles, facts, briefing.today() * (not is_guided(model)))
        # A called agent's figures are checked in its caller's answer.
        strict = is_strict(self.settings, model) and not self.callers
        check = AnswerCheck(strict, schema, sources, said, self.saved_files if self.agents else ())

        shape = schema.schema if schema else None
        context = Context(self.system(more), self.offered, model, self._with_facts(earlier), shape)
        context.add(briefing.with_facts(check.posed(question), facts))
        executor = Executor(self.tools, approve, review, context.own_tools)
        if stepper:
            executor.cancelled = stepper.cancelled
        limits = Limits(self.settings.max_steps, self.go_on)
        run = Run(model, context, executor, limits, check.objection)

        # Only the user's own words vouch for an address or a hidden file.
        passages = (passage for message in said for passage in message.passages)
        heard = (*self.heard, Passage("user", instructions), *passages)
        executor.provenance.add(heard)
        if self.agents:
            from react_cli.agents.delegation import delegate

            hand_over = partial(delegate, self, run, heard, stepper)
            executor.own_tools |= dict.fromkeys(self.agents, hand_over)
        if self._skills.found:
            executor.own_tools[READ_SKILL.name] = partial(self._read_skill, executor)
        return run, check

    @cached_property
    def saved_files(self) -> dict[str, Path]:
        """Every saved agent's file. A tool of the same name wins."""
        files = agent_files(self.now).items()
        return {name: file for name, file in files if name not in self.toolbox.tools}

    @cached_property
    def _rules(self) -> Rules:
        rules = self.toolbox.rules
        return rules.also_denying(self.settings.deny) if self.callers else rules

    def _is_denied(self, spec: ToolSpec) -> bool:
        return bool(self._rules.judge(ToolCall(spec.name, {}), spec).denied_by)

    @cached_property
    def _instructions(self) -> _Read[str]:
        return _Read(*briefing.users_instructions(self.settings, self.model, self.now))

    @cached_property
    def _skills(self) -> _Read[dict[str, Skill]]:
        is_wanted = self.names is None or READ_SKILL.name in self.names
        if not is_wanted or READ_SKILL.name in self.toolbox.tools or self._is_denied(READ_SKILL):
            return _Read({}, [])
        skills, problems = find_skills(self.now)
        if skills and is_guided(self.model):
            said = f"Skills are not offered to {self.model.name}, which is a small model."
            return _Read({}, [said])
        return _Read(skills, problems)

    @cached_property
    def _catalogue(self) -> _Read[str]:
        return _Read(*catalogue(self._skills.found, self.model.window))

    @cached_property
    def _facts(self) -> _Read[tuple[str, ...]]:
        """An agent that may not recall them is not told them either."""
        recall = self.tools.spec("recall")
        if is_guided(self.model) or not (recall and recall.builtin) or self._is_denied(recall):
            return _Read((), [])
        try:
            return _Read(tuple(memory.load()), [])
        except ReactError as error:
            return _Read((), [f"Skipping the remembered facts. {error}"])

    def _facts_for(self, question: Question) -> str:
        facts = briefing.facts_for(question.text[:2000], self._facts.found)
        return self.settings.env.scrub(facts)

    def _with_facts(self, earlier: Conversation) -> Conversation:
        """They are looked up again rather than saved, so that a forgotten fact is gone."""
        if not self._facts.found:
            return earlier
        asked = ((turn, self._facts_for(turn.question)) for turn in earlier.turns)
        turns = [replace(t, question=briefing.with_facts(t.question, facts)) for t, facts in asked]
        return replace(earlier, turns=turns)

    def _read_skill(self, executor: Executor, call: ToolCall) -> ToolResult:
        name, file, started = call.args["name"], call.args.get("file", ""), time.perf_counter()
        spellings = replace(call, args={"bare": name, "as_a_command": f"/{name}"})
        is_typed = bool(executor.provenance.typed(spellings, READ_SKILL))
        try:
            text, ok = read_skill(self._skills.found, name, file, is_typed), True
        except ToolError as error:
            text, ok = f"Error: {error}", False
        text = self.settings.env.scrub_attached(text)
        return call.result(text, ok, time.perf_counter() - started)
