import subprocess
import sys

import pytest
import typer
from typer.core import TyperCommand

from react_cli.cli.main import app
from react_cli.cli.parsing import Quick

LINES = [
    "",
    "-m x -q --max-steps 7 --allow a --allow b --no-save",
    "--max-steps 0",
    "--max-steps 1_0",
    "--max-steps ٣",
    "--max-steps x",
    "--concurrency 65",
    "--temperature 0.5",
    "--temperature 2.5",
    "--temperature 1.2.3",
    "--max-steps 1.5",
    "--protocol odd",
    "--system= -yq",
    "-m a -m b",
    "one two",
    "--limit 3 a",
    "0",
    "--nothing",
]


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def outcome(parse, command, words):
    context = command.context_class(command)
    try:
        parse(command, context, list(words))
    except typer.TyperException as error:
        return error.format_message()
    return context.params


@pytest.mark.parametrize("line", LINES)
def test_the_quick_way_reads_a_line_as_typer_does(line):
    for command in commands(typer.main.get_command(app)):
        quick, usual = (outcome(c.parse_args, command, line.split()) for c in (Quick, TyperCommand))
        assert quick == usual, command.name


def test_a_plain_question_loads_only_what_it_needs(model):
    model.play("Hello.")
    command = [sys.executable, "-X", "importtime", "-m", "react_cli", "ask", "-q", "-m", "x", "Hi"]
    command += ["--protocol", "native", "--temperature", "0.5"]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == "Hello.\n" and "httpx2._client" in loaded
    ours = ["engine.receipts", "agents.delegation", "models.apis", "models.guided"]
    ours += ["files.documents.office", "files.documents.markup"]
    assert not loaded & {"pydantic", "rich", "openai", "asyncio", *(f"react_cli.{m}" for m in ours)}
