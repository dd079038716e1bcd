"""Inline dependencies (PEP 723), installed into an environment of their own."""

import os
import re
import site
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from react_cli.errors import ToolError
from react_cli.files.storage import fingerprint, folder

_PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_BLOCK = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?# /// script\r?\n((?:#.*\n)*?)# ///\r?$")


def declared(path: str) -> list[str]:
    try:
        return inline(Path(path).read_bytes())
    except OSError as error:
        raise ToolError(f"cannot read its inline dependencies: {error}") from error


def inline(source: bytes) -> list[str]:
    if (block := _BLOCK.search(source)) is None:
        return []
    import tomllib

    try:
        table = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1].decode()))
    except ValueError as error:
        raise ToolError(f"cannot read its inline dependencies: {error}") from error
    requirements = table.get("dependencies", [])
    if not (isinstance(requirements, list) and all(isinstance(each, str) for each in requirements)):
        raise ToolError('its inline dependencies must be a list, as in dependencies = ["requests"]')
    if any(requirement.lstrip().startswith("-") for requirement in requirements):
        raise ToolError("its inline dependencies may name only packages, not pip's options")
    return sorted(requirements)


def interpreter(
    requirements: list[str], env: Mapping[str, str], consent: Callable[[], bool]
) -> str:
    """A Python that has the requirements. The first use asks for `consent` and installs them."""
    if not requirements:
        return sys.executable
    if not (is_installed(requirements) or consent()):
        raise ToolError(
            f"it needs {', '.join(requirements)}. Allow that in a terminal, or with --yes"
        )
    return str(_install(requirements, env, sys.executable) / _PYTHON)


def packages(requirements: list[str], env: Mapping[str, str], base: str) -> str:
    """A folder that holds the requirements, built for the Python `base`. It asks nobody."""
    return str(_site(_install(requirements, env, base)))


def is_installed(requirements: list[str], base: str = sys.executable) -> bool:
    return (_home(requirements, base) / "ready").exists()


def _home(requirements: list[str], base: str) -> Path:
    name = fingerprint(repr((requirements, base, os.path.realpath(base), sys.version)))
    return folder("cache").resolve() / "environments" / name


def _site(home: Path) -> Path:
    return next(home.glob("[Ll]ib/**/site-packages"))


def _install(requirements: list[str], env: Mapping[str, str], base: str) -> Path:
    home = _home(requirements, base)
    if is_installed(requirements, base):
        return home
    from filelock import FileLock

    try:
        with FileLock(f"{home}.lock"):
            if not is_installed(requirements, base):  # another process may have been quicker
                _build(home, requirements, env, base)
    except OSError as error:
        raise ToolError(f"installing {', '.join(requirements)} failed: {error}") from error
    return home


def _build(home: Path, requirements: list[str], env: Mapping[str, str], base: str) -> None:
    pip = [str(home / _PYTHON), "-m", "pip", "install", "--quiet", "--no-input", *requirements]
    for command in ([base, "-m", "venv", "--clear", str(home)], pip):
        # Not in the working folder, where a pip.py or a package's namesake may lie in wait.
        done = subprocess.run(command, env=env, cwd=home.parent, input=b"", capture_output=True)
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace")
            raise OSError(said.strip().rpartition("\n")[2])
    if base == sys.executable:  # ours come after its own, for the worker's use of pydantic
        ours = "\n".join(site.getsitepackages())
        (_site(home) / "react.pth").write_text(ours, encoding="utf-8")
    (home / "ready").touch()
