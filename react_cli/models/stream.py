"""Join a stream's chunks into one completion, for every server and both SDKs."""

from typing import Any

from react_cli.files.text import well_formed
from react_cli.messages import Json, to_json
from react_cli.models.failures import Failure
from react_cli.models.protocols.wire import Completion, WireCall

MAX_REPLY_CHARS = 4_000_000


class Assembler:
    def __init__(self) -> None:
        self._completion = Completion()
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._arguments: dict[int, list[str]] = {}  # by place in the completion's calls
        self._place_of_index: dict[Any, int] = {}
        self._size = 0

    def add(self, chunk: Any) -> tuple[str, str]:
        """Take a chunk in, and return the reasoning and the text that are new in it."""
        try:
            return self._add(chunk)
        except (AttributeError, TypeError, LookupError) as error:
            raise Failure(f"it sent {to_json(chunk)[:100]}", status=200) from error

    def _add(self, chunk: Any) -> tuple[str, str]:
        if not isinstance(chunk, dict) or chunk.get("error") or chunk.get("object") == "error":
            raise Failure(chunk)
        completion, groq = self._completion, chunk.get("x_groq") or {}
        if groq.get("error"):
            raise Failure(groq["error"])
        completion.usage = chunk.get("usage") or groq.get("usage") or completion.usage
        choice = (chunk.get("choices") or [{}])[0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise Failure(choice.get("error") or "the stream ended in an error")
        completion.finish = choice.get("finish_reason") or completion.finish
        delta = choice.get("delta") or choice.get("message") or {}
        for position, fragment in enumerate(delta.get("tool_calls") or ()):
            self._add_to_call(fragment, beside_another=position > 0)
        self._add_provider_data(delta)
        reasoning = delta.get("reasoning_content") or delta.get("reasoning") or ""
        text = delta.get("content") or delta.get("refusal") or ""
        if isinstance(text, list):  # Mistral's parts
            reasoning += "".join(_words(part.get("thinking")) for part in text)
            text = _words(text)
        self._reasoning.append(reasoning)
        self._text.append(text)
        self._size += len(text) + len(reasoning)
        if self._size > MAX_REPLY_CHARS:
            raise Failure(f"its reply ran past {MAX_REPLY_CHARS:,} characters", status=400)
        return well_formed(reasoning), well_formed(text)

    def result(self) -> Completion:
        completion = self._completion
        completion.text = well_formed("".join(self._text))
        completion.reasoning = well_formed("".join(self._reasoning))
        if "reasoning_content" in completion.provider_data:
            completion.provider_data["reasoning_content"] = completion.reasoning
        for place, call in enumerate(completion.calls):
            call.arguments = well_formed("".join(self._arguments[place]))
        return completion

    def _add_provider_data(self, delta: Json) -> None:
        provider_data = self._completion.provider_data
        if delta.get("reasoning_content") is not None:
            provider_data["reasoning_content"] = ""
        for field in ("reasoning_details", "reasoning_items"):
            if delta.get(field):
                provider_data.setdefault(field, []).extend(delta[field])
        if delta.get("extra_content") and self._completion.calls:
            self._completion.calls[0].extra |= delta["extra_content"]

    def _add_to_call(self, fragment: Json, beside_another: bool) -> None:
        calls, function = self._completion.calls, fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), fragment.get("id"), function.get("name")
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else to_json(arguments)
        place = self._place_of_index.get(index, len(calls) - 1 if index is None and calls else None)
        if call_id and index is None:
            place = next((at for at, call in enumerate(calls) if call.id == call_id), place)
        if place is not None and name and calls[place].name:
            # A name again: a new call under the same index, or a server that repeats itself.
            held = self._arguments[place]
            complete = bool(held) and held[-1].rstrip().endswith("}") and arguments[:1] in "{"
            new_id = call_id and calls[place].id and call_id != calls[place].id
            if new_id or name != calls[place].name or beside_another or complete:
                place = None
        if place is None:
            place = len(calls)
            calls.append(WireCall())
            self._arguments[place] = []
        self._place_of_index[index] = place
        call = calls[place]
        call.id, call.name = call.id or call_id or "", call.name or name or ""
        call.extra |= fragment.get("extra_content") or {}
        self._arguments[place] += [arguments] if arguments else []
        self._size += len(arguments) + 1


def _words(parts: Any) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(part.get("text") or "" for part in parts or ())
