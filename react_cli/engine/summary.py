"""Say in a few lines what happened in turns that no longer fit."""

from collections.abc import Sequence

from react_cli.engine.seams import Model, drain
from react_cli.errors import ProviderError
from react_cli.messages import Answer, Message, Prompt, Question, RequestUsage

_INSTRUCTION = (
    "Summarise the conversation above in under {words} words. Keep names, figures, decisions "
    "and whatever the user asked you to remember."
)


def digest(messages: Sequence[Message], chars: int) -> str:
    """A line for each message, shortened evenly; the latest win if that is not enough."""
    lines = []
    for message in messages:
        if isinstance(message, Question):
            lines.append(f"User: {message.text}")
        elif isinstance(message, Answer):
            lines.append(f"Assistant: {message.text}")
        else:
            lines += [f"{str(call)[:80]} gave: {call.observation[:80]}" for call in message.calls]
    each = max(120, chars // max(1, len(lines)))
    text = "\n".join(" ".join(line[:each].split()) for line in lines)
    return text if len(text) <= chars else "…\n" + text[len(text) - chars :].partition("\n")[2]


def summarise(
    model: Model, earlier: str, messages: Sequence[Message]
) -> tuple[str, list[RequestUsage]]:
    """A summary of `earlier` and `messages`: the model's, or a plain digest if it gives none."""
    most_chars = min(4000, model.window // 3)
    transcript = f"{earlier}\n{digest(messages, min(model.window * 2, 200_000))}".strip()
    request = Question(_INSTRUCTION.format(words=most_chars // 8), attached=transcript)
    try:
        reply = drain(model.reply(Prompt("", [request], tools=())))
    except ProviderError:
        summary, spent = None, []
    else:
        summary, spent = reply.answer, list(reply.spent)
    fallback = f"{earlier[: most_chars // 2]}\n{digest(messages, most_chars // 2)}".strip()
    return (summary or fallback)[:most_chars], spent
