import gzip
import json
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import PICTURE, PNG, docx, mail, odt, pdf, pptx, write, zipped

from react_cli import ToolError
from react_cli.files.documents import lines, office
from react_cli.files.documents.reader import read_document
from react_cli.messages import split_notes
from react_cli.tools.builtin.documents import read_file, search_documents

SAID = "The boiler warranty lasts 7 years."
CELL = {
    "cell_type": "code",
    "source": ["print(x)"],
    "outputs": [{"output_type": "stream", "text": [SAID]}],
}
FORMATS = {
    "pdf": pdf(SAID),
    "aes pdf": pdf(SAID, password=""),
    "docx": docx(SAID),
    "pptx": pptx(SAID),
    "odt": odt(SAID),
    "rtf": rb"{\rtf1\ansi " + SAID.encode() + b"}",
    "html": b"<!DOCTYPE html><style>p{}</style><p>The <b>boil</b>er warranty\n lasts&#32;7 years.",
    "wide html": f"<html><body>{SAID}".encode("utf-16"),
    "mail": mail(SAID),
    "html mail": mail(f"<p>{SAID}</p>", "html"),
    "mail from windows": mail(SAID).replace(b"\n", b"\r\n"),
    "attachment": mail("See below.", attached={"terms.docx": docx(SAID)}),
    "mailbox": b"".join(
        b"From a@b Mon Jan  4 10:00:00 2027\n" + mail(t) + b"\n" for t in ("Hi", SAID)
    ),
    "notebook": json.dumps({"cells": [CELL], "nbformat": 4}).encode(),
    "gzip": gzip.compress(SAID.encode(), mtime=0),
    "source": f"# {SAID}\nx = 1\n".encode(),
}


def test_files_stay_inside_the_folder_and_away_from_secrets(tmp_path):
    (tmp_path / "outside.txt").write_text("zebra outside")
    Path("link.txt").symlink_to(tmp_path / "outside.txt")
    Path(".env").write_text("zebra=1")
    Path("alias.md").symlink_to(".env")
    Path("id_rsa").write_text("zebra")
    Path("note.txt").write_text("zebra\n-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA")
    for path in ("../outside.txt", "link.txt", ".env", "alias.md", "id_rsa", "note.txt"):
        with pytest.raises(ToolError, match="cannot be read"):
            read_file(path)
    assert search_documents("zebra").startswith("No results")


def test_search_ranks_passages_and_follows_changes():
    Path("docs").mkdir()
    Path("docs/a.md").write_text(
        "filler line\n" * 99 + "Refunds take 14 days at the café.\n",
        encoding="cp1252",
        newline="\r\n",
    )
    Path("b.txt").write_text("Some days are long. 東京の人口")
    Path("c.pdf").write_bytes(pdf("Warranty lasts two years"))
    assert search_documents('refund days "(').startswith("docs/a.md:100\n")
    assert split_notes(read_file("docs/a.md", line=100)) == (
        "Refunds take 14 days at the café.\n",
        ["docs/a.md is not UTF-8, and was read as Windows-1252."],
    )
    assert search_documents("warranty").startswith("c.pdf page 1") and search_documents(
        "人口"
    ).startswith("b.txt:1")
    Path("docs/a.md").unlink()
    Path("b.txt").write_text("Refunds are instant.")
    assert split_notes(search_documents("refund"))[0] == "b.txt:1\nRefunds are instant."


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", ["file", "wrong.pdf"])
def test_each_format_is_read_and_found_whatever_its_name(kind, name):
    write({name: FORMATS[kind]})
    assert SAID in read_file(name) and "<p>" not in read_file(name)
    assert SAID in search_documents("warranties")


@given(st.sampled_from(sorted(FORMATS)), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_gives_text_or_a_plain_error(kind, where, noise, is_cut):
    data = FORMATS[kind]
    at = int(where * len(data))
    try:
        text = read_document(data[:at] + noise + (b"" if is_cut else data[at + 4 :]), "it").text
    except ToolError as error:
        text = str(error)
        assert text.startswith("it is ")
    text.encode()


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("The o\ufb03ce is shut.", "office"),
        ("Die Kranken\u00adversicherung zahlt.", "Krankenversicherung"),
        (pdf("Yearly mainte-\nnance is 310 pounds."), "maintenance"),
        (pdf("A well-\nknown firm."), "well-known"),
        (pdf("The o\xaece."), "ofice"),  # the fi of a PDF's standard encoding
        ("Yearly mainte-\nnance is 310 pounds.", "maintenance"),
        ("def parseInvoice(): ...", "invoices"),
        ("Cafe\u0301 STRASSE", "café straße"),
        ("Ask the WHO.", "who"),
    ],
    ids=range(9),
)
def test_words_are_found_however_they_are_set(content, query):
    write({"a": content})
    assert search_documents(query).startswith(("a:1\n", "a page 1\n"))


def test_a_pdf_gives_its_form_values_and_names_its_scanned_pages():
    write({"a.pdf": pdf("Claim", PICTURE, "End", form={"Amount": "410", "Unfilled": ""})})
    text, [note] = split_notes(read_file("a.pdf"))
    assert text == "[page 1]\nClaim\nAmount: 410\n\n[page 3]\nEnd"
    assert "Page 2" in note and "no text layer" in note
    assert "1 in part (a.pdf)" in search_documents("zebra")


def test_a_pdf_keeps_the_hyphens_that_belong():
    text = read_document(
        pdf("The mainte-\nnance of Saxe-\nCoburg is part-\ntime, yes part-time."), "a"
    ).text
    assert text == "The maintenance of Saxe-Coburg is part-time, yes part-time."


@pytest.mark.parametrize("kind", ["docx", "odt", "pdf"])
def test_a_lease_saved_by_libreoffice(kind):
    lease = read_document(Path(__file__).with_name("saved") / f"lease.{kind}", "it")
    for said in ("Ref LX-4471", "is 10^3", "Rises 3% a year", "Gate code 7731", "Call 555 0199"):
        assert said in lease.text
    assert ("is ~~900~~950 pounds" if kind == "pdf" else "is 950 pounds") in lease.text
    assert kind == "pdf" or ": Deposit is 1400" in lease.text
    assert lease.notes == ["it has pictures, which were not read."] * (kind != "pdf")


@pytest.mark.parametrize(
    "saved",
    [
        Path(__file__).with_name("saved") / "changes.doc",
        rb"{\rtf1 The rent is {\deleted\revauthdel1 900}950 pounds. \\deleted}",
        pdf("The rent is 900950 pounds.", drawn="0.5 w 53.5 102 m 68.5 102 l S"),
        pdf("The rent is 900950 pounds.", struck_out=[53.5, 97, 68.5, 107]),
    ],
    ids=["doc", "rtf", "pdf", "reviewed pdf"],
)
def test_a_tracked_deletion_is_struck_out(saved):
    text = read_document(saved, "it").text
    assert "The rent is ~~900~~950 pounds." in text and "strike" not in text


@pytest.mark.parametrize("line", ["9 98 m 40 98 l", "0 102 m 300 102 l"], ids=["under", "grid"])
def test_other_lines_on_a_pdf_strike_nothing_out(line):
    assert read_document(pdf(SAID, drawn=f"0.5 w {line} S"), "it").text == SAID


def test_a_figure_after_a_footnote_is_no_power():
    raised = '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:noBreakHyphen/>'
    word = docx(f"A</w:t></w:r><w:r>{raised}</w:r><w:r><w:rPr></w:rPr><w:t>12")
    assert "12" in (text := read_document(word, "it").text) and "^" not in text


def test_a_power_on_a_slide_stays_apart():
    slide = pptx('10</a:t></a:r><a:r><a:rPr lang="en" baseline="30000"/><a:t>-3')
    assert read_document(slide, "it").text.strip() == "10^-3"


def test_a_word_file_gives_its_headers_and_comments():
    text = read_document(
        docx(SAID, header1="Ref 41", footer2="Ref 41", comments="Too short"), "a"
    ).text
    assert SAID in text and "Header: Ref 41" in text and "Comments: Too short" in text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (pdf(PICTURE), "without a text layer"),
        (pdf(SAID, password="x"), "locked"),
        (pdf(SAID)[:99], "damaged"),
        (docx(SAID)[:99], "damaged"),
        (zipped({"a.txt": SAID}), "unknown format"),
        (b"\x7fELF" + bytes(99), "not text"),
        (gzip.compress(bytes(1_000_000)) * 51, "too large"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_says_why_and_is_named_by_search(content, said):
    write({"a.txt": content})
    with pytest.raises(ToolError, match=said):
        read_file("a.txt")
    note = split_notes(search_documents("boiler"))[1][-1]
    assert said in note and "(a.txt)" in note


def test_an_archive_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(office, "_UNPACKED_MB", 1)
    assert read_document(docx("x" * 900_000), "a.docx").text
    with pytest.raises(ToolError, match="limit of 1 MB"):
        read_document(docx("x" * 1_500_000), "a.docx")


def test_a_word_file_of_too_many_nodes_never_reaches_the_converter(monkeypatch):
    monkeypatch.delattr("anydoc.to_markdown_bytes")
    with pytest.raises(ToolError, match="limit of 2,000,000 XML nodes"):
        read_document(docx("a</w:t><w:t>" * 1_000_000), "a.docx")


def test_a_platform_without_the_office_reader_is_told_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "anydoc", None)
    with pytest.raises(ToolError, match="not installed"):
        read_document(docx(SAID), "a.docx")


def test_html_keeps_its_figures_apart_and_its_source_within_reach():
    page = (
        '<meta charset="iso-8859-2"><table><tr><td><p>1</p><td>2<tr><td>10<sup>2</sup><td>č</table>'
    )
    template = "<html><body>\n<p>{{ name }}</p>"
    write({"a.html": page.encode("iso8859-2"), "b.html": template, "c.md": "<p>Hi</p>\n# Title"})
    text, [note] = split_notes(read_file("a.html"))
    assert text == "1 | 2\n10^2 | č" and "raw=true" in note
    assert read_file("a.html", raw=True) == page
    assert read_file("b.html") == template and read_file("c.md").startswith("<p>")


def test_html_figures_keep_their_column_and_struck_ones_are_marked():
    rows = "<tr><td rowspan=2>N<td colspan=2>Water<td>44<tr><td>Gas<td>1<td><del>9</del>8"
    text = read_document(f"<html><table>{rows}</table>".encode(), "a").text
    assert text == "N | Water | | 44\n| Gas | 1 | ~~9~~8"


def test_html_is_read_to_its_end_however_it_is_nested():
    page = "<html><![if !x]>Word<![endif]>" + "<div>" * 3000 + "deep</html><p>after<script>x"
    assert read_document(page.encode(), "a").text == "Word\ndeep\nafter"


def test_mail_is_decoded_and_names_what_it_left_out():
    document = read_document(mail("Hello", attached={"logo.png": PNG}), "a.eml")
    assert document.text == "From: Irène <i@example.com>\nSubject: Café\n\nHello"
    assert "logo.png" in document.notes[0]
    memo = "From: Ann\nRoom: 12\nSubject: Keys\n\nHello"
    assert read_document(memo.encode(), "memo").text == memo


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("aé", max_size=12), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.data(),
)
def test_any_line_can_be_reached(monkeypatch, rows, ending, data):
    monkeypatch.setattr(lines, "_WINDOW", 7)
    write({"log": "".join(row + ending for row in rows)})
    at = data.draw(st.integers(1, len(rows)))
    text, notes = split_notes(result := read_file("log", at, raw=True))
    shown = text.split("\n")[:-1]
    assert shown and shown == rows[at - 1 : at - 1 + len(shown)]
    following = at + len(shown)
    assert f"line={following}." in notes[0] if following <= len(rows) else not notes
    assert read_file("log", at - len(rows) - 1) == result
    with pytest.raises(ToolError, match=f"past the end: log has {len(rows)} line"):
        read_file("log", len(rows) + 1)


def test_a_large_log_is_not_loaded():
    write({"big.log": (b"x" * 99 + b"\n") * 600_000 + b"the end"})
    tracemalloc.start()
    text, (_, peak) = read_file("big.log", 600_001), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert text == "the end" and peak < 15_000_000
    assert "over the limit of 50 MB (big.log)" in search_documents("end")
    Path("big.log").unlink()
