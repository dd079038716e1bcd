"""Which files are tables, and of what kind. Nothing heavy loads from here."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from react_cli.errors import ConfigError
from react_cli.files.text import decode
from react_cli.files.workspace import walk

Kind = Literal["delimited", "json", "workbook", "parquet", "sqlite"]
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SQLITE_SUFFIXES = {".db", ".sqlite", ".sqlite3"}
TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet"}
TABLE_SUFFIXES |= WORKBOOK_SUFFIXES | SQLITE_SUFFIXES
_SIGNATURES: dict[bytes, Kind] = {
    b"SQLite format 3\0": "sqlite",
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_JSON = re.compile(
    r"""\s*(?:(?:```|\#|//).*+\s*+)*+
    (?:\{\s*(?:["'}]|//|/\*|\w+\s*:)|\[\s*(?:[\[{"\]]|//|/\*|-?[\d.]+\s*(?:,|\]\s*\Z)))""",
    re.VERBOSE,
)
_NOT_A_TABLE = {
    r"%PDF-": "a PDF. Use read_file",
    r"(?i)\s*<(?:\?xml|!doctype|html|table|head|meta)": "HTML or XML. Use read_file",
}
_MOST_MB = 1000


def table_files(folder: Path) -> list[Path]:
    """The files in and below a folder that are named as tables, shallowest first."""
    root, files = Path.cwd().resolve(), walk(folder.resolve())
    return [root / path for path in files if os.path.splitext(path)[1].lower() in TABLE_SUFFIXES]


def kind_of(file: Path) -> Kind:
    """By its bytes, whatever its name."""
    try:
        with file.open("rb") as opened:
            start = opened.read(1 << 16)
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            return kind
    if start.startswith(b"PAR1") and file.suffix.lower() == ".parquet":
        return "parquet"  # one with no rows
    if file.stat().st_size > _MOST_MB * 1_000_000:
        raise ConfigError(f"{file.name} is over the limit of {_MOST_MB} MB. Use a part of it.")
    text = decode(start, "cp1252")  # any code page will do here, and guessing one is slow
    for pattern, what in _NOT_A_TABLE.items():
        if re.match(pattern, text):
            raise ConfigError(f"{file.name} is not a table but {what}, or save it as CSV.")
    return "json" if _JSON.match(text) else "delimited"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for copies of the user's data. Those of a killed process go too."""
    for left in Path(tempfile.gettempdir()).glob("react-tables-[0-9]*-*"):
        import psutil

        if not psutil.pid_exists(int(left.name.split("-")[2])):
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"react-tables-{os.getpid()}-") as folder:
        yield Path(folder)
