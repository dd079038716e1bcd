"""Saved agents: instructions and options under a name, in `agents.d/NAME.md`."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from react_cli.config import project, trust
from react_cli.config.front_matter import Field, read_page
from react_cli.config.settings import Settings, read_setting, split_list
from react_cli.errors import ConfigError
from react_cli.files.storage import folder
from react_cli.messages import ToolSpec
from react_cli.tools.rules import Rule

NAME = re.compile(r"[A-Za-z][\w-]{0,63}", re.ASCII)  # as any provider takes for a tool's
NO_AGENT = "none"
_TASK = {"type": "string", "description": "All that it needs to know: it sees nothing else."}
_SETTINGS = ("model", "protocol", "max_steps", "temperature", "tool_timeout")
_KINDS: dict[str, tuple[type, str]] = {
    "description": (str, "text"),
    **dict.fromkeys(("tools", "allow", "deny"), (list, "a list of text, as in [a, b]")),
    **dict.fromkeys(("sandbox", "strict"), (bool, "true or false")),
    "options": (dict, "names and values, as in {top_p: 0.9}"),
}


@dataclass(frozen=True)
class SavedAgent:
    file: Path
    instructions: str
    fields: dict[str, Any]
    lines: dict[str, int]

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def description(self) -> str:
        return " ".join(self.fields.get("description", "").split())

    @property
    def as_tool(self) -> ToolSpec:
        about = self.description or f"Give a task to the agent {self.name}."
        parameters = {"type": "object", "properties": {"task": _TASK}, "required": ["task"]}
        return ToolSpec(self.name, about, parameters, alone=True)  # it may write

    def where(self, field: str) -> str:
        return f"{self.file}, line {self.lines[field]}"

    def applied_to(self, settings: Settings, given: Collection[str] = ()) -> Settings:
        """All but its model. An option that was `given` wins, and rules add up."""
        own = self.fields
        return replace(
            settings,
            **{name: own[name] for name in (own.keys() & _SETTINGS) - {"model", *given}},
            agent=self.name,
            role=self.instructions,
            allow=(*settings.allow, *own.get("allow", ())),
            deny=(*settings.deny, *own.get("deny", ())),
            sandbox=settings.sandbox or own.get("sandbox", False),
            strict=settings.strict or own.get("strict", False),
            options=own.get("options", {}) | settings.options,
        )


def own_agents() -> Path:
    return folder("config") / project.AGENTS


def agent_files(now: trust.Trust) -> dict[str, Path]:
    """By name, a nearer one in place of a farther."""
    folders = (own_agents(), *now.usable(project.AGENTS))
    files = (file for each in folders for file in each.glob("[!._]*.md") if file.is_file())
    return dict(sorted({file.stem: file for file in files if file.stem != "README"}.items()))


def load_agent(name: str | None) -> SavedAgent | None:
    if not name or name == NO_AGENT:
        return None
    now, name = trust.check(), name.removesuffix(".md")
    files = agent_files(now)
    is_projects = any((each / f"{name}.md").is_file() for each in now.places[project.AGENTS])
    # In a trusted folder, the user's own of that name must not stand in for one that has changed.
    if is_projects and not now.allows(project.AGENTS) and (now.answer or name not in files):
        raise ConfigError(
            f"The agent {name} is not loaded ({now.reason}). To use it, run `react tools trust`."
        )
    if name not in files:
        known = f"The agents are: {', '.join(files)}." if files else "There are none yet."
        raise ConfigError(f"There is no agent {name}. {known} `react agents new NAME` writes one.")
    return read_agent(files[name])


def read_agent(file: Path) -> SavedAgent:
    if not NAME.fullmatch(file.stem) or file.stem == NO_AGENT:
        raise ConfigError(f"{file} needs another name, of letters, digits, - and _. Rename it.")
    page, values, lines = read_page(file), {}, {}
    for field in page.fields:
        label = f"{file}, line {field.line}: {field.name}"
        if field.name in lines:
            raise ConfigError(f"{label} is given twice. Keep one.")
        if field.name not in (known := (*_KINDS, *_SETTINGS)):
            near = difflib.get_close_matches(field.name, known, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"The fields are: {', '.join(known)}."
            raise ConfigError(f"{label} is not a field of an agent. {advice}")
        lines[field.name] = field.line
        if field.value is not None:
            values[field.name] = _value(field, label)
    return SavedAgent(file, page.body, values, lines)


def _value(field: Field, label: str) -> Any:
    name, value = field.name, field.value
    if not field.is_yaml and name != "description":
        raise ConfigError(f"{label} is not valid YAML. Check its brackets, quotes and spaces.")
    if name in _SETTINGS:
        if isinstance(value, list | dict | bool):
            raise ConfigError(f"{label} must be one name or number.")
        return read_setting(name, str(value), label)
    kind, wanted = _KINDS[name]
    value = split_list(value) if kind is list and isinstance(value, str) else value
    items = value if isinstance(value, list | dict) else ()
    if not (isinstance(value, kind) and all(isinstance(each, str) for each in items)):
        raise ConfigError(f"{label} must be {wanted}.")
    try:
        for rule in items if name in ("allow", "deny") else ():
            Rule.parse(rule)
    except ConfigError as error:
        raise ConfigError(f"{label}: {error}") from None
    return value
