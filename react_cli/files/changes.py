"""Write the user's files so that no write is half done, loses another, or cannot be undone."""

import glob
import os
import shutil
import threading
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

from react_cli.errors import ConfigError, ToolError
from react_cli.files import edits
from react_cli.files.text import well_formed
from react_cli.messages import Change

# What is in these runs, or steers the agent, without a further question.
POWERS = {"tools.d", "agents.d", ".agents", "agents.md", ".env", ".mcp.json", ".git"}
ENVIRONMENTS = (".venv", "venv")
MOST_FILE_BYTES = 10_000_000
_writing = threading.Lock()


def locate(path: str) -> Path:
    """Where a path leads, whether or not anything is there."""
    usable = well_formed(path).strip().replace("\0", "?")
    return Path(os.path.realpath(os.path.expanduser(usable)))


def name_of(path: str | Path) -> str:
    root = Path.cwd().resolve()
    return (Path(path).relative_to(root) if root in Path(path).parents else Path(path)).as_posix()


def grants_powers(path: str) -> bool:
    """By the name given or the real one, or as what one of the project's own powers links to."""
    real = locate(path)
    names = (*Path(os.path.abspath(path.strip())).parts, *real.parts)
    # Windows ignores a name's last dots and spaces, and many disks its letter case.
    if POWERS & {name.casefold().rstrip(". ") for name in names}:
        return True
    linked = (locate(name) for name in (*POWERS, "AGENTS.md") if os.path.islink(name))
    return any(map(real.is_relative_to, linked))


def digest(path: Path) -> str:
    """Of a file's bytes; "" if there is none."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def digests(*paths: str) -> dict[str, str]:
    """Of those that are files which could be written, by their real paths."""
    found = {}
    for real in map(locate, filter(str.strip, paths)):
        with suppress(OSError):
            if real.is_file() and real.stat().st_size <= MOST_FILE_BYTES:
                found[str(real)] = digest(real)
    return found


def read(path: Path) -> bytes | None:
    """The bytes of a file that is about to change, or None if it is new."""
    if not path.exists():
        return None
    if not path.is_file():
        raise ToolError(f"{name_of(path)} is not a file. Give a file's name.")
    if (found := path.stat()).st_size > MOST_FILE_BYTES:
        raise ToolError(f"{name_of(path)} is over 10 MB, too large to undo. Use a command.")
    if not found.st_mode & 0o222:  # replacing it would succeed
        raise ToolError(f"{name_of(path)} is read-only. Ask the user to make it writable.")
    return path.read_bytes()


def describe(path: Path, before: bytes | None, after: bytes) -> Change:
    """The change, which has yet to be made."""
    return Change(
        str(path),
        "" if before is None else sha256(before).hexdigest(),
        sha256(after).hexdigest(),
        edits.diff(name_of(path), before, after),
        None if before is None else zlib.compress(before, 1),
        new_folders=sum(not each.exists() for each in path.parents),
    )


def apply(change: Change, data: bytes) -> None:
    """Write `data`, provided that the file is still as it was when the change was described."""
    if not _swap(Path(change.path), change.was, data):
        raise ToolError(
            f"{name_of(change.path)} changed meanwhile, so nothing was written. Read it again."
        )


def _swap(path: Path, expected: str, data: bytes | None) -> bool:
    """Replace or remove a file in one move, if it is as expected and no link now leads off."""
    draft = path.with_name(f".react-{os.urandom(4).hex()}.tmp")
    with _writing:
        if path.resolve() != path:
            return False
        try:
            if data is not None:
                _draft(draft, data, like=path)
            if digest(path) != expected:  # last of all, to leave an editor the least time
                return False
            path.unlink() if data is None else draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    if path.suffix == ".py":  # Python would miss an edit of the same size within the same second
        for stale in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
            with suppress(OSError):
                stale.unlink()
    return True


def _draft(draft: Path, data: bytes, like: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if like.exists() else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if like.exists():
        with suppress(OSError, AttributeError):  # not ours to give away, or Windows
            os.chown(draft, like.stat().st_uid, like.stat().st_gid)
        shutil.copystat(like, draft)
        os.utime(draft)


def undo(changes: Sequence[Change]) -> list[str]:
    """Put files back, but never over a later change. Returns a line for each file."""
    return [_undo_file(Path(path), own) for path, own in _by_file(changes).items()]


def _undo_file(path: Path, changes: list[Change]) -> str:
    name = name_of(path)
    try:
        now = digest(path)
        if now == changes[0].was:
            return f"{name} is already as it was."
        # Back through the writes for as long as each starts from what the one before it left.
        first = len(changes)
        while first and changes[first - 1].now == (changes[first].was if changes[first:] else now):
            first -= 1
        if first == len(changes):
            return f"Left {name} as it is: it has changed since."
        change = changes[first]
        if change.was and change.earlier is None:
            return f"Left {name} as it is: its earlier text was not kept."
        if not _swap(path, now, change.earlier and zlib.decompress(change.earlier)):
            return f"Left {name} as it is: it has changed since."
    except OSError as error:
        raise ConfigError(
            f"Cannot put {name} back: {error.strerror}. The turn is kept, so try again."
        ) from error
    with suppress(OSError):
        for made in path.parents[: change.new_folders]:
            made.rmdir()
    if first:
        return f"Put {name} back in part: something else changed it between two writes."
    return f"Put {name} back." if change.was else f"Removed {name}."


def net_diffs(changes: Sequence[Change]) -> list[str]:
    """For each file one diff, or one a write if something else has changed it too."""
    diffs = []
    for path, own in _by_file(changes).items():
        left = [*(change.was for change in own[1:]), digest(Path(path))]
        is_ours_alone = left == [change.now for change in own]
        if not is_ours_alone or (own[0].was and own[0].earlier is None) or len(own) == 1:
            diffs += [change.diff for change in own]
        elif own[0].was != own[-1].now:
            before = own[0].earlier and zlib.decompress(own[0].earlier)
            diffs.append(edits.diff(name_of(path), before, Path(path).read_bytes()))
    return diffs


def _by_file(changes: Iterable[Change]) -> dict[str, list[Change]]:
    """The newest first, so that a new folder is empty by the time its maker is undone."""
    files: dict[str, list[Change]] = {}
    for change in changes:
        files.setdefault(change.path, []).append(change)
    return dict(reversed(files.items()))
