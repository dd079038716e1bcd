"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files, as Markdown."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from react_cli.files.documents.document import Document, Unreadable, plain_letters
from react_cli.files.text import decode

UNPACKED_MB = 200
_RUN_OR_GAP = re.compile(r"<w:t(?: [^<>]*)?>([^<]*)|</w:p>|<w:(?:tab|br)/>")
_SIDE_PART = re.compile(r"word/(header|footer|comments)\d*\.xml")


def read_office(data: bytes, name: str) -> Document:
    try:
        import anydoc
    except ImportError:  # it has no build for some platforms
        advice = "firecrawl-anydoc is not installed here. Save the file as PDF or text."
        raise Unreadable(name, "in an Office format", advice) from None

    refuse_huge_archive(data, name)
    try:
        text = anydoc.to_markdown_bytes(data, ocr="reject")
    except anydoc.EncryptedError:
        raise Unreadable(name, "locked", "Save a copy without the password.") from None
    except anydoc.ResourceLimitError as error:
        raise Unreadable(name, "too large", f"Use a part of it ({error}).") from None
    except anydoc.UnsupportedError:
        advice = "Unpack it if it is an archive, or else save it again as PDF or DOCX."
        raise Unreadable(name, "damaged or of an unknown format", advice) from None
    except anydoc.ConvertError as error:
        raise Unreadable(name, "damaged", f"Get or save it again ({error}).") from None
    text = plain_letters("\n".join([text, *dict.fromkeys(_beside_the_body(data))]))
    if not text.strip():
        raise Unreadable(name, "without a text layer", "Attach any pictures in it as images.")
    return Document([text])


def _beside_the_body(data: bytes) -> Iterator[str]:
    """A Word file's headers, footers and comments, which the converter leaves out."""
    damage = zipfile.BadZipFile, zlib.error, RuntimeError, ValueError
    with suppress(*damage), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in filter(None, map(_SIDE_PART.fullmatch, archive.namelist())):
            runs = _RUN_OR_GAP.finditer(decode(archive.read(part[0])))
            if words := html.unescape("".join(run[1] or " " for run in runs)).strip():
                yield f"{part[1].capitalize()}: {words}"


def refuse_huge_archive(source: bytes | Path, name: str, limit_mb: int = UNPACKED_MB) -> None:
    """Go by a zip file's own index, so that nothing need be unpacked."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    with suppress(zipfile.BadZipFile, RuntimeError, ValueError), zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limit_mb * 1_000_000:
            raise unpacks_too_far(name, limit_mb)


def unpacks_too_far(name: str, limit_mb: int) -> Unreadable:
    advice = f"It unpacks to over the limit of {limit_mb} MB. Use a part of it."
    return Unreadable(name, "too large", advice)
