"""Does a question want a plan, or a reply in words? The model's first token says."""

import re
from typing import Literal

from react_cli.files.numbers import find_numbers
from react_cli.messages import Json, Prompt, ToolSpec
from react_cli.models.guided import prompt
from react_cli.models.guided.kit import Kit, vocabulary
from react_cli.models.guided.words import keywords, proper_names, subject, topic, words
from react_cli.models.guided.writer import Writer

_SURE = 0.6  # the examples lean towards plans, so an even chance means "no"
# A reply starts with a capital, or with code that was asked for.
_STARTS_A_PLAN = re.compile(r"Results|(?!(?:def|class|import|from|for|print)$)[a-z]")
_STARTS_A_PLAN_OR_CODE = re.compile(r"Results|[a-z`]")
_ASKS_FOR_CODE = re.compile(r"(?i)\b(write|code|script|snippet|program|implement|regex)")
_ASKS_HOW = re.compile(
    r"(?i)\b(in (python|java\w*|bash|rust|go)|how (to|(do|can|would|should) (I|you)))\b"
)
_TELLS = re.compile(r"(?:I|My)\b(?!.*\b(?:want|need|like to|wonder|looking|trying))[^.?,]*\.?")


def wants_a_plan(
    writer: Writer, asked: Prompt, kit: Kit, messages: list[Json], question: str
) -> Literal["yes", "maybe", "no"]:
    is_talk = _ASKS_HOW.search(question) or _TELLS.fullmatch(question)
    if is_talk and not _may_need_a_tool(kit, question):
        return "no"
    start = _STARTS_A_PLAN if _ASKS_FOR_CODE.search(question) else _STARTS_A_PLAN_OR_CODE
    needed = min((_needed_for(spec, question) for spec in kit.functions.values()), default=_SURE)
    chat = prompt.unplanned_questions(asked)
    if chat and subject(question) <= keywords(" ".join(chat)):
        needed = _SURE  # the user has said it already
    elif chat and (needed < _SURE or proper_names(question) or any(find_numbers(question))):
        # Having chatted, the model goes on chatting. This question stands on its own.
        messages = [*prompt.examples_and_tools(kit), *prompt.chat(question)]
    chance = writer.chance_of(messages, start)
    return "yes" if chance >= _SURE else "maybe" if chance >= needed else "no"


def _may_need_a_tool(kit: Kit, question: str) -> bool:
    """Whether it holds a figure, a file's name, an address, or a word of the user's own tools."""
    about = topic(question)
    is_own = any(not spec.builtin and about & vocabulary(spec) for spec in kit.functions.values())
    return is_own or any(find_numbers(question)) or bool(about - subject(question) - {"user"})


def _needed_for(spec: ToolSpec, question: str) -> float:
    """The more a question speaks of a tool, the less the model's own reluctance counts."""
    named, shared = keywords(spec.name), topic(question) & vocabulary(spec)
    if named and named <= shared and words(question)[0] == words(spec.name)[0]:
        return 0  # an order: "Remember that..."
    if spec.builtin and shared - set(spec.properties) and not _ASKS_FOR_CODE.search(question):
        return 0.1  # it was taught to say that it cannot know the weather
    return 0.25 if len(shared) > 1 else _SURE
