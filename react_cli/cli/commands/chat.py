"""`react chat`."""

from react_cli.cli.options import Options
from react_cli.cli.setup import open_session
from react_cli.ui.chat import converse


def chat(options: Options) -> None:
    session = open_session(options)
    with session.agent:
        converse(session)
