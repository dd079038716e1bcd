"""The chat's slash commands. One table drives them, their help and their completion."""

import base64
import difflib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from react_cli.config.settings import read_setting
from react_cli.errors import ConfigError
from react_cli.files.changes import net_diffs
from react_cli.history import export
from react_cli.messages import PROGRAMS, WORKED_OUT, Result, Usage
from react_cli.models.presets import PRESETS
from react_cli.tools.arguments import signature
from react_cli.tools.running import Tool
from react_cli.ui import choosing, servers, terminal
from react_cli.ui.display import describe_resumed, show_turn
from react_cli.ui.prompts import settle_trust
from react_cli.ui.session import Session
from react_cli.ui.terminal import Verbosity, note, out, safe, usage_line
from react_cli.wording import counted

_KEYS = (
    "Enter sends; Alt-Enter or Ctrl-J adds a line. @path attaches a file or an image.\n"
    "!command runs a command, and sends its output with your next question.\n"
    "Ctrl-R searches your history, Ctrl-X Ctrl-E opens $EDITOR, Ctrl-C cancels, Ctrl-D leaves."
)
_BY_WORTH = ("error", "interrupted", "stuck", "max_steps", "cut_off", "refused", "answered")


class Command(NamedTuple):
    run: Callable[[Session, str], None]
    argument: str
    help: str
    choices: Callable[[Session], Iterable[str]] = lambda _: ()


def run_command(session: Session, line: str) -> None:
    name, argument = [*line.split(maxsplit=1), ""][:2]
    if ":" in name:
        servers.run_prompt(session, name, argument)
        return
    if name not in COMMANDS:
        nearest = difflib.get_close_matches(name, COMMANDS, n=1, cutoff=0.3) or ["/help"]
        raise ConfigError(f"There is no command {name}. Did you mean {nearest[0]}?")
    COMMANDS[name].run(session, argument.strip())


def _last_turn(session: Session) -> Result:
    if not session.agent.turns:
        raise ConfigError("Nothing has been asked yet.")
    return session.agent.turns[-1]


def _help(session: Session, _: str) -> None:
    for name, command in COMMANDS.items():
        out(f"{f'{name} {command.argument}':<16}{command.help}")
    out(f"\n{_KEYS}")


def print_tools(tools: Iterable[Tool]) -> None:
    for tool in tools:
        origin = "built in" if tool.spec.builtin else tool.source.name if tool.source else "code"
        asks = ", asks first" if tool.spec.confirm else ""
        summary = tool.spec.description.strip().partition("\n")[0]
        out(safe(signature(tool.spec)), bold=True)
        out(safe(f"    {summary} ({origin}{asks})"))


def _tools(session: Session, _: str) -> None:
    settle_trust(session.agent.settings)
    for problem in session.agent.toolbox.refresh():
        note(problem)
    print_tools(session.agent.toolbox.tools.values())


def _system(session: Session, _: str) -> None:
    settle_trust(session.agent.settings)
    out(session.agent.system_prompt())


def _model(session: Session, name: str) -> None:
    if name:
        session.agent.use_model(name)
    note(f"The model is {session.agent.model.name}.")


def _max_steps(session: Session, number: str) -> None:
    agent = session.agent
    if number:
        agent.use_max_steps(read_setting("max_steps", number, "The step limit"))
    note(f"A question may take {counted(agent.settings.max_steps, 'step')}.")


def _toggle(verbosity: Verbosity) -> Callable[[Session, str], None]:
    def toggle(session: Session, _: str) -> None:
        session.verbosity = "normal" if session.verbosity == verbosity else verbosity
        note(f"Output is {session.verbosity}.")

    return toggle


def _new(session: Session, _: str) -> None:
    session.agent.new_conversation()
    session.ran.clear()
    note("This is a new conversation.")


def _resume(session: Session, conversation: str) -> None:
    if chosen := conversation or choosing.pick_conversation(session):
        session.agent.resume(chosen)
        session.ran.clear()
        show_resumed(session)


def show_resumed(session: Session) -> None:
    conversation = session.agent.journal.conversation
    note(describe_resumed(conversation, session.agent.model.name))
    for turn in conversation.turns[-1:] if sys.stdout.isatty() else ():
        show_turn(turn, session.verbosity)


def _undo(session: Session, _: str) -> None:
    for line in session.agent.undo():
        note(line)


def _diff(session: Session, _: str) -> None:
    from react_cli.ui.panels import diff_text
    from react_cli.ui.screen import make_console

    agent = session.agent
    diffs = net_diffs([change for turn in agent.turns for change in turn.changes])
    for diff in map(agent.settings.env.scrub, diffs):
        make_console().print(diff_text(diff)) if sys.stdout.isatty() else out(diff)
    if not diffs:
        note("This conversation has changed no file.")
    calls = (call for turn in agent.turns for step in turn.steps for call in step.all_calls)
    if any(call.tool in PROGRAMS for call in calls):
        note("What commands and Python changed is not shown.")


def _retry(session: Session, _: str) -> None:
    journal, old, turns = session.agent.journal, _last_turn(session), session.agent.turns
    settle_trust(session.agent.settings)
    if old.changes:  # the new try starts from the files as the old one found them
        _undo(session, "")
        session.answer(old.question)
        return
    count, summary = len(turns), (journal.conversation.summary, journal.conversation.summarised)
    journal.set_aside()
    try:
        session.answer(old.question)
    finally:
        was_tried = len(turns) == count
        if was_tried and _worth(turns[-1]) >= _worth(old):
            journal.erase(old)
        else:
            if was_tried and turns[-1].changes:
                _undo(session, "")
            elif was_tried:
                journal.undo()  # in silence, since no file is put back
            turns.append(old)
            journal.summarise(*summary)
            note("The earlier answer stays.")


def _worth(turn: Result) -> int:
    return _BY_WORTH.index(turn.status) if turn.answer else 0


def _compact(session: Session, _: str) -> None:
    _last_turn(session)
    note("Summarising…")
    note(session.agent.compact())


def total_usage(session: Session) -> Usage:
    return sum((turn.usage for turn in session.agent.turns), Usage())


def _usage(session: Session, _: str) -> None:
    out(f"Last answer:  {usage_line(_last_turn(session).usage)}")
    out(f"Conversation: {usage_line(total_usage(session))}")


def _why(session: Session, figure: str) -> None:
    receipts = [receipt for receipt in _last_turn(session).receipts if figure in receipt.text]
    for receipt in receipts:
        where = f"found in {receipt.source}" if receipt.source else "found nowhere"
        where = WORKED_OUT if receipt.source == WORKED_OUT else where
        excerpt = receipt.excerpt and f": {receipt.excerpt}"
        out(f"{receipt.text} {where}{receipt.assumptions}{excerpt}")
    if not receipts:
        note("The last answer used no tools, or has no such figure or address.")


def _step(session: Session, _: str) -> None:
    if not terminal.controlling():
        raise ConfigError("Stepping needs a terminal.")
    agent = session.agent
    agent.review = None if agent.review else session.asker.review
    note(f"Stepping is {'on' if agent.review else 'off'}.")


def _to_clipboard(text: str) -> str:
    """Returns which clipboard took it."""
    import pyperclip

    try:
        pyperclip.copy(text)
    except pyperclip.PyperclipException:
        if not terminal.controlling():
            raise ConfigError("There is no clipboard here. Use /export.") from None
        # Over SSH the clipboard is on the terminal's side, and OSC 52 reaches it.
        encoded = base64.b64encode(text.encode()).decode()
        print(f"\x1b]52;c;{encoded}\a", end="", file=terminal.output(), flush=True)
        return "the terminal's clipboard"
    return "the clipboard"


def _copy(session: Session, _: str) -> None:
    note(f"Copied the answer to {_to_clipboard(_last_turn(session).answer)}.")


def _export(session: Session, name: str) -> None:
    _last_turn(session)
    conversation = session.agent.journal.conversation
    path = Path(name or f"conversation-{conversation.id or 'unsaved'}.md").expanduser()
    export.write(conversation, path)
    note(f"Wrote {path}.")


def _exit(session: Session, _: str) -> None:
    raise EOFError


def _model_names(_: Session) -> list[str]:
    return ["local", *(f"{name}:{preset.default_model or ''}" for name, preset in PRESETS.items())]


def _conversation_ids(session: Session) -> list[str]:
    return [each.id for each in session.agent.journal.store.recent(20)]


COMMANDS = {
    "/help": Command(_help, "", "Show this list"),
    "/tools": Command(_tools, "", "List the tools"),
    "/mcp": Command(servers.show_offers, "[SERVER]", "List prompts and resources", servers.names),
    "/model": Command(_model, "[NAME]", "Show or change the model", _model_names),
    "/agent": Command(
        choosing.use_agent, "[NAME]", "Show or change the saved agent", choosing.agent_names
    ),
    "/system": Command(_system, "", "Show the system prompt"),
    "/max-steps": Command(_max_steps, "[N]", "Show or change the step limit"),
    "/verbose": Command(_toggle("verbose"), "", "Show everything whole, or stop doing so"),
    "/quiet": Command(_toggle("quiet"), "", "Show only answers, or stop doing so"),
    "/new": Command(_new, "", "Start a new conversation"),
    "/resume": Command(_resume, "[ID]", "List conversations, or go on with one", _conversation_ids),
    "/undo": Command(_undo, "", "Take back the last turn, and its changes to files"),
    "/diff": Command(_diff, "", "Show what this conversation changed in files"),
    "/retry": Command(_retry, "", "Ask the last question again"),
    "/compact": Command(_compact, "", "Summarise the conversation to free its context"),
    "/usage": Command(_usage, "", "Show tokens, time and cost"),
    "/why": Command(_why, "[FIGURE]", "Show where the answer's figures were found"),
    "/step": Command(_step, "", "Pause before each action, or stop doing so"),
    "/copy": Command(_copy, "", "Copy the last answer"),
    "/export": Command(_export, "[FILE]", "Write the conversation as .md or .json"),
    "/exit": Command(_exit, "", "Leave"),
}
