"""A plugin's inline dependencies (PEP 723), installed into an environment of their own."""

import re
import site
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files.storage import fingerprint, folder

_BLOCK = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?# /// script\r?\n((?:#.*\n)*?)# ///\r?$")


def declared(path: str) -> list[str]:
    try:
        block = _BLOCK.search(Path(path).read_bytes())
        if block is None:
            return []
        import tomllib

        table = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1].decode()))
        requirements = sorted(map(str, table.get("dependencies", [])))
    except (OSError, ValueError, TypeError) as error:
        raise ToolError(f"cannot read its inline dependencies: {error}") from error
    if any(requirement.lstrip().startswith("-") for requirement in requirements):
        raise ToolError("its inline dependencies may name only packages, not pip's options")
    return requirements


def interpreter(
    requirements: list[str], env: Mapping[str, str], consent: Callable[[], bool]
) -> str:
    """A Python that has the requirements. The first use asks for `consent` and installs them."""
    if not requirements:
        return sys.executable
    name = fingerprint(repr((requirements, sys.prefix, sys.version)))
    home = folder("cache") / "environments" / name
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (home / "ready").exists():
        if not consent():
            raise ToolError(
                f"it needs {', '.join(requirements)}. Allow that in a terminal, or with --yes"
            )
        _install(home, python, requirements, env)
    return str(python)


def _install(home: Path, python: Path, requirements: list[str], env: Mapping[str, str]) -> None:
    import venv

    from filelock import FileLock

    with FileLock(f"{home}.lock"):
        if (home / "ready").exists():
            return
        venv.create(home, clear=True, symlinks=sys.platform != "win32")
        for command in (["ensurepip"], ["pip", "install", "--quiet", "--no-input", *requirements]):
            done = subprocess.run(
                [python, "-P", "-m", *command], env=env, input=b"", capture_output=True
            )
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise ToolError(f"installing {', '.join(requirements)} failed: {reason}")
        # Our own packages come after its own, for the worker's use of pydantic.
        packages = next(home.glob("[Ll]ib/**/site-packages"))
        (packages / "react.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
        (home / "ready").touch()
