"""The REPL."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from react_cli import __version__
from react_cli.errors import ConfigError, ReactError
from react_cli.files.attachments import gather
from react_cli.files.text import decode
from react_cli.tools.threads import in_background
from react_cli.ui import servers
from react_cli.ui.commands import COMMANDS, run_command, show_resumed
from react_cli.ui.prompts import settle_trust
from react_cli.ui.session import Session, start_collecting
from react_cli.ui.terminal import OutputClosed, controlling, ending, note, safe


def converse(session: Session) -> None:
    interactive = sys.stdin.isatty()
    session.asker.span = "in this chat"
    if interactive and session.verbosity != "quiet":
        note(f"react {__version__}. Try /help; Ctrl-D leaves.")
    if interactive and controlling():
        session.agent.go_on = session.asker.go_on
    if session.agent.turns:
        show_resumed(session)
    for line in _typed_lines(session) if interactive else _piped_lines():
        try:
            _carry_out(session, line)
        except EOFError:
            return
        except KeyboardInterrupt:
            if not interactive:
                raise
        except ReactError as error:
            note(str(error))
        except (OutputClosed, BrokenPipeError):
            raise
        except Exception as error:  # a fault of ours must not cost the user their chat
            note(session.agent.settings.env.scrub(f"Unexpected {type(error).__name__}: {error}"))
        if ending.is_set():
            raise KeyboardInterrupt
        if interactive:
            note("")


def _carry_out(session: Session, line: str) -> None:
    if _is_command(line):
        run_command(session, line)
        return
    if line.startswith("!"):
        _run_own_command(session, line[1:].strip())
        return
    settle_trust(session.agent.settings)
    question = gather(line, read_resource=partial(servers.read_resource, session))
    attached = "\n\n".join(filter(None, (*session.ran, question.attached)))
    session.ran.clear()
    if session.answer(replace(question, attached=attached)).status == "interrupted":
        raise KeyboardInterrupt


def _run_own_command(session: Session, command: str) -> None:
    """It is the user's, so no rule, sandbox or time limit applies."""
    if not command:
        raise ConfigError("Give a command after the !, as in !git status.")
    show = partial(print, end="", flush=True)
    output, code = session.agent.toolbox.bench.run_for_user(command, lambda text: show(safe(text)))
    session.ran.append(f"I ran `{command}`, which ended with exit code {code}:\n{output}")
    note(f"(Exit code {code}. The output goes with your next question.)")


def _is_command(line: str) -> bool:
    """A line that starts with a file's path is a question."""
    first = line.split()[0]
    has_the_form = re.fullmatch(r"/[\w-]*|/[\w.-]+:.*", first)  # the second is an MCP prompt's
    return first in COMMANDS or bool(has_the_form and not os.path.exists(first))


def _piped_lines() -> Iterator[str]:
    return filter(None, (decode(line).strip() for line in sys.stdin.buffer))


def _typed_lines(session: Session) -> Iterator[str]:
    from react_cli.ui.editor import Editor

    def load() -> None:
        session.agent.model.prepare()
        import react_cli.ui.screen  # noqa: F401

        start_collecting()

    @cache
    def load_while_the_user_types() -> None:
        in_background(load)
        in_background(lambda: session.agent.toolbox.refresh(may_ask=False))

    editor, warned = Editor(session, load_while_the_user_types), False
    while True:
        try:
            line = editor.read().strip()
        except EOFError:
            return
        except KeyboardInterrupt:
            if ending.is_set():
                raise
            if warned:
                return
            note("Press Ctrl-C again to leave.")
            warned = True
            continue
        warned = False
        if line:
            yield line
