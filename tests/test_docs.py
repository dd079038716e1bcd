"""The examples in the README and the docs run, and their commands and links exist."""

import re
import shlex

import pytest
import typer
from conftest import ROOT
from servers import call

from react_cli.cli.main import app
from react_cli.config.settings import Settings
from react_cli.tools.toolbox import Toolbox
from react_cli.ui.commands import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize(
    "line", re.findall(r"(?m)(?:^|[/ ])react ([a-z][^|>\n]*)", "".join(blocks("sh")))
)
def test_commands_parse(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context("react", words).args == []


def test_links_lead_somewhere_and_every_slash_command_is_described():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists()
    assert all(f"`{name}" in (ROOT / "docs/usage.md").read_text("utf-8") for name in COMMANDS)
