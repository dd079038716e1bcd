"""`react eval`."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from react_cli.cli.options import Options
from react_cli.cli.setup import make_agent
from react_cli.config.settings import Settings
from react_cli.errors import ReactError
from react_cli.evaluation.cases import read_cases
from react_cli.evaluation.runner import add_cost
from react_cli.evaluation.trial import Trial
from react_cli.ui.prompts import Asker, settle_trust
from react_cli.ui.scores import print_scores, progress_bar
from react_cli.ui.session import start_collecting
from react_cli.ui.terminal import Verbosity, note
from react_cli.wording import counted


def evaluate(
    options: Options,
    file: str,
    models: list[str] | None,
    protocols: list[str] | None,
    concurrency: int,
    min_accuracy: float,
    fresh: bool,
    agents: list[str] | None,
) -> None:
    cases = read_cases(Path(file), note)
    settle_trust(Settings.resolve(model=models[0] if models else None))
    start_collecting()
    asker = Asker(attended=False)
    setups = [
        replace(options, agent=agent, model=model, protocol=protocol)
        for agent in agents or (None,)
        for model in models or (None,)
        for protocol in protocols or (None,)
    ]
    trials: list[Trial] = []
    try:
        for place, setup in enumerate(setups):
            trials.append(Trial(partial(make_agent, setup, asker), cases, fresh, place))
        _run(trials, len(cases), concurrency, options.verbosity)
    except KeyboardInterrupt:
        note("Interrupted. Run the same command to go on from here.")
        raise
    finally:
        for trial in trials:
            trial.log.close()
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


def _run(trials: list[Trial], cases: int, concurrency: int, verbosity: Verbosity) -> None:
    problems = (text for trial in trials for text in (*trial.runner.problems, trial.log.problem))
    for problem in filter(None, dict.fromkeys(problems)):
        note(problem)
    earlier = [outcome.cost_usd for trial in trials for outcome in trial.outcomes.values()]
    if earlier:
        done = counted(len(earlier), "finished question")
        note(f"Going on after {done}. Use --fresh to start over.")
    spent = None if None in earlier else sum(filter(None, earlier), 0.0)
    with progress_bar(len(earlier), cases * len(trials), verbosity) as bar:
        for trial in trials:
            trial.runner.listen = bar.show
            with closing(trial.run(concurrency)) as outcomes:
                for outcome in outcomes:
                    spent = add_cost(spent, outcome.cost_usd)
                    verdict = "wrong" if outcome.failure else "right"
                    bar.advance(f"{verdict}  {outcome.question}", spent)
