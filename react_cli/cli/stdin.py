"""Piped input: read to its end however slow it is, but never waited for or taken in silence."""

import os
import stat
import sys
from concurrent.futures import wait

from react_cli.errors import ConfigError
from react_cli.tools.threads import in_background
from react_cli.ui.terminal import note

_MOST_BYTES = 50_000_000
_PATIENCE_SECONDS = 3
_NO_INPUT = "If it is not meant for react, add " + ("< NUL." if os.name == "nt" else "< /dev/null.")


def read_piped() -> tuple[bytes, list[str]]:
    """What is on stdin, unless that is a terminal, and what the user should know of it."""
    if sys.stdin.isatty():
        return b"", []
    # As in `while read q; do react ask "$q"; done < list`, where the rest is for the loop.
    was_begun = stat.S_ISREG(os.fstat(0).st_mode) and os.lseek(0, 0, os.SEEK_CUR) > 0
    data = bytearray()

    def read() -> None:
        while len(data) <= _MOST_BYTES and (piece := os.read(0, 1 << 20)):
            data.extend(piece)

    reading, size = in_background(read), 0
    while not wait([reading], _PATIENCE_SECONDS).done:
        if size == len(data):
            note(f"Waiting for the end of the input that is piped in. {_NO_INPUT}")
        size = -1 if size in (-1, len(data)) else len(data)
    reading.result()
    if len(data) > _MOST_BYTES:
        raise ConfigError("The piped input is over the limit of 50 MB. Pipe a part of it.")
    took = (
        f"Took the last {len(data):,} bytes of a file that was partly read, as input. {_NO_INPUT}"
    )
    return bytes(data), [took] if was_begun and data else []
