from conftest import ask
from samples import docx, write
from servers import call


def observed(model):
    return model.bodies[-1]["messages"][-1]["content"]


def test_a_hidden_file_opens_only_when_the_user_names_it(model):
    write({".plans/june.md": "Sail on the 9th."})
    for question, is_open in (
        ("What are my plans?", False),
        ("Read .plans/june.md, please.", True),
    ):
        model.play(call("read_file", path=".plans/june.md"), "Done.")
        ask(question)
        assert ("Sail" in observed(model)) == is_open


def test_an_unsaved_search_tells_what_it_skipped_and_leaves_nothing(model, home):
    write({"terms.docx": docx("The wombat warranty lasts 7 years."), "photo": b"\xff\xd8\xff\0"})
    model.play(call("search_documents", query="warranty"), "Done.")
    notices = ask("--no-save", "How long?")["notices"]
    assert "terms.docx:1\nThe wombat" in observed(model)
    assert any("(photo)" in notice for notice in notices)
    assert not any(b"wombat" in file.read_bytes() for file in home.rglob("*") if file.is_file())
