"""Which of a project's files may run code and steer the agent: those that the user has seen."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from react_cli.config import project
from react_cli.errors import ConfigError
from react_cli.files.storage import fingerprint, folder, write_private
from react_cli.wording import listed

_MOST_NAMED = 12


@dataclass(frozen=True)
class Trust:
    """A project as it is now, beside what the user said of it."""

    folder: Path
    answer: bool | None  # None if they have not been asked
    places: dict[str, list[Path]]  # where each part is
    seen: dict[str, str] = field(default_factory=dict)  # each file's digest, when they said yes
    contents: dict[str, dict[str, str]] = field(default_factory=dict)  # and now, by part

    def changed(self, *parts: str) -> list[str]:
        """The files that are new or different, in these parts or in any."""
        files = (self.contents.get(part, {}) for part in parts or project.PARTS)
        return sorted({n for each in files for n, now in each.items() if self.seen.get(n) != now})

    def allows(self, part: str) -> bool:
        return bool(self.answer) and not self.changed(part)

    def usable(self, part: str) -> list[Path]:
        return self.places[part] if self.places[part] and self.allows(part) else []

    def skipped(self, variables: Sequence[str] = ()) -> list[str]:
        """What goes unused. Some of an untrusted .env is used, so its `variables` are named."""
        items = [
            from_here(place)
            for part, places in self.places.items()
            if part != ".env" and not self.allows(part)
            for place in places
            if project.has(part, place)
        ]
        if variables:
            items.append(f"{listed(variables, _MOST_NAMED)} in {from_here(project.env_file())}")
        return items

    @property
    def reason(self) -> str:
        if not self.answer:
            return "this folder is not trusted"
        changed = listed(self.changed(), _MOST_NAMED)
        return f"new or changed since you trusted this folder: {changed}"

    def skipping(self, variables: Sequence[str] = ()) -> str:
        """One line for the user, or "" when nothing is skipped."""
        if not (items := ", ".join(self.skipped(variables))):
            return ""
        return f"Skipping {items} ({self.reason}). To use them, run `react tools trust`."

    @property
    def notice(self) -> str:
        return self.skipping()


def check() -> Trust:
    """The project's trust, from the files as they are at this moment."""
    root, places = project.root(), project.places()
    answer, seen = _recorded(root)
    is_own = root == folder("config").resolve() or (answer is not False and _runs_from(root))
    if is_own and all(path == root / part for part in places for path in places[part]):
        return Trust(root, True, places)
    return Trust(root, answer, places, seen, project.in_force() if answer else {})


def record(start: Path, trusted: bool, contents: dict[str, dict[str, str]] | None = None) -> None:
    """Note the user's answer, about `contents` or else about the files as they are now."""
    root, files = project.root(start), {}
    if trusted:
        files = _recorded(root)[1]  # those that they saw from other folders of the project
        views = {start.resolve(), Path.cwd().resolve()} if root == project.root() else {start}
        for found in [contents] if contents else map(project.contents, views):
            files |= {name: digest for part in found.values() for name, digest in part.items()}
    _write(root, trusted, files)


@contextmanager
def own_change(path: Path) -> Iterator[None]:
    """Around our own writing of a file, so that it does not count as changed."""
    before = check()
    yield
    path = path.parent.resolve() / path.name
    if (name := _name(before, path)) in check().changed() and name not in before.changed():
        own_files([path], before)


def own_files(paths: Sequence[Path], before: Trust) -> None:
    """Trust these files, which we wrote, and no others that were not trusted `before`."""
    now = check()
    if now.answer and not now.contents:  # the folder needs no record
        return
    # A new tools.d makes a project of a folder that was part of another.
    seen = {_name(now, before.folder / name): digest for name, digest in before.seen.items()}
    ours = {_name(now, path): project.digest(path) for path in paths}
    if ours:
        _write(now.folder, True, now.seen | seen | ours)


def _name(trust: Trust, path: Path) -> str:
    return project.name_in(trust.folder, path)


def from_here(path: Path) -> str:
    """A path of the project as the user would type it."""
    return f"./{Path(os.path.relpath(path)).as_posix()}".replace("./../", "../", 1)


def _runs_from(root: Path) -> bool:
    """Whether this is our own repository, and its code is what runs: then a pull runs anyway.

    A copy that was installed from it does not count, nor a project that carries our package.
    """
    with suppress(OSError):
        is_home = root == Path(__file__).resolve().parents[2]
        return is_home and b'name = "react-cli"' in (root / "pyproject.toml").read_bytes()
    return False


def _record_file(root: Path) -> Path:
    # A file a folder, so that two processes never overwrite each other's answers.
    return folder("config") / "trust" / f"{fingerprint(str(root))}.json"


def _recorded(root: Path) -> tuple[bool | None, dict[str, str]]:
    try:
        noted = json.loads(_record_file(root).read_bytes())
        return noted["trusted"] is True, dict(noted.get("files", {}))
    except (OSError, ValueError, LookupError, TypeError):
        return None, {}


def _write(root: Path, trusted: bool, files: dict[str, str]) -> None:
    path = _record_file(root)
    try:
        write_private(path, json.dumps({"folder": str(root), "trusted": trusted, "files": files}))
    except OSError as error:
        raise ConfigError(
            f"Cannot keep the answer in {path.parent}: {error.strerror}. "
            "Set REACT_HOME to a folder that you can write to."
        ) from error
