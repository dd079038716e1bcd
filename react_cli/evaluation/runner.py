"""Ask many questions side by side, each in a new conversation: for `eval` and for batches."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from react_cli.agent import Agent
from react_cli.agents.briefing import read_instructions
from react_cli.config import trust
from react_cli.engine.seams import drain
from react_cli.errors import ConfigError, ReactError
from react_cli.events import Event, Notice
from react_cli.messages import Question, Result
from react_cli.models.failures import Failure
from react_cli.tools.threads import in_background

K = TypeVar("K")
T = TypeVar("T")
_HOPELESS_IN_A_ROW = 10  # once anything has been answered; until then, one is enough


class Runner:
    def __init__(self, make_agent: Callable[[], Agent]) -> None:
        self._make_agent = make_agent
        self.agent = make_agent()
        self.problems = self.agent.toolbox.refresh()
        self.listen: Callable[[Event], object] = lambda _: None  # called on any thread
        self._agents, self._lock = [self.agent], threading.Lock()
        self._is_over = False
        self._patience = 1
        self._hopeless: ReactError | None = None

    @property
    def setup(self) -> object:
        """All that the answers depend on, apart from the questions."""
        agent = self.agent
        tools = [(tool.spec, tool.source) for tool in agent.toolbox.tools.values()]
        settings = vars(agent.settings) | {"env": None, "timeout": None}
        return agent.model.name, settings, read_instructions(trust.check())[0], tools

    def ask_each(
        self,
        questions: Iterable[tuple[K, str | Question]],
        concurrency: int,
        keep: Callable[[K, Result], T],
        schema: Any = None,
    ) -> Generator[T]:
        """What `keep` makes of each result. The agents are closed at the end.

        `keep` runs on the thread that got the result, so that Ctrl-C leaves none in the queue.
        A failure is a result too, but one that every question would share ends the run.
        """
        waiting, finished = iter(questions), SimpleQueue[T | Future[None]]()

        def work(is_first: bool) -> None:
            if first := next(mine := self._taking_from(waiting), None):
                agent = self.agent if is_first else self._another_agent()
                for key, question in chain([first], mine):
                    result = self._ask(agent, question, schema)
                    if not (result.error and self._hopeless):  # which is said once, at the end
                        finished.put(keep(key, result))

        try:
            drain(self.agent.get_ready(), self.listen)
            self.agent.reloads = False
            # The embedded model has every core already.
            working = 1 if self.agent.model.name.startswith("local") else concurrency
            for n in range(working):
                in_background(partial(work, n == 0)).add_done_callback(finished.put)
            while working:
                with suppress(Empty):  # Windows cannot interrupt a wait that has no limit
                    if isinstance(each := finished.get(timeout=0.1), Future):
                        each.result()
                        working -= 1
                    else:
                        yield each
            if self._hopeless:
                raise self._hopeless
        finally:
            self._is_over = True
            for agent in self._agents:
                agent.close()

    def _taking_from(self, shared: Iterator[T]) -> Iterator[T]:
        while not (self._is_over or self._hopeless):
            with self._lock:
                each = next(shared, None)
            if each is None:
                return
            yield each

    def _another_agent(self) -> Agent:
        """With tools of its own, so that one question's crash or time-out costs no other."""
        self._agents.append(agent := self._make_agent())
        agent.toolbox.plugins.pool.keeps_spare = False
        agent.journal.store = self.agent.journal.store  # connections would sleep on each other
        drain(agent.get_ready(), self._hear)
        agent.reloads = False
        return agent

    def _ask(self, agent: Agent, question: str | Question, schema: Any) -> Result:
        agent.new_conversation()
        agent.journal.folder = ""  # it can be shown by its id, but is never what -c goes on with
        try:
            with closing(agent.stream(question, schema)) as events:
                result = drain(events, self._hear)
        except ReactError as error:
            if not agent.turns:  # the question itself was refused
                return Result(Question(""), status="error", error=str(error))
            if _is_the_setups(error):
                self._patience -= 1
                self._hopeless = self._hopeless or (error if self._patience <= 0 else None)
            return agent.turns[-1]
        self._patience = _HOPELESS_IN_A_ROW
        return result

    def _hear(self, event: Event) -> None:
        if self._is_over:
            raise KeyboardInterrupt  # so that no call starts, and no broken result is kept
        if not isinstance(event, Notice) or event.text not in self.problems:
            self.listen(event)


def add_cost(so_far: float | None, more: float | None) -> float | None:
    """None stands for unknown."""
    return None if so_far is None or more is None else so_far + more


def _is_the_setups(error: ReactError) -> bool:
    cause = error.__cause__
    return isinstance(error, ConfigError) or (isinstance(cause, Failure) and cause.fails_them_all)
