"""An agent joined to the terminal: `ask` uses it for one question, and `chat` for many."""

import gc
from contextlib import closing
from dataclasses import replace

from react_cli.agent import Agent
from react_cli.agents.briefing import is_strict
from react_cli.engine.answer import AnswerSchema
from react_cli.errors import ReactError
from react_cli.events import Thinking
from react_cli.messages import Question, Result
from react_cli.ui.display import make_screen
from react_cli.ui.prompts import Asker
from react_cli.ui.terminal import QuietScreen, Verbosity, note

# A refusal and a cut-off answer are said when they happen.
_ENDINGS = {
    "max_steps": "Stopped at the step limit, so this is the best answer so far. See --max-steps.",
    "stuck": "The model got stuck, so this is the best answer so far.",
    "interrupted": "Interrupted.",
}


def start_collecting() -> None:
    """Garbage collection is off while the SDK loads, and need never look at what it made."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


class Session:
    def __init__(self, agent: Agent, asker: Asker, verbosity: Verbosity) -> None:
        self.agent, self.asker, self.verbosity = agent, asker, verbosity
        self.ran: list[str] = []  # the user's own commands and their output, for the next question
        if agent.journal.saves:
            asker.keep = lambda rules: agent.toolbox.rules.save(rules)

    def answer(
        self,
        question: Question,
        screen: QuietScreen | None = None,
        schema: AnswerSchema | None = None,
    ) -> Result:
        """Run a question on the screen. A failure or Ctrl-C comes back as the result's status."""
        agent, turns_before = self.agent, len(self.agent.turns)
        self.asker.screen = screen = screen or make_screen(self.verbosity)
        result = Result(question, model=agent.model.name)
        try:
            with closing(screen), closing(agent.stream(question, schema)) as events:
                for event in events:
                    if isinstance(event, Thinking):
                        start_collecting()
                    screen.show(event)
        except KeyboardInterrupt:
            pass
        except ReactError as error:
            result = replace(result, status="error", error=str(error))
        if len(agent.turns) > turns_before:
            result = agent.turns[-1]
        for warning in agent.journal.take_warnings():
            note(warning)
        if result.status == "error":
            note(f"Error: {result.error}")
        elif result.status in _ENDINGS:
            note(_ENDINGS[result.status])
        if result.unsourced and is_strict(agent.settings, agent.model):
            note(f"Found nowhere, even after a second look: {', '.join(result.unsourced)}")
        return result
