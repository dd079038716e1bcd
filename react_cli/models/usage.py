"""What a server's token counts give away about what it did with our prompt."""

from react_cli.engine.seams import estimate_tokens
from react_cli.messages import Json, to_json
from react_cli.models.protocols.wire import Completion

SILENT_WINDOW = 4096  # Ollama's default


def message_tokens(body: Json) -> int:
    return sum(
        5 + estimate_tokens(f"{_text(m['content'])}{m.get('tool_calls', '')}")
        for m in body["messages"]
    )


def tool_tokens(body: Json) -> int:
    return estimate_tokens(to_json(body["tools"])) if "tools" in body else 0


def reply_tokens(completion: Completion) -> int:
    calls = "".join(call.name + call.arguments for call in completion.calls)
    return estimate_tokens(completion.reasoning + completion.text + calls)


def _text(content: object) -> str:
    return str(content[0]["text"] if isinstance(content, list) else content or "")


def _counted_prompt(completion: Completion) -> int:
    """The prompt's count, or 0 from a server that miscounts even its own reply."""
    counted, written = completion.usage.get("completion_tokens") or 0, reply_tokens(completion)
    believable = written / 2 - 2 <= counted <= written * 2 + 2
    return int(completion.usage.get("prompt_tokens") or 0) if believable else 0


def dropped_the_tools(body: Json, completion: Completion) -> bool:
    """The count is about right for the messages alone."""
    tools, counted = tool_tokens(body), _counted_prompt(completion)
    if tools < 60 or not counted:
        return False
    messages = message_tokens(body)
    return (
        0.6 * messages <= counted <= min(1.4 * messages, messages + tools / 3)
        and tools > messages / 2
    )


def cut_the_prompt(body: Json, completion: Completion) -> bool:
    """Far more was sent than was counted, and the count is just what a 4k window holds."""
    counted = completion.usage.get("prompt_tokens") or 0
    if not SILENT_WINDOW / 8 < counted <= SILENT_WINDOW:
        return False
    sent = message_tokens(body) + tool_tokens(body)
    return sent > max(SILENT_WINDOW * 1.1, counted * 1.5) and _counted_prompt(completion) > 0
