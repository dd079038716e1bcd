"""Markdown under a header of YAML, which is how skills and saved agents are written."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from react_cli.errors import ConfigError
from react_cli.files.text import read_text, unix_lines

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"(?m)^(?:---|\.\.\.)[ \t]*$")
_KEY = re.compile(r"""(?m)^["']?(\w[\w-]*)["']?[ \t]*:""")


class Field(NamedTuple):
    name: str
    value: Any
    line: int
    is_yaml: bool = True  # or else the value is its text as written


class Page(NamedTuple):
    fields: list[Field]
    body: str


def read_page(path: Path) -> Page:
    return _parse(unix_lines(read_text(path, limit_mb=1)), path)


@lru_cache(maxsize=1000)
def _parse(text: str, path: Path) -> Page:
    if not (opening := _OPENING.match(text)):
        return Page([], text.strip())
    first = opening[0].count("\n") + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise ConfigError(f"{path}, line {first - 1}: this --- needs another, below the fields.")
    header, body = text[opening.end() : closing.start()], text[closing.end() :].strip()
    keys = list(_KEY.finditer(header))
    lines = [first + header.count("\n", 0, key.start()) for key in keys]
    if (whole := _mapping(header)) is not None:
        found = [(key[1], line) for key, line in zip(keys, lines, strict=True) if key[1] in whole]
        found += [(name, first) for name in whole if name not in dict(found)]
        return Page([Field(str(name), whole[name], line) for name, line in found], body)
    if _mapping(header[: keys[0].start()] if keys else header) is None:
        raise ConfigError(f"{path}, line {first}: write each field as name: value.")
    # Many are not quite YAML, as in `description: Use when: ...`, so each field is read alone.
    fields, ends = [], [*(key.start() for key in keys[1:]), len(header)]
    for key, end, line in zip(keys, ends, lines, strict=True):
        alone = _mapping(header[key.start() : end]) or {}
        written = " ".join(header[key.end() : end].split())
        fields.append(Field(key[1], alone.get(key[1], written), line, key[1] in alone))
    return Page(fields, body)


def _mapping(text: str) -> dict[Any, Any] | None:
    import yaml  # slow to load, and needed only where there is a skill or an agent

    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return {} if value is None else value if isinstance(value, dict) else None
