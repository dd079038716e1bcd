"""`react replay`."""

from contextlib import closing
from pathlib import Path

from react_cli.cli.options import Options
from react_cli.cli.setup import open_toolbox
from react_cli.engine.execute import Executor
from react_cli.errors import ConfigError
from react_cli.evaluation.replay import rerun
from react_cli.files.text import read_json
from react_cli.history.records import import_json
from react_cli.history.store import Store
from react_cli.messages import Conversation
from react_cli.ui.display import show_turn
from react_cli.ui.prompts import Asker
from react_cli.ui.terminal import note


def replay(options: Options, conversation: str, live_tools: bool) -> None:
    turns = _load(conversation).turns
    if not live_tools:
        for turn in turns:
            show_turn(turn, options.verbosity)
        return
    with closing(open_toolbox(options)) as toolbox:
        executor = Executor(toolbox, Asker().approve)
        for turn in turns:
            # A file may be a stranger's, so its "question" vouches for no address.
            if not Path(conversation).is_file():
                executor.observe(turn.question)
            show_turn(turn, options.verbosity, rerun(turn, executor))
    if not options.quiet:
        note("Every observation is as it was recorded.")


def _load(name: str) -> Conversation:
    path = Path(name)
    if not (path.is_file() or path.suffix):
        with closing(Store()) as store:
            return store.load(name)
    try:
        return import_json(read_json(path))
    except ValueError as error:
        advice = "Make one with `react history export ID --format json`."
        raise ConfigError(f"Cannot replay {name}: {error}. {advice}") from error
