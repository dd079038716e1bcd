"""`react ask`."""

from collections.abc import Callable
from functools import cache, partial

import typer

from react_cli.cli.options import Options
from react_cli.cli.output import EventLines, print_result
from react_cli.cli.setup import open_session, read_piped, read_schema
from react_cli.errors import ReactError
from react_cli.files.attachments import gather
from react_cli.messages import Question, Result
from react_cli.ui import servers
from react_cli.ui.display import describe_resumed, make_screen
from react_cli.ui.session import Session
from react_cli.ui.terminal import note, show_question

_EXIT_CODES = {"answered": 0, "error": 1, "interrupted": 130}
_NOT_IN_FULL = 3


def ask(options: Options, typed: str, as_jsonl: bool, schema: str | None) -> None:
    if options.as_json and as_jsonl:
        raise typer.BadParameter("choose --json or --jsonl, not both.")
    session, is_strict = cache(partial(open_session, options)), False
    try:
        result = _answer(session, options, _question(typed, session), as_jsonl, schema)
        is_strict = session().agent.strict
    except ReactError as error:
        note(f"Error: {error}")
        result = Result(Question(""), status="error", error=str(error))
    except KeyboardInterrupt:
        result = Result(Question(""), status="interrupted")
    if options.as_json or as_jsonl:
        print_result(result, as_event=as_jsonl)
    raise typer.Exit(
        _EXIT_CODES.get(result.status, _NOT_IN_FULL)
        or _NOT_IN_FULL * bool(is_strict and result.unsourced)
    )


def _answer(
    opened: Callable[[], Session],
    options: Options,
    question: Question,
    as_jsonl: bool,
    shape: str | None,
) -> Result:
    schema = None if shape is None else read_schema(shape)
    session = opened()
    if session.agent.turns and not options.quiet:
        note(describe_resumed(session.agent.journal.conversation, session.agent.model.name))
    if session.verbosity != "quiet" and not as_jsonl:
        show_question(session.agent.settings.env.scrub(question.text)[:300])
    with session.agent:
        screen = EventLines() if as_jsonl else make_screen(options.verbosity, not options.as_json)
        return session.answer(question, screen, schema)


def _question(typed: str, opened: Callable[[], Session]) -> Question:
    piped, notices = read_piped()
    question = gather(typed, piped, notices, lambda name: servers.read_resource(opened(), name))
    if not question.text.strip():
        raise typer.BadParameter("give a question, as words or on standard input.")
    return question
