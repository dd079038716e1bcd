"""Calls in a model family's own tags: Hermes, Llama, Mistral, Qwen's XML and Harmony."""

import re

from react_cli.messages import Reply, ToolCall
from react_cli.replies.blobs import read_blobs
from react_cli.replies.calls import Catalogue
from react_cli.replies.literals import Scanner, Unreadable

OPENER = re.compile(
    r"<(?:tool_calls?|function_call|\|python_tag\||\|tool_call\|)>|\[TOOL_CALLS\]"
    r"""|<function(?:=|\s+name=)["']?(?P<function>[\w.\\-]+)["']?"""
    r"|(?:<\|start\|>assistant)?<\|channel\|>\w+ to=(?P<recipient>[\w.-]+)[^{]{0,60}<\|message\|>",
    re.IGNORECASE,
)
_CLOSERS = re.compile(r"(?:[\s;,>)]++|</(?:function|function_call|tool_calls?)>|```\w*)*+")
_FENCE = re.compile(r"\s*+(?:```\w*\s*+)?")
_AFTER_FUNCTION_NAME = re.compile(r"[\s>=(,]*+")
_PARAMETER = re.compile(r"""\s*+<parameter(?:=|\s+name=)["']?([\w-]+)["']?>""")
_FUNCTION_END = re.compile(r"\s*+</(?:function|tool_call)>")
_NAMED = re.compile(r"\[?([\w.-]++)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*+(?=[({])")


def read_tags(text: str, at: int, tools: Catalogue) -> tuple[Reply, int]:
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


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _read_body(text: str, at: int, tools: Catalogue) -> tuple[Reply, int]:
    calls = []
    while named := _NAMED.match(text, at):
        scanner = Scanner(text, named.end())
        given = scanner.arguments(")") if scanner.take("(") else scanner.value()
        calls.append(tools.call(named[1].removesuffix(".call"), given))
        at = skip(_CLOSERS, text, scanner.at)
    found = (Reply(calls=tuple(calls)), at) if calls else read_blobs(text, at, tools, True)
    assert found is not None  # a declared call is read or refused
    return found


def _read_function(text: str, at: int, name: str, tools: Catalogue) -> tuple[ToolCall, int]:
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
