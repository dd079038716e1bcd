"""`react eval` and `react replay`."""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from react_cli.cli.options import AGENT_OPTIONS, TOOL_OPTIONS, Options, make_agent, takes, verbosity
from react_cli.errors import ConfigError, ReactError

if TYPE_CHECKING:
    from react_cli.history.records import Conversation


@takes(f"models protocols {AGENT_OPTIONS} concurrency min_accuracy fresh as_json")
def evaluate(options: Options, file: str) -> None:
    """Score a table of questions and expected answers, in CSV or JSON Lines."""
    from react_cli.evaluation.case_files import read_cases
    from react_cli.evaluation.runner import Trial
    from react_cli.ui.approval import Asker
    from react_cli.ui.plain import note
    from react_cli.ui.scores import print_scores, progress_bar
    from react_cli.ui.session import start_collecting
    from react_cli.ui.setup import settle_trust

    cases = read_cases(Path(file))
    settle_trust()
    start_collecting()
    asker = Asker(bool(options.yes), attended=False)
    setups = [
        Options(**vars(options) | {"model": model, "protocol": protocol})
        for model in options.models or [None]
        for protocol in options.protocols or [None]
    ]
    trials = [
        Trial(partial(make_agent, setup, asker), cases, bool(options.fresh)) for setup in setups
    ]
    for problem in trials[0].problems:
        note(problem)
    if done := sum(len(trial.outcomes) for trial in trials):
        note(f"Going on after {done} finished question(s). Use --fresh to start over.")
    try:
        with progress_bar(done, len(cases) * len(trials), verbosity(options)) as advance:
            for trial in trials:
                for outcome in trial.run(options.concurrency or 1):
                    advance(outcome.question, outcome.failure)
    except KeyboardInterrupt:
        note("Interrupted. Run the same command to go on from here.")
        raise
    reports = [trial.report() for trial in trials]
    for trial in trials:
        trial.forget()
    if options.as_json:
        print(json.dumps({"runs": reports}, indent=2))
    else:
        print_scores(reports)
    least = (options.min_accuracy or 0) / (100 if (options.min_accuracy or 0) > 1 else 1)
    if (worst := min(report["accuracy"] for report in reports)) < least:
        raise ReactError(f"Accuracy is {worst:.1%}, below --min-accuracy {least:.1%}.")


@takes(f"live_tools {TOOL_OPTIONS} verbose quiet")
def replay(
    options: Options, conversation: Annotated[str, typer.Argument(metavar="ID_OR_FILE")]
) -> None:
    """Run a saved or exported conversation again, with no model and no key."""
    from react_cli.cli.tools import open_toolbox
    from react_cli.engine.actions import Actor
    from react_cli.engine.pages import Pages
    from react_cli.evaluation.replay import rerun
    from react_cli.ui.approval import Asker
    from react_cli.ui.plain import note
    from react_cli.ui.recording import show_turn

    turns = _load(conversation).turns
    if not options.live_tools:
        for turn in turns:
            show_turn(turn, verbosity(options))
        return
    approve = Asker(bool(options.yes)).approve
    toolbox = open_toolbox(options, approve)
    actor = Actor(toolbox, Pages(), approve, None)
    with closing(toolbox.plugins):
        for turn in turns:
            # A file may be a stranger's, so its "question" vouches for no address.
            if not Path(conversation).is_file():
                actor.observe(turn.question)
            show_turn(turn, verbosity(options), rerun(turn, actor))
    if not options.quiet:
        note("Every observation is as it was recorded.")


def _load(name: str) -> "Conversation":
    from react_cli.cli.history import open_store
    from react_cli.files import read_json
    from react_cli.history.records import import_json

    path = Path(name)
    if not (path.is_file() or path.suffix):
        with open_store() as store:
            return store.load(name)
    try:
        return import_json(read_json(path))
    except ValueError as error:
        advice = "Make one with `react history export ID --format json`."
        raise ConfigError(f"Cannot replay {name}: {error}. {advice}") from error
