"""What each prompt teaches before it shows the question.

A file in `lessons` holds an instruction, then examples in which the model's lines start with ">".
Their tools and people are invented.
"""

import re
from pathlib import Path
from typing import NamedTuple

NO_TOOL, OTHER = "none", "other"
OTHER_LINE = (
    "other: The web, public facts, the weather, writing or showing files, commands, remembering."
)
# How the lessons have the model put these things.
NOTHING_MORE, I_NEED, NOT_FOUND = "nothing more", "I need ", "I could not find"

# What it is told when it is asked again.
CONCLUDE = "Trust that over your own arithmetic. Now give the final answer, in one sentence."
COPY = "Use only figures from the results, digit for digit, with no commas added."
DOCUMENTS_FIRST = "(The user's documents may cover this. Search them, unless everybody knows it.)"
LOOK_AGAIN = "({} First find out more with another tool: {}.)"
MADE_UP = "Nobody gave {}. Keep only what follows from the question or results."
TRIED = "\n(Not {}, which gave nothing.)"

REPLY = (
    "You are a helpful assistant. Work through a problem step by step, and otherwise be brief. "
    f'If you are asked for private facts that you were not given, reply "{NOT_FOUND} that."'
)


class Lesson(NamedTuple):
    """The fixed start of a prompt, which the server reads once and keeps."""

    instruction: str
    examples: tuple[str, ...] = ()  # the user's turns and the model's, in alternation
    opening: str = ""  # of the user's next turn


def _lesson(name: str) -> Lesson:
    file = Path(__file__).with_name("lessons") / f"{name}.txt"
    instruction, examples = file.read_text("utf-8").split("\n\n", 1)
    turns = re.split(r"(?m)((?:^> .*\n)+)", examples)[:-1]
    unmarked = (re.sub(r"(?m)^> ", "", turn).strip() for turn in turns)
    return Lesson(instruction.replace("\n", " "), tuple(unmarked))


SORT, THINK, THINK_OWN, EFFECT = map(_lesson, ("sort", "think", "think_own", "effect"))
ACT, DRAW, TABLE, SQL = map(_lesson, ("act", "draw", "table", "sql"))
PUZZLE, READ, ANSWER = map(_lesson, ("puzzle", "read", "answer"))
