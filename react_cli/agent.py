"""`Agent` puts the parts together. It is the library's front door, and the command line's."""

import os
import threading
import time
import weakref
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from react_cli.config.settings import Settings
from react_cli.engine.answer import AnswerCheck, AnswerSchema
from react_cli.engine.context import Context
from react_cli.engine.execute import Executor, was_refused
from react_cli.engine.loop import Limits, Run
from react_cli.engine.seams import Model, Stream, drain
from react_cli.errors import ConfigError, ReactError
from react_cli.events import Event, Finished, Notice
from react_cli.history.conversation import Journal
from react_cli.messages import (
    Conversation,
    Decision,
    Json,
    Passage,
    Question,
    Result,
    ToolCall,
    Usage,
)
from react_cli.models.resume import names_a_provider, settings_for, whereabouts
from react_cli.models.served import ServedModel
from react_cli.tools.approval import NO_ONE_TO_ASK, Approver, as_decision
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox


class Agent:
    """A model, its tools and one conversation. It prints nothing.

    Args:
        model: As `--model`, or any object that follows the `Model` protocol. Settings left as
            None come from the environment, as for the command.
        tools: Functions, LangChain or LlamaIndex tools, and names of built-ins or plugins.
            None offers all that are found.
        tools_dirs: Plugin folders to load.
        approve: Called before a tool that needs approval. Without it, such calls are refused.
        review: Called before every tool, in place of `approve`.
        strict: Send the model back once when its answer has figures with no source.
        save: Keep the conversation in the history.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        tools: Iterable[Any] | None = None,
        system: str | None = None,
        max_steps: int | None = None,
        *,
        base_url: str | None = None,
        protocol: str | None = None,
        tools_dirs: Sequence[str | os.PathLike[str]] | None = None,
        tool_timeout: float | None = None,
        temperature: float | None = None,
        options: Json | None = None,
        allow: Sequence[str] | None = None,
        deny: Sequence[str] | None = None,
        sandbox: bool = False,
        yes: bool = False,
        approve: Approver | None = None,
        review: Approver | None = None,
        strict: bool = False,
        save: bool = False,
    ) -> None:
        self.settings = Settings.resolve(
            model=model if isinstance(model, str) else None,
            system=system,
            max_steps=max_steps,
            base_url=base_url,
            protocol=protocol,
            tools_dir=[tools_dirs] if isinstance(tools_dirs, Path) else tools_dirs or None,
            tool_timeout=tool_timeout,
            temperature=temperature,
            options=options,
            allow=allow,
            deny=deny,
            sandbox=sandbox,
            yes=yes,
        )
        given = {"model": model, "base_url": base_url, "protocol": protocol, "system": system}
        given_too = {"tools": tools, "tools_dir": tools_dirs or None}
        self._given = {name for name, value in (given | given_too).items() if value is not None}
        self.approve, self.review, self.strict = approve, review, strict
        self.model = (
            ServedModel(self.settings) if model is None or isinstance(model, str) else model
        )
        self._tools = None if tools is None else list(tools)
        self.toolbox = Toolbox(self.settings, self._tools, partial(_consent, approve))
        self.journal = Journal(save)
        self.context_used = 0.0  # the share of the model's window, as of the last question
        self._reported: set[str] = set()
        self._one_at_a_time, self._this_thread = threading.Lock(), threading.local()
        self._parts: list[Any] = [self.model, self.toolbox, self.journal.store]
        self._closer = weakref.finalize(self, _close, self._parts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the agent's processes now, rather than when it is collected."""
        self._closer()

    @property
    def turns(self) -> list[Result]:
        return self.journal.conversation.turns

    def run(self, question: str | Question, schema: Any = None) -> Result:
        """Answer a question. `schema` is a pydantic model or a JSON Schema for the answer."""
        return drain(self.stream(question, schema))

    async def arun(self, question: str | Question, schema: Any = None) -> Result:
        """`run` on another thread. Async tools and callbacks run on the caller's event loop."""
        import asyncio

        return await asyncio.to_thread(
            drain, self._turn(question, schema, asyncio.get_running_loop())
        )

    def stream(
        self, question: str | Question, schema: Any = None
    ) -> Generator[Event, None, Result]:
        """Yield events as they happen, and `Finished` last.

        However it ends, even by an exception, the turn is then the last of `turns`.
        """
        if left_open := getattr(self._this_thread, "turn", None):
            if left_open.gi_running:
                raise ConfigError("This agent is in mid-turn. Ask another Agent from a callback.")
            left_open.close()  # or we would wait for it for ever
        self._this_thread.turn = self._turn(question, schema, None)
        result: Result = yield from self._this_thread.turn
        yield Finished(result)
        return result

    def get_ready(self) -> Stream[None]:
        """Load the model and the tools, side by side."""
        self._check_open()
        loading = in_background(lambda: self.toolbox.refresh(may_ask=False))
        self.model.prepare()
        problems = loading.result()
        if self.toolbox.plugins.awaits_consent:
            problems = self.toolbox.refresh(may_ask=True)
        problems = [*problems, *filter(None, [self.settings.trust_notice])]
        yield from (Notice(text, warning=True) for text in problems if text not in self._reported)
        self._reported = set(problems)
        yield from self.model.connect()

    def start_run(
        self, earlier: Conversation, question: Question, check: AnswerCheck, system: str = ""
    ) -> Run:
        """A run on `question`, for `stream` or a graph to drive. `system` adds to our own."""
        system = self.settings.env.scrub(f"{self.settings.system}\n\n{system}".strip())
        shape = check.schema.schema if check.schema else None
        # A server's instructions are no words of the user's, so they vouch for nothing.
        whole = f"{system}\n\n{self.toolbox.instructions}".strip()
        context = Context(whole, self.toolbox, self.model, earlier, shape)
        executor = Executor(self.toolbox, self.approve, self.review, context.own_tools)
        executor.provenance.add([Passage("user", system)])
        for message in (*(m for turn in earlier.turns for m in turn.messages), question):
            executor.observe(message)
        context.add(check.begin(earlier.turns, question, system))
        return Run(self.model, context, executor, Limits(self.settings.max_steps), check.objection)

    def new_conversation(self) -> None:
        self.journal.conversation, self.context_used = Conversation(), 0.0

    def resume(self, conversation: str | None = None) -> None:
        """Go on with a saved conversation: the one with this id, or this folder's latest.

        It keeps its model, server, instructions and tools, but for those that this agent was given.
        """
        store = self.journal.store
        loaded = store.load(conversation or store.latest_in(self.journal.folder))
        settings, tools = self.settings, self._tools
        if isinstance(self.model, ServedModel):
            settings = settings_for(loaded, settings, self._given)
        kept = {name: value for name, value in loaded.setup.items() if name not in self._given}
        folders = map(Path, kept.get("tools_dir", settings.tools_dir))
        settings = replace(
            settings,
            system=kept.get("system", settings.system),
            protocol=kept.get("protocol", settings.protocol),
            tools_dir=tuple(f for f in folders if f.is_dir() or f in settings.tools_dir),
        )
        self._reconfigure(settings, kept.get("tools", tools))
        self.journal.conversation = loaded

    def use_model(self, name: str) -> None:
        """Change model in mid-conversation. A provider's name leaves `base_url` behind."""
        base_url = None if names_a_provider(name) else self.settings.base_url
        self._reconfigure(replace(self.settings, model=name, base_url=base_url), self._tools)

    def compact(self) -> str:
        """Summarise the conversation, to keep later prompts short. A failure changes nothing."""
        drain(self.get_ready())
        with self._one_at_a_time:
            context = Context("", self.toolbox, self.model, self.journal.conversation)
            try:
                context.compact()
            except ReactError as error:
                problem = self.settings.env.scrub(str(error))
                raise type(error)(f"Nothing was compacted. {problem}") from error
            self.journal.summarise(context.summary, context.summarised)
        self.context_used = context.share_used
        return context.summary

    def _turn(self, question: str | Question, schema: Any, loop: Any) -> Stream[Result]:
        shape = None if schema is None else AnswerSchema(schema)
        asked = self._scrubbed(question)
        with self._one_at_a_time:
            self._check_open()
            self.toolbox.loop = loop
            started, run = time.perf_counter(), None
            turn = self.journal.begin(Result(asked, model=self.model.name), self._setup())
            try:
                yield from (Notice(text, warning=True) for text in asked.notices)
                yield from self.journal.follow(self.get_ready())
                # A small model is the likeliest to make a figure up.
                check = AnswerCheck(self.strict or getattr(self.model, "guided", False), shape)
                run = self.start_run(self.journal.conversation, asked, check)
                run.executor.save = self.journal.save_call
                run.executor.loop = loop
                yield from self.journal.follow(run.loop())
                turn = check.conclude(turn, run)
            except ReactError as error:
                error.args = (self.settings.env.scrub(str(error)),)
                turn = replace(turn, status="error", error=str(error))
                raise
            finally:
                turn = self._end_turn(turn, run, time.perf_counter() - started)
            warnings = self.journal.take_warnings()
        yield from (Notice(text, warning=True) for text in warnings)
        return replace(turn, notices=(*turn.notices, *warnings))

    def _end_turn(self, turn: Result, run: Run | None, seconds: float) -> Result:
        turn = replace(turn, model=self.model.name, usage=Usage((), seconds))
        if run:
            turn = replace(turn, steps=tuple(run.steps), usage=Usage(tuple(run.spent), seconds))
            refused = [
                f"{call.tool}: {call.observation}." for call in turn.calls if was_refused(call)
            ]
            turn = replace(turn, notices=(*turn.notices, *refused))
            self.context_used = run.context.share_used
            if run.context.summarised != self.journal.conversation.summarised:
                self.journal.summarise(run.context.summary, run.context.summarised)
        return self.journal.end(turn)

    def _setup(self) -> Json:
        settings = self.settings
        return (whereabouts(settings) if isinstance(self.model, ServedModel) else {}) | {
            "system": settings.env.scrub(settings.system),
            "protocol": settings.protocol,
            "tools": self._tools and [each for each in self._tools if isinstance(each, str)],
            "tools_dir": [str(folder) for folder in settings.tools_dir],
        }

    def _reconfigure(self, settings: Settings, tools: list[Any] | None) -> None:
        old = self.settings
        moved = (settings.model, settings.base_url) != (old.model, old.base_url)
        if moved or (settings.protocol != old.protocol and isinstance(self.model, ServedModel)):
            model = ServedModel(settings)
            self.model.close()
            self.model = self._parts[0] = model
        if (tools, settings.tools_dir) != (self._tools, old.tools_dir):
            self.toolbox.close()
            self.toolbox = Toolbox(settings, tools, partial(_consent, self.approve))
            self._parts[1] = self.toolbox
        self.settings, self._tools = settings, tools

    def _scrubbed(self, question: str | Question) -> Question:
        asked = Question(question) if isinstance(question, str) else question
        if not asked.text.strip():
            raise ConfigError("The question is empty. Ask something.")
        env = self.settings.env
        return replace(
            asked, text=env.scrub(asked.text), attached=env.scrub_attached(asked.attached)
        )

    def _check_open(self) -> None:
        if not self._closer.alive:
            raise ConfigError("This agent has been closed. Make a new one.")


def _consent(approve: Approver | None, install: ToolCall) -> Decision:
    if approve is None:
        return NO_ONE_TO_ASK
    return as_decision(approve(install))


def _close(parts: list[Any]) -> None:
    for part in parts:
        part.close()
