"""A question, and what comes with it: piped input, and what `@path` and `@server:uri` name."""

import base64
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from react_cli.errors import ConfigError, ToolError
from react_cli.files.changes import digests
from react_cli.files.documents.reader import LIMIT_MB, image_type, read_document
from react_cli.files.text import read_bytes
from react_cli.files.workspace import refuse_private_key
from react_cli.messages import Origin, Question, with_notes

_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
_SERVER = re.compile(r"([^:/\\]+):[^\\]")
_IMAGE_MB = 20
_PIPED = "The piped input"

Attachment = tuple[str, bytes]  # with its name
ReadResource = Callable[[str], list[Attachment] | None]  # None if no server has that name


def gather(
    typed: str,
    piped: bytes = b"",
    notices: Sequence[str] = (),
    read_resource: ReadResource = lambda _: None,
) -> Question:
    """With nothing `typed`, the piped text is the question. It attaches nothing by @."""
    files, notes = [(_PIPED, piped)] if piped.strip() else [], []
    read: dict[str, str] = {}  # so that a later edit by the user is not overwritten
    is_one_line = "\n" not in typed  # pasted code is full of @app.route
    for name in dict.fromkeys(_mentions(typed)):
        path, server = Path(os.path.expanduser(name)), _SERVER.match(name)
        if os.path.isfile(path):
            read |= digests(name)
            files.append((name, read_bytes(path, LIMIT_MB)))
        elif os.path.isdir(path) and name:
            notes.append(f"{name} is a folder, so nothing was attached for it.")
        elif server and (resource := read_resource(name)):
            files += resource
        elif (server or path.suffix) and is_one_line:
            nor = f" and no MCP server {server[1]}" if server else ""
            notes.append(f"There is no file {name}{nor}, so nothing was attached for it.")
    question = assemble(typed, files, notes, "user")
    # How to run the command is no business of the model's.
    return replace(question, notices=(*notices, *question.notices), read=read)


def assemble(text: str, files: list[Attachment], notes: list[str], origin: Origin) -> Question:
    """With no `text`, that of the files is the question."""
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
        notes = [*notes, *document.notes]
    attached = "\n\n".join(texts)
    if not text:
        text, attached, origin = attached, "", "attached"
    attached = with_notes(attached, notes).lstrip("\n")
    return Question(text, attached, tuple(images), origin, tuple(notes))


def _mentions(typed: str) -> Iterator[str]:
    for quoted, bare in _MENTION.findall(typed):
        yield quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)")
