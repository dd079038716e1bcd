"""`react eval`."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from react_cli.cli.options import Options
from react_cli.cli.setup import make_agent
from react_cli.config.settings import Settings
from react_cli.errors import ReactError
from react_cli.evaluation.cases import read_cases
from react_cli.evaluation.trial import Trial
from react_cli.ui.prompts import Asker, settle_trust
from react_cli.ui.scores import print_scores, progress_bar
from react_cli.ui.session import start_collecting
from react_cli.ui.terminal import note


def evaluate(
    options: Options,
    file: str,
    models: list[str] | None,
    protocols: list[str] | None,
    concurrency: int,
    min_accuracy: float,
    fresh: bool,
) -> None:
    cases = read_cases(Path(file), note)
    settle_trust(Settings.resolve(model=models[0] if models else None))
    start_collecting()
    asker = Asker(options.yes, attended=False)
    setups = [
        replace(options, model=model, protocol=protocol)
        for model in models or (None,)
        for protocol in protocols or (None,)
    ]
    trials = [Trial(partial(make_agent, setup, asker), cases, fresh) for setup in setups]
    for problem in trials[0].runner.problems:
        note(problem)
    if done := sum(len(trial.outcomes) for trial in trials):
        note(f"Going on after {done} finished question(s). Use --fresh to start over.")
    try:
        with progress_bar(done, len(cases) * len(trials), options.verbosity) as advance:
            for trial in trials:
                for outcome in trial.run(concurrency):
                    advance(outcome.question, outcome.failure)
    except KeyboardInterrupt:
        note("Interrupted. Run the same command to go on from here.")
        raise
    reports = [trial.report() for trial in trials]
    for trial in trials:
        trial.log.forget()
    if options.as_json:
        print(json.dumps({"runs": reports}, indent=2))
    else:
        print_scores(reports)
    least = min_accuracy / (100 if min_accuracy > 1 else 1)
    if (worst := min(report["accuracy"] for report in reports)) < least:
        raise ReactError(f"Accuracy is {worst:.1%}, below --min-accuracy {least:.1%}.")
