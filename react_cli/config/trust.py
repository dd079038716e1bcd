"""Which project folders may run code and steer the agent."""

import json
from pathlib import Path

from react_cli.files.storage import fingerprint, folder, write_private


def _is_running_checkout(project: Path) -> bool:
    """Whether our own code runs from this folder, or was installed from it."""
    home = Path(__file__).resolve().parents[2]
    origins = home.glob("react_cli-*.dist-info/direct_url.json")
    return (project / "react_cli").is_dir() and (
        project == home
        or any(json.loads(o.read_bytes())["url"] == project.as_uri() for o in origins)
    )


def _record(project: Path) -> Path:
    # A file a folder, so that two processes never overwrite each other's answers.
    return folder("config") / "trust" / f"{fingerprint(str(project))}.json"


def is_trusted(project: Path) -> bool | None:
    """Whether the user trusts a folder; None if they have not said."""
    project = project.resolve()
    if project == folder("config").resolve() or _is_running_checkout(project):
        return True
    try:
        return bool(json.loads(_record(project).read_bytes())["trusted"])
    except (OSError, ValueError, KeyError):
        return None


def record(project: Path, trusted: bool) -> None:
    project = project.resolve()
    write_private(_record(project), json.dumps({"folder": str(project), "trusted": trusted}))
