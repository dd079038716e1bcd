"""A question, and what comes with it: piped input, and the files that `@path` names."""

import base64
import os
import re
from collections.abc import Sequence
from pathlib import Path

from react_cli.errors import ConfigError, ToolError
from react_cli.files.documents.reader import image_type, read_document
from react_cli.files.text import read_bytes
from react_cli.files.workspace import refuse_private_key
from react_cli.messages import Question, with_notes

_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
_MOST_MB, _IMAGE_MB = 50, 20
_PIPED = "The piped input"


def gather(typed: str, piped: bytes = b"", notices: Sequence[str] = ()) -> Question:
    """With nothing `typed`, the piped text is the question. It attaches no file by @path."""
    files, notes = [(_PIPED, piped)] if piped.strip() else [], list(notices)
    for quoted, bare in dict.fromkeys(_MENTION.findall(typed)):
        name = quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)")
        path = Path(os.path.expanduser(name))
        if os.path.isfile(path):
            files.append((name, read_bytes(path, _MOST_MB)))
        elif os.path.isdir(path) and name:
            notes.append(f"{name} is a folder, so nothing was attached for it.")
        elif path.suffix and "\n" not in typed:  # pasted code is full of @app.route
            notes.append(f"There is no file {name}, so nothing was attached for it.")
    texts, images = [], []
    for name, data in files:
        if kind := image_type(data):
            if len(data) > _IMAGE_MB * 1_000_000:
                raise ConfigError(f"{name} is over the limit of {_IMAGE_MB} MB. Scale it down.")
            images.append(f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
            continue
        try:
            document = read_document(data, name)
            refuse_private_key(document.text, name)
        except ToolError as error:
            raise ConfigError(str(error)) from None
        texts.append(
            document.text.strip("\n") if name is _PIPED else f"Contents of {name}:\n{document.text}"
        )
        notes += document.notes
    # How to run the command is no business of the model's.
    attached = "\n\n".join(texts)
    told = notes[len(notices) :]
    if typed:
        return Question(
            typed, with_notes(attached, told).lstrip("\n"), tuple(images), "user", tuple(notes)
        )
    return Question(
        attached, with_notes("", told).lstrip("\n"), tuple(images), "attached", tuple(notes)
    )
