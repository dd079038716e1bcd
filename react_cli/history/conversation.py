"""One conversation, kept in memory and, if asked, on disk. A failing disk never costs an answer."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from react_cli.errors import ConfigError, StoreError
from react_cli.events import Delta, Event, Notice, Restart, StepDone, Thought
from react_cli.files import changes
from react_cli.files.text import well_formed
from react_cli.history.store import Store
from react_cli.messages import PROGRAMS, Conversation, Json, Result, Step, ToolResult


class Journal:
    def __init__(self, save: bool) -> None:
        self.store, self.saves = Store(), save
        self.conversation = Conversation()
        self.folder = well_formed(os.getcwd())  # whose latest conversation this becomes
        self._warnings: list[str] = []
        self._shown: list[str] = []  # of the answer that is streaming

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return list(dict.fromkeys(warnings))

    def begin(self, asked: Result, setup: Json) -> Result:
        """Note a question. What comes back carries its place in the store, if it got one."""
        self._turn, self._steps_saved, self._shown = asked, 0, []
        self._notices = dict.fromkeys(asked.question.notices)
        try:
            if self.saves:
                saved_as, entry = self.store.begin_turn(
                    self.conversation.id, asked, self.folder, setup
                )
                self.conversation.id = saved_as
                self._turn = replace(asked, conversation=saved_as, entry=entry)
        except StoreError as error:
            self._warnings.append(f"This turn is not being saved. {error}")
        return self._turn

    def follow(self, events: Generator[Event, None, None]) -> Generator[Event, None, None]:
        """Pass the turn's events on, keeping what lasts of them. A warning goes by only once."""
        with closing(events):
            for event in events:
                match event:
                    case Delta("answer", text):
                        self._shown.append(text)
                    case Restart() | Thought(final=False):
                        self._shown.clear()
                    case StepDone(step):
                        self._add_step(step)
                    case Notice(text, warning=True):
                        if text in self._notices:
                            continue
                        self._notices[text] = None
                yield event

    def save_call(self, call: ToolResult) -> None:
        self._write(self._turn, lambda _, entry: self.store.save_call(entry, call))

    def end(self, turn: Result) -> Result:
        """The turn as it is kept: with its notices and, if it was interrupted, its text so far."""
        for step in turn.steps[self._steps_saved :]:
            self._add_step(step)
        answer = "".join(self._shown) if turn.status == "interrupted" else turn.answer
        notices = tuple(self._notices | dict.fromkeys(turn.notices))
        turn = replace(turn, answer=answer, notices=notices)
        self.conversation.turns.append(turn)
        self._write(turn, lambda saved_as, entry: self.store.end_turn(saved_as, entry, turn))
        return turn

    def _add_step(self, step: Step) -> None:
        self._write(self._turn, lambda saved_as, entry: self.store.add_step(saved_as, entry, step))
        self._steps_saved += 1

    def summarise(self, summary: str, turns: int) -> None:
        self.conversation.summary, self.conversation.summarised = summary, turns
        for turn in self.conversation.turns[-1:]:
            self._write(turn, lambda *_: self.store.save_summary(self.conversation))

    def undo(self) -> list[str]:
        """Take back the last turn and its changes to files, and say what was done."""
        if not self.conversation.turns:
            raise ConfigError("Nothing has been asked yet.")
        turn = self.conversation.turns[-1]
        lines = [f"Took back: {' '.join(turn.question.text.split())[:60]}"]
        lines += changes.undo(turn.changes)
        calls = (call for step in turn.steps for call in step.all_calls)
        if turn.changes or any(call.tool in PROGRAMS for call in calls):
            lines.append("What commands and Python did is not undone.")
        self.erase(self.set_aside())
        return lines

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
            if self.saves and turn.conversation and turn.entry:
                write(turn.conversation, turn.entry)
        except StoreError as error:
            self._warnings.append(f"Part of this turn was not saved. {error}")
