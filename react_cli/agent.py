"""`Agent` puts the parts together. It is the library's front door, and the command line's."""

import os
import threading
import time
import weakref
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from react_cli.agents.assembly import Assembly
from react_cli.engine.answer import AnswerCheck, AnswerSchema
from react_cli.engine.context import Context
from react_cli.engine.execute import was_refused
from react_cli.engine.loop import Run
from react_cli.engine.seams import Model, Stream, drain
from react_cli.errors import ConfigError, ReactError
from react_cli.events import Event, Finished, Notice
from react_cli.history.conversation import Journal
from react_cli.messages import Conversation, Json, Prompt, Question, Result, Usage
from react_cli.models.served import ServedModel
from react_cli.tools.approval import Approver

if TYPE_CHECKING:
    from react_cli.agents.stepping import Stepper


class Agent(Assembly):
    """A model, its tools and one conversation. It prints nothing.

    Args:
        model: As `--model`, or any object that follows the `Model` protocol. Settings left as
            None come from the environment, as for the command.
        tools: Functions, LangChain or LlamaIndex tools, and names of built-ins, plugins or saved
            agents. None offers all the tools that are found.
        agent: A saved agent. The other arguments win over its fields.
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
        agent: str | None = None,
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
        name, own_model = (model, None) if isinstance(model, str) else (None, model)
        given = {
            "model": name,
            "system": system,
            "max_steps": max_steps,
            "base_url": base_url,
            "protocol": protocol,
            "tools_dir": [tools_dirs] if isinstance(tools_dirs, Path) else tools_dirs or None,
            "tool_timeout": tool_timeout,
            "temperature": temperature,
            "options": options,
            "allow": allow,
            "deny": deny,
            "sandbox": sandbox,
            "yes": yes,
            "strict": strict,
        }
        chosen = None if tools is None else list(tools)
        super().__init__(given, own_model, chosen, agent, approve, review)
        self.journal = Journal(save)
        self.context_used = 0.0  # the share of the model's window, as of the last question
        self._one_at_a_time, self._this_thread = threading.Lock(), _LeftOpen()
        self._parts.append(self.journal.store)

    @classmethod
    def load(cls, name: str, **arguments: Any) -> Self:
        """The saved agent `agents.d/NAME.md`. The arguments are `Agent`'s."""
        return cls(agent=name, **arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def strict(self) -> bool:
        return self.settings.strict

    @property
    def turns(self) -> list[Result]:
        return self.journal.conversation.turns

    def run(self, question: str | Question, schema: Any = None) -> Result:
        """Answer a question. `schema` is a pydantic model, a JSON Schema or its short form."""
        return drain(self.stream(question, schema))

    async def arun(self, question: str | Question, schema: Any = None) -> Result:
        """As `run`, but it leaves the event loop free, and can be cancelled."""
        async with aclosing(self.astream(question, schema)) as events:
            async for event in events:
                if isinstance(event, Finished):
                    return event.result
        raise ConfigError("The turn was ended by another question from the same thread.")

    async def astream(
        self, question: str | Question, schema: Any = None
    ) -> AsyncGenerator[Event, None]:
        """As `stream`. Async tools and callbacks run on your loop; cancelling acts as Ctrl-C."""
        from react_cli.agents.stepping import Stepper  # asyncio is slow to load

        stepper = Stepper(partial(self._turn, question, schema))
        self._this_thread.end(stepper.task)
        self._this_thread.steppers.add(stepper)
        async with aclosing(stepper.events()) as events:
            async for event in events:
                yield event

    def stream(
        self, question: str | Question, schema: Any = None
    ) -> Generator[Event, None, Result]:
        """Yield events as they happen, and `Finished` last.

        However it ends, even by an exception, the turn is then the last of `turns`.
        """
        self._this_thread.end()
        self._this_thread.turn = self._turn(question, schema, None)
        result: Result = yield from self._this_thread.turn
        yield Finished(result)
        return result

    def start_run(
        self,
        earlier: Conversation,
        question: Question,
        schema: AnswerSchema | None = None,
        system: str = "",
        stepper: "Stepper | None" = None,
    ) -> tuple[Run, AnswerCheck]:
        """A run on `question`, for `stream` or a graph to drive. `system` adds to our own."""
        self.toolbox.begin_turn(earlier, self.journal.saves, question)
        return self.harness.start(earlier, question, schema, system, stepper)

    def system_prompt(self) -> str:
        """The system message that the next question would go with."""
        drain(self.get_ready())
        prompt = Prompt(self.harness.system(), [Question("")], self.harness.offered.specs)
        model = self.model
        return model.system_text(prompt) if isinstance(model, ServedModel) else prompt.system

    def new_conversation(self) -> None:
        self.toolbox.end_conversation()
        self.journal.conversation, self.context_used = Conversation(), 0.0

    def resume(self, conversation: str | None = None) -> None:
        """Go on with a saved conversation: the one with this id, or this folder's latest.

        It keeps its saved agent, model, server, instructions and tools, but for those given to us.
        """
        store = self.journal.store
        loaded = store.load(conversation or store.latest_in(self.journal.folder))
        self._take_up(loaded)
        self.toolbox.end_conversation()
        self.journal.conversation = loaded

    def undo(self) -> list[str]:
        """Take back the last turn, and its changes to files. Returns what was done."""
        return self.journal.undo()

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

    def _turn(
        self, question: str | Question, schema: Any, stepper: "Stepper | None"
    ) -> Stream[Result]:
        if not isinstance(schema, AnswerSchema | None):
            schema = AnswerSchema(schema)
        asked = self._scrubbed(question)
        with self._one_at_a_time:
            self._check_open()
            if stepper and stepper.cancelled.is_set():  # while it waited for its turn
                raise KeyboardInterrupt
            self.toolbox.loop = stepper and stepper.loop
            started, run = time.perf_counter(), None
            turn = self.journal.begin(Result(asked, model=self.model.name), self._setup())
            try:
                yield from (Notice(text, warning=True) for text in asked.notices)
                yield from self.journal.follow(self.get_ready())
                earlier = self.journal.conversation
                run, check = self.start_run(earlier, asked, schema, stepper=stepper)
                run.executor.save = self.journal.save_call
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
            calls = (call for step in turn.steps for call in step.all_calls)
            refused = [f"{call.tool}: {call.observation}." for call in calls if was_refused(call)]
            turn = replace(turn, notices=(*turn.notices, *refused))
            self.context_used = run.context.share_used
            if run.context.summarised != self.journal.conversation.summarised:
                self.journal.summarise(run.context.summary, run.context.summarised)
        return self.journal.end(turn)

    def _scrubbed(self, question: str | Question) -> Question:
        asked = Question(question) if isinstance(question, str) else question
        if not asked.text.strip():
            raise ConfigError("The question is empty. Ask something.")
        env = self.settings.env
        return replace(
            asked, text=env.scrub(asked.text), attached=env.scrub_attached(asked.attached)
        )


class _LeftOpen(threading.local):
    """A thread's unfinished turns, which its next question would otherwise wait for for ever."""

    def __init__(self) -> None:
        self.turn: Any = None
        self.steppers: weakref.WeakSet[Stepper] = weakref.WeakSet()

    def end(self, task: object = None) -> None:
        """Those of other tasks go on, unless there is no `task` and so the loop will be blocked."""
        if self.turn and self.turn.gi_running:
            raise ConfigError("This agent is in mid-turn. Ask another Agent from a callback.")
        if self.turn:
            self.turn.close()
        for stepper in list(self.steppers):
            if task in (None, stepper.task):
                stepper.cancel()
