"""The one reader of documents. A file's bytes decide what it is, not its name."""

import gzip
import io
import re
import zlib
from functools import partial
from pathlib import Path

from react_cli.files.documents.document import Document, Unreadable, unpacks_too_far
from react_cli.files.text import detect, unix_lines

LIMIT_MB = 50
HEAD = 65_536  # as many bytes as it takes to tell the formats apart
_MOST_NESTED = 3
_IMAGES = {"png": rb"\x89PNG\r\n", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8[79]a"}
_IMAGES |= {"webp": rb"RIFF....WEBP"}
_FORMATS = {
    "pdf": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",
    "office": rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf",
    "gzip": rb"\x1f\x8b\x08",
    # A memo that only starts with From and To is plain text, and a git patch is source.
    "mail": rb"(?i)(?:\xef\xbb\xbf)?(?:From (?![0-9a-f]{40} ).*\n)?(?=[\w-]+:)"
    rb"(?=(?:(?:[\w-]+:|[ \t]).*\n)*?From:)(?:(?:[\w-]+:|[ \t]).*\n)*?"
    rb"(?:(?:MIME-Version|Content-T[\w-]+|Message-ID|Received):|Subject:.*=\?)",
}
_HTML = re.compile(r"(?is)(?:\s|<\?xml.*?>|<!--.*?-->)*+<(?:!doctype html|html|head|body)[\s>]")
_PLACEHOLDER = re.compile(r"(?m)^(?:\{[{%]|<%).*(?:[}%]\}|%>)$")  # a line of a template


def read_document(source: bytes | Path, name: str, depth: int = 0) -> Document:
    """Raises a ToolError that names the cause, if there is no text to be had."""
    data = source if isinstance(source, bytes) else _load(source, name)
    kind = format_of(data[:HEAD])
    if kind and depth > _MOST_NESTED:
        raise Unreadable(name, "nested too deeply", "Unpack it first.")
    read_inner = partial(read_document, depth=depth + 1)
    if kind == "pdf":
        from react_cli.files.documents.pdf import read_pdf

        return read_pdf(data, name)
    if kind == "mail":
        from react_cli.files.documents.mail import read_mail

        return read_mail(data.removeprefix(b"\xef\xbb\xbf"), name, read_inner)
    if kind == "office":
        from react_cli.files.documents.office import read_office

        return read_office(data, name)
    if kind == "gzip":
        return read_inner(_gunzip(data, name), name)
    return render(read_plain(data, name), name)


def render(plain: Document, name: str) -> Document:
    """A page or a notebook as it is seen. Other text, and a page's template, stay as they are."""
    if _is_html(plain.text, name) and "<?php" not in plain.text:
        from react_cli.files.documents.markup import html_text

        text = html_text(plain.text)
        if text and not _PLACEHOLDER.search(text):
            return plain._replace(pages=[text], rendered=name)
    elif plain.text.startswith("{") and '"nbformat"' in plain.text:
        from react_cli.files.documents.markup import read_notebook

        return read_notebook(plain.text, name) or plain
    return plain


def read_plain(data: bytes, name: str, charset: str | None = None) -> Document:
    """Text as it is written, markup and all."""
    if image_type(data):
        raise Unreadable(name, "in an image format", "The user can attach it with @.")
    encoding = detect(data, charset)
    if not encoding.is_text:
        raise not_text(name)
    return Document([unix_lines(encoding.decode(data))], assumed=encoding.notes(name))


def format_of(head: bytes) -> str | None:
    """None for text, and for what we cannot read."""
    return next((kind for kind, start in _FORMATS.items() if re.match(start, head)), None)


def image_type(data: bytes) -> str | None:
    return next((kind for kind, start in _IMAGES.items() if re.match(start, data, re.DOTALL)), None)


def _is_html(text: str, name: str) -> bool:
    """Only the name tells a fragment of HTML from Markdown that starts with a tag."""
    is_fragment = name.lower().endswith((".html", ".htm")) and text.lstrip().startswith("<")
    return is_fragment or _HTML.match(text, 0, HEAD) is not None


def not_text(name: str) -> Unreadable:
    return Unreadable(name, "not text", "Save it as text or PDF; query_data reads databases.")


def _load(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(HEAD)
            if b"\0" in head and not format_of(head):
                read_plain(head, name)  # refuses a video or a program before all of it is read
            if path.stat().st_size > LIMIT_MB * 1_000_000:
                raise Unreadable(name, f"over the limit of {LIMIT_MB} MB", "Use a part of it.")
            return head + file.read()
    except OSError as error:
        raise Unreadable(name, "unreadable", f"{error.strerror}: check the path.") from None


def _gunzip(data: bytes, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            unpacked = file.read(LIMIT_MB * 1_000_000 + 1)
    except (OSError, EOFError, zlib.error):
        raise Unreadable(name, "damaged", "Get it again.") from None
    if len(unpacked) > LIMIT_MB * 1_000_000:
        raise unpacks_too_far(name, LIMIT_MB)
    return unpacked
