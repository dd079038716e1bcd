"""Reading and searching the files in the working folder."""

from collections.abc import Sequence

from react_cli.errors import ToolError
from react_cli.files.documents.lines import read_lines
from react_cli.files.documents.reader import image_type
from react_cli.files.search import search
from react_cli.files.workspace import listing, resolve
from react_cli.messages import with_notes
from react_cli.tools.results import MAX_RESULT_CHARS, as_text
from react_cli.tools.tool import tool


@tool(hint="Show a file that the question names, or list a folder.", role="catch-all")
def read_file(path: str, line: int = 1, raw: bool = False, _typed: Sequence[str] = ()) -> str:
    """Read any document or folder. line=-9: the last 9."""
    file = resolve(path, _typed)
    try:
        if file.is_dir():
            return listing(file, 500)
        with file.open("rb") as opened:
            if image_type(start := opened.read(32)):
                return as_text(start + opened.read(MAX_RESULT_CHARS))
        return with_notes(*read_lines(file, path, line, raw))
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


@tool(hint="Search the user's documents:", role="documents")
def search_documents(query: str) -> str:
    """Search the user's files."""
    passages, notes = search(query)
    return with_notes("\n\n".join(passages) or "No results. Try other words.", notes)
