"""`react ask` and `react chat`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from react_cli.cli.options import SESSION_OPTIONS, Options, open_session, takes, verbosity
from react_cli.errors import ConfigError, ReactError

if TYPE_CHECKING:
    from react_cli.messages import Question, Result

_EXIT_CODES = {"answered": 0, "error": 1, "max_steps": 3, "stuck": 3, "interrupted": 130}
_MOST_PIPED_BYTES = 50_000_000


@takes(f"{SESSION_OPTIONS} as_json as_jsonl schema")
def ask(
    options: Options,
    question: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUESTION", help="Quoted or not. @path attaches a file."),
    ] = None,
) -> None:
    """Answer one question. Piped input is its context, or the question itself."""
    from react_cli.cli.json_output import print_result
    from react_cli.messages import Question, Result
    from react_cli.ui.plain import note

    if options.as_json and options.as_jsonl:
        raise typer.BadParameter("choose --json or --jsonl, not both.")
    try:
        result = _answer(options, _question(" ".join(question or ()).strip()))
    except ReactError as error:
        note(f"Error: {error}")
        result = Result(Question(""), status="error", error=str(error))
    except KeyboardInterrupt:
        result = Result(Question(""), status="interrupted")
    if options.as_json or options.as_jsonl:
        print_result(result, as_event=bool(options.as_jsonl))
    raise typer.Exit(
        _EXIT_CODES[result.status] or (3 if options.strict and result.unsourced else 0)
    )


def _answer(options: Options, question: "Question") -> "Result":
    from pathlib import Path

    from react_cli.cli.json_output import EventLines
    from react_cli.files import read_json
    from react_cli.ui.plain import make_screen, show_question

    schema = read_json(Path(options.schema)) if options.schema else None
    session = open_session(options)
    if session.verbosity != "quiet" and not options.as_jsonl:
        show_question(session.agent.settings.env.scrub(question.text)[:300])
    with session.agent:
        screen = (
            EventLines()
            if options.as_jsonl
            else make_screen(verbosity(options), not options.as_json)
        )
        return session.answer(question, screen, schema)


def _question(typed: str) -> "Question":
    from react_cli.files import decode
    from react_cli.messages import Question
    from react_cli.ui.attachments import with_attachments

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
    return with_attachments(typed, piped) if typed else Question(piped)


@takes(SESSION_OPTIONS)
def chat(options: Options) -> None:
    """Talk to the agent. With piped input, it takes one question a line."""
    from react_cli.ui.chat import chat

    session = open_session(options)
    with session.agent:
        chat(session, keeps_history=not options.no_save)
