"""The progress and the results of `react eval`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from react_cli.messages import Json
from react_cli.ui.screen import make_console
from react_cli.ui.terminal import Verbosity, cost, out, safe


@contextmanager
def progress_bar(
    done: int, total: int, verbosity: Verbosity
) -> Iterator[Callable[[str, str | None], None]]:
    console = make_console(stderr=True)
    hidden = verbosity == "quiet" or not console.is_interactive
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as bar:
        task = bar.add_task("Asking", total=total, completed=done)

        def advance(question: str, failure: str | None) -> None:
            bar.advance(task)
            if verbosity == "verbose":
                console.print(safe(f"{'wrong' if failure else 'right'}  {question}"))

        yield advance


def print_scores(reports: list[Json]) -> None:
    for report in reports:
        for case in report["cases"]:
            if not case["right"]:
                out(f"Wrong ({report['model']}, {report['protocol']}): {case['question'][:200]}")
                out(f"  {case['failure']}; got {case['answer'][:200]!r}")
                out(
                    f"  react history show {case['conversation']}\n" if case["conversation"] else ""
                )
    numbers = ("Accuracy", "Steps", "Tokens", "Cost", "Time")
    table = Table(
        *(Column(name, overflow="fold") for name in ("Model", "Protocol")),
        *(Column(name, justify="right", overflow="fold") for name in numbers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        caption="Steps and time are means a question; tokens and cost are totals.",
    )
    for report in reports:
        table.add_row(
            safe(report["model"]),
            report["protocol"],
            f"{report['accuracy']:.0%} ({report['right']}/{report['total']})",
            f"{report['mean_steps']:.1f}",
            f"{report['tokens']:,}",
            cost(report["cost_usd"]),
            f"{report['mean_seconds']:.1f} s",
        )
    console = make_console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)
