"""Results as JSON: the short form that `--json` prints, and the whole form that is saved."""

from base64 import b64decode, b64encode
from dataclasses import fields
from typing import Any, TypeVar, get_origin

from react_cli.messages import (
    Change,
    Conversation,
    Json,
    Question,
    Receipt,
    RequestUsage,
    Result,
    Step,
    ToolResult,
    Usage,
)

EXPORT_FORMAT = 2
WRONG_SHAPE = (LookupError, TypeError, AttributeError)
T = TypeVar("T")


def call_json(call: ToolResult) -> Json:
    extras = {
        "changed": [change.path for change in call.changes],
        "images": list(call.images),
        "steps": [step_json(step) for step in call.steps],
    }
    always = {"tool": call.tool, "args": call.args, "observation": call.observation, "ok": call.ok}
    return always | {name: value for name, value in extras.items() if value}


def step_json(step: Step) -> Json:
    note = {"note": step.note} if step.note else {}
    return {"thought": step.thought, "calls": [call_json(call) for call in step.calls]} | note


def result_json(result: Result) -> Json:
    usage, extras = result.usage, {"error": result.error or None, "value": result.value}
    return {
        "answer": result.answer,
        "status": result.status,
        "model": result.model,
        "conversation": result.conversation,
        "steps": [step_json(step) for step in result.steps],
        "unsourced": result.unsourced,
        "notices": result.notices,
        "usage": {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost_usd": usage.cost_usd,
            "seconds": round(usage.seconds, 3),
        },
    } | {name: value for name, value in extras.items() if value is not None}


def call_record(call: ToolResult, for_undo: bool = True) -> Json:
    record = vars(call) | {
        "changes": [_change_record(change, for_undo) for change in call.changes],
        "steps": [step_record(step, for_undo) for step in call.steps],
        "spent": [vars(request) for request in call.spent],
    }
    return {name: value for name, value in record.items() if name != "traceback"}


def _change_record(change: Change, for_undo: bool) -> Json:
    kept = change.earlier if for_undo and not change.is_private else None
    return vars(change) | {"earlier": kept and b64encode(kept).decode()}


def step_record(step: Step, for_undo: bool = True) -> Json:
    record = vars(step) | {"calls": [call_record(call, for_undo) for call in step.calls]}
    return {"echo": record.pop("provider_data")} | record


def question_record(result: Result) -> Json:
    return {"question": vars(result.question), "model": result.model}


def outcome_record(result: Result) -> Json:
    return {
        "answer": result.answer,
        "status": result.status,
        "error": result.error,
        "notices": result.notices,
        "echo": result.provider_data,
        "receipts": [vars(receipt) for receipt in result.receipts],
        "requests": [vars(request) for request in result.usage.requests],
        "seconds": result.usage.seconds,
    }


def read_turn(record: Json, conversation: str | None) -> Result:
    """From a question's record, with its steps and, if it got that far, its outcome merged in.

    Raises one of `WRONG_SHAPE` for a record that is not ours.
    """
    # Format 1 did not say whether a question was typed or piped in, so it vouches for nothing.
    asked = {"origin": "attached"} | record["question"]
    requests = tuple(_read(RequestUsage, each) for each in record.get("requests", ()))
    return _read(
        Result,
        record,
        question=_read(Question, asked),
        steps=tuple(map(_read_step, record["steps"])),
        usage=Usage(requests, float(record.get("seconds", 0))),
        receipts=tuple(_read(Receipt, each) for each in record.get("receipts", ())),
        conversation=conversation,
        provider_data=record.get("echo", {}),
    )


def _read_step(record: Json) -> Step:
    calls = tuple(map(_read_call, record["calls"]))
    return _read(Step, record, calls=calls, provider_data=record.get("echo", {}))


def _read_call(record: Json) -> ToolResult:
    changes = (
        _read(Change, each, earlier=each["earlier"] and b64decode(each["earlier"]))
        for each in record.get("changes", ())
    )
    return _read(
        ToolResult,
        record,
        changes=tuple(changes),
        steps=tuple(map(_read_step, record.get("steps", ()))),
        spent=tuple(_read(RequestUsage, each) for each in record.get("spent", ())),
    )


def _read(kind: type[T], record: Json, **parts: Any) -> T:
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in parts or field.name in record:
            value = parts[field.name] if field.name in parts else record[field.name]
            values[field.name] = value = tuple(value) if isinstance(value, list) else value
            wanted = get_origin(field.type) or field.type
            if wanted in (str, dict, tuple) and type(value) is not wanted:
                raise TypeError(f"{field.name} is of another type")
    return kind(**values)


def export_json(conversation: Conversation) -> Json:
    turns = [
        question_record(turn)
        | {"steps": [step_record(step, for_undo=False) for step in turn.steps]}
        | outcome_record(turn)
        for turn in conversation.turns
    ]
    return {"format": EXPORT_FORMAT, "id": conversation.id, "turns": turns}


def import_json(exported: Any) -> Conversation:
    """Raises ValueError for anything but an export of ours."""
    try:
        if exported["format"] > EXPORT_FORMAT:
            raise ValueError("it comes from a newer version of react")
        turns = [read_turn(turn, exported["id"]) for turn in exported["turns"]]
        return Conversation(exported["id"], turns)
    except WRONG_SHAPE as error:
        raise ValueError("it is not an exported conversation") from error
