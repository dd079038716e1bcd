"""`react ask`."""

from functools import cache, partial

import typer

from react_cli.cli.options import Options
from react_cli.cli.output import EventLines, print_result
from react_cli.cli.setup import open_session, read_piped, read_schema
from react_cli.engine.answer import AnswerSchema
from react_cli.errors import ReactError
from react_cli.files.attachments import gather
from react_cli.messages import Question, Result
from react_cli.ui import servers
from react_cli.ui.display import describe_resumed, make_screen
from react_cli.ui.session import Session
from react_cli.ui.terminal import note, show_question

_EXIT_CODES = {"answered": 0, "error": 1, "interrupted": 130}
_NOT_IN_FULL = 3
_MOST_ECHOED = 300  # characters of the question


def ask(options: Options, typed: str, as_jsonl: bool, schema: str | None) -> None:
    if options.as_json and as_jsonl:
        raise typer.BadParameter("choose --json or --jsonl, not both.")
    # Opened only when needed, so that a fault in the input is said before anything is asked.
    session, is_unsourced = cache(partial(open_session, options)), False
    try:
        piped, notices = read_piped()
        question = gather(typed, piped, notices, lambda uri: servers.read_resource(session(), uri))
        if not question.text.strip():
            raise typer.BadParameter("give a question, as words or on standard input.")
        shape = read_schema(schema)
        result = _answer(session(), options, question, as_jsonl, shape)
        is_unsourced = session().agent.strict and bool(result.unsourced)
    except ReactError as error:
        note(f"Error: {error}")
        result = Result(Question(""), status="error", error=str(error))
    except KeyboardInterrupt:
        result = Result(Question(""), status="interrupted")
    if options.as_json or as_jsonl:
        print_result(result, as_event=as_jsonl)
    raise typer.Exit(_EXIT_CODES.get(result.status, _NOT_IN_FULL) or _NOT_IN_FULL * is_unsourced)


def _answer(
    session: Session,
    options: Options,
    question: Question,
    as_jsonl: bool,
    schema: AnswerSchema | None,
) -> Result:
    with session.agent as agent:
        if agent.turns and not options.quiet:
            note(describe_resumed(agent.journal.conversation, agent.model.name))
        if not (options.quiet or as_jsonl):
            text = agent.settings.env.scrub(question.text)
            show_question(text[:_MOST_ECHOED] + "…" * (len(text) > _MOST_ECHOED))
        screen = EventLines() if as_jsonl else make_screen(options.verbosity, not options.as_json)
        return session.answer(question, screen, schema)
