"""From a command's options and input to the parts that it runs on."""

import os
import re
import stat
import sys
from concurrent.futures import wait
from pathlib import Path

import typer

from react_cli.agent import Agent
from react_cli.agents.assembly import make_toolbox
from react_cli.agents.saved import load_agent
from react_cli.cli.options import Options
from react_cli.config.settings import Settings
from react_cli.engine.answer import AnswerSchema
from react_cli.errors import ConfigError
from react_cli.files.text import read_json
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox
from react_cli.ui import terminal
from react_cli.ui.prompts import Asker, offer_a_model, settle_trust
from react_cli.ui.session import Session
from react_cli.ui.terminal import note
from react_cli.wording import counted

_MOST_BYTES = 50_000_000
_PATIENCE_SECONDS = 3
_FILE_NAME = re.compile(r"(?i)[^{:|]*\.json|[^\s{,|]*[./\\][^\s,|]*")
_NO_INPUT = "If it is not meant for react, add " + ("< NUL." if os.name == "nt" else "< /dev/null.")


def make_agent(options: Options, asker: Asker) -> Agent:
    agent = Agent(
        options.model,
        options.tool_names,
        options.system,
        options.max_steps,
        agent=options.agent,
        base_url=options.base_url,
        protocol=options.protocol,
        tools_dirs=options.tools_dir,
        temperature=options.temperature,
        options=options.model_options,
        approve=asker.approve,
        review=asker.review if options.step else None,
        strict=options.strict,
        save=not options.no_save,
        **options.for_tools,
    )
    if options.no_save:
        agent.settings.env.tool_variables["REACT_NO_SAVE"] = "1"  # nor may a tool keep a copy
    return agent


def ask_before_starting(options: Options) -> None:
    """About the project's files, and about a model if nothing else will name one."""
    settle_trust(Settings.resolve(model=options.model))
    if not (options.go_on or options.resume):
        saved = load_agent(options.agent)
        if not (saved and "model" in saved.fields):
            offer_a_model(options.model, options.base_url)


def open_session(options: Options) -> Session:
    if options.step and not terminal.controlling():
        raise typer.BadParameter("--step needs a terminal.")
    ask_before_starting(options)
    agent = make_agent(options, asker := Asker())
    if options.go_on or options.resume:
        usual = agent.model.name
        agent.resume(options.resume)
        if options.quiet and agent.model.name != usual:
            note(f"This conversation stays with {agent.model.name}, rather than {usual}.")
    return Session(agent, asker, options.verbosity)


def read_schema(given: str | None) -> AnswerSchema | None:
    """The value of --schema: a file, JSON, or the short form."""
    if given is None:
        return None
    is_file = os.path.exists(given) or _FILE_NAME.fullmatch(given)
    return AnswerSchema(read_json(Path(given)) if is_file else given)


def open_toolbox(options: Options, afresh: bool = False) -> Toolbox:
    """The tools alone, for commands that need no model."""
    settle_trust()
    settings = Settings.resolve(tools_dir=options.tools_dir, **options.for_tools)
    toolbox = make_toolbox(settings, options.tool_names, Asker().approve)
    toolbox.plugins.pool.show_prints = not afresh
    if afresh:
        toolbox.plugins.forget()
    for problem in toolbox.refresh():
        note(problem)
    return toolbox


def read_piped() -> tuple[bytes, list[str]]:
    """What is on stdin, unless that is a terminal, and what the user should know of it.

    It is read to its end however slow it is, but never waited for or taken in silence.
    """
    if sys.stdin.isatty():
        return b"", []
    # As in `while read q; do react ask "$q"; done < list`, where the rest is for the loop.
    was_begun = stat.S_ISREG(os.fstat(0).st_mode) and os.lseek(0, 0, os.SEEK_CUR) > 0
    data = bytearray()

    def read() -> None:
        while len(data) <= _MOST_BYTES and (piece := os.read(0, 1 << 20)):
            data.extend(piece)

    reading, size, has_said = in_background(read), 0, False
    while not wait([reading], _PATIENCE_SECONDS).done:
        if size == len(data) and not has_said:
            note(f"Waiting for the end of the input that is piped in. {_NO_INPUT}")
            has_said = True
        size = len(data)
    reading.result()
    if len(data) > _MOST_BYTES:
        raise ConfigError("The piped input is over the limit of 50 MB. Pipe a part of it.")
    took = f"Took the last {counted(len(data), 'byte')} of a file that was partly read, as input."
    return bytes(data), [f"{took} {_NO_INPUT}"] if was_begun and data else []
