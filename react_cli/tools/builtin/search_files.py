"""Searching source code."""

from collections.abc import Sequence

from react_cli.files.grep import grep
from react_cli.files.workspace import resolve
from react_cli.messages import with_notes
from react_cli.tools.tool import tool


@tool(hint="Find a regular expression in source code.", role="catch-all")
def search_files(
    pattern: str = "", path: str = ".", glob: str = "", _typed: Sequence[str] = ()
) -> str:
    """Grep, or list files by glob."""
    return with_notes(*grep(pattern, resolve(path or ".", _typed), glob))
