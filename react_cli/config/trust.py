"""Which project folders may run code and steer the agent."""

import json
from pathlib import Path

from react_cli.files import folder, write_private

CHECKOUT = Path(__file__).resolve().parents[2]


def _record(project: Path) -> Path:
    from hashlib import sha256

    # A file a folder, so that two processes never overwrite each other's answers.
    return folder("config") / "trust" / f"{sha256(bytes(project)).hexdigest()[:32]}.json"


def verdict(project: Path) -> bool | None:
    """Whether the user trusts a folder; None if they have not said."""
    project = project.resolve()
    if project in (CHECKOUT, folder("config").resolve()):
        return True
    try:
        return bool(json.loads(_record(project).read_bytes())["trusted"])
    except (OSError, ValueError, KeyError):
        return None


def record(project: Path, trusted: bool) -> None:
    project = project.resolve()
    write_private(_record(project), json.dumps({"folder": str(project), "trusted": trusted}))
