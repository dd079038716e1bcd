"""The model's state after reading the fixed start of a prompt, kept on disk between runs.

Reading is what takes the time on a CPU. A snapshot holds examples and the menu of tools, which
names files and columns, but never a question, a result or an answer.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from react_cli.events import Event, Progress
from react_cli.files.storage import fingerprint
from react_cli.messages import Json
from react_cli.models.embedded.catalogue import models_folder
from react_cli.models.failures import Failure
from react_cli.models.transport import Transport

MOST_BYTES = 1_500_000_000
_PIECE_TOKENS = 128
_END = "END-OF-THE-FIXED-START"


class Snapshots:
    def __init__(self, model: Path, window: int) -> None:
        self.folder = models_folder() / "prompts"
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._model = fingerprint(f"{model} {model.stat().st_mtime_ns} {window}")
        self._loaded: set[str] = set()

    def load(self, server: Transport, start: Json) -> Iterator[Event]:
        """Have the server read the request `start`, whose last message is yet to go on.

        If this fails, the server only reads it all later.
        """
        *earlier, last = start["messages"]
        if (kind := f"{self._model}-{fingerprint(str(earlier))}") in self._loaded:
            return
        self._loaded.add(kind)
        with suppress(Failure, OSError):
            marked = {"messages": [*earlier, last | {"content": last["content"] + _END}]}
            prefix = server.beside_api("/apply-template", start | marked)["prompt"].split(_END)[0]
            wanted = self.folder / f"{kind}-{fingerprint(prefix)}.bin"
            # An unlike prompt makes the server set aside the one that a restore would overwrite.
            server.beside_api("/completion", {"prompt": ".", "n_predict": 1}, None)
            # Failing the very one, another of its kind will share most of its start.
            others = sorted(self.folder.glob(f"{kind}-*.bin"), key=os.path.getmtime)
            for nearest in [wanted] if wanted in others else others[-1:]:
                with suppress(Failure):
                    server.beside_api("/slots/0?action=restore", {"filename": nearest.name}, None)
                    if nearest == wanted:
                        wanted.touch()
                        return
            yield from self._read(server, prefix, in_pieces=not others)
            draft = self.folder / f"{os.getpid()}.draft"
            server.beside_api("/slots/0?action=save", {"filename": draft.name}, None)
            draft.replace(wanted)
            self._prune()

    @staticmethod
    def _read(server: Transport, prefix: str, in_pieces: bool) -> Iterator[Event]:
        tokens = server.beside_api("/tokenize", {"content": prefix, "add_special": True})["tokens"]
        # Pieces are for showing progress, but a short one would discard a restored start.
        for done in range(0, len(tokens), _PIECE_TOKENS if in_pieces else len(tokens)):
            yield Progress("Reading the examples, once", done, len(tokens))
            piece = tokens[: done + _PIECE_TOKENS] if in_pieces else tokens
            server.beside_api("/completion", {"prompt": piece, "n_predict": 1}, None)

    def _prune(self) -> None:
        total = 0
        for file in sorted(self.folder.iterdir(), key=os.path.getmtime, reverse=True):
            total += file.stat().st_size
            if total > MOST_BYTES:
                file.unlink()
