"""See, try, write and trust tools."""

import json
import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from react_cli.cli.options import TOOL_OPTIONS, Options, takes, tool_names
from react_cli.errors import ConfigError

if TYPE_CHECKING:
    from react_cli.engine.actions import Approver
    from react_cli.tools.toolbox import Toolbox

_TEMPLATE = '''def {name}(text: str, times: int = 1) -> str:
    """Repeat a text. (The model reads this line to decide when to call the tool.)"""
    return " ".join([text] * times)
'''


def open_toolbox(options: Options, approve: "Approver", afresh: bool = False) -> "Toolbox":
    """The tools alone, for commands that need no model."""
    from react_cli.config.settings import Settings
    from react_cli.tools.toolbox import Toolbox
    from react_cli.ui.plain import note
    from react_cli.ui.setup import settle_trust

    settle_trust()
    settings = Settings.resolve(tools_dir=options.tools_dir, tool_timeout=options.tool_timeout)
    toolbox = Toolbox(settings, tool_names(options), approve)
    toolbox.plugins.pool.show_prints = not afresh
    if afresh:
        toolbox.plugins.forget()
    for problem in toolbox.refresh():
        note(problem)
    return toolbox


@takes(f"{TOOL_OPTIONS} as_json")
def list_tools(options: Options) -> None:
    """List the tools on offer, and say which files were set aside."""
    from react_cli.ui.approval import Asker
    from react_cli.ui.listings import print_tools

    toolbox = open_toolbox(options, Asker(bool(options.yes)).approve, afresh=True)
    with closing(toolbox.plugins):
        if options.as_json:
            print(json.dumps([vars(spec) for spec in toolbox.specs], indent=2))
        else:
            print_tools(toolbox.tools.values())


@takes(TOOL_OPTIONS)
def run(
    options: Options, name: str, args: Annotated[list[str] | None, typer.Argument()] = None
) -> None:
    """Call a tool with no model. ARGS is JSON, name=value pairs, or values in order."""
    from react_cli.engine.actions import Actor
    from react_cli.engine.pages import Pages
    from react_cli.messages import Question
    from react_cli.replies.calls import Catalogue
    from react_cli.tools.arguments import Arguments
    from react_cli.ui.approval import Asker
    from react_cli.ui.plain import note, out

    words, approve = args or [], Asker(bool(options.yes)).approve
    toolbox = open_toolbox(options, approve)
    tools = Catalogue(toolbox.specs)
    spec = tools.find(name)
    keywords = [w for w in words if spec and "=" in w and w.partition("=")[0] in spec.properties]
    positional = [word for word in words if word not in keywords]
    if spec and len(spec.properties) == 1 and positional:
        positional = [" ".join(positional)]
    named = {key: value for key, _, value in (word.partition("=") for word in keywords)}
    is_json = len(words) == 1 and words[0].lstrip().startswith("{")
    actor = Actor(toolbox, Pages(), approve, None)
    actor.observe(Question(" ".join(words).replace("=", " = ", len(keywords))))
    call = tools.call(name, words[0] if is_json else Arguments(positional, named))
    with closing(toolbox.plugins):
        [result] = actor.carry_out((call,))
    (out if result.ok else note)(result.observation)
    raise typer.Exit(0 if result.ok else 1)


@takes("tools_dir")
def new(options: Options, name: str) -> None:
    """Write a tool to start from.

    It goes in a trusted ./tools.d if there is one, or else in your own.
    """
    import keyword

    from react_cli.config.environment import Environment
    from react_cli.tools.sources import standing_folders, user_folder

    name = name.removesuffix(".py").replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or keyword.iskeyword(name):
        raise typer.BadParameter("a tool's name is a Python name that starts with a letter.")
    if options.tools_dir:
        folder = Path(options.tools_dir[-1])
    elif not (folder := standing_folders(Environment.load())[-1]).is_dir():
        folder = user_folder()
    path = folder / f"{name}.py"
    if path.exists():
        raise ConfigError(f"{path} exists already. Edit it, or choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(_TEMPLATE.format(name=name), encoding="utf-8")
    print(f"Wrote {path}\nTry it: react tools run {name} hello times=2")


@takes("revoke")
def trust(
    options: Options, folder: Annotated[str | None, typer.Argument(metavar="DIR")] = None
) -> None:
    """Let a project's tools.d, .env and .mcp.json take effect."""
    from react_cli.config.trust import record

    project = Path(folder or ".").expanduser().absolute()
    if not project.is_dir():
        raise ConfigError(f"{project} is not a folder. Check the path.")
    project = (project.parent if project.name == "tools.d" else project).resolve()
    record(project, trusted=not options.revoke)
    print(f"{project} is {'not trusted' if options.revoke else 'trusted'}.")


COMMANDS = {"list": list_tools, "run": run, "new": new, "trust": trust}
