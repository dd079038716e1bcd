"""`react tools`."""

import json
import keyword
import re
from contextlib import closing
from pathlib import Path

import typer

from react_cli.cli.options import Options
from react_cli.cli.setup import open_toolbox
from react_cli.config.environment import Environment
from react_cli.config.trust import record
from react_cli.engine.execute import Executor
from react_cli.errors import ConfigError
from react_cli.messages import Question
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.tools.arguments import Arguments
from react_cli.tools.plugins.discovery import standing_folders, user_folder
from react_cli.ui.commands import print_tools
from react_cli.ui.prompts import Asker
from react_cli.ui.terminal import note, out

_TEMPLATE = '''def {name}(text: str, times: int = 1) -> str:
    """Repeat a text. (The model reads this line to decide when to call the tool.)"""
    return " ".join([text] * times)
'''


def list_tools(options: Options) -> None:
    toolbox = open_toolbox(options, Asker(options.yes).approve, afresh=True)
    with closing(toolbox.plugins):
        if options.as_json:
            print(json.dumps([vars(spec) for spec in toolbox.specs], indent=2))
        else:
            print_tools(toolbox.tools.values())


def run(options: Options, name: str, words: list[str]) -> None:
    approve = Asker(options.yes).approve
    toolbox = open_toolbox(options, approve)
    tools = ToolIndex(toolbox.specs)
    spec = tools.find(name)
    keywords = [w for w in words if spec and "=" in w and w.partition("=")[0] in spec.properties]
    positional = [word for word in words if word not in keywords]
    if spec and len(spec.properties) == 1 and positional:
        positional = [" ".join(positional)]
    named = {key: value for key, _, value in (word.partition("=") for word in keywords)}
    is_json = len(words) == 1 and words[0].lstrip().startswith("{")
    executor = Executor(toolbox, approve)
    executor.observe(Question(" ".join(words).replace("=", " = ", len(keywords))))
    call = tools.call(name, words[0] if is_json else Arguments(positional, named))
    with closing(toolbox.plugins):
        [result] = executor.carry_out((call,))
    (out if result.ok else note)(result.observation)
    raise typer.Exit(0 if result.ok else 1)


def new(options: Options, name: str) -> None:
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


def trust(folder: str, revoke: bool) -> None:
    project = Path(folder).expanduser().absolute()
    if not project.is_dir():
        raise ConfigError(f"{project} is not a folder. Check the path.")
    project = (project.parent if project.name == "tools.d" else project).resolve()
    record(project, trusted=not revoke)
    print(f"{project} is {'not trusted' if revoke else 'trusted'}.")
