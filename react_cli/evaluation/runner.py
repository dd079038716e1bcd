"""Ask many questions, each in a new conversation, so that an interrupted run can go on."""

import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from react_cli.agent import Agent
from react_cli.engine.seams import drain
from react_cli.errors import ReactError
from react_cli.files.storage import fingerprint, folder, make_private
from react_cli.messages import Json, Question, Result
from react_cli.tools.threads import in_background


class Runner:
    def __init__(self, make_agent: Callable[[], Agent]) -> None:
        self._make_agent = make_agent
        self.agent = make_agent()
        self.problems = self.agent.toolbox.refresh()
        self.has_worked = False  # until then, an error is the setup's and ends the run

    @property
    def setup(self) -> object:
        """All that the answers depend on, apart from the questions."""
        agent = self.agent
        tools = [(tool.spec, tool.source) for tool in agent.toolbox.tools.values()]
        return agent.model.name, vars(agent.settings) | {"env": None}, agent.strict, tools

    def ask_each(
        self, questions: Mapping[int, str | Question], concurrency: int, schema: Any = None
    ) -> Iterator[tuple[int, Result]]:
        """Each key with its result, as they finish. The agents are closed at the end."""
        agents, waiting = [self.agent], list(questions)[::-1]
        running: dict[Future[Result], tuple[int, Agent]] = {}
        try:
            drain(self.agent.get_ready())
            if not self.agent.model.name.startswith("local"):  # which has every core already
                agents += [self._make_agent() for _ in range(min(concurrency, len(waiting)) - 1)]
            idle = list(agents)
            while waiting or running:
                while waiting and idle:
                    key, agent = waiting.pop(), idle.pop()
                    asking = in_background(partial(self._ask, agent, questions[key], schema))
                    running[asking] = key, agent
                for asking in wait(running, return_when=FIRST_COMPLETED).done:
                    key, agent = running.pop(asking)
                    idle.append(agent)
                    yield key, asking.result()
        finally:
            for agent in agents:
                agent.close()

    def _ask(self, agent: Agent, question: str | Question, schema: Any) -> Result:
        agent.new_conversation()
        agent.journal.folder = ""  # it can be shown by its id, but is never what -c goes on with
        try:
            agent.run(question, schema)
            self.has_worked = True
        except ReactError:
            if not (self.has_worked and agent.turns):
                raise
        return agent.turns[-1]


class Log:
    """The records of finished questions, kept until the run is over."""

    def __init__(self, job: object) -> None:
        """A run goes on only with the same `job`: its questions and the runner's setup."""
        self._file = folder("cache") / "eval" / f"{fingerprint(repr(job))}.jsonl"

    def read(self) -> Iterator[Json]:
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError, RecursionError):  # a line that a kill cut short
                    if isinstance(record := json.loads(line), dict):
                        yield record

    def add(self, record: Json) -> None:
        with suppress(OSError):
            make_private(self._file)
            with self._file.open("a", encoding="utf-8") as log:
                log.write("\n" + json.dumps(record))

    def forget(self) -> None:
        with suppress(OSError):
            self._file.unlink()
