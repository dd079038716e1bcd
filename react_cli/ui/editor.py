"""The chat's prompt: its keys, history, completion and toolbar."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from react_cli.errors import ReactError
from react_cli.files.storage import make_private
from react_cli.history.prompts import prompts_file
from react_cli.ui import keyboard, servers
from react_cli.ui.commands import COMMANDS, total_usage
from react_cli.ui.session import Session
from react_cli.ui.terminal import controlling, cost, icon, safe


class Editor:
    def __init__(self, session: Session, when_drawn: Callable[[], None]) -> None:
        self._session = session
        scrub = session.agent.settings.env.scrub
        self._prompt: PromptSession[str] = PromptSession(
            [("class:you", f"{icon('👤')}You: ")],
            multiline=True,
            output=None if sys.stdout.isatty() or not controlling() else keyboard.devices()[1],
            key_bindings=_keys(),
            history=_PrivateHistory(scrub) if session.agent.journal.saves else InMemoryHistory(),
            completer=_Completer(session),
            complete_while_typing=False,
            enable_open_in_editor=True,
            reserve_space_for_menu=4,
            style=Style.from_dict({"you": "bold ansicyan", "bottom-toolbar": "noreverse dim"}),
        )
        self._prompt.app.after_render += lambda _: when_drawn()

    def read(self) -> str:
        return keyboard.wait_for(self._prompt.prompt_async(bottom_toolbar=self._toolbar()))

    def _toolbar(self) -> str:
        agent, usage = self._session.agent, total_usage(self._session)
        tokens, used = usage.input_tokens + usage.output_tokens, f"{agent.context_used:.0%}"
        spent = cost(usage.cost_usd)
        rest = f" | context {used} | {tokens:,} tokens | cost {spent}"
        width = self._prompt.output.get_size().columns
        if len(rest) + 20 > width:
            rest = f"|{used}|{tokens:,} tok|{spent}"
        return safe(agent.model.name)[-max(8, width - len(rest) - 1) :] + rest


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def send(event: KeyPressEvent) -> None:
        event.current_buffer.validate_and_handle()

    @keys.add("escape", "enter")
    @keys.add("c-j")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-c", filter=~is_searching)
    def cancel(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return keys


class _PrivateHistory(FileHistory):
    """Readable by its owner alone, with no key in it, and no reason for the chat to fail."""

    def __init__(self, scrub: Callable[[str], str]) -> None:
        self._path, self._scrub = prompts_file(), scrub
        super().__init__(self._path)

    def load_history_strings(self) -> Iterator[str]:
        with suppress(OSError):
            yield from super().load_history_strings()

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            make_private(self._path)
            super().store_string(self._scrub(string))


class _Completer(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        word = document.get_word_before_cursor(WORD=True)
        name, space, argument = typed.partition(" ")
        if word.startswith("@") or (typed.startswith("/") and typed == word):
            for text, about in servers.completions(self._session, word):
                yield Completion(text, -len(word), display_meta=about)
        if word.startswith("@") or (name == "/export" and space):
            path = Document(word.removeprefix("@"))
            for found in PathCompleter(expanduser=True).get_completions(path, event):
                slash = "/" * os.path.isdir(os.path.expanduser(path.text + found.text))
                yield Completion(found.text.replace(" ", "\\ ") + slash, display=found.display)
        elif typed.startswith("/") and not space:
            for each, command in COMMANDS.items():
                if each.startswith(typed):
                    yield Completion(each, -len(typed), display_meta=command.help)
        elif name in COMMANDS:
            with suppress(ReactError):
                choices = COMMANDS[name].choices(self._session)
                yield from (
                    Completion(c, -len(argument)) for c in choices if c.startswith(argument)
                )
