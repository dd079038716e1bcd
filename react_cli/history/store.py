"""Conversations in SQLite. Each call is committed as it starts and as it ends."""

import json
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from react_cli.errors import ConfigError, StoreError
from react_cli.files.storage import folder, images_folder, make_private
from react_cli.files.text import well_formed
from react_cli.history import prompts, records
from react_cli.history.migrations import MIGRATIONS
from react_cli.messages import Conversation, Json, Result, Step, ToolResult

_BUSY_SECONDS = 15
_SEARCHED_CHARS = 200_000  # of each entry
_IMAGE = re.compile(r'(image-[0-9a-f]+\.[a-z]+)": "')  # a key of a call's `images`


class Listed(NamedTuple):
    id: str
    updated: float
    title: str
    excerpt: str = ""


class Store:
    def __init__(self) -> None:
        self.path = folder("data") / "history.db"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def begin_turn(
        self,
        conversation: str | None,
        asked: Result,
        folder: str | None = None,
        setup: Json | None = None,
    ) -> tuple[str, int]:
        """Save a question, and return the ids of its conversation and its turn."""
        title, is_new = _title(asked.question.text), conversation is None
        conversation = conversation or os.urandom(5).hex()
        with self._transaction() as db:
            insert = "INSERT" if is_new else "INSERT OR IGNORE"  # it may have been deleted since
            db.execute(
                f"{insert} INTO conversations (id, title, updated) VALUES (?, ?, 0)",
                (conversation, title),
            )
            db.execute(
                "UPDATE conversations SET folder = ?, setup = ? WHERE id = ?",
                (folder, json.dumps(setup or {}), conversation),
            )
            words = f"{asked.question.text}\n{asked.question.attached[:_SEARCHED_CHARS]}"
            turn = _add(db, conversation, None, "question", words, records.question_record(asked))
            _touch(db, conversation)
        return conversation, turn

    def save_call(self, turn: int, call: ToolResult) -> None:
        with self._transaction() as db:
            db.execute(
                "INSERT INTO calls VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET record = ?3",
                (turn, call.id, json.dumps(records.call_record(call))),
            )

    def add_step(self, conversation: str, turn: int, step: Step) -> None:
        words = "\n".join([step.thought, *(f"{call} {call.observation}" for call in step.calls)])
        with self._transaction() as db:
            _add(db, conversation, turn, "step", words, records.step_record(step))
            db.execute("DELETE FROM calls WHERE turn = ?", (turn,))

    def end_turn(self, conversation: str, turn: int, result: Result) -> None:
        with self._transaction() as db:
            _add(db, conversation, turn, "outcome", result.answer, records.outcome_record(result))
            _touch(db, conversation)

    def save_summary(self, conversation: Conversation) -> None:
        with self._transaction() as db:
            db.execute(
                "UPDATE conversations SET summary = ?, summarised = ? WHERE id = ?",
                (conversation.summary, conversation.summarised, conversation.id),
            )

    def latest_in(self, folder: str, only: bool = False) -> str:
        """That folder's; or else, unless `only`, the latest from before folders were noted."""
        with self._transaction(write=False) as db:
            for place in (folder,) if only else (folder, None):
                query = "SELECT id FROM conversations WHERE folder IS ? ORDER BY updated DESC"
                if found := db.execute(f"{query} LIMIT 1", (place,)).fetchone():
                    return str(found[0])
        raise ConfigError(
            "There is no saved conversation in this folder yet. Ask something first, or "
            "pick one from `react history list` and give its id, as in --resume ID."
        )

    def load(self, prefix: str | None = None) -> Conversation:
        """The conversation whose id starts so, or the latest."""
        with self._transaction(write=False) as db:
            found = _find(db, prefix)
            query = "SELECT summary, summarised, setup FROM conversations WHERE id = ?"
            summary, summarised, setup = db.execute(query, (found,)).fetchone()
            try:
                turns = [records.read_turn(turn, found) for turn in _turns(db, found)]
                return Conversation(found, turns, summary, summarised, {**json.loads(setup)})
            except (*records.WRONG_SHAPE, ValueError) as error:
                raise StoreError(
                    f"Conversation {found} is damaged ({error!r}), and was left as it is. Start "
                    f"a new one, or remove it with `react history delete {found}`."
                ) from error

    def recent(self, limit: int) -> list[Listed]:
        """With a `limit` of -1, all of them: the rows of batches too."""
        with self._transaction(write=False) as db:
            query = """SELECT id, updated, title FROM conversations
                WHERE ?1 < 0 OR folder IS NOT '' ORDER BY updated DESC LIMIT ?1"""
            return [Listed(*row) for row in db.execute(query, (limit,))]

    def search(self, text: str, limit: int) -> list[Listed]:
        """Conversations with an entry that holds every word, the newest first."""
        # Quoted, so that the user's words are never read as FTS5's query language.
        match = " ".join('"' + word.replace('"', '""') + '"*' for word in text.split()) or '""'
        found: dict[str, Listed] = {}
        with self._transaction(write=False) as db:
            for row in db.execute(
                """SELECT c.id, c.updated, c.title, snippet(search, 0, '', '', '…', 12)
                FROM search JOIN entries e ON e.id = search.rowid
                JOIN conversations c ON c.id = e.conversation
                WHERE search MATCH ? ORDER BY search.rowid DESC""",
                (well_formed(match),),
            ):
                if len(found) >= limit:
                    break
                found.setdefault(row[0], Listed(*row))
        return list(found.values())

    def delete(self, prefix: str) -> str:
        with self._transaction(write=False) as db:
            found = _find(db, prefix)
        self.delete_turn(found, None)
        return found

    def delete_turn(self, conversation: str, turn: int | None) -> None:
        """One turn, or all of them: gone from the file's bytes and from the chat's prompt too."""
        chosen = "conversation = ?1 AND (?2 IS NULL OR ?2 IN (id, turn))"
        with self._transaction() as db:
            before = _questions(db, conversation)
            calls = f"calls WHERE turn IN (SELECT id FROM entries WHERE {chosen})"
            for rows in (calls, f"entries WHERE {chosen}"):
                for (record,) in db.execute(f"SELECT record FROM {rows}", (conversation, turn)):
                    for name in _IMAGE.findall(str(record)):
                        (images_folder() / name).unlink(missing_ok=True)
                db.execute(f"DELETE FROM {rows}", (conversation, turn))
            if kept := _questions(db, conversation):
                retitle = "UPDATE conversations SET title = ? WHERE id = ?"
                db.execute(retitle, (_title(kept[0]), conversation))
            else:
                db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
            db.execute("INSERT INTO search (search) VALUES ('optimize')")  # or its words linger
            prompts.forget({text.strip() for text in set(before) - set(kept)})
            db.commit()
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds the old pages

    @contextmanager
    def _transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                db = self._connection = self._connection or self._open()
                with db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield db
            except (sqlite3.OperationalError, OSError) as error:
                advice = "Check the disk's free space and the folder's permissions."
                raise StoreError(
                    f"Cannot use the history in {self.path}: {error}. {advice}"
                ) from error
            except sqlite3.DatabaseError as error:
                raise StoreError(
                    f"The history in {self.path} is damaged ({error}), and was left as it is. "
                    "Move it aside to start a new one."
                ) from error

    def _open(self) -> sqlite3.Connection:
        make_private(self.path)
        db = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            if (version := _version(db)) > len(MIGRATIONS):
                raise StoreError(f"{self.path} was written by a newer react. Upgrade to open it.")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA secure_delete = ON")
            if version < len(MIGRATIONS):
                self._migrate(db)
        except BaseException:
            db.close()
            raise
        return db

    def _migrate(self, db: sqlite3.Connection) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:  # SQLite does not wait for its turn to change the journal mode
            try:
                db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with db:
            db.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[_version(db) :]:  # another process may have been first
                for statement in migration:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _add(
    db: sqlite3.Connection, conversation: str, turn: int | None, kind: str, words: str, record: Json
) -> int:
    added = db.execute(
        "INSERT INTO entries (conversation, turn, kind, words, record) VALUES (?, ?, ?, ?, ?)",
        (conversation, turn, kind, well_formed(words[:_SEARCHED_CHARS]), json.dumps(record)),
    )
    return added.lastrowid or 0


def _turns(db: sqlite3.Connection, conversation: str) -> list[Json]:
    turns: dict[int, Json] = {}
    query = "SELECT id, turn, kind, record FROM entries WHERE conversation = ? ORDER BY id"
    for entry, turn, kind, record in db.execute(query, (conversation,)):
        if kind == "question":
            turns[entry] = json.loads(record) | {"steps": [], "entry": entry}
        elif turn in turns and kind == "step":
            turns[turn]["steps"].append(json.loads(record))
        elif turn in turns:
            turns[turn] |= json.loads(record)
    for entry, turn in turns.items():
        rows = db.execute("SELECT record FROM calls WHERE turn = ? ORDER BY rowid", (entry,))
        if calls := [json.loads(record) for (record,) in rows]:
            turn["steps"].append({"calls": calls})
    return list(turns.values())


def _questions(db: sqlite3.Connection, conversation: str) -> list[str]:
    query = """SELECT CASE WHEN json_valid(record) THEN json_extract(record, '$.question.text') END
        FROM entries WHERE conversation = ? AND kind = 'question' ORDER BY id"""
    return [str(text or "") for (text,) in db.execute(query, (conversation,))]


def _title(question: str) -> str:
    return " ".join(question[:200].split())[:100]


def _touch(db: sqlite3.Connection, conversation: str) -> None:
    db.execute("UPDATE conversations SET updated = ? WHERE id = ?", (time.time(), conversation))


def _find(db: sqlite3.Connection, prefix: str | None) -> str:
    if prefix is None:
        query = "SELECT id FROM conversations WHERE folder IS NOT '' ORDER BY updated DESC LIMIT 1"
        if not (latest := db.execute(query).fetchone()):
            raise ConfigError("There is no saved conversation yet. Ask something first.")
        return str(latest[0])
    query = "SELECT id FROM conversations WHERE id BETWEEN ?1 AND ?1 || 'z' AND ?1 != '' LIMIT 2"
    if len(found := db.execute(query, (well_formed(prefix),)).fetchall()) == 1:
        return str(found[0][0])
    problem = (
        "More than one conversation's id starts with" if found else "No conversation has the id"
    )
    raise ConfigError(f"{problem} {prefix!r}. See `react history list`.")
