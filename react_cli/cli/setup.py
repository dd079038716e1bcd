"""From a command's options to the parts that it runs on."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import typer

from react_cli.agent import Agent
from react_cli.agents.saved import load_agent
from react_cli.cli.options import Options
from react_cli.config.settings import Settings
from react_cli.engine.shorthand import read_shorthand
from react_cli.files.text import read_json
from react_cli.messages import Decision, Json, ToolCall
from react_cli.tools.toolbox import Toolbox
from react_cli.ui import terminal
from react_cli.ui.prompts import Asker, offer_a_model, settle_trust
from react_cli.ui.session import Session
from react_cli.ui.terminal import note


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
        tool_timeout=options.tool_timeout,
        temperature=options.temperature,
        options=options.model_options,
        approve=asker.approve,
        review=asker.review if options.step else None,
        strict=options.strict,
        save=not options.no_save,
        **options.rules,
    )
    if options.no_save:
        agent.settings.env.tool_variables["REACT_NO_SAVE"] = "1"  # nor may a tool keep a copy
    return agent


def open_session(options: Options) -> Session:
    if options.step and not terminal.controlling():
        raise typer.BadParameter("--step needs a terminal.")
    settle_trust(Settings.resolve(model=options.model))
    if not (is_resumed := options.go_on or options.resume):
        saved = load_agent(options.agent)
        if not (saved and "model" in saved.fields):
            offer_a_model(options.model, options.base_url)
    asker = Asker(options.yes)
    agent = make_agent(options, asker)
    if is_resumed:
        usual = agent.model.name
        agent.resume(options.resume)
        if options.quiet and agent.model.name != usual:
            note(f"This conversation stays with {agent.model.name}, rather than {usual}.")
    return Session(agent, asker, options.verbosity)


def read_schema(given: str) -> Json:
    """The value of --schema: a file, JSON, or the short form."""
    if os.path.exists(given) or re.fullmatch(r"[^{:|]*\.json|[^\s{,|]*[./\\][^\s,|]*", given, re.I):
        schema: Json = read_json(Path(given))
        return schema
    return read_shorthand(given)


def open_toolbox(
    options: Options, approve: Callable[[ToolCall], Decision], afresh: bool = False
) -> Toolbox:
    """The tools alone, for commands that need no model."""
    settle_trust()
    settings = Settings.resolve(
        tools_dir=options.tools_dir, tool_timeout=options.tool_timeout, **options.rules
    )
    toolbox = Toolbox(settings, options.tool_names, approve)
    toolbox.plugins.pool.show_prints = not afresh
    if afresh:
        toolbox.plugins.forget()
    for problem in toolbox.refresh():
        note(problem)
    return toolbox
