"""The store's format. Its version is the number of migrations applied: only ever append one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            updated REAL NOT NULL,
            summary TEXT NOT NULL DEFAULT '',
            summarised INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX conversations_by_time ON conversations (updated)",
        # A question, a step or an outcome. `turn` is the question's id, and NULL on the question.
        """CREATE TABLE entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            conversation TEXT NOT NULL,
            turn INTEGER,
            kind TEXT NOT NULL,
            words TEXT NOT NULL,
            record TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_conversation ON entries (conversation)",
        "CREATE VIRTUAL TABLE search USING fts5 (words, content=entries, content_rowid=id)",
        """CREATE TRIGGER index_entry AFTER INSERT ON entries BEGIN
            INSERT INTO search (rowid, words) VALUES (new.id, new.words);
        END""",
        """CREATE TRIGGER unindex_entry AFTER DELETE ON entries BEGIN
            INSERT INTO search (search, rowid, words) VALUES ('delete', old.id, old.words);
        END""",
    ),
    (
        "ALTER TABLE conversations ADD COLUMN folder TEXT",  # NULL for those from format 1
        "ALTER TABLE conversations ADD COLUMN setup TEXT NOT NULL DEFAULT '{}'",
        "CREATE INDEX conversations_by_folder ON conversations (folder, updated)",
        # The calls of a step that has not ended. After a crash, they are all that is known of it.
        """CREATE TABLE calls (
            turn INTEGER NOT NULL,
            id TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (turn, id)
        )""",
    ),
)
