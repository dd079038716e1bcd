"""`@path` in a question attaches a text file or an image."""

import base64
import os
import re
from collections.abc import Callable
from pathlib import Path

from react_cli.files.text import read_bytes, read_text
from react_cli.messages import Question

_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_IMAGE_MB = 20


def with_attachments(text: str, note: Callable[[str], None], piped: str = "") -> Question:
    attached, images = [piped] if piped else [], []
    for quoted, bare in dict.fromkeys(_MENTION.findall(text)):
        name = quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)")
        path = Path(os.path.expanduser(name))
        if not os.path.isfile(path):
            if path.suffix and "\n" not in text:  # pasted code is full of @app.route
                note(f"There is no file {name}, so nothing was attached for it.")
        elif kind := _IMAGES.get(path.suffix.lower()):
            encoded = base64.b64encode(read_bytes(path, _IMAGE_MB)).decode()
            images.append(f"data:image/{kind};base64,{encoded}")
        else:
            attached.append(f"Contents of {name}:\n{read_text(path)}")
    return Question(text, "\n\n".join(attached), tuple(images))
