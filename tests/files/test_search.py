import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import eventually, react
from samples import write
from servers import Http

from react_cli.files import embeddings, index, indexes, search
from react_cli.files.bert import Embedder
from react_cli.history import memory
from react_cli.messages import split_notes
from react_cli.tools.builtin.documents import search_documents
from react_cli.tools.builtin.memory import recall, remember

DOGS, FERRY = "Dogs are welcome in the flat.", "The ferry leaves at 0915."


class Topics(Embedder):
    """Knows three topics, and takes all else for a fourth."""

    def __init__(self):
        self.seen, self.gate = [], threading.Event()
        self.gate.set()

    def embed(self, texts):
        topics = [("dog", "pet"), ("ferry", "boat"), ("quark",), ("",)]
        hits = [[any(w in text.lower() for w in topic) for topic in topics] for text in texts]
        return np.eye(4, dtype=np.float32)[np.argmax(hits, axis=1)].repeat(16, axis=1) / 4

    def pack(self, texts):
        self.gate.wait(20)
        self.seen += texts
        return super().pack(texts)


@pytest.fixture
def topics(monkeypatch):
    model = Topics()
    monkeypatch.setattr(embeddings, "load", lambda: model)
    return model


def stored(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


def in_a_new_process(query):
    indexes._open.clear()
    return search_documents(query)


def test_meaning_and_words_both_find_and_only_changes_are_embedded(topics):
    write({"a.md": DOGS, "b.md": FERRY, "c.md": "Dog licence ZX41"})
    assert search_documents("boat") == f"b.md:1\n{FERRY}"
    assert search_documents("pet zx41").startswith("c.md:1")
    assert search_documents("quarks").startswith("No results")
    write({"b.md": "A quark."})
    assert search_documents("boat").startswith("No results")
    assert len(topics.seen) == 4


def test_one_point_in_a_list_is_found_and_shown_with_the_rest(topics):
    write({"rules.md": (rules := f"- {DOGS}\n- {FERRY}")})
    assert search_documents("boat") == search_documents("pets") == f"rules.md:1\n{rules}"


def test_without_the_model_it_says_that_it_went_by_words():
    write({"a.md": DOGS})
    text, [note] = split_notes(search_documents("dog"))
    assert text == f"a.md:1\n{DOGS}" and "words only" in note


@pytest.mark.parametrize(
    ("files", "covered"),
    [({"a.md": DOGS, "log": f"{FERRY}\n" * 200}, 1), ({f"{n}.md": FERRY for n in range(5)}, 0)],
)
def test_of_a_long_backlog_a_search_waits_only_for_most_of_the_files(
    topics, monkeypatch, files, covered
):
    for name, value in {
        "_BACKLOG": 3,
        "_WITHIN_REACH": 2,
        "_BRIEF_SECONDS": 0,
        "_BATCH": 1,
    }.items():
        monkeypatch.setattr(index, name, value)
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    write(files)
    assert f"only {covered} by meaning" in search_documents("ferry")
    eventually(lambda: "by meaning" not in search_documents("ferry"))


def test_a_large_folder_answers_at_once_and_is_embedded_meanwhile(topics, monkeypatch):
    monkeypatch.setattr(index, "_EMBED_SECONDS", 0)
    topics.gate.clear()
    write({"a.md": DOGS, "b.md": FERRY})
    text, [note] = split_notes(search_documents("ferry"))
    assert FERRY in text and "only 0 by meaning" in note
    topics.gate.set()
    eventually(lambda: search_documents("pets") == f"a.md:1\n{DOGS}")


def test_files_that_there_was_no_time_to_read_are_named(monkeypatch):
    write({"a.md": DOGS})
    with monkeypatch.context() as hurried:
        hurried.setattr(search, "_READ_SECONDS", 0)
        assert "1 not read yet" in search_documents("dog")
    assert DOGS in search_documents("dog")


@pytest.mark.parametrize("no_save", ["", "1"])
def test_a_deleted_document_leaves_no_byte_in_the_cache(home, monkeypatch, no_save):
    write({f"{n}.md": f"note {n} " * 200 for n in range(50)} | {"zqxname.md": "wombatqq " * 200})
    search_documents("note")
    assert b"wombatqq" in stored(home)
    Path("zqxname.md").unlink()
    monkeypatch.setenv("REACT_NO_SAVE", no_save)
    assert in_a_new_process("wombatqq").startswith("No results")
    assert b"ombatqq" not in stored(home) and b"qxname" not in stored(home)


def test_the_index_of_a_deleted_folder_goes(home, monkeypatch):
    write({"old/a.md": "wombatqq", "new/b.md": "other"})
    monkeypatch.chdir("old")
    assert "a.md" in search_documents("wombatqq")
    monkeypatch.chdir("../new")
    shutil.rmtree("../old")
    search_documents("other")
    assert b"wombatqq" not in stored(home)


def test_no_save_writes_nothing(home, monkeypatch):
    monkeypatch.setenv("REACT_NO_SAVE", "1")
    write({"a.md": DOGS})
    assert DOGS in search_documents("dog") and not stored(home)


@pytest.mark.parametrize(
    "change", ["PRAGMA user_version = 0", "DROP TABLE vectors; DROP TABLE words", None]
)
def test_a_cache_of_another_shape_is_survived(home, change):
    write({"a.md": DOGS})
    search_documents("dog")
    [file] = home.rglob("*.db")
    if change:
        sqlite3.connect(file).executescript(change).connection.close()
    else:
        file.write_bytes(b"not a database" * 999)
    assert DOGS in in_a_new_process("dog") and DOGS in in_a_new_process("dog")


def test_search_works_where_nothing_can_be_written(home):
    write({"a.md": DOGS, home: "a file, so no folder can be made here"})
    assert DOGS in search_documents("dog")


def test_search_works_when_the_disk_fills():
    write({"a.md": DOGS, "b.md": "filler words " * 50_000})
    code = "from react_cli.files.search import search; print(search('dog'))"

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert DOGS in subprocess.check_output(
        [sys.executable, "-B", "-c", code], preexec_fn=fill, text=True
    )


def test_recall_gives_only_what_is_related(topics):
    remember("Has a dog")
    remember("Is on the ferry at weekends")
    assert recall("pets") == "Has a dog"
    assert recall("what is the quark").startswith("Nothing")
    assert recall("") == "Is on the ferry at weekends\nHas a dog"


def test_a_fact_is_embedded_once_and_leaves_no_byte_when_forgotten(topics, home):
    facts = ["Has a dog named Wombatqq", "Is on the ferry at weekends"]
    for fact in facts:
        memory.add(fact)
    assert memory.search("pets", 9) == (facts[:1], [])
    assert b"wombatqq" in stored(home / "cache")
    memory.remove(facts[:1])
    assert b"ombatqq" not in stored(home)
    assert memory.search("pets", 9) == ([], [])
    indexes._open.clear()
    assert memory.search("boat", 9) == (facts[1:], []) and len(topics.seen) == 2


def test_a_hub_that_refuses_is_asked_once(web, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", web.origin)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    asked = []
    web.respond = lambda request: asked.append(request) or Http(404)
    write({"a.md": DOGS})
    assert "words only" in react("tools", "run", "search_documents", "dog").stdout
    asked.clear()
    assert DOGS in react("tools", "run", "search_documents", "dog").stdout and not asked


@pytest.mark.model
def test_the_real_model_is_fetched_with_progress(tmp_path):
    code = (
        "from react_cli.files import embeddings as e; print(*e.fetch(), sep='\\n'); assert e.load()"
    )
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")}
    shown = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert shown.count("Progress(") > 1


@pytest.mark.model
def test_the_real_model_finds_dogs_for_pets():
    def run(*call):
        return react("tools", "run", *call).stdout.strip()

    write({"a.md": DOGS, "b.md": FERRY})
    assert run("search_documents", "Can I keep pets?").startswith("a.md:1")
    remember("Is vegan")
    remember("Lives in Oslo")
    assert run("recall", "diet") == "Is vegan" and run("recall", "stock prices").startswith(
        "Nothing"
    )
