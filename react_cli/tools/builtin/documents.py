"""Reading and searching the files in the working folder."""

from react_cli.files.documents.reader import read_document
from react_cli.files.search import search
from react_cli.files.workspace import listing, refuse_private_key, resolve


def read_file(path: str, line: int = 1) -> str:
    """Read a text or PDF file, or list a folder."""
    file = resolve(path)
    if file.is_dir():
        return listing(file, 500)
    refuse_private_key(text := read_document(file, path).text, path)
    return text.split("\n", max(0, line - 1))[-1]


def search_documents(query: str) -> str:
    """Search the user's own files, notes and documents."""

    return "\n\n".join(search(query)) or "No results. Try other words."
