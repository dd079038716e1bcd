"""`react ask --each`."""

import os
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import typer

from react_cli.cli.options import Options
from react_cli.cli.setup import ask_before_starting, make_agent, read_piped, read_schema
from react_cli.errors import ConfigError, ReactError
from react_cli.evaluation.batch import Batch, Tally
from react_cli.evaluation.log import Log
from react_cli.evaluation.runner import Runner
from react_cli.evaluation.template import Template, read_input
from react_cli.files.attachments import gather
from react_cli.files.changes import digest
from react_cli.files.tables.formats import scratch_folder
from react_cli.files.tables.rows import Rows
from react_cli.files.tables.save import SUFFIXES, write_rows
from react_cli.messages import Question
from react_cli.ui.prompts import Asker
from react_cli.ui.scores import progress_bar
from react_cli.ui.session import start_collecting
from react_cli.ui.terminal import cost, note, out
from react_cli.wording import counted

_USUAL_CONCURRENCY = 4


def ask_each(
    options: Options,
    typed: str,
    as_jsonl: bool,
    schema: str | None,
    file: str,
    output: str | None,
    concurrency: int | None,
    fresh: bool,
) -> None:
    _check_options(options, typed, as_jsonl, output)
    shape = read_schema(schema)
    source = Path(file).expanduser()
    name, table, question = _read(source, typed)
    template = Template(question, table.header, name)
    for text in (*table.notes, *question.notices, *template.notes):
        note(text)
    ask_before_starting(options)
    start_collecting()
    runner = Runner(partial(make_agent, options, Asker(attended=False)))
    subject = os.path.realpath(source) if source.is_file() else os.getcwd(), options.no_save
    with closing(Log(subject, (question, shape and shape.schema, runner.setup))) as log:
        piped_as = ".jsonl" if as_jsonl else ".json" if options.as_json else ".csv"
        target = _Target(Path(output).expanduser() if output else None, piped_as, log)
        target.check(source)
        if fresh:
            log.clear()
            target.claim()
        batch = Batch(runner, log, table, template, shape)
        for text in filter(None, (*runner.problems, log.problem)):
            note(text)
        if done := batch.tally.statuses.total():
            note(f"Going on after {counted(done, 'finished row')}. Use --fresh to start over.")
        elif log.others:
            note("An unfinished batch had another question, model or options, so this one is new.")
        try:
            with progress_bar(done, len(table.rows), options.verbosity) as bar:
                runner.listen = bar.show
                with closing(batch.run(concurrency or _USUAL_CONCURRENCY)) as finished:
                    for row, result in finished:
                        bar.advance(f"Line {row.line}: {result.status}", batch.tally.cost_usd)
                        if result.error:
                            bar.warn(f"Line {row.line} failed. {result.error}")
        except (KeyboardInterrupt, ReactError):
            if done := batch.tally.statuses.total() - batch.tally.statuses["error"]:
                if output:
                    target.write(batch)
                note(f"Stopped after {counted(done, 'row')}. Run the same command to go on.")
            raise
        try:
            target.write(batch)
        except ConfigError as error:
            raise ConfigError(
                f"{error} The answers are kept, so run it again to write them."
            ) from error
        _conclude(options, runner.agent.strict, batch.tally, log, output)


def _check_options(options: Options, typed: str, as_jsonl: bool, output: str | None) -> None:
    if not typed:
        raise typer.BadParameter('give a question, as in "Classify: {text}".')
    if options.go_on or options.resume or options.step:
        raise typer.BadParameter("--each cannot go with --continue, --resume or --step.")
    if options.as_json + as_jsonl + (output is not None) > 1:
        raise typer.BadParameter("choose one of --json, --jsonl and --output.")
    if output is not None and Path(output).suffix.lower() not in SUFFIXES:
        raise typer.BadParameter(f"end the name of --output in {', '.join(SUFFIXES)}.")


def _read(source: Path, typed: str) -> tuple[str, Rows, Question]:
    """The input's name and rows, and the question with what is attached to it for every row."""
    is_stdin = source in (Path("-"), Path("/dev/stdin"))
    piped, notices = read_piped()
    question = gather(typed, b"" if is_stdin else piped, notices)
    if not (is_stdin or source.is_fifo()):
        return source.name, read_input(source, typed), question
    with scratch_folder() as scratch:  # a pipe can be read only once
        (copy := scratch / "The piped input").write_bytes(
            piped if is_stdin else source.read_bytes()
        )
        return copy.name, read_input(copy, typed), question


class _Target:
    """Where the table goes. The only file that it replaces is one that this same batch wrote."""

    def __init__(self, path: Path | None, piped_as: str, log: Log) -> None:
        self._path, self._piped_as, self._log = path, piped_as, log
        self._key = f"output {path and os.path.realpath(path)!a}"
        self._ours = (log.get(self._key) or {}).get("digest")

    def check(self, source: Path | None = None) -> None:
        """Before anything is paid for, and again before the file is written."""
        if (path := self._path) is None:
            return
        with suppress(OSError):
            if source and path.samefile(source):
                raise ConfigError(f"{path} is the input. Give the output another name.")
        if os.path.lexists(path) and digest(path) != self._ours:
            raise ConfigError(f"{path} exists already. Delete it, or choose another name.")
        nearest = next(each for each in path.absolute().parents if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise ConfigError(f"Cannot write in {nearest}. Choose another place for the output.")

    def claim(self) -> None:
        if self._ours:
            self._log.put(self._key, {"digest": self._ours})

    def write(self, batch: Batch) -> None:
        header, rows, notes = batch.output()
        self.check()
        if self._path:
            notes += write_rows(self._path, header, rows)
            self._ours = digest(self._path)
            self.claim()
        else:
            with scratch_folder() as scratch:
                notes += write_rows(draft := scratch / f"out{self._piped_as}", header, rows)
                with draft.open(encoding="utf-8", newline="\n") as lines:
                    for line in lines:
                        out(line.removesuffix("\n"))
        for text in notes:
            note(text)


def _conclude(options: Options, strict: bool, tally: Tally, log: Log, output: str | None) -> None:
    total, failed = tally.statuses.total(), tally.statuses["error"]
    in_full = tally.statuses["answered"] == total and not (strict and tally.unsourced)
    if not (options.quiet and in_full):
        counts = [f"{count:,} {status}" for status, count in tally.statuses.most_common()]
        counts += [f"{tally.unsourced:,} with unsourced figures"] * bool(tally.unsourced)
        place = f" in {output}" if output else ""
        note(f"{counted(total, 'row')}{place}: {', '.join(counts)}; cost {cost(tally.cost_usd)}.")
    if options.no_save or not failed:
        log.forget(others_too=options.no_save)
    else:
        note("Run the same command to ask again for only the rows that failed.")
    raise typer.Exit(1 if failed else 0 if in_full else 3)
