"""The lines typed at the chat's prompt, as prompt-toolkit's `FileHistory` keeps them."""

import re
from collections.abc import Collection
from pathlib import Path

from react_cli.files.storage import folder, write_private


def prompts_file() -> Path:
    return folder("data") / "prompts.txt"


def forget(questions: Collection[str]) -> None:
    if not prompts_file().exists():
        return
    # An entry is a comment with its time, and then each of its lines behind a plus.
    entries = re.split(r"(?=\n# )", prompts_file().read_bytes().decode(errors="replace"))
    kept = [e for e in entries if "\n".join(re.findall(r"(?m)^\+(.*)", e)).strip() not in questions]
    if len(kept) < len(entries):
        write_private(prompts_file(), "".join(kept))
