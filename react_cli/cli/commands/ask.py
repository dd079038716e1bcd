"""`react ask`."""

import sys
from pathlib import Path

import typer

from react_cli.cli.options import Options
from react_cli.cli.output import EventLines, print_result
from react_cli.cli.setup import open_session
from react_cli.errors import ConfigError, ReactError
from react_cli.files.attachments import with_attachments
from react_cli.files.text import decode, read_json
from react_cli.messages import Question, Result
from react_cli.ui.display import make_screen
from react_cli.ui.terminal import note, show_question

_EXIT_CODES = {"answered": 0, "error": 1, "max_steps": 3, "stuck": 3, "interrupted": 130}
_MOST_PIPED_BYTES = 50_000_000


def ask(options: Options, typed: str, as_jsonl: bool, schema: str | None) -> None:
    if options.as_json and as_jsonl:
        raise typer.BadParameter("choose --json or --jsonl, not both.")
    try:
        result = _answer(options, _question(typed), as_jsonl, schema)
    except ReactError as error:
        note(f"Error: {error}")
        result = Result(Question(""), status="error", error=str(error))
    except KeyboardInterrupt:
        result = Result(Question(""), status="interrupted")
    if options.as_json or as_jsonl:
        print_result(result, as_event=as_jsonl)
    raise typer.Exit(
        _EXIT_CODES[result.status] or (3 if options.strict and result.unsourced else 0)
    )


def _answer(
    options: Options, question: Question, as_jsonl: bool, schema_file: str | None
) -> Result:

    schema = read_json(Path(schema_file)) if schema_file else None
    session = open_session(options)
    if session.verbosity != "quiet" and not as_jsonl:
        show_question(session.agent.settings.env.scrub(question.text)[:300])
    with session.agent:
        screen = EventLines() if as_jsonl else make_screen(options.verbosity, not options.as_json)
        return session.answer(question, screen, schema)


def _question(typed: str) -> "Question":
    data = (
        b"" if not sys.stdin or sys.stdin.isatty() else sys.stdin.buffer.read(_MOST_PIPED_BYTES + 1)
    )
    if len(data) > _MOST_PIPED_BYTES:
        raise ConfigError("The piped input is over the limit of 50 MB. Pipe a part of it.")
    piped = decode(data).replace("\r\n", "\n").strip("\n") if data else ""
    if "\0" in piped:
        raise ConfigError("The piped input is not text. Attach an image with @path instead.")
    if not (typed or piped.strip()):
        raise typer.BadParameter("give a question, as words or on standard input.")
    # Piped text may be a stranger's, so an @path in it attaches nothing.
    return with_attachments(typed, note, piped) if typed else Question(piped)
