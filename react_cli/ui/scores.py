"""The progress of many questions, and the scores of `react eval`."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from rich.table import Column, Table

from react_cli import events
from react_cli.messages import Json
from react_cli.ui.screen import make_console
from react_cli.ui.terminal import Verbosity, cost, out, safe

_MOST_WARNINGS = 10


class Bar:
    """The progress of many questions. They are too many to show, so only warnings go by."""

    def __init__(self, progress: Progress, done: int, total: int, verbosity: Verbosity) -> None:
        self._progress, self._verbose = progress, verbosity == "verbose"
        self._task = progress.add_task("Asking", total=total, completed=done, cost="")
        self._download = progress.add_task("", visible=False, cost="")
        self._warned: set[str] = set()

    def advance(self, outcome: str, cost_so_far: float | None) -> None:
        self._progress.update(self._task, advance=1, cost=f"cost {cost(cost_so_far)}")
        if self._verbose:
            self._print(outcome)

    def show(self, event: events.Event) -> None:
        match event:
            case events.Notice(text, warning=True):
                self.warn(text)
            case events.Waiting(reason):
                self.warn(f"{reason}; waiting, and trying again.")
            case events.Progress(label, done, total):
                self._progress.update(
                    self._download,
                    description=escape(label),
                    completed=done,
                    total=total,
                    visible=done < total,
                )

    def warn(self, text: str) -> None:
        """Each once, and only the first few unless everything is to be shown."""
        if text not in self._warned and (self._verbose or len(self._warned) <= _MOST_WARNINGS):
            self._warned.add(text)
            is_over = len(self._warned) > _MOST_WARNINGS and not self._verbose
            self._print("There are more warnings, which --verbose shows." if is_over else text)

    def _print(self, text: str) -> None:
        self._progress.console.print(safe(text), soft_wrap=True)


@contextmanager
def progress_bar(done: int, total: int, verbosity: Verbosity) -> Iterator[Bar]:
    console = make_console(stderr=True)
    hidden = verbosity == "quiet" or not console.is_interactive
    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[cost]}"),
    )
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as progress:
        yield Bar(progress, done, total, verbosity)


def print_scores(reports: list[Json]) -> None:
    names = ["agent"] * any(report["agent"] for report in reports) + ["model", "protocol"]
    for report in reports:
        who = ", ".join(filter(None, map(report.get, names)))
        for case in report["cases"]:
            if not case["right"]:
                out(f"Wrong ({who}): {case['question'][:200]}")
                out(f"  {case['failure']}; got {case['answer'][:200]!r}")
                out(
                    f"  react history show {case['conversation']}\n" if case["conversation"] else ""
                )
    numbers = ("Accuracy", "Steps", "Tokens", "Cost", "Time")
    table = Table(
        *(Column(name.title(), overflow="fold") for name in names),
        *(Column(name, justify="right", overflow="fold") for name in numbers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        caption="Steps and time are means a question; tokens and cost are totals.",
    )
    for report in reports:
        table.add_row(
            *(safe(report[name] or "none") for name in names),
            f"{report['accuracy']:.0%} ({report['right']}/{report['total']})",
            f"{report['mean_steps']:.1f}",
            f"{report['tokens']:,}",
            cost(report["cost_usd"]),
            f"{report['mean_seconds']:.1f} s",
        )
    console = make_console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)
