"""`Agent` puts the parts together. It is the library's front door, and the command line's."""

import os
import time
import weakref
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from react_cli.config.settings import Settings
from react_cli.engine.answer import AnswerCheck, AnswerSchema
from react_cli.engine.context import Context
from react_cli.engine.execute import Approver, Executor
from react_cli.engine.loop import Limits, Run
from react_cli.engine.seams import Model, Stream, drain
from react_cli.errors import ConfigError, ReactError
from react_cli.events import Event, Finished, Notice, StepDone
from react_cli.history.conversation import Journal
from react_cli.history.records import Conversation
from react_cli.messages import Question, Result, Usage
from react_cli.models.presets import PRESETS
from react_cli.models.served import ServedModel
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
        )
        self.approve, self.review, self.strict = approve, review, strict
        self.model = (
            ServedModel(self.settings) if model is None or isinstance(model, str) else model
        )
        self.toolbox = Toolbox(self.settings, tools, approve or (lambda _: False))
        self.journal = Journal(save)
        self.context_used = 0.0  # the share of the model's window, as of the last question
        self._reported: set[str] = set()
        self._parts: list[Any] = [self.model, self.toolbox.plugins, self.journal.store]
        weakref.finalize(self, _close, self._parts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the agent's processes now, rather than when it is collected."""
        _close(self._parts)

    @property
    def turns(self) -> list[Result]:
        return self.journal.conversation.turns

    def run(self, question: str | Question, schema: Any = None) -> Result:
        """Answer a question. `schema` is a pydantic model or a JSON Schema for the answer."""
        return drain(self.stream(question, schema))

    async def arun(self, question: str | Question, schema: Any = None) -> Result:
        """`run` on another thread, so that an event loop goes on meanwhile."""
        import asyncio

        return await asyncio.to_thread(self.run, question, schema)

    def stream(
        self, question: str | Question, schema: Any = None
    ) -> Generator[Event, None, Result]:
        """Yield events as they happen, and `Finished` last.

        However it ends, even by an exception, the turn is then the last of `turns`.
        """
        started = time.perf_counter()
        check = AnswerCheck(self.strict, None if schema is None else AnswerSchema(schema))
        turn = self.journal.begin(Result(self._scrubbed(question), model=self.model.name))
        run, saved = None, 0
        try:
            yield from self.get_ready()
            run = self.start_run(self.turns, turn.question, check)
            with closing(run.loop()) as events:
                for event in events:
                    if isinstance(event, StepDone):
                        self.journal.add_step(turn, event.step)
                        saved += 1
                    yield event
            turn = check.conclude(turn, run)
        except ReactError as error:
            error.args = (self.settings.env.scrub(str(error)),)
            turn = replace(turn, status="error", error=str(error))
            raise
        finally:
            turn = self._end_turn(turn, run, saved, time.perf_counter() - started)
        yield from (Notice(text, warning=True) for text in self.journal.take_warnings())
        yield Finished(turn)
        return turn

    def get_ready(self) -> Stream[None]:
        """Load the model and the tools, side by side."""
        loading = in_background(lambda: self.toolbox.refresh(may_ask=False))
        self.model.prepare()
        problems = loading.result()
        if self.toolbox.plugins.awaits_consent:
            problems = self.toolbox.refresh(may_ask=True)
        yield from (Notice(text, warning=True) for text in problems if text not in self._reported)
        self._reported = set(problems)
        yield from self.model.connect()

    def start_run(
        self, earlier: Sequence[Result], question: Question, check: AnswerCheck, system: str = ""
    ) -> Run:
        """A run on `question`, for `stream` or a graph to drive. `system` adds to our own."""
        system = f"{self.settings.system}\n\n{system}".strip()
        context = self._context(earlier, system, check.schema)
        executor = Executor(self.toolbox, context.clipped, self.approve, self.review)
        for message in (*(m for turn in earlier for m in turn.messages), question):
            executor.observe(message)
        context.add(check.begin(earlier, question, system))
        return Run(self.model, context, executor, Limits(self.settings.max_steps), check.objection)

    def new_conversation(self) -> None:
        self.journal.conversation, self.context_used = Conversation(), 0.0

    def resume(self, conversation: str | None = None) -> None:
        """Go on with a saved conversation: the one with this id, or the latest."""
        self.journal.conversation = self.journal.store.load(conversation)

    def use_model(self, name: str) -> None:
        """Change model in mid-conversation. A provider's name leaves `base_url` behind."""
        names_provider = name.partition(":")[0] in (*PRESETS, "local")
        base_url = None if names_provider else self.settings.base_url
        settings = replace(self.settings, model=name, base_url=base_url)
        model = ServedModel(settings)
        self.model.close()
        self.settings = settings
        self.model = self._parts[0] = model

    def compact(self) -> str:
        """Summarise the conversation so far, so that later prompts are short."""
        drain(self.get_ready())
        context = self._context(self.turns, self.settings.system, None)
        context.add(Question(""))
        context.summarise_turns(goal=0)
        self.journal.summarise(context.summary, len(self.turns))
        self.context_used = context.share_used
        return context.summary

    def _context(
        self, earlier: Sequence[Result], system: str, schema: AnswerSchema | None
    ) -> Context:
        kept = self.journal.conversation if earlier is self.turns else Conversation()
        shape = schema.schema if schema else None
        context = Context(system, self.toolbox.specs, self.model, kept.summary, shape)
        for turn in earlier[kept.summarised :]:
            for message in turn.messages:
                context.add(message)
        return context

    def _scrubbed(self, question: str | Question) -> Question:
        asked = Question(question) if isinstance(question, str) else question
        if not asked.text.strip():
            raise ConfigError("The question is empty. Ask something.")
        scrub = self.settings.env.scrub
        return Question(scrub(asked.text), scrub(asked.attached), asked.images)

    def _end_turn(self, turn: Result, run: Run | None, saved: int, seconds: float) -> Result:
        turn = replace(turn, model=self.model.name, usage=Usage((), seconds))
        if run:
            for step in run.steps[saved:]:
                self.journal.add_step(turn, step)
            turn = replace(turn, steps=tuple(run.steps), usage=Usage(tuple(run.spent), seconds))
            self.context_used = run.context.share_used
            if run.context.turns_summarised:
                so_far = self.journal.conversation.summarised + run.context.turns_summarised
                self.journal.summarise(run.context.summary, so_far)
        self.journal.end(turn)
        return turn


def _close(parts: list[Any]) -> None:
    for part in parts:
        part.close()
