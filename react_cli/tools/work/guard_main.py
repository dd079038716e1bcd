"""The program that notes the files that grant powers before sandboxed code runs, and restores them.

Landlock cannot make part of a writable folder read-only. This is a process of its own, so that it
does its work even if we are killed.
"""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import iter_modules

from react_cli.config.secrets import secrets_in
from react_cli.files.changes import MOST_FILE_BYTES, POWERS, locate, name_of
from react_cli.files.workspace import INSTALLED, Rule
from react_cli.wording import listed

_GUARDED = POWERS | {".envrc", ".husky", ".pre-commit-config.yaml"}
# What git writes as it works. Nothing runs because of it, and putting it back would lose a stash.
_GIT_DATA = re.compile(
    r"/\.git/(?:(?:modules|worktrees)/[^/]+/)?(?:(?:objects|refs|logs|reftable|lfs|rr-cache)(?:/.*)?"
    r"|[A-Z_]+|index|packed-refs|shallow|sharedindex\.\w+|info/refs|[\w.-]+\.(?:lock|pid|log))$"
)
_KEPT_BYTES = 30_000_000
_ORPHANED_SECONDS = 1  # by when the command's own watchdog has ended it
_MOST_NAMED = 8


def main() -> None:
    guard = Guard(*json.loads(sys.stdin.readline()))
    with suppress(OSError):
        print(json.dumps(guard.closed), flush=True)
    if not sys.stdin.readline():
        time.sleep(_ORPHANED_SECONDS)
    print(json.dumps(guard.restore()), flush=True)


class Guard:
    def __init__(self, also: Iterable[str], import_path: list[str]) -> None:
        """`also` names files and folders to guard, besides those that their names give away."""
        self._rule, self._root = Rule(), str(Path.cwd().resolve())
        given = [*also, *_read_by_git()]
        self._also = {str(form(path)) for path in given for form in (os.path.abspath, locate)}
        self._import_path = {os.path.realpath(each) for each in import_path}
        self._modules = self._modules_to_shadow()
        self._secrets: set[str] = set()
        self._aside: Path | None = None
        self._before = dict(self._scan())
        links = (path for path, found in self._before.items() if stat.S_ISLNK(found.st_mode))
        targets = {os.path.realpath(link) for link in links} - self._before.keys()
        if inside := {path for path in targets if path.startswith(self._root + os.sep)}:
            self._also |= inside
            self._before = dict(self._scan())
        self._kept = dict(self._read())
        self.closed = sorted(self._secrets | set(filter(self._holds_a_password, self._kept)))

    def _modules_to_shadow(self) -> set[str]:
        """Where the project is on our import path, a new json.py there would run as ours."""
        own = {each for each in self._import_path if Path(each).is_relative_to(self._root)}
        if not own:
            return set()
        source = [each for each in own if "site-packages" not in each]
        known, present = ({m.name for m in iter_modules(p)} for p in (self._import_path, source))
        return (known | sys.stdlib_module_names) - present | {"sitecustomize", "usercustomize"}

    def _shadows(self, parent: str, name: str) -> bool:
        if parent not in self._import_path or name.partition(".")[0] not in self._modules:
            return False
        return name.endswith((".py", ".pyc", ".so")) or any(Path(parent, name).glob("__init__.*"))

    def _scan(self, unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
        folders = [(self._root, False, False)]
        while folders:
            parent, is_guarded, is_foreign = folders.pop()
            if unlock and not os.access(parent, os.R_OK | os.X_OK | os.W_OK * is_guarded):
                with suppress(OSError):  # or a change could be hidden behind it
                    os.chmod(parent, os.stat(parent).st_mode | stat.S_IRWXU)
            with suppress(OSError), os.scandir(parent) as entries:
                for entry in entries:
                    name, path = entry.name, entry.path
                    is_named = name.casefold() in _GUARDED or path in self._also
                    is_named = is_named or self._shadows(parent, name)
                    if is_guarded or is_named:
                        with suppress(FileNotFoundError):
                            yield path, entry.stat(follow_symlinks=False)
                    # Installed code has its own .pem files, and git needs its folder.
                    foreign = is_foreign or name in INSTALLED or name == ".git"
                    if not foreign and self._rule.is_secret(name, path[len(self._root) + 1 :]):
                        self._secrets |= {path, os.path.realpath(path)}
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((path, is_guarded or is_named, foreign))

    def _read(self) -> Iterator[tuple[str, bytes]]:
        """As much as there is room for: an environment or a repository may be huge."""

        def rank(path: str) -> tuple[bool, int]:
            return "/site-packages/" in path or "/objects/" in path, path.count("/")

        room = _KEPT_BYTES
        for path in sorted(self._before, key=rank):
            found = self._before[path]
            with suppress(OSError):
                if stat.S_ISLNK(found.st_mode):
                    yield path, _content(path, found)
                elif stat.S_ISREG(found.st_mode) and found.st_size <= min(room, MOST_FILE_BYTES):
                    room -= max(found.st_size, 4096)
                    yield path, _content(path, found)

    def _holds_a_password(self, path: str) -> bool:
        if not path.endswith("/.git/config"):
            return False
        text = self._kept[path].decode(errors="replace")
        has_a_token = re.search(r"(?i)extraheader|://\w{30,}@", text)
        return bool(has_a_token) or any(secrets_in([("", text)]))

    def restore(self) -> list[str]:
        """Move aside whatever is new or changed, put back what was kept, and say so."""
        heads = [path for path in self._before if path.endswith("/.git/HEAD")]
        wrecked = tuple(head.removesuffix("HEAD") for head in heads if not os.path.exists(head))
        changed, lost = [], []
        for path, found in sorted(self._scan(unlock=True)):
            if not _GIT_DATA.search(path) and os.path.lexists(path) and self._differs(path, found):
                changed.append(path)
                try:
                    self._move_aside(path)
                except OSError:
                    lost.append(path)
        for path in sorted(self._before):
            is_ours_to_mend = path.startswith(wrecked) or not _GIT_DATA.search(path)
            if is_ours_to_mend and not os.path.lexists(path):
                changed.append(path)
                try:
                    self._put_back(path)
                except (OSError, KeyError):
                    lost.append(path)
        notes = []
        if changed:
            kept = f" What it wrote is in {self._aside}." if self._aside else ""
            notes.append(f"Sandboxed code may not change {_named(changed)}: that was undone.{kept}")
        if lost:
            notes.append(f"Could not restore {_named(lost)}. Reinstall or check them yourself.")
        return notes

    def _differs(self, path: str, now: os.stat_result) -> bool:
        before = self._before.get(path)
        if before is None or stat.S_IFMT(before.st_mode) != stat.S_IFMT(now.st_mode):
            return True
        if stat.S_ISDIR(now.st_mode):
            return False
        if (before.st_ino, before.st_ctime_ns) == (now.st_ino, now.st_ctime_ns):
            return False  # no program can set that time
        if (before.st_mode, before.st_size) != (now.st_mode, now.st_size):
            return True
        with suppress(OSError):
            return _content(path, now) != self._kept.get(path)
        return True

    def _move_aside(self, path: str) -> None:
        """Never delete: it may be the user's own edit, made while the command ran."""
        self._aside = self._aside or Path(tempfile.mkdtemp(prefix="react-set-aside-"))
        with suppress(OSError):
            os.chmod(parent := os.path.dirname(path), os.stat(parent).st_mode | stat.S_IRWXU)
        # A flat name, since a link that was moved there must not lead a later move elsewhere.
        target = self._aside / f"{len(os.listdir(self._aside))}-{os.path.basename(path)[:200]}"
        try:
            shutil.move(path, target)
        except shutil.Error:  # it holds what cannot be copied, such as a pipe
            shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)

    def _put_back(self, path: str) -> None:
        for parent in reversed(Path(path).parents):
            if parent.is_symlink() or parent.is_file():
                self._move_aside(str(parent))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        mode = self._before[path].st_mode
        if stat.S_ISLNK(mode):
            os.symlink(self._kept[path], os.fsencode(path))
            return
        os.mkdir(path) if stat.S_ISDIR(mode) else Path(path).write_bytes(self._kept[path])
        os.chmod(path, stat.S_IMODE(mode))


def _content(path: str, found: os.stat_result) -> bytes:
    return (
        os.fsencode(os.readlink(path)) if stat.S_ISLNK(found.st_mode) else Path(path).read_bytes()
    )


def _read_by_git() -> list[str]:
    """Its hooks and settings may be kept anywhere."""
    found = ""
    for command in ("rev-parse --git-dir --git-path hooks", "config --list --show-origin"):
        with suppress(OSError, subprocess.SubprocessError):
            git = ["git", "-c", "core.quotePath=false", *command.split()]
            found += os.fsdecode(
                subprocess.run(git, input=b"", capture_output=True, timeout=9).stdout
            )
    return [line.removeprefix("file:").partition("\t")[0] for line in found.splitlines()]


def _named(paths: list[str]) -> str:
    """A folder stands for what is in it."""
    every = set(paths)
    names = [name_of(path) for path in sorted(every) if os.path.dirname(path) not in every]
    return listed(names, _MOST_NAMED)
