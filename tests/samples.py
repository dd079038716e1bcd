"""Small files in the formats that users bring."""

from pathlib import Path


def pdf(text):
    from io import BytesIO

    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def table(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
                for k, v in entries.items()
            }
        )

    writer, stream, out = PdfWriter(), DecodedStreamObject(), BytesIO()
    page = writer.add_blank_page(200, 200)
    page[NameObject("/Resources")] = table(
        Font=table(F=table(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
    )
    stream.set_data(f"BT /F 9 Tf 9 99 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(out)
    return out.getvalue()


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
