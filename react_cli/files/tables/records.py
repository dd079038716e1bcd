"""Find the lists of records in JSON or JSON Lines, however they are wrapped."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from react_cli.errors import ConfigError
from react_cli.files.tables.cells import excerpt
from react_cli.files.text import read_text
from react_cli.files.workspace import refuse_private_key
from react_cli.wording import listed

_MOST_MB = 100
_BETWEEN_VALUES = re.compile(r"(?:[\s,]|(?:#|//|```).*)*")


class Records(NamedTuple):
    name: str  # of the key that held them, if any
    rows: list[dict[str, Any]]
    notes: list[str]


def read_records(file: Path, **parsing: Any) -> list[Records]:
    """The longest list comes first. `parsing` holds options for the JSON decoder."""
    text = read_text(file, _MOST_MB)
    refuse_private_key(text, file.name)
    repeated: set[str] = set()

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated.update(key for key, value in pairs if found[key] != value)
        return found

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=as_object, **parsing)
    values = list(_values(text, decoder))
    keys = listed(sorted(map(repr, repeated)), 5)
    notes = [f"Where a key is repeated, its last value counts: {keys}."] if repeated else []
    whole = values[0] if len(values) == 1 else values
    if isinstance(whole, list):
        return [Records("", _as_rows(whole), notes)]
    if isinstance(whole.get("columns"), list) and _are(whole.get("data"), list):
        return [Records("", _as_rows([whole["columns"], *whole["data"]]), notes)]
    members = list(whole.values())
    if _are(members, list) and len({*map(len, members)}) == 1 and not _are(members[0], dict):
        return [Records("", _as_rows([[*whole], *map(list, zip(*members, strict=True))]), notes)]
    if _are(members, dict) and all(key.isdecimal() for member in members for key in member):
        places = dict.fromkeys(key for member in members for key in member)  # as pandas saves it
        return [Records("", [{k: v.get(at) for k, v in whole.items()} for at in places], notes)]
    if len(members) > 1 and _are(members, dict) and set.intersection(*map(set, members)):
        return [Records("", [{"_key": key, **row} for key, row in whole.items()], notes)]
    left: list[str] = []
    lists = sorted(_lists(whole, "", left), key=lambda pair: -len(pair[1]))
    if not lists or file.suffix.lower() in (".jsonl", ".ndjson"):
        return [Records("", [whole], notes)]
    notes += [f"Set aside, as outside the records: {excerpt(', '.join(left), 200)}."] * bool(left)
    return [Records(name, rows, notes) for name, rows in lists]


def _values(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    at = 0
    while (gap := _BETWEEN_VALUES.match(text, at)) and gap.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"It is not valid JSON ({error}). Mend it and try again.") from None
        yield value


def _are(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _as_rows(values: list[Any]) -> list[dict[str, Any]]:
    if not _are(values, list):
        return [value if isinstance(value, dict) else {"value": value} for value in values]
    names, width = values[0], max(map(len, values))
    if _are(names, str) and len(set(names)) == len(names) == width:
        return [dict(zip(names, row, strict=False)) for row in values[1:]]
    if all(_are(page, dict) for page in values):
        return [row for page in values for row in page]
    return [{f"column{n}": value for n, value in enumerate(row, 1)} for row in values]


def _lists(value: dict[str, Any], above: str, left: list[str]) -> Iterator[tuple[str, list[Any]]]:
    for key, member in value.items():
        if isinstance(member, list) and any(isinstance(each, dict | list) for each in member):
            yield key if not above else f"{above}_{key}", _as_rows(member)
        elif isinstance(member, dict):
            yield from _lists(member, f"{above}_{key}".lstrip("_"), left)
        else:
            left.append(f"{key}: {json.dumps(member, ensure_ascii=False)}")
