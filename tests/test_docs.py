"""The examples in the README and the docs run, and their commands and links exist."""

import re
import shlex
from typing import get_args

import pytest
import typer
from conftest import ROOT
from servers import call

from react_cli.cli.main import app
from react_cli.config.settings import Settings
from react_cli.messages import Status
from react_cli.tools.toolbox import Toolbox
from react_cli.ui.commands import COMMANDS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(language, pages=PAGES):
    return [
        b
        for page in pages
        for b in re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))
    ]


def test_plugin_examples_load(plugin, home):
    examples = blocks("python", [ROOT / "README.md", ROOT / "docs/tools.md"])
    for number, source in enumerate(examples):
        plugin(f"example{number}", source)
    box = Toolbox(Settings.resolve(tools_dir=[home / "tools.d"]), [], lambda _: False)
    assert box.refresh() == [] and len(box.tools) >= len(examples) > 1
    box.plugins.close()


def test_library_examples_run(model, capsys):
    def respond(body):
        last = body["messages"][-1]
        if "schema" in last["content"]:
            return '{"words": 3}'
        return (
            "6 words" if last["role"] == "tool" else call("word_count", text="to be or not to be")
        )

    model.rule, names = respond, {}
    for source in blocks("python", [ROOT / "docs/library.md"]):
        exec(source, names)
    assert capsys.readouterr().out.count("6 words") == 2


def test_the_tour_quotes_the_real_loop():
    [quoted] = blocks("python", [ROOT / "docs/how-it-works.md"])
    assert " ".join(quoted.split()) in " ".join(
        (ROOT / "react_cli/engine/loop.py").read_text("utf-8").split()
    )


COMMAND_LINES = re.findall(
    r"""(?m)(?:^|[/ ])react ([a-z](?:".*?"|[^|<>\n])*)""",
    "".join(blocks("sh")).replace("\\\n", ""),
)


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_commands_parse(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context("react", words).args == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_usage_page_names_every_command_option_and_status():
    commands = typer.main.get_command(app).commands
    options = [name for option in commands["ask"].params for name in option.opts if "-" in name]
    words = set(re.findall(r"`([\w/-]+)", prose(ROOT / "docs/usage.md")))
    assert {*commands, *options, *COMMANDS, *get_args(Status)} - words == set()


def test_the_map_names_every_part_of_the_package():
    parts = [path for path in (ROOT / "react_cli").iterdir() if not path.name.startswith("_")]
    names = {path.name + "/" * path.is_dir() for path in parts} - {"py.typed"}
    assert names - set(re.findall(r"`(.+?)`", prose(ROOT / "CONTRIBUTING.md"))) == set()
