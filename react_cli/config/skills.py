"""Skills in the Agent Skills format: folders with a SKILL.md, the user's and the project's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from react_cli.config import project
from react_cli.config.front_matter import read_page
from react_cli.config.trust import Trust
from react_cli.errors import ConfigError

_DEEPEST = 4


class Skill(NamedTuple):
    name: str
    description: str
    file: Path
    is_listed: bool  # or else the model may read it only once the user has named it
    remark: str = ""  # on what is irregular, but does no harm


def find_skills(now: Trust) -> tuple[dict[str, Skill], list[str]]:
    """The skills by name, a nearer one in place of a farther; and what was set aside."""
    skills: dict[str, Skill] = {}
    problems = []
    for top in (project.own_skills(), *now.usable(project.SKILLS)):
        for file in _skill_files(top, _DEEPEST):
            try:
                skill = _read(file)
            except ConfigError as error:
                problems.append(f"Skipping the skill {file.parent.name}. {error}")
                continue
            if other := skills.get(skill.name):
                skill = skill._replace(remark=f"in place of {other.file}")
            skills[skill.name] = skill
    return dict(sorted(skills.items())), problems


def _skill_files(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):
        entries = sorted(folder.iterdir())
        if own := [path for path in entries if path.name.lower() == "skill.md" and path.is_file()]:
            yield own[0]
            return
        for path in entries if depth else ():
            if path.name[0] != "." and path.name != "node_modules" and path.is_dir():
                yield from _skill_files(path, depth - 1)


def _read(file: Path) -> Skill:
    """As leniently as the format advises: only the description is a must."""
    fields = {field.name: field.value for field in read_page(file).fields}
    name, description = (
        " ".join(text.split()) if isinstance(text := fields.get(key), str) else ""
        for key in ("name", "description")
    )
    if not description:
        raise ConfigError(f"{file} has no description. Put one at its top, between lines of ---.")
    is_listed = fields.get("disable-model-invocation") not in (True, "true")
    remark = "" if name in ("", file.parent.name) else "its folder has another name"
    return Skill(name or file.parent.name, description, file, is_listed, remark)
