"""From bytes to text, in whichever encoding they were saved."""

import codecs
import io
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

from react_cli.errors import ConfigError
from react_cli.wording import counted

# Those that people still save in. With every code page allowed, a few accents pick a wrong one.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"]
_LEGACY += ["cp932", "euc_jis_2004", "gb18030", "cp949", "big5hkscs"]
# As browsers do, since what bears these labels is usually the larger set.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_CLAIM = re.compile(rb"(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)=[\"']?([\w-]+)")
_CHUNK = 1 << 20
_SAMPLE = 100_000
_SCANT = 0.05  # the detector's confidence when it has only a few letters to go by


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as_western", _as_western)


class Encoding(NamedTuple):
    name: str  # of a Python codec
    stray_bytes: int = 0  # in what is otherwise UTF-8
    is_assumed: bool = False
    is_text: bool = True

    @property
    def is_clean_utf8(self) -> bool:
        return self == _UTF8

    @property
    def _errors(self) -> str:
        return "as_western" if self.name == _UTF8.name else "replace"

    def decode(self, data: bytes) -> str:
        return data.decode(self.name, self._errors)

    def open(self, path: Path, newline: str | None = None) -> TextIO:
        return path.open(encoding=self.name, errors=self._errors, newline=newline)

    def notes(self, name: str) -> list[str]:
        if self.stray_bytes:
            stray = counted(self.stray_bytes, "byte")
            return [f"{name} is UTF-8 but for {stray}, read as Windows-1252."]
        code_page = self.name.replace("cp125", "Windows-125")
        return [f"{name} is not UTF-8, and was read as {code_page}."] if self.is_assumed else []


_UTF8 = Encoding("utf-8-sig")
_BINARY = _UTF8._replace(is_text=False)


def decode(data: bytes, declared: str | None = None) -> str:
    return detect(data, declared).decode(data)


def detect(source: bytes | Path, declared: str | None = None) -> Encoding:
    """The encoding of bytes, or of a file of any size. `declared` is what a header claims."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        head = file.read(_SAMPLE)
        if b"\0" in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            if wide := _guesses(head, _WIDE):
                return Encoding(next(iter(wide)))
            if head.count(0) * 100 > len(head):  # a crash leaves a few in a log
                return _BINARY
        file.seek(0)
        valid, stray, sample = _try_utf8(file)
    # Legacy text is seldom valid UTF-8 by chance, so where most of it is, the rest is damage.
    if valid and valid >= stray:
        return _UTF8._replace(stray_bytes=stray)
    claim = _CLAIM.search(head, 0, 2048)
    if codec := _legacy_codec(declared or (claim[1].decode() if claim else None)):
        return Encoding(codec)
    if not stray:
        return _UTF8
    if not (guesses := _guesses(sample, _LEGACY)):
        return _BINARY
    best, confidence = next(iter(guesses.items()))
    if confidence < min(_SCANT, 3 * guesses.get("cp1252", 0)):
        best = "cp1252"  # too close to call, and this is by far the commonest
    return Encoding(best, is_assumed=True)


def _try_utf8(file: IO[bytes]) -> tuple[int, int, bytes]:
    """How many letters beyond ASCII are UTF-8, how many bytes are not, and lines with either."""
    valid, stray, sample, unfinished = 0, 0, b"", b""
    while more := file.read(_CHUNK):
        if (chunk := unfinished + more).isascii():
            continue
        is_last = len(more) < _CHUNK
        try:
            text, used = codecs.utf_8_decode(chunk, "strict", is_last)
            valid += used - len(text)  # near enough, and far quicker than counting
        except UnicodeDecodeError:
            text, used = codecs.utf_8_decode(chunk, "ignore", is_last)
            valid += len(text) - len(text.encode("ascii", "ignore"))
            stray += used - len(text.encode())
            if len(sample) < _SAMPLE:
                sample += b"".join(line for line in chunk.splitlines(True) if not line.isascii())
        unfinished = chunk[used:]
        if stray > valid + _SAMPLE:
            break
    return valid, stray + len(unfinished), sample or unfinished


def _guesses(sample: bytes, among: list[str]) -> dict[str, float]:
    """The detector's confidence in each encoding that fits, best first."""
    import chardet

    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=among,
        compat_names=False,
        no_match_encoding=None,
    )
    return {guess["encoding"]: guess["confidence"] for guess in found if guess["encoding"]}


def _legacy_codec(label: str | None) -> str | None:
    """A claim of Unicode is no help: the bytes have already proved or disproved it."""
    with suppress(LookupError, ValueError):
        b"a".decode(label or "ascii", "replace")  # fails unless it is a codec for text
        name = codecs.lookup(label or "ascii").name
        if not name.startswith(("utf", "ascii")):
            return _SUPERSETS.get(name, name)
    return None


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
    return unix_lines(text)


def unix_lines(text: str) -> str:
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
