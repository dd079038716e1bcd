-- A store as format 1 wrote it. Never edit this: every later version must open it.
CREATE TABLE conversations (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            updated REAL NOT NULL,
            summary TEXT NOT NULL DEFAULT '',
            summarised INTEGER NOT NULL DEFAULT 0
        );
CREATE INDEX conversations_by_time ON conversations (updated);
CREATE TABLE entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            conversation TEXT NOT NULL,
            turn INTEGER,
            kind TEXT NOT NULL,
            words TEXT NOT NULL,
            record TEXT NOT NULL
        );
CREATE INDEX entries_by_conversation ON entries (conversation);
CREATE VIRTUAL TABLE search USING fts5 (words, content=entries, content_rowid=id);
CREATE TRIGGER index_entry AFTER INSERT ON entries BEGIN
            INSERT INTO search (rowid, words) VALUES (new.id, new.words);
        END;
CREATE TRIGGER unindex_entry AFTER DELETE ON entries BEGIN
            INSERT INTO search (search, rowid, words) VALUES ('delete', old.id, old.words);
        END;
INSERT INTO conversations VALUES ('ebcea056bc', '6*7?', 1798889150.1729856, '', 0);
INSERT INTO entries VALUES (1, 'ebcea056bc', NULL, 'question', '6*7?
', '{"question": {"text": "6*7?", "attached": "", "images": []}, "model": "m"}');
INSERT INTO entries VALUES (2, 'ebcea056bc', 1, 'step', 'Multiply.
calculator(expression="6*7") 42', '{"thought": "Multiply.", "calls": [{"tool": "calculator", "args": {"expression": "6*7"}, "id": "cffdab137", "problem": null, "observation": "42", "ok": true, "seconds": 0.001}], "note": "", "rejected": "", "echo": {}}');
INSERT INTO entries VALUES (3, 'ebcea056bc', 1, 'outcome', 'It is 42.', '{"answer": "It is 42.", "status": "answered", "error": null, "echo": {}, "receipts": [{"text": "42", "source": "step 1", "excerpt": "42"}], "requests": [{"input_tokens": 10, "output_tokens": 2, "cached_tokens": 0, "model": "", "vendor": null, "billed_usd": null}], "seconds": 0.5}');
PRAGMA user_version = 1;
