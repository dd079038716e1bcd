from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.files.text import decode, detect


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("who,n\nIrène,1\nMichèle,2", "cp1252"),
        ("name,price\nTea,£3\n", "cp1252"),
        ("It’s 5°C", "cp1252"),
        ("the corner café", "cp1252"),
        ("a,b\nSøren,1\nÅse,2\nMálaga,São Paulo", "cp1252"),
        ("Müller,Größe\nNuño,Peña", "cp1252"),
        ("città,n\nForlì,1\nCantù,2\n" * 50, "cp1252"),
        ("who,n\n" + "Irène,1\nMichèle,2\n" * 500, "cp1252"),
        ("kdo,n\nJiří,1\nAntonín Dvořák,2", "cp1250"),
        ("kto,n\nŁukasz,1\nMałgorzata,2", "cp1250"),
        ("Az előző évben a működési költségek jelentősen nőttek.\n" * 9, "cp1250"),
        ("кто,n\nИван,1\nПётр,2", "cp1251"),
        ("όνομα,n\nΓιώργος,1\nΜαρία,2", "cp1253"),
        ("名前,n\n田中,1\n佐藤,2", "cp932"),
        ("姓名,n\n张三,1\n李四,2", "gb18030"),
    ],
)
def test_a_legacy_encoding_is_read_and_said_to_be_assumed(text, encoding):
    assert decode(text.encode(encoding)) == text
    assert "a.csv is not UTF-8" in detect(text.encode(encoding)).notes("a.csv")[0]


@given(
    st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "Zs"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_comes_back_exactly(text, encoding):
    assert decode(data := f"name: {text}".encode(encoding)) == f"name: {text}"
    assert detect(data).notes("a") == []


def test_nearly_valid_utf8_is_utf8():
    data = "Málaga\nMálaga\nit".encode() + b"\x92s"
    assert decode(data) == "Málaga\nMálaga\nit’s"
    assert "but for 1 byte" in detect(data).notes("a")[0]


def test_a_declared_encoding_yields_only_to_proof():
    assert decode("č".encode("iso8859-2"), "ISO-8859-2") == "č"
    assert decode("日本".encode("iso2022_jp"), "iso-2022-jp") == "日本"
    assert decode("é".encode(), "latin-1") == decode(b"\xe9", "utf-8") == "é"
    assert decode(b"plain", "base64") == decode(b"plain", "no such") == "plain"


def test_a_large_file_is_judged_by_all_of_it():
    (file := Path("big.csv")).write_bytes(b"plain,1\r\n" * 300_000 + b"Ir\xe8ne,2\r\n")
    with detect(file).open(file) as lines:
        assert list(lines)[-1] == "Irène,2\n"
    file.write_text("a" + "é" * 1_200_000, encoding="utf-8")
    assert detect(file).is_clean_utf8


def test_binary_is_told_from_wide_text():
    assert decode("name,n\nIrène,1\n".encode("utf-16-le")) == "name,n\nIrène,1\n"
    assert not detect(bytes(range(256)) * 9 + bytes(99)).is_text
    assert detect(b"a line of a log\n" * 99 + b"\0\0\0").is_text
