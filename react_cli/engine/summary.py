"""Say in a few lines what happened in turns that no longer fit."""

from collections.abc import Iterator, Sequence

from react_cli.engine.seams import Model, drain, estimate_tokens
from react_cli.errors import ContextOverflow, ProviderError
from react_cli.messages import Answer, Message, Prompt, Question, RequestUsage

_INSTRUCTION = (
    "Summarise the conversation above in under {words} words. Keep names, figures, decisions "
    "and whatever the user asked you to remember."
)
_TRANSCRIPT_SHARE = 0.6  # of the window
_SHORTEST_LINE = 80
_TRIES = 4


def transcript(messages: Sequence[Message], chars: int | None = None) -> str:
    """Within `chars`, the longest parts are cut first, and then the oldest are left out."""
    parts = list(_parts(messages))
    if chars is None:
        return "\n".join(parts)
    left, longest = chars, chars
    for count, length in zip(range(len(parts), 0, -1), sorted(map(len, parts)), strict=True):
        if length > (longest := max(_SHORTEST_LINE, left // count - 2)):
            break
        left -= length + 1
    text = "\n".join(part if len(part) <= longest else f"{part[:longest]}…" for part in parts)
    return text if len(text) <= chars else "…\n" + text[len(text) - chars :].partition("\n")[2]


def _parts(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        if isinstance(message, Question):
            yield from [f"Attached: {message.attached}"] if message.attached else []
            yield f"User: {message.text}"
        elif isinstance(message, Answer):
            yield f"Assistant: {message.text}"
        else:
            for call in message.calls:
                yield from (f"Called {call}", f"It gave: {call.observation}")


def summarise(
    model: Model, earlier: str, messages: Sequence[Message]
) -> tuple[str, list[RequestUsage]]:
    """The model's summary of an `earlier` one and `messages`. Raises if it gives none."""
    for _ in range(_TRIES):
        most_chars = min(4000, model.window // 3)
        tokens = int(model.window * _TRANSCRIPT_SHARE) - estimate_tokens(earlier)
        sample = transcript(messages, tokens * 4)
        text = transcript(messages, tokens * len(sample) // estimate_tokens(sample) + 4)
        asked = _INSTRUCTION.format(words=most_chars // 8)
        request = Prompt("", [Question(asked, f"{earlier}\n{text}".strip())], tools=())
        try:
            reply = drain(model.reply(request))
        except ContextOverflow:
            continue  # with the window that the model has now learned
        if reply.answer:
            summary = reply.answer[:most_chars] + "…" * (len(reply.answer) > most_chars)
            return summary, list(reply.spent)
        break
    raise ProviderError(f"{model.name} gave no summary. Try again, or start a new conversation.")
