"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files, as Markdown."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from react_cli.files.documents.document import (
    Document,
    Unreadable,
    pictures_unread,
    plain_letters,
    unpacks_too_far,
)
from react_cli.files.text import decode

_UNPACKED_MB = 200
_MOST_NODES = 2_000_000  # the converter's own limit, which it takes 700 MB of memory to meet
_DAMAGE = zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, KeyError
_BODY = re.compile(r"word/(?:document|footnotes)\.xml|ppt/slides/\w+\.xml|content\.xml")
_SHEET = re.compile(r"xl/worksheets/\w+\.xml")
_PICTURE = re.compile(r"(?:\w+/media|Pictures)/.")
_SIDE_PART = re.compile(r"word/(header|footer|comments)\d*\.xml")
_RUN_OR_GAP = re.compile(r"<w:t(?: [^<>]*)?>([^<]*)|</w:p>|<w:(?:tab|br)/>")
_ODF_SIDE = re.compile(r"<style:(header|footer)(?:-left|-first)?>(.*?)</style:\1", re.DOTALL)
_ODF_COMMENT = re.compile(
    rb"<office:annotation[ >](?:[^<]|<(?!/?office:annotation))*+</office:annotation>"
)
_ODF_RAISED = re.compile(rb'style:name="(\w+)"[^<]*<[^<>]*text-position="(?:super|[1-9])')
_RAISED = [
    rb'<w:vertAlign w:val="superscript"/>(?:<[^/<>][^<>]*>)*</w:rPr><w:t\b[^<>]*>',
    rb'<a:rPr [^<>]*baseline="[1-9](?:(?!</a:b?r>).){0,600}?<a:t>',
]
# The converter runs tracked deletions in these formats into the text, but it marks struck text.
_DELETED_TO_STRUCK = {
    "rtf": (rb"(?<!\\)((?:\\\\)*\\)deleted(?![a-z])", rb"\1strike"),
    # The property sprmCFRMarkDel, with its author in sprmCIbstRMarkDel, becomes sprmCFStrike.
    "doc": (rb"(?s)\x00(?=\x08[\x01\x81].{0,80}?\x63\x48.\x00)", b"\x37"),
}


def read_office(data: bytes, name: str) -> Document:
    try:
        import anydoc
    except ImportError:  # it has no build for some platforms
        advice = "firecrawl-anydoc is not installed here. Save the file as PDF or text."
        raise Unreadable(name, "in an Office format", advice) from None

    beside, has_pictures = [], False
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _refuse_if_huge(archive, name)
        has_pictures = any(map(_PICTURE.match, archive.namelist()))
        beside = [f"{part.capitalize()}: {words}" for part, words in _beside(archive) if words]
        data = _with_figures_apart(archive) or data
    if respelling := _DELETED_TO_STRUCK.get(anydoc.format_from_bytes(data) or ""):
        data = re.sub(*respelling, data)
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
    text = plain_letters("\n".join([text, *dict.fromkeys(beside)]))
    if not text.strip():
        raise Unreadable(name, "without a text layer", "Attach any pictures in it as images.")
    return Document([text], assumed=[pictures_unread(name)] * has_pictures)


def _beside(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Headers, footers and comments, which the converter leaves out."""
    for name in archive.namelist():
        if part := _SIDE_PART.fullmatch(name):
            runs = _RUN_OR_GAP.finditer(decode(archive.read(name)))
            yield part[1], html.unescape("".join(run[1] or " " for run in runs)).strip()
        elif name == "styles.xml" and archive.read("mimetype").endswith(b".text"):
            for side, xml in _ODF_SIDE.findall(decode(archive.read(name))):
                yield side, html.unescape(_without_tags(xml))


def _without_tags(xml: str) -> str:
    return re.sub("<[^<>]*>", "", re.sub(r"</text:p>|<text:(?:s|tab)\b[^<>]*>", " ", xml)).strip()


def _with_figures_apart(archive: zipfile.ZipFile) -> bytes | None:
    """A copy, if the converter would make 103 of 10³ or run a comment into its sentence."""

    def bracketed(comment: re.Match[bytes]) -> bytes:
        said = "".join(decode(comment[0]).partition("<text:p")[1:])  # after its author and date
        return f" (Comment: {_without_tags(said)})".encode()

    mended = {}
    for name in filter(_BODY.fullmatch, archive.namelist()):
        xml = written = archive.read(name)
        styles = _ODF_RAISED.findall(xml)
        spans = [b'<text:span text:style-name="(?:%s)">' % b"|".join(styles)] * bool(styles)
        for start in _RAISED + spans:
            xml = re.sub(b"(?>%s)(?=(?:-|\xe2\x88\x92)?\\d)" % start, rb"\g<0>^", xml)
        if (xml := _ODF_COMMENT.sub(bracketed, xml)) != written:
            mended[name] = xml
    if not mended:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for name in dict.fromkeys(archive.namelist()):
            out.writestr(name, mended.get(name) or archive.read(name))
    return copy.getvalue()


def _refuse_if_huge(archive: zipfile.ZipFile, name: str) -> None:
    """Before any part of it is held in memory."""
    if sum(part.file_size for part in archive.infolist()) > _UNPACKED_MB * 1_000_000:
        raise unpacks_too_far(name, _UNPACKED_MB)
    for part in archive.infolist():
        is_converted = _BODY.fullmatch(part.filename) or _SHEET.fullmatch(part.filename)
        if is_converted and part.file_size > _MOST_NODES:
            with archive.open(part) as xml:
                nodes = sum(map(_nodes_in, iter(partial(xml.read, 1 << 20), b"")))
            if nodes > _MOST_NODES:
                advice = f"It is over the limit of {_MOST_NODES:,} XML nodes. Use a part of it."
                raise Unreadable(name, "too large", advice)


def _nodes_in(xml: bytes) -> int:
    """The elements, and the texts between their tags."""
    return xml.count(b"<") - xml.count(b"</") + xml.count(b">") - xml.count(b"><")
