"""A saved agent as a tool of another: in a context of its own, with its caller's rights."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from react_cli.agents.saved import SavedAgent
from react_cli.config.settings import Settings
from react_cli.engine.loop import Run
from react_cli.engine.seams import Stream
from react_cli.errors import ReactError
from react_cli.events import Nested, Notice, Progress, StepDone, Waiting
from react_cli.messages import ToolCall, ToolResult, ToolSpec, with_notes
from react_cli.tools.rules import Rules
from react_cli.tools.toolbox import Toolbox

_TASK = {"type": "string", "description": "All that it needs to know: it sees nothing else."}
_UNFINISHED = {
    "max_steps": "It reached its step limit, so this is its best answer so far.",
    "stuck": "It got stuck, so this is its best answer so far.",
    "cut_off": "Its answer was cut off at the model's output limit.",
    "refused": "One of its calls needed approval, and there was no one to ask.",
}


class Kit:
    """What one agent may use of a toolbox, and beside it the tools that the engine runs itself."""

    def __init__(
        self,
        toolbox: Toolbox,
        names: Collection[str] | None,
        own: Mapping[str, ToolSpec],
        rules: Rules,
    ) -> None:
        self._toolbox, self._names, self._own, self.rules = toolbox, names, own, rules

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolbox, name)

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return *(spec for spec in self._toolbox.specs if self._has(spec.name)), *self._own.values()

    def spec(self, name: str) -> ToolSpec | None:
        return self._own.get(name) or (self._toolbox.spec(name) if self._has(name) else None)

    def _has(self, name: str) -> bool:
        return self._names is None or name in self._names


def as_tool(saved: SavedAgent) -> ToolSpec:
    about = saved.description or f"Give a task to the agent {saved.name}."
    parameters = {"type": "object", "properties": {"task": _TASK}, "required": ["task"]}
    return ToolSpec(saved.name, about, parameters, returns="str", alone=True)  # it may write


def held_to(caller: Settings, saved: SavedAgent) -> tuple[Settings, list[str]]:
    """Its settings within its caller's rights, and what it asked for beyond them."""
    wanted = saved.applied_to(replace(caller, system=""))
    beyond = [f"allow {rule}" for rule in wanted.allow if rule not in caller.allow]
    held = {name: getattr(caller, name) for name in ("sandbox", "tool_timeout", "strict")}
    beyond += [name for name, value in held.items() if getattr(wanted, name) != value]
    held["allow"] = caller.allow
    return replace(wanted, model=saved.fields.get("model", caller.model), **held), beyond


def relay(call: ToolCall, run: Run, caller: Run) -> Stream[ToolResult]:
    """Drive the run, and make its end the call's result. Its failure is only an observation."""
    relayed = 0
    try:
        with closing(run.loop()) as events:
            for event in events:
                relayed += isinstance(event, StepDone)
                if isinstance(event, Notice):
                    yield event._replace(text=f"{call.tool}: {event.text}")
                else:
                    yield (
                        event if isinstance(event, Progress | Waiting) else Nested(call.tool, event)
                    )
        notes = [_UNFINISHED[run.status]] if run.status in _UNFINISHED else []
        result = call.result(with_notes(run.last.answer or "", notes), ok=True)
    except ReactError as error:
        result = call.result(f"Error: {error}", ok=False)
    except BaseException as ending:
        caller.spent += run.spent  # there will be no result to carry it
        if isinstance(ending, KeyboardInterrupt):  # the step cut short may have changed files
            yield from (Nested(call.tool, StepDone(step)) for step in run.steps[relayed:])
        raise
    return replace(result, steps=tuple(run.steps), spent=tuple(run.spent))
