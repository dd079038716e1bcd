"""A conversation as a document."""

import json
import os
import re
from functools import partial
from pathlib import Path
from textwrap import indent

from react_cli.errors import ConfigError
from react_cli.files.text import well_formed
from react_cli.history.records import export_json
from react_cli.messages import Conversation, Step


def as_json(conversation: Conversation) -> str:
    return json.dumps(export_json(conversation), indent=2) + "\n"


def as_markdown(conversation: Conversation) -> str:
    parts = [f"# Conversation {conversation.id or ''}".strip()]
    for turn in conversation.turns:
        parts += ["## You", _fenced(turn.question.whole)]
        for number, step in enumerate(turn.steps, 1):
            parts += [f"### Step {number}", _fenced(_as_lines(step))]
        ending = "" if turn.status == "answered" else f", {turn.status}"
        parts += [_fenced("\n".join(turn.notices))] if turn.notices else []
        parts += [f"## Answer ({turn.model}{ending})", turn.answer or _fenced(turn.error or "")]
    return well_formed("\n\n".join(parts)) + "\n"


def _as_lines(step: Step) -> str:
    lines = [f"Thought: {step.thought}"] if step.thought else []
    for call in step.calls:
        inner = [indent(_as_lines(each), "    ") for each in call.steps]
        lines += [f"Action: {call}", *inner, f"Observation: {call.observation}"]
    return "\n".join([*lines, step.note]).strip()


def _fenced(text: str) -> str:
    """Behind a fence longer than any inside, so that a tool's text stays text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def write(conversation: Conversation, path: Path, form: str | None = None) -> None:
    """To a new, private file, in the form that its name suggests unless one is given."""
    render = as_json if (form or path.suffix.lower()[1:]) == "json" else as_markdown
    try:
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            file.write(render(conversation))
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
