"""`react doctor`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import typer

from react_cli.agents.assembly import make_toolbox, tools_of
from react_cli.agents.briefing import read_instructions
from react_cli.agents.choice import with_agent
from react_cli.agents.saved import agent_files, load_agent, read_agent
from react_cli.agents.skills import find_skills
from react_cli.cli.options import Options
from react_cli.config import project, trust
from react_cli.config.environment import config_file
from react_cli.config.settings import Settings
from react_cli.errors import ReactError
from react_cli.history.store import Store
from react_cli.models.embedded.catalogue import on_disk
from react_cli.models.presets import choose_endpoint
from react_cli.models.quirks import everything_learned, forget_everything
from react_cli.tools.plugins.sources import mcp_files
from react_cli.tools.rules import Rules
from react_cli.ui.terminal import out

Line = tuple[str, str]
_PROBLEM = "Problem"


def doctor(options: Options, clear: bool) -> None:
    if clear:
        forget_everything()
    given = {
        name: getattr(options, name) for name in ("model", "base_url", "protocol", "tools_dir")
    }
    saved, healthy = load_agent(options.agent), True
    named = [name for name, value in given.items() if value]
    settings = with_agent(Settings.resolve(**given), saved, named)
    for section in (_model, _files, _project, _tools, _learned):
        lines: list[Line] = []
        try:
            lines += section(settings, options)
        except ReactError as error:
            lines.append((_PROBLEM, str(error)))
        for label, text in lines:
            healthy = healthy and label != _PROBLEM
            out(settings.env.scrub(f"{label:<10}{text}"))
    raise typer.Exit(0 if healthy else 1)


def _model(settings: Settings, options: Options) -> Iterator[Line]:
    def origin(name: str, variable: str | None = None) -> str:
        variable = variable or f"REACT_{name.upper()}"
        if getattr(options, name):
            return "option"
        if (saved := load_agent(settings.agent)) and name in saved.fields:
            return saved.where(name)
        found_in = settings.env.origin(variable)
        return f"{variable} in {found_in}" if found_in else "default"

    endpoint = choose_endpoint(settings)
    yield "Model", f"{endpoint.label} ({origin('model')})"
    if endpoint.provider == "local":
        file = on_disk(endpoint.model)
        yield "File", str(file or "not here yet; the first question downloads it")
    else:
        yield "Server", f"{endpoint.base_url} ({origin('base_url', endpoint.preset.url_name)})"
        where = settings.env.origin(endpoint.key_name or "")
        yield "Key", f"{endpoint.key_name} in {where}" if where else "none"
    yield "Protocol", f"{settings.protocol} ({origin('protocol')})"
    yield "Steps", f"{settings.max_steps} ({origin('max_steps')})"


def _files(settings: Settings, options: Options) -> Iterator[Line]:
    for path in (project.env_file(), config_file(), *mcp_files(trust.check())):
        yield "Config", f"{path}{'' if path.is_file() else ' (absent)'}"
    yield from ((_PROBLEM, line) for line in settings.trust_notice.splitlines())
    with closing(Store()) as store:
        yield "History", str(store.path)
        store.recent(1)


def _project(settings: Settings, options: Options) -> Iterator[Line]:
    now = trust.check()
    is_waiting = now.skipped(settings.unused_variables(now))
    state = "trusted" if now.answer else "not trusted" if is_waiting else "nothing here needs trust"
    yield "Project", f"{now.folder} ({state})"
    texts, cuts = read_instructions(now)
    yield from (("Prompt", f"{path} ({len(text):,} characters)") for path, text in texts.items())
    skills, set_aside = find_skills(now)
    for skill in skills.values():
        remarks = (skill.remark, "" if skill.is_listed else "read only if you name it")
        yield "Skill", "; ".join(filter(None, (f"{skill.name}: {skill.file}", *remarks)))
    yield from ((_PROBLEM, problem) for problem in (*cuts, *set_aside))
    for name, file in agent_files(now).items():
        try:
            yield "Agent", f"{name}: {read_agent(file).file}"
        except ReactError as error:
            yield _PROBLEM, str(error)
    yield from (("Rule", line) for line in Rules.of(settings).describe())


def _tools(settings: Settings, options: Options) -> Iterator[Line]:
    toolbox = make_toolbox(settings, tools_of(load_agent(settings.agent), options.tool_names), None)
    with closing(toolbox):
        toolbox.plugins.forget()
        problems = toolbox.refresh()
    places: dict[str, list[str]] = {str(folder): [] for folder in toolbox.folders[1:]}
    for name, tool in toolbox.tools.items():
        place = "built in"
        if (source := tool.source) and not source.is_builtin:
            place = source.name if source.server else str(Path(source.name).parent)
        places.setdefault(place, []).append(name)
    yield from (
        ("Tools", f"{place}: {', '.join(names) or 'none'}") for place, names in places.items()
    )
    yield from ((_PROBLEM, problem) for problem in problems)


def _learned(settings: Settings, options: Options) -> Iterator[Line]:
    learned = everything_learned()
    for server, quirks in learned.items():
        yield "Learned", f"{server}: {', '.join(f'{k}={v}' for k, v in quirks.items())}"
    yield "Learned", "`react doctor --clear` forgets these" if learned else "nothing"
