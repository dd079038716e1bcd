"""A word problem goes better in words than in one line. The calculator checks each sum in them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from react_cli.engine.seams import Stream
from react_cli.files.numbers import Number, find_numbers, find_spelled_numbers, signed
from react_cli.messages import Prompt, Reply, ToolCall, ToolResult
from react_cli.models.guided import prompt
from react_cli.models.guided.kit import Kit, vocabulary
from react_cli.models.guided.words import keywords, topic
from react_cli.models.guided.writer import Writer

_SYSTEM = "Solve the problem step by step, in words. Write out each sum, and end with the answer."
_STORY_WORDS = 18
_MOST_CORRECTIONS = 4
_ASKS_A_QUANTITY = re.compile(
    r"(?i)\b(how|what) (?!(should|can|could|to|do (I|you)|would you)\b)[^?]{0,400}\?"
    r"|\b(total|calculate|average|how (many|much))\b"
)
_NUMBER = r"[$€£]?\d+(?:,\d{3})*(?:\.\d+)?"
_WORD = r" (?!x )[A-Za-z]+(?:[/-][A-Za-z]+)?| \([A-Za-z ]+\)|/[A-Za-z]{2,}"
_UNIT = rf"(?:{_WORD}){{0,4}}?"
_TERM = rf"\(*{_NUMBER}{_UNIT}\)*"
# Only a whole sum with a plain result: a part of one, or algebra, would be "corrected" wrongly.
_SUM = re.compile(
    rf"(?:^|(?<=[:=,] )|\b(?!of )[A-Za-z]{{2,}} )({_TERM}(?: [-+*/x×÷] {_TERM})+) = (?=-?[$€£]?\d)",
    re.MULTILINE,
)
_GOES_ON = re.compile(rf"[A-Za-z%/^]|{_UNIT} [-+*/x×÷] ")


class Sum(NamedTuple):
    expression: str
    stated: Number  # the result that the model gave, with its place in the working


def is_a_word_problem(asked: Prompt) -> bool:
    """A story that asks for a number, with nothing to look up."""
    text = asked.question.text
    is_story = re.search(r"[a-z][.?] ", text) and len(text.split()) > _STORY_WORDS
    is_numeric = _ASKS_A_QUANTITY.search(text) and any(
        (*find_numbers(text), *find_spelled_numbers(text))
    )
    if asked.answer_schema or not (is_story and is_numeric):
        return False
    kit, about = Kit(asked.tools, [text]), topic(text)
    return kit.calculator is not None and not any(
        about & (keywords(spec.name) if spec.builtin else vocabulary(spec))
        for spec in kit.functions.values()
    )


def sums_in(working: str) -> Iterator[Sum]:
    for found in _SUM.finditer(working):
        if (stated := next(find_numbers(working[found.end() : found.end() + 40]), None)) is None:
            continue
        stated = stated._replace(start=found.end() + stated.start)
        expression = re.sub(f"[$€£,]|{_WORD}", "", found[1])
        is_plain = stated.scale == 1 and not re.search("illion|thousand|percent|dozen", found[1])
        is_whole = expression.count("(") == expression.count(")")
        if is_plain and is_whole and not _GOES_ON.match(working, stated.start + len(stated.text)):
            yield Sum(expression.translate(str.maketrans("x×÷", "**/")), stated)


def work_out(writer: Writer, asked: Prompt) -> Stream[Reply]:
    """The sums that are yet to be checked, as calls; or, when all are right, the answer."""
    calculator, steps = prompt.kit_for(asked).calculator, prompt.steps_so_far(asked)
    assert calculator is not None
    [parameter] = calculator.required
    results = {call.args.get(parameter): call for step in steps for call in step.calls}
    messages = prompt.plain_messages(asked, _SYSTEM)
    working = first = steps[-1].provider_data.get("working", "") if steps else ""
    if not working:
        working = first = yield from writer.words(messages, kind="thought")
    for _ in range(_MOST_CORRECTIONS):
        if start := _up_to_a_correction(working, results):
            working = start + writer.rest(messages, start)
    unchecked = dict.fromkeys(s.expression for s in sums_in(working) if s.expression not in results)
    if unchecked and not asked.last_turn and len(steps) <= _MOST_CORRECTIONS:
        calls = tuple(ToolCall(calculator.name, {parameter: each}) for each in unchecked)
        thought = "I check my sums." if working == first else "A sum was wrong; I go on from it."
        return Reply(thought, calls, provider_data={"working": working})
    return Reply(answer=working, text=working) if working else Reply(problem="Reply in words.")


def _up_to_a_correction(working: str, results: Mapping[Any, ToolResult]) -> str | None:
    """The working as far as its first sum that is more than a rounding out, with that put right."""
    for expression, stated in sums_in(working):
        result = results.get(expression)
        if result and result.ok and (given := next(find_numbers(result.observation), None)):
            true = signed(given, result.observation)
            if abs(true - signed(stated, working)) >= max(stated.step * 0.999, 1e-6):
                before = re.sub(r"-([$€£]?)$", r"\1", working[: stated.start])
                return f"{before}{round(true, 6):.15g}"
    return None
