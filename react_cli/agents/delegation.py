"""A saved agent as a tool of another: in a context of its own, with its caller's rights."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from react_cli.agents.choice import same_model, with_model
from react_cli.agents.saved import SavedAgent
from react_cli.agents.skills import READ_SKILL
from react_cli.config.settings import Settings
from react_cli.engine.loop import Run
from react_cli.engine.seams import Model, Stream
from react_cli.errors import ConfigError, ReactError
from react_cli.events import Nested, Notice, StepDone, nested
from react_cli.messages import Conversation, Passage, Question, ToolCall, ToolResult, with_notes
from react_cli.models.presets import choose_endpoint
from react_cli.models.served import ServedModel

if TYPE_CHECKING:
    from react_cli.agents.harness import Harness
    from react_cli.agents.stepping import Stepper

_UNFINISHED = {
    "max_steps": "It reached its step limit, so this is its best answer so far.",
    "stuck": "It got stuck, so this is its best answer so far.",
    "cut_off": "Its answer was cut off at the model's output limit.",
    "refused": "One of its calls needed approval, and there was no one to ask.",
}


def delegate(
    caller: "Harness",
    run: Run,
    heard: tuple[Passage, ...],
    stepper: "Stepper | None",
    call: ToolCall,
) -> Stream[ToolResult]:
    saved, started = caller.agents[call.tool], time.perf_counter()
    wanted, beyond = _held_to(caller.settings, saved)
    ours = [spec.name for spec in caller.tools.specs if spec.name not in caller.agents]
    names = saved.fields.get("tools", ours)
    try:
        with _lend_model(caller.model, caller.settings, wanted) as (model, settings):
            yield from model.connect()
            helper = replace(
                caller,
                settings=settings,
                model=model,
                names=[name for name in names if name in ours or name in caller.saved_files],
                go_on=None,
                callers=(*caller.callers, caller.settings.agent),
                heard=(*heard, *(passage for step in run.steps for passage in step.passages)),
            )
            beyond += [n for n in names if not helper.tools.spec(n) and n != READ_SKILL.name]
            beyond += [f"the model {wanted.model}"] * (wanted.model != settings.model)
            if beyond:
                said = f"{saved.name} has only its caller's rights, so it goes without"
                yield Notice(f"{said}: {', '.join(beyond)}.", warning=True)
            yield from (Notice(problem, warning=True) for problem in helper.problems)
            task = Question(call.args["task"], origin="model")
            its_run, _ = helper.start(Conversation(), task, stepper=stepper)
            result = yield from _relay(call, its_run, run)
    except ReactError as error:
        result = call.result(f"Error: {error}", ok=False)
    observation = caller.settings.env.scrub(result.observation)
    return replace(result, observation=observation, seconds=time.perf_counter() - started)


@contextmanager
def _lend_model(
    model: Model, caller: Settings, wanted: Settings
) -> Iterator[tuple[Model, Settings]]:
    """What the caller knows goes to no other server than its own, or one on this machine."""
    settings = replace(wanted, model=caller.model)
    if isinstance(model, ServedModel) and wanted.model and wanted.model != caller.model:
        with suppress(ConfigError):
            theirs = choose_endpoint(moved := with_model(wanted, wanted.model))
            is_here = theirs.provider and not theirs.preset.hosted
            if is_here or theirs.base_url == choose_endpoint(caller).base_url:
                settings = moved
    if isinstance(model, ServedModel) and not same_model(settings, caller):
        with closing(ServedModel(settings)) as own:
            own.prepare()
            yield own, settings
    else:
        yield model, settings


def _held_to(caller: Settings, saved: SavedAgent) -> tuple[Settings, list[str]]:
    """Its settings within its caller's rights, and what it asked for beyond them."""
    wanted = saved.applied_to(replace(caller, system=""))
    beyond = [f"allow {rule}" for rule in wanted.allow if rule not in caller.allow]
    held = {name: getattr(caller, name) for name in ("sandbox", "tool_timeout", "strict")}
    beyond += [name for name, value in held.items() if getattr(wanted, name) != value]
    held["allow"] = caller.allow
    return replace(wanted, model=saved.fields.get("model", caller.model), **held), beyond


def _relay(call: ToolCall, run: Run, caller: Run) -> Stream[ToolResult]:
    """Drive the run, and make its end the call's result. Its failure is only an observation."""
    relayed = 0
    try:
        with closing(run.loop()) as events:
            for event in events:
                relayed += isinstance(event, StepDone)
                yield nested(call.tool, event)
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
