"""Passages, found by their words and by their meaning at once."""

import os
import re
import sqlite3
import sys
import threading
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from react_cli.files import embeddings
from react_cli.files.words import keywords, stems

if TYPE_CHECKING:
    from react_cli.files.bert import Embedder

VERSION = 2  # of the tables, and of the stemmer and the model whose output they hold
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY, stamp, problem, note) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY AUTOINCREMENT, name, page, line, text);
CREATE INDEX IF NOT EXISTS passages_by_name ON passages (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (stems, tokenize = ascii);
CREATE TABLE IF NOT EXISTS vectors (id INT, part, vector, PRIMARY KEY (id, part)) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_WAITING = "FROM passages WHERE id > (SELECT coalesce(max(id), 0) FROM vectors)"
# Each point of a list gets a vector of its own: one for many topics would be near to none of them.
_POINT = re.compile(r".{25,}?(?:(?<=[.!?。])\n|\n(?=\s*(?:[-*•]|\d+[.)]) ))|.+", re.DOTALL)
_FETCH_SECONDS = 15
_EMBED_SECONDS, _BRIEF_SECONDS = 5.0, 0.3
_BACKLOG = 1000  # so many passages that no wait would cover much of them
_WITHIN_REACH = 350  # passages, in the longer wait on two cores
_BATCH = 4
_CANDIDATES = 50
_MOST_TERMS = 50
# A passage scores its cosine, plus these shares of its BM25 score, as it is and against the best.
_BM25_WEIGHT, _BEST_WORDS_WEIGHT = 0.01, 0.1
_USUAL_COSINE = 0.35  # stands in for that of a match by words that is not embedded yet
_Vector = tuple[int, bytes, int]  # a part's number, its vector, and its passage
Stamps = dict[str, str]  # by the name of each source


class Excerpt(NamedTuple):
    name: str  # of its source
    page: int  # 0 where there are no pages
    line: int
    text: str


class Source(NamedTuple):
    name: str
    stamp: str  # changes whenever its text may have
    excerpts: Sequence[Excerpt] = ()
    problem: str = ""  # why it was passed over
    note: str = ""  # to show along with its passages


class Index:
    """Hold `lock` while using it: a thread goes on embedding between searches."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self.lock = db, threading.RLock()
        self._background: threading.Thread | None = None
        self._ids: list[int] = []
        self._vectors = bytearray()
        db.executescript(
            "PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY"
        )
        if db.execute("PRAGMA user_version").fetchone() != (VERSION,):
            db.executescript(_SCHEMA)

    def keep_only(self, stamps: Stamps) -> list[str]:
        """Erase each source that is gone or has changed. Returns the names that need adding."""
        known = dict(self.db.execute("SELECT name, stamp FROM sources"))
        if stale := [(name,) for name, stamp in known.items() if stamps.get(name) != stamp]:
            with self.db:
                its = "IN (SELECT id FROM passages WHERE name = ?)"
                self.db.executemany(f"DELETE FROM words WHERE rowid {its}", stale)
                self.db.executemany(f"DELETE FROM vectors WHERE id {its}", stale)
                self.db.executemany("DELETE FROM passages WHERE name = ?", stale)
                self.db.executemany("DELETE FROM sources WHERE name = ?", stale)
                # Until its parts are merged, the word index only marks words as deleted.
                self.db.execute("INSERT INTO words (words) VALUES ('optimize')")
        return [name for name, stamp in stamps.items() if known.get(name) != stamp]

    def add(self, sources: Iterable[Source]) -> None:
        with self.db:
            for name, stamp, excerpts, problem, note in sources:
                new = "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)"
                if not self.db.execute(new, (name, stamp, problem, note)).rowcount:
                    continue  # another process was quicker
                title = stems(name)
                for excerpt in excerpts:
                    row = self.db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", excerpt)
                    words = row.lastrowid, " ".join(title + stems(excerpt.text))
                    self.db.execute("INSERT INTO words (rowid, stems) VALUES (?, ?)", words)

    def remarks(self) -> list[Source]:
        """The sources that could not be read, or not wholly."""
        rows = self.db.execute("SELECT * FROM sources WHERE problem || note != ''")
        return [Source(name, stamp, (), problem, note) for name, stamp, problem, note in rows]

    def search(self, query: str, most: int, related: float) -> tuple[list[Excerpt], list[str]]:
        """The best passages, and notes. One that shares no word needs a cosine of `related`."""
        if not (stems(query) and self.db.execute("SELECT 1 FROM passages").fetchone()):
            return [], []
        by_words = self._by_words(query)
        if embedder := _embedder():
            notes = self._catch_up(embedder)
            cosines = self._by_meaning(embedder, query, by_words)
        else:
            cosines = {}
            notes = [f"Searched by words only: {embeddings.MODEL} could not be fetched or loaded."]
        scores = {row: cosine for row, cosine in cosines.items() if cosine >= related}
        for row, score in by_words.items():
            bonus = score * (_BM25_WEIGHT + _BEST_WORDS_WEIGHT / max(by_words.values()))
            scores[row] = cosines.get(row, _USUAL_COSINE) + bonus
        best = sorted(scores, key=lambda row: -scores[row])[:most]
        select = "SELECT name, page, line, text FROM passages WHERE id = ?"
        return [Excerpt(*found) for row in best for found in self.db.execute(select, (row,))], notes

    def _by_words(self, query: str) -> dict[int, float]:
        terms = sorted(keywords(query) or stems(query), key=lambda term: (-len(term), term))
        any_term = " OR ".join(f'"{term}"' for term in terms[:_MOST_TERMS])
        select = "SELECT rowid, -rank FROM words(?) ORDER BY rank LIMIT ?"
        return dict(self.db.execute(select, (any_term, _CANDIDATES)))

    def _by_meaning(
        self, embedder: "Embedder", query: str, also: Iterable[int]
    ) -> dict[int, float]:
        """The cosines of the nearest passages, and of those in `also`."""
        self._load_vectors()
        if not self._ids:
            return {}
        cosines = embedder.cosines(query, self._vectors)
        rows = [*(self._ids[at] for at in (-cosines).argsort()[:_CANDIDATES]), *also]
        parts = {r: cosines[bisect_left(self._ids, r) : bisect_right(self._ids, r)] for r in rows}
        return {row: float(each.max()) for row, each in parts.items() if len(each)}

    def _load_vectors(self) -> None:
        """They are made in order of id, so unless some were deleted only the last are new."""
        last = self._ids[-1] if self._ids else 0
        [[kept]] = self.db.execute("SELECT count(*) FROM vectors WHERE id <= ?", (last,))
        if kept != len(self._ids):
            self._ids, self._vectors, last = [], bytearray(), 0
        for row, vector in self.db.execute("SELECT id, vector FROM vectors WHERE id > ?", (last,)):
            self._ids.append(row)
            self._vectors += vector

    def _catch_up(self, embedder: "Embedder") -> list[str]:
        """Embed for a few seconds, and leave the rest to a thread, which no search waits for."""
        if not (self._background and self._background.is_alive()):
            awaited, started = self._last_worth_waiting_for(), time.monotonic()
            cores = min(os.cpu_count() or 1, 8)
            with ThreadPoolExecutor(cores) as pool:
                while rows := self._waiting(cores * _BATCH):
                    seconds = _EMBED_SECONDS if rows[0][0] <= awaited else _BRIEF_SECONDS
                    if time.monotonic() - started >= seconds:
                        break
                    self._store(pool.map(partial(_embed, embedder), rows))
            if rows:
                self._background = threading.Thread(
                    target=self._go_on, args=[embedder], daemon=False
                )
                self._background.start()
        if not (left := self._count(_WAITING)):
            return []
        total = self._count("FROM passages")
        return [
            f"All {total:,} passages were searched by words, but only {total - left:,} by meaning "
            "so far."
        ]

    def _last_worth_waiting_for(self) -> int:
        """Of a long backlog, only whole sources within reach, and only if they are most of them."""
        sizes = f"SELECT max(id), count(*) {_WAITING} GROUP BY name ORDER BY 1"
        sources: list[tuple[int, int]] = self.db.execute(sizes).fetchall()
        totals = [0, *accumulate(passages for _, passages in sources)]
        reached = (
            len(sources) if totals[-1] <= _BACKLOG else bisect_right(totals, _WITHIN_REACH) - 1
        )
        return sources[reached - 1][0] if reached * 2 >= len(sources) > 0 else 0

    def _count(self, rows: str) -> int:
        return int(self.db.execute(f"SELECT count(*) {rows}").fetchone()[0])

    def _go_on(self, embedder: "Embedder") -> None:
        if sys.platform == "linux":  # elsewhere it would slow the whole process, not this thread
            os.nice(19)
        with suppress(sqlite3.Error):  # the next search will meet it too, and deal with it
            while threading.main_thread().is_alive() and (rows := self._waiting(1)):
                self._store(map(partial(_embed, embedder), rows))

    def _waiting(self, most: int) -> list[tuple[int, str]]:
        with self.lock:
            return list(self.db.execute(f"SELECT id, text {_WAITING} ORDER BY id LIMIT ?", (most,)))

    def _store(self, embedded: Iterable[list[_Vector]]) -> None:
        vectors = [vector for passage in embedded for vector in passage]
        unless_deleted = "INSERT OR IGNORE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?"
        with self.lock, self.db:
            self.db.executemany(unless_deleted, vectors)


def _embed(embedder: "Embedder", passage: tuple[int, str]) -> list[_Vector]:
    row, text = passage
    return [(*part, row) for part in enumerate(embedder.pack(_POINT.findall(text.strip())))]


def _embedder() -> "Embedder | None":
    deadline = time.monotonic() + _FETCH_SECONDS
    for _ in embeddings.fetch():
        if time.monotonic() > deadline:
            break
    if embedder := embeddings.load():
        from react_cli.files.bert import use_one_core_a_call

        use_one_core_a_call()
    return embedder
