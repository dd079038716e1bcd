"""`--json` and `--jsonl`."""

import json
import re

from react_cli import events
from react_cli.history.records import call_json, result_json, step_json
from react_cli.messages import Json, Result
from react_cli.ui.terminal import QuietScreen


def print_result(result: Result, as_event: bool) -> None:
    print(json.dumps(({"type": "result"} if as_event else {}) | result_json(result)), flush=True)


class EventLines(QuietScreen):
    def __init__(self) -> None:
        super().__init__(shows_answer=False)

    def show(self, event: events.Event) -> None:
        super().show(event)
        if not isinstance(event, events.Finished):  # the result is printed however the run ends
            print(json.dumps(_event_json(event)), flush=True)


def _event_json(event: events.Event) -> Json:
    return {"type": re.sub(r"(?<=.)(?=[A-Z])", "_", type(event).__name__).lower()} | _fields(event)


def _fields(event: events.Event) -> Json:
    match event:
        case events.Thought(text, final):
            return {"text": text, "final": final}
        case events.Action(call):
            return {"tool": call.tool, "args": call.args}
        case events.Observation(result):
            return call_json(result)
        case events.StepDone(step):
            return step_json(step)
        case events.Nested(agent, inner):
            return {"agent": agent, "event": _event_json(inner)}
    return event._asdict()
