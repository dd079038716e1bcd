"""The text of a PDF."""

import io

from react_cli.errors import ToolError


def pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader

    try:
        return [page.extract_text() for page in PdfReader(io.BytesIO(data)).pages]
    except Exception as error:  # pypdf raises errors of every kind on damaged files
        raise ToolError(f"The PDF is damaged or locked ({error}).") from None
