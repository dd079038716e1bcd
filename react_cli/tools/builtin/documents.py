"""Reading and searching the files in the working folder."""

from collections.abc import Sequence

from react_cli.errors import ToolError
from react_cli.files.documents.lines import read_lines
from react_cli.files.search import search
from react_cli.files.workspace import listing, resolve
from react_cli.messages import with_notes


def read_file(path: str, line: int = 1, raw: bool = False, _typed: Sequence[str] = ()) -> str:
    """Read any document or list a folder. line=-9 gives its last 9 lines."""
    file = resolve(path, _typed)
    try:
        return (
            listing(file, 500) if file.is_dir() else with_notes(*read_lines(file, path, line, raw))
        )
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


def search_documents(query: str) -> str:
    """Search the user's own files, notes and documents."""
    passages, notes = search(query)
    return with_notes("\n\n".join(passages) or "No results. Try other words.", notes)
