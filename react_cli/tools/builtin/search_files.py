"""Searching source code."""

from collections.abc import Sequence

from react_cli.files.grep import grep
from react_cli.files.workspace import resolve
from react_cli.messages import with_notes


def search_files(
    pattern: str = "", path: str = ".", glob: str = "", _typed: Sequence[str] = ()
) -> str:
    """Find lines by regex. With only glob, list files."""
    return with_notes(*grep(pattern, resolve(path or ".", _typed), glob))
