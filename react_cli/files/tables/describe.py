"""Say what a table holds: to write a query from, or to mend one that found nothing."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from react_cli.files.tables.cells import excerpt
from react_cli.files.tables.sql import Database, as_shown, identifier, quoted
from react_cli.files.words import keywords
from react_cli.wording import counted

_MOST_VALUES, _MOST_DETAILED, _MOST_COMPARED = 5, 60, 20_000
_MOST_MATCHED = 5000  # rows
_RANGED = re.compile(r"(?i)\w*(?:INT|REAL|FLOA|DOUB|DEC|NUM|DATE|TIME)[\w ,()]*")
_NESTED = re.compile(r"STRUCT|MAP|BLOB|.*\]")
# The words that people head a column with, of those that SQL keeps for itself.
_RESERVED = {"all", "and", "as", "at", "by", "case", "cast", "check", "column", "default", "desc"}
_RESERVED |= {"end", "for", "from", "full", "group", "in", "index", "is", "left", "like", "limit"}
_RESERVED |= {"offset", "on", "or", "order", "primary", "references", "right", "select", "show"}
_RESERVED |= {"table", "to", "transaction", "union", "unique", "values", "when", "where", "window"}
_UNKNOWN_NAME = re.compile(r'(?i)column (?:named )?"(.+?)"|no such \w+: (?:\w+\.)?(\w+)')
_TOKEN = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)"|(\w+)""")


def outline(db: Database, error: str) -> str:
    """Names and types, which need no reading of rows, and those near a name that was not found."""
    lines, names = [], dict[str, str]()
    for table in db.tables(only_used=False):
        columns = db.columns(table)
        listed = (f"{_as_written(name)} {kind}".strip() for name, kind in columns)
        lines.append(f"Table {_as_written(table)}: {', '.join(listed)}")
        names |= {name.lower(): _as_written(name) for name in [table, *dict(columns)]}
    unknown = _UNKNOWN_NAME.search(error)
    near = get_close_matches((unknown[1] or unknown[2]).lower(), names) if unknown else []
    hints = [f"Did you mean {' or '.join(map(names.__getitem__, near))}?"] * bool(near)
    hints += ["LIKE takes text, as in CAST(x AS VARCHAR) LIKE 'a%'."] * ("~~" in error)
    return "\n".join(hints + lines)


def description(db: Database) -> str:
    return "\n".join(_described(db, table) for table in db.tables())


def _described(db: Database, table: str) -> str:
    columns = db.columns(table)
    rows, held = _contents(db, table, columns[:_MOST_DETAILED])
    if db.columns(table) != columns:  # a value far down has changed a type
        return _described(db, table)
    listed = (f"{_as_written(name)} {kind}".strip() + held.get(name, "") for name, kind in columns)
    return f"Table {_as_written(table)}, {counted(rows, 'row')}: {', '.join(listed)}"


def named_values(db: Database, question: str) -> list[str]:
    """The cells, among each table's first rows, whose words are most nearly all in the question."""
    asked, scores = keywords(question), dict[str, tuple[float, int]]()
    starts = re.compile("|".join(re.escape(word[:4]) for word in asked), re.IGNORECASE)
    for table in db.tables() if asked else ():
        sql = f"SELECT * FROM {identifier(table)} LIMIT {_MOST_MATCHED}"
        cells = db.run(sql, _texts, is_ours=True)
        for name, text in (cell for cell in cells if starts.search(cell[1])):
            if shared := len(asked & (words := keywords(text))):
                scores[f"{_as_written(name)} = {quoted(text)}"] = shared / len(words), shared
    best = sorted(scores, key=lambda cell: (scores[cell], cell), reverse=True)[:_MOST_VALUES]
    close = [cell for cell in best if scores[cell][0] >= max(0.3, scores[best[0]][0] / 2)]
    return [f"The question may mean: {'; '.join(close)}"] if close else []


def _texts(names: list[str], rows: Iterable[tuple[Any, ...]]) -> set[tuple[str, str]]:
    cells = (cell for row in rows for cell in zip(names, row, strict=True))
    return {(name, text) for name, text in cells if isinstance(text, str) and len(text) < 80}


def near_misses(db: Database, sql: str) -> list[str]:
    """What the columns of a filter do hold."""
    _, *filters = re.split(r"(?i)\b(?:WHERE|HAVING|ON|USING)\b", sql, maxsplit=1)
    notes = []
    for table in db.tables() if filters else ():
        columns = {name.lower(): (name, kind) for name, kind in db.columns(table)}
        sought: dict[tuple[str, str], list[str]] = {}
        texts: list[str] = []  # that follow the latest column
        for text, name, word in _TOKEN.findall(filters[0]):
            if (key := (name.replace('""', '"') or word).lower()) in columns:
                texts = sought.setdefault(columns[key], [])
            elif text:
                texts.append(text.replace("''", "'"))
        held = _contents(db, table, list(sought))[1] if sought else {}
        for (name, kind), texts in sought.items():
            near = "" if _RANGED.fullmatch(kind) else _nearest(db, table, name, texts)
            if name in held:
                notes.append(f"{_as_written(name)} holds {held[name].strip()[1:-1]}.{near}")
    return [f"If nothing matched, this may be why. {' '.join(notes)}"] if notes else []


def _contents(
    db: Database, table: str, columns: list[tuple[str, str]]
) -> tuple[int, dict[str, str]]:
    """The number of rows, and each column's range or commonest values, in one pass."""
    columns = [(name, kind) for name, kind in columns if not _NESTED.match(kind)]
    asked = ["count(*)"]
    for name, kind in columns:
        column, is_ranged = identifier(name), _RANGED.fullmatch(kind)
        ends = f"min({column}), max({column})"
        asked += [
            f"count({column})",
            ends if is_ranged else f"NULL, {db.commonest(table, name, _MOST_VALUES + 1)}",
        ]
    sql = f"SELECT {', '.join(asked)} FROM {identifier(table)}"
    rows, *found = db.run(sql, lambda _, rows: next(rows), is_ours=True)
    held = {}
    for n, (name, kind) in enumerate(columns):
        filled, least, most = found[3 * n : 3 * n + 3]
        if not filled:
            parts = []
        elif _RANGED.fullmatch(kind):
            parts = [" to ".join(dict.fromkeys(as_shown(end)[:40] for end in (least, most)))]
        else:
            values = [
                excerpt(v, 30) if isinstance(v, str) else as_shown(v) for v in json.loads(most)
            ]
            shown = values if len(values) <= _MOST_VALUES else [*values[:3], "…"]
            parts = [", ".join(shown)] if shown else []
        parts += [f"{'some' if filled else 'all'} NULL"] * (filled < rows)
        held[name] = f" ({'; '.join(parts)})" if parts else ""
    return rows, held


def _nearest(db: Database, table: str, column: str, texts: list[str]) -> str:
    value, said = f"CAST({identifier(column)} AS VARCHAR)", ""
    for text in texts[:3]:
        bare = text.strip("% ").lower()
        # In a long table, those that share its start or its end are compared first.
        ends = " + ".join(
            f"sign(instr(lower(v), {quoted(end)}))" for end in (bare, bare[:3], bare[-3:])
        )
        distinct = f"SELECT DISTINCT {value} v FROM {identifier(table)} WHERE {value} IS NOT NULL"
        sql = f"SELECT v FROM ({distinct}) ORDER BY {ends} DESC, v LIMIT {_MOST_COMPARED}"
        values = db.run(sql, lambda _, rows: {v.lower()[:200]: v for (v,) in rows}, is_ours=True)
        near = [each for each in values if bare and bare in each][:3]
        near = list(dict.fromkeys(near + get_close_matches(bare, values, 3, 0.7)))[:3]
        if near and text not in values.values():
            said += f" Near {excerpt(text)}: {', '.join(excerpt(values[each]) for each in near)}."
    return said


def _as_written(name: str) -> str:
    """As SQL needs it."""
    is_plain = name.isidentifier() and name.lower() not in _RESERVED
    return name if is_plain else identifier(name)
