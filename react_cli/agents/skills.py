"""Agent Skills: finding them, a list in the prompt, and a tool to read one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from react_cli.config import project, trust
from react_cli.config.front_matter import read_page
from react_cli.config.trust import Trust
from react_cli.errors import ConfigError, ToolError
from react_cli.files.text import read_text
from react_cli.files.workspace import Rule, refuse_private_key
from react_cli.messages import ToolSpec
from react_cli.wording import counted

_DEEPEST = 4
READ_SKILL = ToolSpec(
    "read_skill",
    "Read a skill's instructions, or one of its files.",
    {
        "type": "object",
        "properties": {"name": {"type": "string"}, "file": {"type": "string", "default": ""}},
        "required": ["name"],
    },
    builtin=True,
)
_HOW = f"If one of these skills fits the task, first call {READ_SKILL.name}, and follow it."
_MOST_DESCRIPTION_CHARS = 1024  # the format's own limit
_MOST_LISTED_FILES = 50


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


def catalogue(skills: Mapping[str, Skill], window: int) -> tuple[str, list[str]]:
    """Names and descriptions, in about a tenth of the window; and what was cut."""
    listed = [skill for skill in skills.values() if skill.is_listed]
    if not listed:
        return "", []
    most = _MOST_DESCRIPTION_CHARS
    while most and sum(len(_entry(skill, most)) for skill in listed) > window * 0.4:
        most = most * 3 // 4
    cut = sum(len(skill.description) > most for skill in listed)
    said = f"The prompt has {counted(cut, 'skill description')} cut to {most:,} characters."
    return "\n".join([_HOW, *(_entry(skill, most) for skill in listed)]), [said] if cut else []


def _entry(skill: Skill, most: int) -> str:
    return f"- {skill.name}: {skill.description[:most]}{'…' * (len(skill.description) > most)}"


def read_skill(skills: Mapping[str, Skill], name: str, file: str, is_typed: bool) -> str:
    """`is_typed` says whether the user named the skill."""
    skill = skills.get(name)
    if skill is None or not (skill.is_listed or is_typed):
        known = ", ".join(each.name for each in skills.values() if each.is_listed)
        raise ToolError(f"There is no skill {name}. The skills are: {known}")
    folder = skill.file.parent
    # A call earlier in this turn may have changed it.
    if not (folder.is_relative_to(project.own_skills()) or trust.check().allows(project.SKILLS)):
        raise ToolError(trust.check().notice or f"The skill {name} is gone.")
    try:
        return _bundled(skill, file) if file else _instructions(skill)
    except (ConfigError, OSError, ValueError) as error:
        raise ToolError(str(error)) from None


def _instructions(skill: Skill) -> str:
    folder, page = skill.file.parent, read_page(skill.file)
    files = (path for path in project.files_in(folder) if path != skill.file)
    names = [path.relative_to(folder).as_posix() for path in islice(files, _MOST_LISTED_FILES + 1)]
    listed = ", ".join(names[:_MOST_LISTED_FILES]) + ", …" * (len(names) > _MOST_LISTED_FILES)
    needs = [f"It needs: {field.value}" for field in page.fields if field.name == "compatibility"]
    where = f"Its paths start from {folder}. {READ_SKILL.name}(name, file) reads these: {listed}"
    return "\n\n".join([page.body or skill.description, *needs, *[where] * bool(names)])


def _bundled(skill: Skill, file: str) -> str:
    folder = skill.file.parent.resolve()
    path = (folder / file).resolve()
    if not path.exists():  # written on a disk that ignores case, it may say FORMS.md for forms.md
        alike = (
            each for each in project.files_in(folder) if str(each).lower() == str(path).lower()
        )
        path = next(alike, path).resolve()
    if not (path.is_relative_to(folder) and path.is_file()):
        raise ToolError(f"The skill {skill.name} has no file {file}. Read the skill for a list.")
    if any(Rule().is_secret(part, "") for part in path.relative_to(folder).parts):
        raise ToolError(f"{file} is likely to hold secrets, so it cannot be read.")
    refuse_private_key(text := read_text(path, limit_mb=5), file)
    return text
