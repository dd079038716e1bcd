"""Reading a file of NAME=value lines."""

import io
from pathlib import Path
from typing import NamedTuple

from react_cli.files.text import decode, read_bytes


class Variables(NamedTuple):
    values: dict[str, str]
    unread_lines: tuple[int, ...] = ()


def read_variables(path: Path, expand: bool) -> Variables:
    """`expand` fills in each ${NAME}. A name with no value counts as not set."""
    if not path.is_file():
        return Variables({})
    from dotenv.main import resolve_variables  # slow to load, and often not needed
    from dotenv.parser import parse_stream

    text = decode(read_bytes(path, limit_mb=1)).replace("\0", "")
    lines = list(parse_stream(io.StringIO(text, newline=None)))
    pairs = [(line.key, line.value) for line in lines if line.key]
    values = resolve_variables(pairs, override=True) if expand else dict(pairs)
    unread = (
        line.original.line
        + line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
        for line in lines
        if line.error
    )
    return Variables({name: value for name, value in values.items() if value}, tuple(unread))
