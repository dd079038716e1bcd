"""The project: its folder, and the files in it that can run code or steer the agent."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from react_cli.config.variables import read_variables
from react_cli.errors import ConfigError
from react_cli.files.text import read_text

# What a plugin or a server writes as it works, and what an editor leaves behind. None of it runs.
_DATA = re.compile(
    r".*(?:\.(?:db|sqlite3?|duckdb)(?:[-.](?:wal|shm|journal))?|~"
    r"|\.(?:log|txt|csv|tsv|jsonl?|parquet|xlsx|pdf|png|jpe?g|lock|tmp|bak|sw[op]|DS_Store))",
    re.IGNORECASE,
)
_CACHES = {"__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_MOST_ENTRIES = 50_000
_MOST_HASHED_BYTES = 5_000_000


def root() -> Path:
    return Path.cwd().resolve()


def _code_in(top: Path) -> Iterator[Path]:
    """The files at any depth, through links too, since Python imports through them."""
    walked, entries = set(), 0
    for here, folders, names in os.walk(top, followlinks=True):
        walked.add(os.path.realpath(here))
        if (entries := entries + len(folders) + len(names)) > _MOST_ENTRIES:
            raise ConfigError(
                f"{top} holds over {_MOST_ENTRIES:,} files, too many to check for changes. "
                "Move what is not a plugin out of it."
            )
        folders[:] = [
            name
            for name in folders
            if name not in _CACHES and os.path.realpath(Path(here, name)) not in walked
        ]
        yield from (Path(here, name) for name in names if not _DATA.fullmatch(name))


def _plugins(folder: Path) -> Iterable[Path]:
    return _code_in(folder) if any(folder.glob("*.py")) else ()


def _servers(config: Path) -> Iterator[Path]:
    """The file, and the scripts in the project that it names."""
    yield config
    with suppress(ConfigError):
        for word in re.findall(r"""[^\s"'=}]+""", read_text(config, limit_mb=1)):
            if not _DATA.fullmatch(word):
                # It may follow the project's path, written out or as ${workspaceFolder}.
                yield config.parent / word.removeprefix(config.parent.as_posix()).lstrip("/")


def _settings(env_file: Path) -> Iterator[Path]:
    """The file, and the plugins in the folders that it names."""
    yield env_file
    named = read_variables(env_file, expand=True).values.get("REACT_TOOLS_DIR", "")
    for name in filter(None, named.strip().split(os.pathsep)):
        yield from _plugins(env_file.parent / os.path.expanduser(name))


# Each part is used whole or not at all, since its files can load each other.
PARTS: dict[str, Callable[[Path], Iterable[Path]]] = {
    "tools.d": _plugins,
    ".mcp.json": _servers,
    ".env": _settings,
}


def contents(project: Path) -> dict[str, dict[str, str]]:
    """For each part, the name and the digest of each of its files."""
    return {
        part: {
            name_in(project, path): digest(path)
            for path in files_of(project / part)
            if os.path.isfile(path)
        }
        for part, files_of in PARTS.items()
    }


def has(project: Path, part: str) -> bool:
    """Whether the part is there at all. It opens none of a stranger's files."""
    return any(map(os.path.isfile, [project / part, *(project / part).glob("*.py")]))


def name_in(project: Path, path: Path) -> str:
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()


def digest(path: Path) -> str:
    try:
        if (found := path.stat()).st_size > _MOST_HASHED_BYTES:
            return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
        return sha256(path.read_bytes()).hexdigest()
    except OSError:
        return "unreadable"
