"""Recall at 3 of search_documents, by words alone and with meaning, and its speed.

python benchmarks/search.py recall DATA   # a folder with xquad.jsonl and hotpotqa.jsonl
python benchmarks/search.py speed
"""

import argparse
import json
import os
import random
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import rivals

from react_cli.files import embeddings
from react_cli.files.words import keywords
from react_cli.messages import split_notes
from react_cli.tools.builtin.documents import read_file, search_documents

# The first of each set chose the model and the weights, so they are no part of a score.
TUNING = {"paraphrases": 40, "xquad": 6, "hotpotqa": 25}


def records(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()][TUNING[file.stem] :]


def sets(data):
    """Each set's name, its texts, and its questions with the texts that answer them."""
    articles = records(data / "xquad.jsonl")
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    lines = (rivals.HERE / "paraphrases.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" | ") for line in lines if line[0] != "#"][TUNING["paraphrases"] :]
    assert not any(keywords(passage) & keywords(question) for passage, question in pairs)
    asked = [(question, [passage]) for passage, question in pairs]
    yield "Paraphrases", [passage for passage, _ in pairs] + paragraphs, asked
    asked = [
        (q["question"], [a["paragraphs"][q["paragraph"]]]) for a in articles for q in a["questions"]
    ]
    yield "XQuAD", paragraphs, asked
    rows = records(data / "hotpotqa.jsonl")
    pooled = {title: f"{title}\n{''.join(body)}" for row in rows for title, body in row["context"]}
    asked = [(r["question"], [pooled[title] for title, _ in r["supporting_facts"]]) for r in rows]
    yield "HotpotQA", list(pooled.values()), asked


@contextmanager
def folder_of(texts):
    """Yields each text's file name, which gives no hint of what it says."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        names = {text: f"d{n // 100}/f{n}.md" for n, text in enumerate(texts)}
        for text, name in names.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, "utf-8")
        yield names


def embed_all():
    while any("so far" in note for note in split_notes(search_documents("anything"))[1]):
        time.sleep(2)


def recall_at_3(names, asked):
    shares = []
    for question, answers in asked:
        passages = split_notes(search_documents(question))[0].split("\n\n")[:3]
        wanted = {names[text] for text in answers}
        shares.append(len(wanted & {passage.split(":")[0] for passage in passages}) / len(wanted))
    return f"{mean(shares):.1%}"


def recall(data):
    yield "Set", "Questions", "Files", "Words alone", "With meaning"
    for name, texts, asked in sets(data):
        with folder_of(texts) as names:
            with patch.object(embeddings, "load", lambda: None):
                by_words = recall_at_3(names, asked)
            embed_all()
            yield name, len(asked), len(names), by_words, recall_at_3(names, asked)


def seconds(work, times=1):
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return f"{median(taken):.3f}"


def speed():
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(20_000)]

    def prose(length):
        return " ".join(chance.choices(words, k=length))

    def search():
        assert search_documents(f"the report on {prose(3)}").startswith("d")

    def at_random(_, texts):
        return [chance.randbytes(384) for _ in texts]

    yield "", "Seconds"
    with folder_of(f"the report on {prose(200)}" for _ in range(10_000)):
        yield "10,000 files: the first search", seconds(search)
        yield "Later ones, while embedding goes on", seconds(search, 9)
        # Embedding them all would take half an hour, and any vectors are as slow to compare.
        with patch.object(type(embeddings.load()), "pack", at_random):
            embed_all()
        yield "Later ones, with a vector for every passage", seconds(search, 9)
        Path("d0/f0.md").write_text(prose(200))
        yield "The first after a file has changed", seconds(search)
        with Path("big.log").open("w") as log:
            log.writelines(["x" * 99 + "\n"] * 10_000_000)
        yield "The last line of a 1 GB log", seconds(lambda: read_file("big.log", 10_000_000))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["recall", "speed"])
    parser.add_argument("data", nargs="?", type=lambda path: Path(path).resolve(), default=".")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["REACT_HOME"] = home
        list(embeddings.fetch())
        assert embeddings.load(), f"{embeddings.MODEL} could not be downloaded."
        rivals.print_table(list(recall(options.data) if options.what == "recall" else speed()))
