"""The text of a PDF, with the values typed into its forms."""

import ctypes
import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count, pairwise, takewhile
from typing import Any

import pypdfium2
from pypdfium2 import raw

from react_cli.files.documents.document import Document, Unreadable, pictures_unread, plain_letters
from react_cli.files.text import unix_lines
from react_cli.wording import listed

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads
_SPLIT_WORD = re.compile(r"\ufffe(\w*)")  # PDFium's mark for a hyphen at the end of a line
_DIGITS = re.compile(r"\d[-−]?\d+")
_RAISED = 0.2  # of a digit's height
_THIN = 2  # points: a line, and not a box
_LARGE_PICTURE = 0.05  # of its page: larger than a logo
_Stroke = tuple[float, float, float]  # a level line's left end, right end and height on the page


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
    pictured = [number for number, (_, has_picture) in enumerate(pages, 1) if has_picture]
    scans = [str(number) for number in pictured if not texts[number - 1]]
    left_out = (
        f"Page {listed(scans, 50)} of {name} is a picture with no text layer, and was left out."
    )
    unread = [pictures_unread(name)] * any(texts[number - 1] for number in pictured)
    return Document(texts, [left_out] * bool(scans), unread, is_paged=True)


def _read_page(pdf: Any, number: int) -> tuple[str, bool]:
    """Its text, and whether it has a picture that matters."""
    with closing(pdf[number]) as page:
        letters = page.get_textpage()
        text = letters.get_text_range()
        if max(text, default="") <= "\uffff":  # beyond that, PDFium counts a letter as two
            text = _marked(text, page, letters)
        text = _SPLIT_WORD.sub(_joined, unix_lines(text))
        text = plain_letters("\n".join([text, *_written_on(page, pdf.formenv)])).strip()
        least = _LARGE_PICTURE * math.prod(page.get_size()) if text else 0
        bounds = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        return text, any((x1 - x0) * (y1 - y0) >= least for x0, y0, x1, y1 in bounds)


def _marked(text: str, page: Any, letters: Any) -> str:
    """With what only the page's layout shows: 10^3, and ~~struck text~~."""
    marks = {at: "^" for digits in _DIGITS.finditer(text) for at in _raised(letters, digits)}
    for start, end in {span for stroke in _strokes(page) if (span := _struck(letters, stroke))}:
        for at in (start, end):
            marks[at] = "" if marks.get(at) == "~~" else "~~"  # where two strokes meet
    pieces = pairwise([*sorted({0, *marks}), len(text)])
    return "".join(marks.get(start, "") + text[start:end] for start, end in pieces)


def _raised(letters: Any, digits: re.Match[str]) -> Iterator[int]:
    """Where a power or a footnote's mark starts, which is no digit of the number before it."""

    def box(at: int) -> Any:
        index = raw.FPDFText_GetCharIndexFromTextIndex(letters, digits.start() + at)
        return letters.get_charbox(index, loose=True)

    def is_raised(at: int) -> bool:
        start, low, _, high = box(at)
        is_smaller = high - low < 0.9 * (top - bottom)
        is_beside = start > (left + right) / 2  # and not above, as in text that runs upwards
        return bool(is_smaller and is_beside and low - bottom > _RAISED * (top - bottom))

    places = range(len(digits[0]))
    with suppress(pypdfium2.PdfiumError):
        left, bottom, right, top = box(0)
        if is_raised(places[-1]):
            yield digits.start() + next(filter(is_raised, places))


def _strokes(page: Any) -> Iterator[_Stroke]:
    """The level lines that are drawn on a page, or that a reviewer has struck out text with."""
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        left, bottom, right, top = path.get_bounds()
        if top - bottom <= _THIN < right - left:
            yield left, right, (bottom + top) / 2
    for mark in _annotations(page):
        if raw.FPDFAnnot_GetSubtype(mark) == raw.FPDF_ANNOT_STRIKEOUT:
            for at in range(raw.FPDFAnnot_CountAttachmentPoints(mark)):
                raw.FPDFAnnot_GetAttachmentPoints(mark, at, area := raw.FS_QUADPOINTSF())
                yield area.x1, area.x2, (area.y1 + area.y3) / 2


def _struck(letters: Any, stroke: _Stroke) -> tuple[int, int] | None:
    """Where the text starts and ends that a line runs through, as in a tracked deletion."""
    left, right, level = stroke

    def is_crossed(index: int) -> bool:
        if not 0 <= index < letters.count_chars():
            return False
        start, low, end, high = letters.get_charbox(index, loose=True)
        is_midway = abs(level - (low + high) / 2) <= (high - low) / 5
        return bool(raw.FPDFText_IsGenerated(letters, index)) or (
            is_midway and left < (start + end) / 2 < right
        )

    middle = raw.FPDFText_GetCharIndexAtPos(letters, (left + right) / 2, level, 12, 4)
    around = (index for step in (-1, 1) for index in takewhile(is_crossed, count(middle, step)))
    crossed = [index for index in around if not raw.FPDFText_IsGenerated(letters, index)]
    if not crossed:
        return None
    first, last = min(crossed), max(crossed)
    start, low, _, high = letters.get_charbox(first, loose=True)
    end = letters.get_charbox(last, loose=True)[2]
    if (right - left) - (end - start) > high - low:
        return None  # it goes on beyond the text, as a chart's grid does
    place = raw.FPDFText_GetTextIndexFromCharIndex
    return place(letters, first), place(letters, last) + 1


def _joined(split: re.Match[str]) -> str:
    """The hyphen stays before a capital or a digit, and where the page has it in mid-line too."""
    rest, before = split[1], split.string[max(0, split.start() - 3) : split.start()]
    is_compound = not rest.islower() or not rest.isalpha() or f"{before}-{rest}" in split.string
    return "-" * is_compound + rest


def _written_on(page: Any, form: Any) -> Iterator[str]:
    """Form values and comments, which are no part of the page's own text."""
    lines = []
    for mark in _annotations(page):
        kind = raw.FPDFAnnot_GetSubtype(mark)
        if kind == raw.FPDF_ANNOT_WIDGET and form:
            label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, mark)
            label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, mark)
            lines.append((label, _string(raw.FPDFAnnot_GetFormFieldValue, form, mark)))
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            lines.append(("Comment", _string(raw.FPDFAnnot_GetStringValue, mark, b"Contents")))
    return (f"{label}: {unix_lines(value)}" for label, value in dict.fromkeys(lines) if value)


def _annotations(page: Any) -> Iterator[Any]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        yield (mark := raw.FPDFPage_GetAnnot(page, at))
        raw.FPDFPage_CloseAnnot(mark)


def _string(getter: Any, *args: Any) -> str:
    """PDFium is asked once for a string's size, and again to fill a buffer."""
    size = getter(*args, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*args, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
