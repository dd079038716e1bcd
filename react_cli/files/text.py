"""From bytes to text, in whichever encoding they were saved."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from react_cli.errors import ConfigError

# Those that people still save in. With every code page allowed, a few accents pick a wrong one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs"]


def decode(data: bytes) -> str:
    """Text from bytes in whichever encoding they were saved."""
    if b"\0" not in data:  # or it may be UTF-16
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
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
