"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files, as Markdown."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

from react_cli.files.documents.document import Document, Unreadable, plain_letters

UNPACKED_MB = 200


def read_office(data: bytes, name: str) -> Document:
    import anydoc

    refuse_huge_archive(data, name)
    try:
        text = plain_letters(anydoc.to_markdown_bytes(data, ocr="reject"))
    except anydoc.EncryptedError:
        raise Unreadable(name, "locked", "Save a copy without the password.") from None
    except anydoc.ResourceLimitError as error:
        raise Unreadable(name, "too large", f"Use a part of it ({error}).") from None
    except anydoc.UnsupportedError:
        advice = "Unpack it if it is an archive, or else save it again as PDF or DOCX."
        raise Unreadable(name, "damaged or of an unknown format", advice) from None
    except anydoc.ConvertError as error:
        raise Unreadable(name, "damaged", f"Get or save it again ({error}).") from None
    if not text.strip():
        raise Unreadable(name, "without a text layer", "Attach any pictures in it as images.")
    return Document([text])


def refuse_huge_archive(source: bytes | Path, name: str, limit_mb: int = UNPACKED_MB) -> None:
    """Go by a zip file's own index, so that nothing need be unpacked."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limit_mb * 1_000_000:
            raise unpacks_too_far(name, limit_mb)


def unpacks_too_far(name: str, limit_mb: int) -> Unreadable:
    advice = f"It unpacks to over the limit of {limit_mb} MB. Use a part of it."
    return Unreadable(name, "too large", advice)
