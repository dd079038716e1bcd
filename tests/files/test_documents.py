from pathlib import Path

import pytest
from samples import pdf

from react_cli import ToolError
from react_cli.tools.builtin.documents import read_file, search_documents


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
    assert read_file("docs/a.md", line=100) == "Refunds take 14 days at the café.\n"
    assert search_documents("warranty").startswith("c.pdf page 1") and search_documents(
        "人口"
    ).startswith("b.txt:1")
    Path("docs/a.md").unlink()
    Path("b.txt").write_text("Refunds are instant.")
    assert search_documents("refund") == "b.txt:1\nRefunds are instant."
