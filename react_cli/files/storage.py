"""Where our own files live, and how they are written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal


def folder(kind: Literal["config", "data", "cache"]) -> Path:
    """One of the platform's usual folders, or its stand-in under REACT_HOME."""
    if home := os.environ.get("REACT_HOME"):
        root = Path(home).expanduser().absolute()
        return root / "cache" if kind == "cache" else root
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("react-cli", appauthor=False))


def may_save() -> bool:
    """Whether a cache may hold the user's content. `--no-save` tells the tools by this variable."""
    return os.environ.get("REACT_NO_SAVE") != "1"


def images_folder() -> Path:
    return folder("data") / "images"


def fingerprint(text: str) -> str:
    """A name for a file of ours that belongs to `text`, and does not give it away."""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


def make_private(path: Path) -> None:
    """Create a file, if need be, that its owner alone can read."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Never open one that exists: closing it would drop the locks that SQLite holds on it.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """It replaces the file in one move once it is whole, so that no reader sees half of it."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    with draft_of(path) as draft:
        make_private(draft)
        draft.write_text(text, encoding="utf-8")


def read_cache(name: str) -> dict[str, Any]:
    """What we noted for ourselves. It can be worked out again, so damage means "nothing"."""
    with suppress(OSError, ValueError):
        if isinstance(noted := json.loads((folder("cache") / name).read_bytes()), dict):
            return noted
    return {}


def write_cache(name: str, noted: dict[str, Any]) -> None:
    with suppress(OSError):
        write_private(folder("cache") / name, json.dumps(noted))
