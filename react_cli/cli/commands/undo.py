"""`react undo`."""

from contextlib import closing

from react_cli.history.conversation import Journal
from react_cli.ui.terminal import note, out, safe


def undo(conversation: str | None) -> None:
    journal = Journal(save=True)
    with closing(journal.store) as store:
        # Without an id, never a turn that was asked in another folder.
        journal.conversation = store.load(conversation or store.latest_in(journal.folder, True))
        for line in journal.undo():
            out(safe(line))
    for warning in journal.take_warnings():
        note(warning)
