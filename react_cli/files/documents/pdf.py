"""The text of a PDF, with the values typed into its forms."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from react_cli.files.documents.document import Document, Unreadable, plain_letters
from react_cli.files.text import unix_lines

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads
_SPLIT_WORD = re.compile(r"\ufffe(\w*)")  # PDFium's mark for a hyphen at the end of a line


def read_pdf(data: bytes, name: str) -> Document:
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as pdf:
            pdf.init_forms()
            pages = [_read_page(pdf, number) for number in range(len(pdf))]
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable(name, "locked", "Save a copy without the password.") from None
        raise Unreadable(name, "damaged", "Get or save the PDF again.") from None
    texts = [text for text, _ in pages]
    if not any(texts):
        advice = "It may be a scan: run it through OCR, or attach its pages as images."
        raise Unreadable(name, "without a text layer", advice)
    scans = ", ".join(str(number) for number, (_, is_scan) in enumerate(pages, 1) if is_scan)
    notes = (
        [f"Page {scans} of {name} is a picture with no text layer, and was left out."]
        if scans
        else []
    )
    return Document(texts, notes, is_paged=True)


def _read_page(pdf: Any, number: int) -> tuple[str, bool]:
    """Its text, and whether it has only a picture."""
    with closing(pdf[number]) as page:
        text = _SPLIT_WORD.sub(_joined, unix_lines(page.get_textpage().get_text_range()))
        text = plain_letters("\n".join([text, *_written_on(page, pdf.formenv)])).strip()
        return text, not text and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))


def _joined(split: re.Match[str]) -> str:
    """The hyphen stays before a capital or a digit, and where the page has it in mid-line too."""
    rest, before = split[1], split.string[max(0, split.start() - 3) : split.start()]
    is_compound = not rest.islower() or not rest.isalpha() or f"{before}-{rest}" in split.string
    return "-" * is_compound + rest


def _written_on(page: Any, form: Any) -> Iterator[str]:
    """Form values and comments, which are no part of the page's own text."""
    lines = []
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, at)
        kind = raw.FPDFAnnot_GetSubtype(mark)
        if kind == raw.FPDF_ANNOT_WIDGET and form:
            label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, mark)
            label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, mark)
            lines.append((label, _string(raw.FPDFAnnot_GetFormFieldValue, form, mark)))
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            lines.append(("Comment", _string(raw.FPDFAnnot_GetStringValue, mark, b"Contents")))
        raw.FPDFPage_CloseAnnot(mark)
    return (f"{label}: {unix_lines(value)}" for label, value in dict.fromkeys(lines) if value)


def _string(getter: Any, *args: Any) -> str:
    """PDFium is asked once for a string's size, and again to fill a buffer."""
    size = getter(*args, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*args, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
