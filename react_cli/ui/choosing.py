"""The slash commands that choose what the chat goes on with: an agent, or a conversation."""

import sys

from react_cli.agents.saved import NO_AGENT, agent_files
from react_cli.config import trust
from react_cli.errors import ConfigError
from react_cli.ui import keyboard, terminal
from react_cli.ui.display import last_used
from react_cli.ui.prompts import settle_trust
from react_cli.ui.session import Session
from react_cli.ui.terminal import note, out

_MOST_LISTED = 15


def agent_names(_: Session) -> list[str]:
    return [*agent_files(trust.check()), NO_AGENT]


def use_agent(session: Session, name: str) -> None:
    agent = session.agent
    settle_trust(agent.settings)
    if name:
        agent.use_agent(name)
    note(f"The agent is {agent.settings.agent or NO_AGENT}, with the model {agent.model.name}.")
    if not name:
        note(f"Change it by /agent NAME: {', '.join(agent_names(session))}.")


def pick_conversation(session: Session) -> str | None:
    """The id of the one that the user picks from the latest, if any."""
    if not (recent := session.agent.journal.store.recent(_MOST_LISTED)):
        raise ConfigError("There is no saved conversation yet.")
    for number, each in enumerate(recent, 1):
        out(f"{number:>2}. {each.title[:44]:<44}  {last_used(each)}  {each.id}")
    if not (terminal.controlling() and sys.stdin.isatty()):
        note("Go on with one of these by /resume ID.")
        return None
    ids = {str(number): each.id for number, each in enumerate(recent, 1)}
    try:
        typed = keyboard.ask("Its number, or Enter for none: ")
    except EOFError:
        return None
    if typed.isdecimal() and len(typed) < 4 and typed not in ids:
        raise ConfigError(f"Choose a number from 1 to {len(ids)}.")
    return ids.get(typed, typed or None)
