"""Where our files live, and how text gets in and out of files."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from react_cli.errors import ConfigError

# Those that people still save in. With every code page allowed, a few accents pick a wrong one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs"]


def folder(kind: Literal["config", "data", "cache"]) -> Path:
    """One of the platform's usual folders, or its stand-in under REACT_HOME."""
    if home := os.environ.get("REACT_HOME"):
        root = Path(home).expanduser().absolute()
        return root / "cache" if kind == "cache" else root
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("react-cli", appauthor=False))


def fingerprint(text: str) -> str:
    """A name for a file of ours that belongs to `text`, and does not give it away."""
    from hashlib import sha256

    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


def decode(data: bytes) -> str:
    """Text from bytes in whichever encoding they were saved."""
    import chardet

    guess = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)
    return data.decode(guess["encoding"] or "utf-8", errors="replace")


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        if path.stat().st_size > limit_mb * 1_000_000:
            raise ConfigError(f"{path.name} is over the limit of {limit_mb} MB. Use a part of it.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, limit_mb: int = 50) -> str:
    text = decode(read_bytes(path, limit_mb))
    if "\0" in text:
        raise ConfigError(f"{path.name} is not a text file. Save it as text first.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> Any:
    """A JSON file that the user wrote."""
    try:
        return json.loads(read_text(path, limit_mb=200))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid JSON ({error}). Mend it and try again.") from error


def well_formed(text: str) -> str:
    """Without lone surrogates, which no file, socket or terminal will take."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def make_private(path: Path) -> None:
    """Create a file, if need be, that its owner alone can read."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Never open one that exists: closing it would drop the locks that SQLite holds on it.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))


def write_private(path: Path, text: str) -> None:
    """Replace a file in one move, so that no reader sees half of it."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        make_private(draft)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_cache(name: str) -> dict[str, Any]:
    """What we noted for ourselves. It can be worked out again, so damage means "nothing"."""
    with suppress(OSError, ValueError):
        if isinstance(noted := json.loads((folder("cache") / name).read_bytes()), dict):
            return noted
    return {}


def write_cache(name: str, noted: dict[str, Any]) -> None:
    with suppress(OSError):
        write_private(folder("cache") / name, json.dumps(noted))
