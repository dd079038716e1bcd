"""From a call as it was written, be it JSON or a model family's own tags, to a checked call."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from react_cli.errors import ToolError
from react_cli.messages import Json, Reply, ToolCall, ToolSpec, to_json
from react_cli.models.protocols.parsing.literals import QUOTES, Scanner, Unreadable, whole_value
from react_cli.models.protocols.parsing.markers import OPENER, skip
from react_cli.tools.arguments import Arguments, bind, unknown_tool

ANSWER_NAMES = frozenset({"finalanswer", "finish", "answer", "final"})
_NOTHING = re.compile(r"\W*(none|null|n/?a|nothing|empty|no (input|arg|param)\w*( \w+)?)?\W*", re.I)
APOSTROPHE = re.compile(r"['‘](?:tis|twas|til|em|n|\d\ds?)\b[^'’\n]*$", re.I | re.M)  # no quote
_NAMESPACE = re.compile(r"^\W*(?:functions?|tools?|default_api)[./:]")
_KEYWORD = re.compile(r"(?:^|[,\n&;])[ \t]*(?:- )?([^\W\d]\w*+)[ \t]*[=:][ \t]*")
_OBJECT_START = re.compile(r"""\{\s*+(?:$|[{}"'“‘/#]|[\w-]++\s*+(?:[:=]|$))""")
_NAME_KEYS = ("action", "tool", "toolname", "name", "function", "functionname", "recipientname")
_INPUT_KEYS = ("actioninput", "toolinput", "arguments", "parameters", "args", "input", "params")
_WRAPPERS = ("toolcall", "toolcalls", "function", "functioncall", "action", "actions", "tooluses")
_OTHER_KEYS = {"id", "type", "index", "thought", "reasoning"}
_BETWEEN = re.compile(r"[\s;,]*+(?=[{\[])")
_BEGINS_A_CALL = re.compile(
    r"""[\[\s]*\{\s*(?:["']?(?:thought|type|id)["']?\s*:\s*"[^"]*+"\s*,\s*)*+"""
    r"""["']?(?:action|tool|name|function)["']?\s*:\s*["']([^"']{1,80})"""
)
_CLOSERS = re.compile(r"(?:[\s;,>)]++|</(?:function|function_call|tool_calls?)>|```\w*)*+")
_FENCE = re.compile(r"\s*+(?:```\w*\s*+)?")
_AFTER_FUNCTION_NAME = re.compile(r"[\s>=(,]*+")
_PARAMETER = re.compile(r"""\s*+<parameter(?:=|\s+name=)["']?([\w-]+)["']?>""")
_FUNCTION_END = re.compile(r"\s*+</(?:function|tool_call)>")
_NAMED = re.compile(r"\[?([\w.-]++)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*+(?=[({])")


def plain_name(written: str) -> str:
    """A tool's name without its decoration, case and separators."""
    return re.sub(r"[\W_]", "", _NAMESPACE.sub("", written.partition("<|")[0])).casefold()


def is_nothing(text: str) -> bool:
    return len(text) < 40 and bool(_NOTHING.fullmatch(text))


def starts_an_object(text: str, at: int = 0) -> bool:
    return bool(_OBJECT_START.match(text, at))


class ToolIndex:
    """The tools on offer, found under any spelling of their names but never by likeness."""

    def __init__(self, specs: Iterable[ToolSpec], answer_schema: Json | None = None) -> None:
        self._answer_schema = answer_schema
        self.specs = {spec.name: spec for spec in specs}

    @cached_property
    def _by_plain_name(self) -> dict[str, ToolSpec | None]:
        found: dict[str, ToolSpec | None] = {}
        for name, spec in self.specs.items():
            plain = plain_name(name)
            found[plain] = None if plain in found else spec
        return found

    def find(self, name: str) -> ToolSpec | None:
        return self.specs.get(name) or self._by_plain_name.get(plain_name(name))

    def is_the_answer(self, value: Any) -> bool:
        """Whether JSON is what the user's schema asks for, however like a step it looks."""
        if self._answer_schema is None or not value:
            return False
        fields = _declared_fields(self._answer_schema)
        required = set(self._answer_schema.get("required") or ())

        def fits(record: Json) -> bool:
            has_all_required = bool(required) and required <= record.keys()
            return record.keys() <= fields or (has_all_required and not name_key(record))

        records = value if isinstance(value, list) else [value]
        return all(isinstance(record, dict) and fits(record) for record in records)

    def call(self, name: str, given: Any) -> ToolCall:
        """`given` is an object, `Arguments`, one value, or text that is yet to be read."""
        spec = self.find(name)
        as_given = given if isinstance(given, dict) else {}
        if spec is None:
            return ToolCall(name[:64], as_given, problem=unknown_tool(name, self.specs))
        try:
            if isinstance(given, str):
                given = _read_text(spec, given)
                as_given = given if isinstance(given, dict) else {}
            return ToolCall(spec.name, bind(spec, given))
        except Unreadable as error:
            return ToolCall(spec.name, {}, problem=f"{error} Send them again as one JSON object.")
        except ToolError as error:
            return ToolCall(spec.name, as_given, problem=str(error))


def _declared_fields(schema: Any) -> set[str]:
    """At any depth, since the answer may be a list, a choice or a reference."""
    if isinstance(schema, list):
        return {name for part in schema for name in _declared_fields(part)}
    if not isinstance(schema, dict):
        return set()
    own = (schema.get(key) for key in ("properties", "required"))
    names = {str(name) for each in own if isinstance(each, dict | list) for name in each}
    return names | _declared_fields(list(schema.values()))


def _read_text(spec: ToolSpec, text: str) -> Any:
    stripped = text.strip()
    if not stripped or (is_nothing(stripped) and _means_nothing(spec, stripped)):
        return {}
    if starts_an_object(stripped):
        return whole_value(stripped)
    if stripped[0] in QUOTES and not APOSTROPHE.match(stripped):
        scanner = Scanner(stripped)
        inner = scanner.value()  # raises if the quote is never closed
        if scanner.at == len(stripped):
            return whole_value(inner) if starts_an_object(inner) else inner
    listed = stripped[1:-1] if stripped[0] + stripped[-1] == "()" else stripped
    keyword = _KEYWORD.match(listed)
    named = keyword is not None and keyword[1] in spec.properties
    if named or len(spec.required) > 1:
        with suppress(Unreadable):
            return Scanner(listed).arguments("")
    return _read_unquoted_keywords(spec, listed) if named else text


def _means_nothing(spec: ToolSpec, text: str) -> bool:
    return not spec.required or text.lower() in ("none", "null", "n/a", "{}", "()")


def _read_unquoted_keywords(spec: ToolSpec, text: str) -> Arguments:
    """`title=Soup, body=leek and potato`: only the tool's own names divide it."""
    keywords = [match for match in _KEYWORD.finditer(text) if match[1] in spec.properties]
    ends = [match.start() for match in keywords[1:]] + [len(text)]
    named = {}
    for keyword, end in zip(keywords, ends, strict=True):
        value = text[keyword.end() : end].strip().removesuffix(",")
        if keyword[1] in named:
            raise Unreadable(f"The argument {keyword[1]} is given twice.")
        named[keyword[1]] = whole_value(value) if value[:1] in (*QUOTES, "[") else value
    return Arguments([], named)


def read_declared(text: str, at: int, tools: ToolIndex) -> tuple[Reply, int]:
    """The run of blobs at `at`, which a marker or tag has announced as a call, and its end."""
    values, end = _run_of_values(text, at)
    if (reply := _as_reply(values, tools, declared=True)) is None:
        raise Unreadable('A call needs a "name" and its "arguments".')
    return reply, end


def read_blobs(text: str, at: int, tools: ToolIndex) -> tuple[Reply, int] | None:
    """The run of blobs at `at` and its end, or None if this JSON is only data."""
    try:
        values, end = _run_of_values(text, at)
    except Unreadable:
        begun = _BEGINS_A_CALL.match(text, at)
        if begun and (tools.find(begun[1]) or plain_name(begun[1]) in ANSWER_NAMES):
            raise
        return None
    if all(map(tools.is_the_answer, values)):
        return None
    reply = _as_reply(values, tools, declared=False)
    return (reply, end) if reply else None


def _run_of_values(text: str, at: int) -> tuple[list[Any], int]:
    scanner = Scanner(text, at)
    values: list[Any] = []
    while (gap := _BETWEEN.match(text, scanner.at)) and (not values or text[gap.end()] == "{"):
        scanner.at = gap.end()
        values.append(scanner.value())
    return values, scanner.at


def _as_reply(values: list[Any], tools: ToolIndex, declared: bool) -> Reply | None:
    """None unless each of them is a call or an answer."""
    blobs = _unwrap(values)
    replies = [reply for blob in blobs if (reply := _read_blob(blob, tools, declared))]
    if not replies or len(replies) < len(blobs):
        return None
    calls = tuple(call for reply in replies for call in reply.calls)
    return Reply(replies[0].thought, calls, None if calls else replies[0].answer)


def _fields(blob: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in blob.items()}


def name_key(blob: Json) -> str | None:
    """The field in which a blob names its action."""
    fields = _fields(blob)
    return next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)


def _unwrap(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [blob for item in value for blob in _unwrap(item)]
    if isinstance(value, dict):
        fields = _fields(value)
        for wrapper in _WRAPPERS:
            if isinstance(fields.get(wrapper), dict | list):
                return _unwrap(fields[wrapper])
    return [value]


def _read_blob(blob: Any, tools: ToolIndex, declared: bool) -> Reply | None:
    if not isinstance(blob, dict):
        return None
    fields = _fields(blob)
    thought = str(fields.get("thought") or "")
    if (named_by := name_key(blob)) is None:
        answer = fields.get("finalanswer") or (thought and fields.get("answer"))
        return Reply(thought, answer=answer_text(answer, tools)) if answer else None
    name = fields[named_by]
    input_key = next((key for key in _INPUT_KEYS if key in fields), None)
    given = fields[input_key] if input_key else {}
    spec = tools.find(name)
    if not spec and input_key and plain_name(name) in ANSWER_NAMES:
        return Reply(thought, answer=answer_text(given, tools))
    others = {k: v for k, v in blob.items() if plain_name(k) not in {named_by, *_OTHER_KEYS}}
    if declared:
        return Reply(thought, (tools.call(name, given if input_key else others),))
    if input_key in ("actioninput", "toolinput", "arguments"):
        is_call = len(others) == 1 or spec is not None
    elif input_key:  # with more fields it is a tool's own definition
        is_call = spec is not None and len(others) == 1
    else:  # a record with a "name" is data
        is_call = spec is not None and not others and named_by != "name"
    return Reply(thought, (tools.call(name, given),)) if is_call else None


def answer_text(given: Any, tools: ToolIndex) -> str:
    """The answer in the input of a pretend tool such as `final_answer`."""
    if isinstance(given, dict) and len(given) == 1 and not tools.is_the_answer(given):
        [(key, value)] = given.items()
        if plain_name(key) in ("answer", "finalanswer", "text", "response"):
            given = value
    return given if isinstance(given, str) else "" if given is None else to_json(given)


def read_tags(text: str, at: int, tools: ToolIndex) -> tuple[Reply, int]:
    """The run of tagged calls that starts at `at`, and its end."""
    calls: list[ToolCall] = []
    while opener := OPENER.match(text, at):
        at = opener.end()
        if name := opener["function"] or opener["recipient"]:
            call, at = _read_function(text, at, name, tools)
            calls.append(call)
        elif not OPENER.match(text, at := skip(_FENCE, text, at)):
            found, at = _read_body(text, at, tools)
            if found.answer is not None and not calls:
                return found, at
            calls += found.calls
        at = skip(_CLOSERS, text, at)
    return Reply(calls=tuple(calls)), at


def _read_body(text: str, at: int, tools: ToolIndex) -> tuple[Reply, int]:
    calls = []
    while named := _NAMED.match(text, at):
        scanner = Scanner(text, named.end())
        given = scanner.arguments(")") if scanner.take("(") else scanner.value()
        calls.append(tools.call(named[1].removesuffix(".call"), given))
        at = skip(_CLOSERS, text, scanner.at)
    return (Reply(calls=tuple(calls)), at) if calls else read_declared(text, at, tools)


def _read_function(text: str, at: int, name: str, tools: ToolIndex) -> tuple[ToolCall, int]:
    at = skip(_AFTER_FUNCTION_NAME, text, at)
    if text.startswith(("{", '"'), at):
        scanner = Scanner(text, at)
        return tools.call(name, scanner.value()), scanner.at
    given = {}
    while parameter := _PARAMETER.match(text, at):
        end = text.find("</parameter>", parameter.end())
        value = text[parameter.end() : end]
        if end < 0 or _PARAMETER.search(value.replace(" ", "")):
            raise Unreadable(f"The parameter {parameter[1]} was cut off before </parameter>.")
        # The format puts one line break on each side; any more belong to the value.
        given[parameter[1]] = value.removeprefix("\n").removesuffix("\n")
        at = end + len("</parameter>")
    if not _FUNCTION_END.match(text, at):
        raise Unreadable("The call was cut off before </function>.")
    return tools.call(name, given), at
