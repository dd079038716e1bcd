"""Small files in the formats that users bring."""

import zipfile
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    FloatObject,
    NameObject,
    RectangleObject,
    TextStringObject,
)

PICTURE = object()  # in place of a page's text
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20)
_OPEN_XML = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OPEN_XML}/officeDocument/2006/relationships"


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def _table(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(v) if type(v) is str else v for k, v in entries.items()}
    )


def pdf(*pages, form=None, password=None, drawn="", struck_out=None):
    writer, out = PdfWriter(), BytesIO()
    for text in pages:
        page, stream = writer.add_blank_page(300, 200), DecodedStreamObject()
        page[NameObject("/Resources")] = _table(
            Font=_table(F=_table(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
        )
        if text is PICTURE:
            stream.set_data(b"q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q")
        else:
            shown = " T* ".join(f"({line}) Tj" for line in text.split("\n"))
            stream.set_data(f"BT /F 9 Tf 11 TL 9 99 Td {shown} ET {drawn}".encode("latin-1"))
        page.replace_contents(stream)
    if struck_out:
        left, bottom, right, top = struck_out
        corners = map(FloatObject, [left, top, right, top, left, bottom, right, bottom])
        area = {"Rect": RectangleObject(struck_out), "QuadPoints": ArrayObject(corners)}
        writer.add_annotation(0, _table(Type="/Annot", Subtype="/StrikeOut", **area))
    fields = ArrayObject()
    for label, value in (form or {}).items():
        field = _table(
            Type="/Annot", Subtype="/Widget", FT="/Tx", Rect=RectangleObject([0, 0, 9, 9])
        )
        field.update(_table(T=TextStringObject(label), V=TextStringObject(value)))
        fields.append(writer.add_annotation(0, field).indirect_reference)
        writer.root_object[NameObject("/AcroForm")] = _table(Fields=fields)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(out)
    return out.getvalue()


def zipped(parts):
    with zipfile.ZipFile(out := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def _relation(kind, target):
    return f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships"><Relationship Id="r1" Type="{_RELATIONS}/{kind}" Target="{target}"/></Relationships>'


def _package(main, kind, parts):
    types = f'<Types xmlns="{_OPEN_XML}/package/2006/content-types"><Override PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/></Types>'
    return zipped(
        {"[Content_Types].xml": types, "_rels/.rels": _relation("officeDocument", main)} | parts
    )


def docx(text, **parts):
    """`parts` are such as header1="Acme"."""

    def xml(root, inner):
        return f'<w:{root} xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main">{inner}</w:{root}>'

    def paragraph(words):
        return f"<w:p><w:r><w:t>{words}</w:t></w:r></w:p>"

    files = {f"word/{name}.xml": xml("hdr", paragraph(words)) for name, words in parts.items()}
    files["word/document.xml"] = xml("document", f"<w:body>{paragraph(text)}</w:body>")
    return _package("word/document.xml", "wordprocessingml.document", files)


def pptx(text):
    names = f'xmlns:p="{_OPEN_XML}/presentationml/2006/main" xmlns:a="{_OPEN_XML}/drawingml/2006/main" xmlns:r="{_RELATIONS}"'
    files = {
        "ppt/presentation.xml": f'<p:presentation {names}><p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst></p:presentation>',
        "ppt/_rels/presentation.xml.rels": _relation("slide", "slides/slide1.xml"),
        "ppt/slides/slide1.xml": f"<p:sld {names}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>",
    }
    return _package("ppt/presentation.xml", "presentationml.presentation", files)


def odt(text):
    names = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text")
    )
    body = f"<office:document-content {names}><office:body><office:text><text:p>{text}</text:p></office:text></office:body></office:document-content>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": body})


def mail(text, subtype="plain", attached=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "Irène <i@example.com>", "Café"
    message.set_content(text, subtype, cte="base64")
    for name, data in (attached or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def offer_wheel(folder, monkeypatch, name, source):
    """Make a package of one module the only one that pip can find."""
    parts = {
        f"{name}.py": source,
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{name}-1.dist-info/RECORD": "",
    }
    (folder / f"{name}-1-py3-none-any.whl").write_bytes(zipped(parts))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
