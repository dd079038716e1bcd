"""Results as JSON: the short form that `--json` prints, and the whole form that is saved."""

from dataclasses import dataclass, field
from typing import Any

from react_cli.messages import (
    Json,
    Question,
    Receipt,
    RequestUsage,
    Result,
    Step,
    ToolResult,
    Usage,
)

EXPORT_FORMAT = 1
_PLAIN_FIELDS = ("answer", "status", "error", "model", "entry")


@dataclass
class Conversation:
    id: str | None = None
    turns: list[Result] = field(default_factory=list)
    summary: str = ""  # stands in for the first `summarised` turns, in prompts only
    summarised: int = 0


def call_json(call: ToolResult) -> Json:
    return {"tool": call.tool, "args": call.args, "observation": call.observation, "ok": call.ok}


def step_json(step: Step) -> Json:
    note = {"note": step.note} if step.note else {}
    return {"thought": step.thought, "calls": [call_json(call) for call in step.calls]} | note


def result_json(result: Result) -> Json:
    usage = result.usage
    return {
        "answer": result.answer,
        "status": result.status,
        "model": result.model,
        "conversation": result.conversation,
        "steps": [step_json(step) for step in result.steps],
        "unsourced": result.unsourced,
        "usage": {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost_usd": usage.cost_usd,
            "seconds": round(usage.seconds, 3),
        },
    } | ({"error": result.error} if result.error else {})


def call_record(call: ToolResult) -> Json:
    return {name: value for name, value in vars(call).items() if name != "traceback"}


def step_record(step: Step) -> Json:
    record = vars(step) | {"calls": [call_record(call) for call in step.calls]}
    return {"echo": record.pop("provider_data")} | record


def read_step(record: Json) -> Step:
    calls = tuple(ToolResult(**call) for call in record["calls"])
    return Step(record["thought"], calls, record["note"], record["rejected"], record["echo"])


def question_record(result: Result) -> Json:
    return {"question": vars(result.question), "model": result.model}


def outcome_record(result: Result) -> Json:
    return {
        "answer": result.answer,
        "status": result.status,
        "error": result.error,
        "echo": result.provider_data,
        "receipts": [vars(receipt) for receipt in result.receipts],
        "requests": [vars(request) for request in result.usage.requests],
        "seconds": result.usage.seconds,
    }


def read_turn(record: Json, conversation: str | None) -> Result:
    """From a question's record, with its steps and, if it got that far, its outcome merged in."""
    asked = record["question"]
    return Result(
        Question(
            asked["text"], asked["attached"], tuple(asked["images"]), asked.get("origin", "user")
        ),
        steps=tuple(map(read_step, record["steps"])),
        usage=Usage(
            tuple(RequestUsage(**r) for r in record.get("requests", ())), record.get("seconds", 0)
        ),
        receipts=tuple(Receipt(**receipt) for receipt in record.get("receipts", ())),
        conversation=conversation,
        provider_data=record.get("echo", {}),
        **{key: record[key] for key in _PLAIN_FIELDS if key in record},
    )


def export_json(conversation: Conversation) -> Json:
    turns = [
        question_record(turn) | {"steps": list(map(step_record, turn.steps))} | outcome_record(turn)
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
    except (KeyError, TypeError) as error:
        raise ValueError("it is not an exported conversation") from error
