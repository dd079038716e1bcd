"""`react tools`."""

import json
import keyword
import re
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import typer

from react_cli.cli.commands.agents import write_starter
from react_cli.cli.options import Options
from react_cli.cli.setup import open_toolbox
from react_cli.config import project
from react_cli.config.environment import Environment
from react_cli.config.trust import check, own_change, record
from react_cli.engine.execute import Executor
from react_cli.errors import ConfigError
from react_cli.messages import Question
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.tools.arguments import Arguments, fields
from react_cli.tools.functions import submit
from react_cli.tools.plugins.sources import mcp_servers, standing_folders, user_folder
from react_cli.tools.threads import result_of
from react_cli.ui.commands import print_tools
from react_cli.ui.prompts import Asker
from react_cli.ui.terminal import note, out
from react_cli.wording import listed

_MOST_NAMED = 30
_TEMPLATE = '''def {name}(text: str, times: int = 1) -> str:
    """Repeat a text. (The model reads this line to decide when to call the tool.)"""
    return " ".join([text] * times)
'''


def list_tools(options: Options) -> None:
    with closing(open_toolbox(options, afresh=True)) as toolbox:
        if options.as_json:
            print(json.dumps([vars(spec) for spec in toolbox.specs], indent=2))
        else:
            print_tools(toolbox.tools.values())


def run(options: Options, name: str, words: list[str]) -> None:
    with closing(open_toolbox(options)) as toolbox:
        tools, executor = ToolIndex(toolbox.specs), Executor(toolbox, Asker().approve)
        spec = tools.find(name)
        positional, named = _sort_words(words, fields(spec) if spec else ())
        executor.observe(Question(" ".join((*positional, *named.values()))))
        is_json = len(words) == 1 and words[0].lstrip().startswith("{")
        call = tools.call(name, words[0] if is_json else Arguments(positional, named))
        [result] = executor.carry_out((call,))
    if result.traceback:
        note(result.traceback.rstrip())
    (out if result.ok else note)(result.observation)
    raise typer.Exit(0 if result.ok else 1)


def _sort_words(words: list[str], names: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """Values in order, and values by name. For a tool with one parameter, quotes are optional."""
    positional, named = [], {}
    for word in words:
        key, equals, value = word.partition("=")
        if equals and key in names:
            named[key] = value
        else:
            positional.append(word)
    return [" ".join(positional)] if positional and len(names) == 1 else positional, named


def new(options: Options, name: str) -> None:
    name = name.removesuffix(".py").replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or keyword.iskeyword(name):
        raise typer.BadParameter("a tool's name is a Python name that starts with a letter.")
    if options.tools_dir:
        folder = Path(options.tools_dir[-1])
    elif not (folder := standing_folders(check())[-1]).is_dir():
        folder = user_folder()
    with own_change(path := folder / f"{name}.py"):
        write_starter(path, _TEMPLATE.format(name=name))
    out(f"Try it: react tools run {name} hello times=2")


def trust(folder: str, revoke: bool) -> None:
    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder. Check the path.")
    root = (root.parent if root.name == "tools.d" else root).resolve()
    contents = {} if revoke else project.contents(root)
    record(root, not revoke, contents)
    out(f"{root} is {'not trusted' if revoke else 'trusted'}.")
    if names := sorted({name for files in contents.values() for name in files}):
        out(f"That covers these as they are now: {listed(names, _MOST_NAMED)}.")


def login(server: str) -> None:
    sources, problems = mcp_servers(Environment.load(), check())
    remote = {s.server["name"]: s.server for s in sources if s.server and "url" in s.server}
    if server not in remote:
        known = f'Those with a "url" are: {", ".join(remote) or "none"}.'
        raise ConfigError("\n".join((f"No MCP server {server} to sign in to. {known}", *problems)))
    from react_cli.tools.mcp.connection import sign_in  # the SDK is slow to load, and optional

    result_of(submit(sign_in(remote[server])))
    out(f"{server} accepts the connection.")
