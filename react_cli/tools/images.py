"""The images in a tool's result: each is saved, named in its place, and kept to be shown."""

import base64
import os
import re
import tempfile
from functools import cached_property
from pathlib import Path

from react_cli.files.storage import images_folder, make_private
from react_cli.messages import split_notes, with_notes
from react_cli.wording import counted

_BINARY = re.compile(r"\b\d{1,9} bytes, in base64: ((?:[A-Za-z0-9+/]{4})++(?:[\w+/]{2,3}==?)?)")
_MOST_SHOWN, _MOST_SHOWN_CHARS = 8, 5_000_000  # providers take no more


class Images:
    def __init__(self) -> None:
        self.lasting = True  # else they go when we do

    @cached_property
    def _temporary(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="react-images-")

    def close(self) -> None:
        if temporary := vars(self).pop("_temporary", None):
            temporary.cleanup()

    def extract(self, text: str) -> tuple[str, dict[str, str]]:
        """The text without them, and by its file each one's data: URL ("" if it is not shown)."""
        if " bytes, in base64: " not in text:
            return text, {}
        from react_cli.files.documents.reader import image_type  # its readers are slow to load

        found: dict[str, str] = {}

        def named(match: re.Match[str]) -> str:
            if len(match[1]) % 4 or not (kind := image_type(data := base64.b64decode(match[1]))):
                return match[0]
            home = images_folder() if self.lasting else Path(self._temporary.name)
            path = home / f"image-{os.urandom(6).hex()}.{kind}"
            try:
                make_private(path)
                path.write_bytes(data)
            except OSError as error:
                return f"[An image, which could not be saved: {error.strerror}]"
            fits = len(found) < _MOST_SHOWN and len(match[1]) <= _MOST_SHOWN_CHARS
            found[str(path)] = f"data:image/{kind};base64,{match[1]}" if fits else ""
            return f"[An image, saved as {path.as_posix()}]"

        text = _BINARY.sub(named, text)
        if unseen := sum(not url for url in found.values()):
            body, notes = split_notes(text)
            note = f"Too many or too large to show: {counted(unseen, 'image')}."
            text = with_notes(body, [*notes, note])
        return text, found
