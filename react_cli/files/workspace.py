"""Which files a tool may touch: the one rule, for reading, writing and searching."""

import os
import re
import subprocess
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files.storage import folder
from react_cli.wording import listed

_SECRET_NAME = re.compile(
    r"\.env(?!\.(?:example|sample|template)$)(?:rc|[._-].*)?|.*\.env"
    r"|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(?:\.backup)?)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|\.?mcp\.json|kubeconfig|\..*history|\..*[._-]token"
    r"|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg|boto|dockercfg)"
    r"|\.?(?:(?:.*[._-])?(?:credentials|secrets?|token)|auth|service.account.*|client.secret.*)"
    r"\.(?:json|ya?ml|toml|ini|pickle)|\.?(?:credentials|token)|\.secrets?"
    r"|\.(?:ssh|aws|gnupg|kube|docker|git|azure)",
    re.IGNORECASE,
)
# Between the label and the key there may be a line break in any spelling, or a table's padding.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\"',|>#*\\]|\\[rn]){0,200}"
    r"(?:[\w+/]{16}|Proc-Type:|Version:|Comment:)"
)
INSTALLED = {"node_modules", "site-packages"}
# These hold nothing that the user wrote, so passing over them is not worth a note.
_MACHINERY = {".git", "__pycache__", ".DS_Store", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_MOST_ENTRIES = 200_000
_MOST_NAMED = 5
_OUTSIDE, _SECRET, _HIDDEN = "outside the working folder", "likely to hold secrets", "hidden"
_WAY_IN = {
    _OUTSIDE: "The user can attach it with @, or work in a folder that holds it.",
    _SECRET: "Ask the user for what you need from it.",
    _HIDDEN: "It opens if the user gives its path in their question.",
}


class Skipped:
    """What was passed over, and why."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, why: str, name: str) -> None:
        self._names[why].append(name)

    def notes(self) -> list[str]:
        groups = [
            f"{len(names):,} {why} ({listed(names, _MOST_NAMED)})"
            for why, names in self._names.items()
        ]
        return [f"Passed over: {'; '.join(groups)}."] if groups else []


def resolve(path: str, typed: Sequence[str] = ()) -> Path:
    """The file or folder to read. `typed` holds the arguments that the user typed themselves."""
    real = _admit(path, typed, "read")
    if not (real.is_file() or real.is_dir()):
        near = listing(real.parent if real.parent.is_dir() else Path.cwd().resolve(), 30)
        raise ToolError(f"There is no file {path}. That folder holds: {near}")
    return real


def resolve_for_writing(path: str, typed: Sequence[str] = ()) -> Path:
    """The file to write, which need not exist, nor its folder."""
    real = _admit(path, typed, "written")
    if real.exists() and not real.is_file():
        raise ToolError(f"{path} is not a file. Give a file's name.")
    return real


def refuse_private_key(text: str, name: str) -> None:
    if "PRIVATE KEY" in text and _PRIVATE_KEY.search(text):
        raise ToolError(f"{name} holds a private key, so it cannot be read.")


def listing(directory: Path, most: int) -> str:
    """The names in a folder, less those of secrets."""
    shown = [path for path in sorted(directory.iterdir()) if not _SECRET_NAME.fullmatch(path.name)]
    return listed([path.name + "/" * path.is_dir() for path in shown], most) or "nothing"


def walk(top: Path | None = None, skipped: Skipped | None = None) -> Iterator[str]:
    """The open files below `top`, shallowest first, by their paths from the working folder."""
    rule, skipped, seen = Rule(), skipped or Skipped(), 0
    start = (top or rule.root).relative_to(rule.root).as_posix()
    if top and top.is_file():
        yield start
        return
    folders = deque(["" if start == "." else f"{start}/"])
    named = folders[0]
    while folders:
        parent = folders.popleft()
        try:
            with os.scandir(rule.root / parent) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError:
            skipped.add("unreadable", parent)
            continue
        if (seen := seen + len(entries)) > _MOST_ENTRIES:
            raise ToolError(f"This folder holds over {_MOST_ENTRIES:,} files. Use a smaller one.")
        for entry in entries:
            path, is_folder = parent + entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name in _MACHINERY:
                continue
            if why := rule.why_skipped(entry, path, named):
                skipped.add(why, (path if path.isprintable() else ascii(path)) + "/" * is_folder)
            elif is_folder:
                folders.append(f"{path}/")
            else:
                yield path


def _admit(path: str, typed: Sequence[str], verb: str) -> Path:
    rule = Rule()
    try:
        given = Path(path.strip()).expanduser()
        real = (rule.root / given).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise ToolError(f"{path!r} is not a usable path ({error}).") from None
    why = _SECRET if _SECRET_NAME.fullmatch(given.name) else rule.why_closed(real)
    # Naming a link is not naming the hidden file that it leads to.
    is_named = path in typed and any(part[0] == "." and part in real.parts for part in given.parts)
    if why and not (why == _HIDDEN and is_named):
        raise ToolError(f"{path} is {why}, so it cannot be {verb}. {_WAY_IN[why]}")
    return real


class Rule:
    def __init__(self) -> None:
        self.root = Path.cwd().resolve()
        data = folder("data").resolve()
        ours = [folder("config").resolve(), data, folder("cache").resolve()]
        ours += [data / name for name in ("history.db", "history.db-wal", "prompts.txt")]
        self.ours = {
            path.relative_to(self.root).as_posix() for path in ours if self.root in path.parents
        }

    def why_closed(self, real: Path) -> str | None:
        if not real.is_relative_to(self.root):
            return _OUTSIDE
        if self.is_in_a_secret(real):
            return _SECRET
        path = real.relative_to(self.root)
        return _HIDDEN if path.parts and self.is_hidden(path.as_posix()) else None

    def is_in_a_secret(self, real: Path) -> bool:
        """Whether it is one, or lies in one, below the working folder."""
        inside = (each for each in (real, *real.parents) if self.root in each.parents)
        return any(self.is_secret(p.name, p.relative_to(self.root).as_posix()) for p in inside)

    def why_skipped(self, entry: os.DirEntry[str], path: str, named: str) -> str | None:
        """For an entry of a folder that is open, at or below the folder `named`."""
        if self.is_secret(entry.name, path):
            return _SECRET
        if self.is_hidden(path, named):
            return _HIDDEN
        if not entry.name.isprintable():
            return "oddly named"
        if entry.is_dir(follow_symlinks=False):
            return "of installed code" if entry.name in INSTALLED else None
        if entry.is_symlink():
            real = Path(os.path.realpath(entry))
            return self.why_closed(real) or (None if os.path.isfile(real) else "linked to no file")
        return None if entry.is_file() else "not text"

    def is_secret(self, name: str, path: str) -> bool:
        return path in self.ours or _SECRET_NAME.fullmatch(name) is not None

    def is_hidden(self, path: str, named: str = "") -> bool:
        return "/." in f"/{path.removeprefix(named)}" and path not in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        """The hidden files that git tracks, and the folders that lead to them."""
        # A repository's own settings could name a program to run as its monitor.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", ".*", "*/.*"]
        try:
            done = subprocess.run(
                command, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
            )
        except (OSError, subprocess.TimeoutExpired):
            return set()
        files = [Path(name) for name in os.fsdecode(done.stdout).split("\0") if name]
        return {each.as_posix() for file in files for each in (file, *file.parents)}
