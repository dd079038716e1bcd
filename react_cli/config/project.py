"""The project: its folder, and the files in it that can run code or steer the agent."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from react_cli.config.variables import read_variables
from react_cli.errors import ConfigError
from react_cli.files.text import read_text

INSTRUCTIONS, SKILLS, AGENTS = "AGENTS.md", ".agents/skills", "agents.d"
# What a plugin or a server writes as it works, and what an editor leaves behind. None of it runs.
_LEFTOVER = re.compile(r".*(?:~|\.(?:log|lock|tmp|bak|sw[op]|DS_Store))", re.IGNORECASE)
_DATA = re.compile(
    r".*\.(?:(?:db|sqlite3?|duckdb)(?:[-.](?:wal|shm|journal))?"
    rf"|txt|csv|tsv|jsonl?|parquet|xlsx|pdf|png|jpe?g)|{_LEFTOVER.pattern}",
    re.IGNORECASE,
)
_CACHES = {"__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_MOST_ENTRIES, _MOST_FOLDERS = 50_000, 20_000
_MOST_HASHED_BYTES = 5_000_000
_CLOCK_TICK = 3  # seconds within which a disk may give two writes the same time


def lineage(start: Path | None = None) -> list[Path]:
    """The folders from the repository's root down to this one, which is alone if there is none."""
    here, home = (start or Path.cwd()).resolve(), _home()
    upward = [here, *here.parents]
    for at, each in enumerate(upward):
        # Neither a repository of dotfiles nor a stray one in /tmp makes a project of all below it.
        if at and (home.is_relative_to(each) or _is_shared(each)):
            break
        if os.path.exists(each / ".git"):  # a file, in a worktree or a submodule
            return upward[at::-1]
    return [here]


def root(start: Path | None = None) -> Path:
    """The nearest folder that has tools of its own, or else the repository's root."""
    folders = lineage(start)
    with_tools = (
        each
        for each in reversed(folders)
        if os.path.isdir(each / "tools.d") or os.path.isfile(each / ".mcp.json")
    )
    return next(with_tools, folders[0])


def env_file(start: Path | None = None) -> Path:
    """The nearest .env, or where the working folder's would be."""
    files = [each / ".env" for each in reversed(lineage(start))]
    return next(filter(os.path.isfile, files), files[0])


def own_skills() -> Path:
    return _home() / SKILLS


def places(start: Path | None = None) -> dict[str, list[Path]]:
    """Where each part is, as seen from a folder. Of several, the nearest comes last."""
    tools, folders, own = root(start), lineage(start), own_skills()
    possible = {
        "tools.d": [tools / "tools.d"],
        ".mcp.json": [tools / ".mcp.json"],
        ".env": [env_file(start)],
    } | {part: [each / part for each in folders] for part in (INSTRUCTIONS, SKILLS, AGENTS)}
    return {
        part: [path for path in paths if os.path.exists(path) and path != own]
        for part, paths in possible.items()
    }


def _home() -> Path:
    return Path(os.path.expanduser("~")).resolve()


def _is_shared(folder: Path) -> bool:
    with suppress(OSError):
        return bool(folder.stat().st_mode & stat.S_ISVTX)
    return True


def files_in(top: Path, left_out: re.Pattern[str] = _LEFTOVER) -> Iterator[Path]:
    """The files at any depth, through links too, since Python imports through them."""
    walked, entries = set(), 0
    for here, folders, names in os.walk(top, followlinks=True):
        walked.add(os.path.realpath(here))
        if (entries := entries + len(folders) + len(names)) > _MOST_ENTRIES:
            raise ConfigError(
                f"{top} holds over {_MOST_ENTRIES:,} files, too many to check for changes. "
                "Move what is not a plugin or a skill out of it."
            )
        folders[:] = [
            name
            for name in sorted(folders)
            if name not in _CACHES and os.path.realpath(Path(here, name)) not in walked
        ]
        yield from (Path(here, name) for name in sorted(names) if not left_out.fullmatch(name))


def _plugins(folder: Path) -> Iterable[Path]:
    return files_in(folder, _DATA) if any(folder.glob("*.py")) else ()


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
    for each in folders_named(named, env_file.parent):
        yield from _plugins(each)


def folders_named(names: str, beside: Path) -> list[Path]:
    return [beside / os.path.expanduser(name) for name in names.strip().split(os.pathsep) if name]


class Part(NamedTuple):
    """It is used whole or not at all, since its files can load each other."""

    files: Callable[[Path], Iterable[Path]]
    sign: str = ""  # of a folder that is not empty


PARTS = {
    "tools.d": Part(_plugins, "*.py"),
    ".mcp.json": Part(_servers),
    ".env": Part(_settings),
    INSTRUCTIONS: Part(lambda path: [path]),
    SKILLS: Part(files_in, "*"),
    AGENTS: Part(lambda folder: folder.glob("*.md"), "*.md"),
}


def has(part: str, place: Path) -> bool:
    """Whether the part is there at all. It opens none of a stranger's files."""
    return any(place.glob(sign)) if (sign := PARTS[part].sign) else os.path.isfile(place)


def in_force(start: Path | None = None) -> dict[str, dict[str, str]]:
    """For each part that applies in a folder, the name and the digest of each of its files."""
    project = root(start)
    return {
        part: _digests(project, (file for path in paths for file in PARTS[part].files(path)))
        for part, paths in places(start).items()
    }


def contents(start: Path) -> dict[str, dict[str, str]]:
    """What trusting a folder covers: all that is in force, and each AGENTS.md below it."""
    found = in_force(start)
    found[INSTRUCTIONS] |= _digests(root(start), _instructions_below(start.resolve()))
    return found


def _instructions_below(top: Path) -> Iterator[Path]:
    if top in lineage(top / "subfolder"):  # or else each folder below is a project of its own
        for here, folders, names in islice(os.walk(top), _MOST_FOLDERS):
            is_another = here != str(top) and ".git" in (*folders, *names)
            folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
            if is_another:
                folders.clear()
            elif INSTRUCTIONS in names:
                yield Path(here, INSTRUCTIONS)


def _digests(project: Path, files: Iterable[Path]) -> dict[str, str]:
    return {name_in(project, path): digest(path) for path in files if os.path.isfile(path)}


def name_in(project: Path, path: Path) -> str:
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()


def digest(path: Path) -> str:
    try:
        found = path.stat()
        stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
        if found.st_size > _MOST_HASHED_BYTES:
            return stamp
        is_fresh = time.time() - max(found.st_mtime, found.st_ctime) < _CLOCK_TICK
        return (_hash.__wrapped__ if is_fresh else _hash)(path, stamp)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=_MOST_ENTRIES)
def _hash(path: Path, stamp: str) -> str:
    return sha256(path.read_bytes()).hexdigest()
