"""One conversation, kept in memory and, if asked, on disk. A failing disk never costs an answer."""

from collections.abc import Callable
from dataclasses import replace

from react_cli.errors import StoreError
from react_cli.history.records import Conversation
from react_cli.history.store import Store
from react_cli.messages import Result, Step


class Journal:
    def __init__(self, save: bool) -> None:
        self.store, self._save = Store(), save
        self.conversation = Conversation()
        self._warnings: list[str] = []

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return warnings

    def begin(self, asked: Result) -> Result:
        """Note a question. What comes back carries its place in the store, if it got one."""
        if not self._save:
            return asked
        try:
            saved_as, entry = self.store.begin_turn(self.conversation.id, asked)
        except StoreError as error:
            self._warnings.append(f"This turn is not being saved. {error}")
            return asked
        self.conversation.id = saved_as
        return replace(asked, conversation=saved_as, entry=entry)

    def add_step(self, turn: Result, step: Step) -> None:
        self._write(turn, lambda saved_as, entry: self.store.add_step(saved_as, entry, step))

    def end(self, turn: Result) -> None:
        self.conversation.turns.append(turn)
        self._write(turn, lambda saved_as, entry: self.store.end_turn(saved_as, entry, turn))

    def summarise(self, summary: str, turns: int) -> None:
        self.conversation.summary, self.conversation.summarised = summary, turns
        for turn in self.conversation.turns[-1:]:
            self._write(turn, lambda *_: self.store.save_summary(self.conversation))

    def undo(self) -> None:
        self.erase(self.set_aside())

    def erase(self, turn: Result) -> None:
        self._write(turn, self.store.delete_turn)

    def set_aside(self) -> Result:
        """Take the last turn out of the conversation, but not yet out of the store."""
        conversation = self.conversation
        if conversation.summarised == len(conversation.turns):
            self.summarise("", 0)  # the summary speaks of the turn that is going
        return conversation.turns.pop()

    def _write(self, turn: Result, write: Callable[[str, int], None]) -> None:
        try:
            if self._save and turn.conversation and turn.entry:
                write(turn.conversation, turn.entry)
        except StoreError as error:
            self._warnings.append(f"Part of this turn was not saved. {error}")
