"""Which of a project's files may run code and steer the agent: those that the user has seen."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from react_cli.config import project
from react_cli.errors import ConfigError
from react_cli.files.storage import fingerprint, folder, write_private

_MOST_NAMED = 12


@dataclass(frozen=True)
class Trust:
    """A project as it is now, beside what the user said of it."""

    folder: Path
    answer: bool | None  # None if they have not been asked
    seen: dict[str, str] = field(default_factory=dict)  # each file's digest, when they said yes
    contents: dict[str, dict[str, str]] = field(default_factory=dict)  # and now, by part

    def changed(self, *parts: str) -> list[str]:
        """The files that are new or different, in these parts or in any."""
        files = (self.contents.get(part, {}) for part in parts or project.PARTS)
        return sorted({n for each in files for n, now in each.items() if self.seen.get(n) != now})

    def allows(self, part: str) -> bool:
        return bool(self.answer) and not self.changed(part)

    def skipped(self, variables: Sequence[str] = ()) -> list[str]:
        """What goes unused. Some of an untrusted .env is used, so its `variables` are named."""
        parts = [p for p in project.PARTS if p != ".env" and not self.allows(p)]
        items = [f"./{part}" for part in parts if project.has(self.folder, part)]
        return [*items, f"{_listed(variables)} in ./.env"] if variables else items

    @property
    def reason(self) -> str:
        if not self.answer:
            return "this folder is not trusted"
        return f"new or changed since you trusted this folder: {_listed(self.changed())}"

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
    root = project.root()
    if root == folder("config").resolve():
        return Trust(root, True)
    answer, seen = _recorded(root)
    if answer is not False and _runs_from(root):
        return Trust(root, True)
    return Trust(root, answer, seen, project.contents(root) if answer else {})


def record(root: Path, trusted: bool, contents: dict[str, dict[str, str]] | None = None) -> None:
    """Note the user's answer, about `contents` or else about the files as they are now."""
    root = root.resolve()
    parts = (contents or project.contents(root)).values() if trusted else ()
    _write(root, trusted, {name: digest for part in parts for name, digest in part.items()})


@contextmanager
def own_change(path: Path) -> Iterator[None]:
    """Around our own writing of a file, so that it does not count as changed."""
    before = check()
    yield
    name = project.name_in(before.folder, path.parent.resolve() / path.name)
    if name in check().changed() and name not in before.changed():
        _write(before.folder, True, before.seen | {name: project.digest(path)})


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


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
