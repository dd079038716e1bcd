"""Calls written as JSON objects: action blobs, and OpenAI's shape in its many wrappings."""

import re
from typing import Any

from react_cli.messages import Reply, ToolCall, to_json
from react_cli.replies.calls import ANSWER_NAMES, Catalogue, plain_name
from react_cli.replies.literals import Scanner, Unreadable

_NAME_KEYS = ("action", "tool", "toolname", "name", "function", "functionname", "recipientname")
_INPUT_KEYS = ("actioninput", "toolinput", "arguments", "parameters", "args", "input", "params")
_WRAPPERS = ("toolcall", "toolcalls", "function", "functioncall", "action", "actions", "tooluses")
_OTHER_KEYS = {"id", "type", "index", "thought", "reasoning"}
_BETWEEN = re.compile(r"[\s;,]*+(?=[{\[])")
_BEGINS_A_CALL = re.compile(
    r"""[\[\s]*\{\s*(?:["']?(?:thought|type|id)["']?\s*:\s*"[^"]*+"\s*,\s*)*+"""
    r"""["']?(?:action|tool|name|function)["']?\s*:\s*["']([^"']{1,80})"""
)


def read_blobs(text: str, at: int, tools: Catalogue, declared: bool) -> tuple[Reply, int] | None:
    """The run of blobs at `at` and its end, or None if this JSON is only data.

    `declared` says that a marker or tag has already announced a call.
    """
    scanner = Scanner(text, at)
    values: list[Any] = []
    try:
        while gap := _BETWEEN.match(text, scanner.at):
            if values and text[gap.end()] != "{":
                break
            scanner.at = gap.end()
            values.append(scanner.value())
    except Unreadable:
        begun = _BEGINS_A_CALL.match(text, at)
        if declared or (begun and (tools.find(begun[1]) or plain_name(begun[1]) in ANSWER_NAMES)):
            raise
        return None
    blobs = _unwrap(values)
    replies = [reply for blob in blobs if (reply := _read_blob(blob, tools, declared))]
    if not replies or len(replies) < len(blobs):
        if declared:
            raise Unreadable('A call needs a "name" and its "arguments".')
        return None
    calls: tuple[ToolCall, ...] = tuple(call for reply in replies for call in reply.calls)
    answer = None if calls else replies[0].answer
    return Reply(replies[0].thought, calls, answer), scanner.at


def _fields(blob: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in blob.items()}


def _unwrap(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [blob for item in value for blob in _unwrap(item)]
    if isinstance(value, dict):
        fields = _fields(value)
        for wrapper in _WRAPPERS:
            if isinstance(fields.get(wrapper), dict | list):
                return _unwrap(fields[wrapper])
    return [value]


def _read_blob(blob: Any, tools: Catalogue, declared: bool) -> Reply | None:
    if not isinstance(blob, dict):
        return None
    fields = _fields(blob)
    thought = str(fields.get("thought") or "")
    name_key = next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
    if name_key is None:
        answer = fields.get("finalanswer") or (thought and fields.get("answer"))
        return Reply(thought, answer=answer_text(answer)) if answer else None
    name = fields[name_key]
    input_key = next((key for key in _INPUT_KEYS if key in fields), None)
    given = fields[input_key] if input_key else {}
    spec = tools.find(name)
    if not spec and input_key and plain_name(name) in ANSWER_NAMES:
        return Reply(thought, answer=answer_text(given))
    others = {k: v for k, v in blob.items() if plain_name(k) not in {name_key, *_OTHER_KEYS}}
    if declared:
        return Reply(thought, (tools.call(name, given if input_key else others),))
    if input_key in ("actioninput", "toolinput", "arguments"):
        is_call = len(others) == 1 or spec is not None
    else:  # a record with a "name", or a tool's own definition, is data
        is_call = spec is not None and len(others) == bool(input_key)
        is_call = is_call and (bool(input_key) or name_key != "name")
    return Reply(thought, (tools.call(name, given),)) if is_call else None


def answer_text(given: Any) -> str:
    """The answer in the input of a pretend tool such as `final_answer`."""
    if isinstance(given, dict) and len(given) == 1:
        [(key, value)] = given.items()
        if plain_name(key) in ("answer", "finalanswer", "text", "response"):
            given = value
    return given if isinstance(given, str) else "" if given is None else to_json(given)
