"""`react init` and `react agents`."""

from pathlib import Path

import typer

from react_cli.agents.saved import NAME, NO_AGENT, agent_files, own_agents, read_agent
from react_cli.config import project, trust
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError
from react_cli.ui.prompts import settle_trust
from react_cli.ui.terminal import note, out

# A model reads this file whole, so it says nothing that the project's owner has not.
_INSTRUCTIONS = "# {name}\n\n<!-- What an agent should know here: terms, units, files, rules. -->\n"
_TOOL = '''def word_count(text: str) -> int:
    """Count the words in a text. (The model reads this line to decide when to call the tool.)"""
    return len(text.split())
'''
_AGENT = """---
description: Answers briefly, from files and tools
# model: groq
# tools: [query_data, search_documents, read_file, calculator]
# allow: ["write_file(reports/*)"]
# max_steps: 15
---
Answer briefly. Say which file or tool each figure came from.
"""


def init() -> None:
    here, before = Path.cwd().resolve(), trust.check()
    starters = {
        here / project.INSTRUCTIONS: _INSTRUCTIONS.format(name=here.name),
        here / "tools.d/word_count.py": _TOOL,
        here / project.AGENTS / "assistant.md": _AGENT,
    }
    written = []
    for path, text in starters.items():
        part = here / path.relative_to(here).parts[0]
        if part.is_symlink() or project.has(part.name, part):
            out(f"Kept {trust.from_here(part)}")
        else:
            written.append(write_starter(path, text))
    if before.folder != here and (outer := before.places["tools.d"] + before.places[".mcp.json"]):
        note(f"In this folder, its own tools now replace {', '.join(map(trust.from_here, outer))}.")
    if before.answer is not False:
        trust.own_files(written, before)
    out(trust.check().notice or 'Try it: react ask -a assistant "How many words are in AGENTS.md?"')


def list_agents() -> None:
    settle_trust(Settings.resolve())
    files, faults = agent_files(trust.check()), 0
    for name, file in files.items():
        try:
            about = read_agent(file).description
        except ConfigError as error:
            note(str(error))
            faults += 1
        else:
            out(name, bold=True)
            out(f"    {about} ({file})" if about else f"    {file}")
    if not files:
        out("No saved agent is loaded. `react agents new NAME` writes one.")
    raise typer.Exit(1 if faults else 0)


def new(name: str) -> None:
    name, before = name.removesuffix(".md"), trust.check()
    if not NAME.fullmatch(name) or name == NO_AGENT:
        raise typer.BadParameter("an agent's name is a letter, then letters, digits, - or _.")
    folders = before.places[project.AGENTS] if before.answer else ()
    path = write_starter((folders[-1] if folders else own_agents()) / f"{name}.md", _AGENT)
    if folders:
        trust.own_files([path], before)
    out(f"Edit it, and then: react chat -a {name}")


def write_starter(path: Path, text: str) -> Path:
    if path.exists() or path.is_symlink():
        raise ConfigError(f"{path} exists already. Edit it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    out(f"Wrote {path}")
    return path
