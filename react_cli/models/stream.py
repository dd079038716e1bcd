"""Join a stream's chunks into one completion, for every server."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from react_cli.files.text import well_formed
from react_cli.messages import Json, to_json
from react_cli.models.failures import Failure
from react_cli.models.protocols.wire import Completion, WireCall

MAX_REPLY_CHARS = 4_000_000
_AT_THE_LIMIT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FILTERED = re.compile("content_filter|refusal|safety|recitation|blocklist|prohibited|spii")


@contextmanager
def expecting_a_chat_api() -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, LookupError) as error:
        raise Failure("its reply has another shape", status=200) from error


class Assembler:
    def __init__(self) -> None:
        self._completion = Completion()
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._arguments: list[list[str]] = []  # the pieces of each of the completion's calls
        self._place_of_index: dict[Any, int] = {}
        self._length = 0
        self.size = 0  # of what has been written, blanks apart

    def add(self, chunk: Any) -> tuple[str, str]:
        """Take a chunk in, and return the reasoning and the text that are new in it."""
        if chunk == {}:  # a keep-alive
            return "", ""
        with expecting_a_chat_api():
            return self._add(chunk)

    def _add(self, chunk: Any) -> tuple[str, str]:
        if not isinstance(chunk, dict) or chunk.get("error") or chunk.get("object") == "error":
            raise Failure(chunk)
        completion, groq = self._completion, chunk.get("x_groq") or {}
        if groq.get("error"):
            raise Failure(groq["error"])
        completion.usage = chunk.get("usage") or groq.get("usage") or completion.usage
        choice = (chunk.get("choices") or [{}])[0]
        if choice.get("error"):
            raise Failure(choice["error"])
        if reason := choice.get("finish_reason"):
            completion.finish = _finish(reason)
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
        self._count(text + reasoning + delta.get("preview", ""))
        if self._length > MAX_REPLY_CHARS:
            raise Failure(f"its reply ran past {MAX_REPLY_CHARS:,} characters", status=400)
        return well_formed(reasoning), well_formed(text)

    def result(self) -> Completion:
        completion = self._completion
        completion.text = well_formed("".join(self._text))
        completion.reasoning = well_formed("".join(self._reasoning))
        if "reasoning_content" in completion.provider_data:
            completion.provider_data["reasoning_content"] = completion.reasoning
        for call, pieces in zip(completion.calls, self._arguments, strict=True):
            call.arguments = well_formed("".join(pieces))
        return completion

    def _add_provider_data(self, delta: Json) -> None:
        provider_data = self._completion.provider_data
        if delta.get("reasoning_content") is not None:
            provider_data["reasoning_content"] = ""
        for fragment in delta.get("reasoning_details") or ():
            _add_detail(provider_data.setdefault("reasoning_details", []), fragment)
        for field in ("output_items", "thinking_blocks"):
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
            self._arguments.append([])
            self._count(name or " ")
        self._place_of_index[index] = place
        call = calls[place]
        call.id, call.name = call.id or call_id or "", call.name or name or ""
        call.extra |= fragment.get("extra_content") or {}
        if arguments:
            self._arguments[place].append(arguments)
            self._count(arguments)

    def _count(self, written: str) -> None:
        self._length += len(written)
        self.size += len(written.strip())


def _finish(reason: str) -> str:
    """Servers have many words for how a reply ended. Those for a failure are raised as one."""
    word = reason.lower()
    if word in ("error", "insufficient_system_resource"):
        raise Failure(f"the stream ended with {reason}")
    if "malformed" in word:
        raise Failure({"code": "output_parse_failed", "message": f"{reason}."}, status=400)
    if _FILTERED.search(word):
        raise Failure({"code": "content_filter", "message": reason}, status=400)
    return "length" if word in _AT_THE_LIMIT else word


def _add_detail(details: list[Json], fragment: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and its signature is over the whole."""
    last = details[-1] if details else {}
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(fragment.get("type", ""))
    is_same_block = all(last.get(key) == fragment.get(key) for key in ("type", "index"))
    if field and is_same_block and not (last.get("signature") and fragment.get(field)):
        words = (last.get(field) or "") + (fragment.get(field) or "")
        last |= {key: value for key, value in fragment.items() if value} | {field: words}
    else:
        details.append(fragment)


def _words(parts: Any) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(part.get("text") or "" for part in parts or ())
