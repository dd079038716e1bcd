"""Confine a command with Linux's Landlock and seccomp, through sandlock."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from react_cli.config import secrets
from react_cli.config.environment import PROJECT_FILE, Environment, config_file
from react_cli.errors import ConfigError, ToolError
from react_cli.files.changes import ENVIRONMENTS, grants_powers
from react_cli.files.storage import folder
from react_cli.messages import Json
from react_cli.tools.processes import spawn
from react_cli.tools.work.python import PROGRAM, interpreter

_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap"]
_SYSTEM += ["/proc", "/sys", "/dev/zero", "/dev/random", "/dev/urandom"]
_OF_A_PYTHON = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_INSTEAD = "Leave out --sandbox and approve each command, or work in a container."


class Sandbox:
    def __init__(self, env: Environment, tool_folders: Iterable[Path]) -> None:
        """Raises ConfigError where commands cannot be confined."""
        if sys.platform != "linux":
            raise ConfigError(f"The sandbox works only on Linux. {_INSTEAD}")
        try:
            import sandlock
        except (ImportError, OSError) as error:
            raise ConfigError(
                f"The sandbox's library does not load ({error}). {_INSTEAD}"
            ) from None
        if sandlock.landlock_abi_version() < sandlock.min_landlock_abi():
            raise ConfigError(f"The sandbox needs Linux 6.12 or later, with Landlock. {_INSTEAD}")
        self._root = Path.cwd().resolve()
        ours = [folder("config").resolve(), folder("data").resolve(), folder("cache").resolve()]
        if Path.home().resolve().is_relative_to(self._root) or self._root in ours:
            raise ConfigError(
                "The sandbox would hold your home folder, or react's. Work in a project's folder."
            )
        self._env, self._tool_folders = env, [each.resolve() for each in tool_folders]
        if grants_powers(".") or self._root in self._tool_folders:
            raise ConfigError("The sandbox would hold only plugins or agents. Work a folder up.")
        self._packages = ours[2] / "environments"
        for each in (*ours, self._packages):  # a folder can be closed only if it is there
            each.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._closed = ["/etc/shadow", str(config_file()), str(ours[1] / "history.db")]
        self._temporary = tempfile.TemporaryDirectory(
            prefix="react-sandbox-", ignore_cleanup_errors=True
        )

    def close(self) -> None:
        self._temporary.cleanup()

    def _variables(self, usual: Mapping[str, str]) -> dict[str, str]:
        """No secret, and nothing from the .env that it may not read."""
        kept = {
            name: value
            for name, value in usual.items()
            if self._env.origin(name) != PROJECT_FILE and not name.startswith("XDG_")
            if not any(secrets.secrets_in([(name, value)]))
        }
        path = os.pathsep.join([str(interpreter(usual).parent), usual.get("PATH", os.defpath)])
        own = dict.fromkeys(("HOME", "TMPDIR"), self._temporary.name)
        return kept | own | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}

    @contextmanager
    def around(self, notes: list[str]) -> Iterator[Json]:
        """The policy for one call. What that does to files that grant powers is then put right."""
        usual = self._env.for_tools()
        python = _parts_of(interpreter(usual))
        # What we would run later, with all of the user's rights.
        code = [*ENVIRONMENTS, *python, *_parts_of(Path(sys.executable)), PROGRAM.parents[2]]
        code += [*self._tool_folders, *usual.get("PATH", "").split(os.pathsep)]
        imports = [*sys.path, *filter(None, usual.get("PYTHONPATH", "").split(os.pathsep))]
        with spawn("react_cli.tools.work.guard_main", usual) as guard:
            if (closed := _ask(guard, [list(map(str, code)), imports])) is None:
                raise ToolError("The folder could not be made safe, so nothing was run.")
            readable = [*_outside_home(_SYSTEM), *python, PROGRAM, self._packages]
            try:
                yield {
                    "fs_readable": [str(each) for each in readable if os.path.exists(each)],
                    "fs_writable": [str(self._root), self._temporary.name, os.devnull],
                    "fs_denied": [*closed, *self._closed],
                    "cwd": str(self._root),
                    # For the command alone: the runner's HOME must not be one that it can write.
                    "env": self._variables(usual),
                    "clean_env": True,
                }
            finally:
                failed = "The files that grant powers could not be checked. Look at them yourself."
                report = _ask(guard, [])
                notes += [failed] if report is None else report


def _ask(guard: "subprocess.Popen[bytes]", message: list[list[str]]) -> list[str] | None:
    assert guard.stdin is not None and guard.stdout is not None
    with suppress(OSError, ValueError):
        guard.stdin.write(json.dumps(message).encode() + b"\n")
        guard.stdin.flush()
        return list(json.loads(guard.stdout.readline()))
    return None


def _parts_of(python: Path) -> list[Path]:
    """Of its environment and of the Python that it was made from, but no link that leads off."""
    prefixes = python.parent.parent.resolve(), python.resolve().parent.parent
    parts = (prefix / name for prefix in prefixes for name in _OF_A_PYTHON)
    return [part for part in dict.fromkeys(parts) if part.parent in part.resolve().parents]


def _outside_home(paths: Iterable[str]) -> Iterator[Path]:
    """Where one of these holds the home folder, as /usr/home/ann or /opt/ann: the rest of it."""
    home = Path.home().resolve()
    for path in map(Path, paths):
        if path.resolve() in home.parents:
            yield from _outside_home(map(str, path.iterdir()))
        elif not path.resolve().is_relative_to(home):
            yield path
