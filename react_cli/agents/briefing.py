"""What the model is told besides the conversation.

What changes least comes first, so that the provider's cache keeps hitting. Remembered facts differ
by question, so they go beside each question, and never into the system prompt.
"""

import platform
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from react_cli.config.instructions import MOST_CHARS, read_instructions
from react_cli.config.settings import Settings
from react_cli.config.trust import Trust
from react_cli.engine.seams import Model
from react_cli.files.words import keywords
from react_cli.messages import Question

_MOST_GUIDED_CHARS = 2000  # a small model reads slowly, and loses its way in more
_MOST_FACTS, _MOST_FACT_CHARS = 8, 2000
_MORE_FACTS = "recall has facts that the user had you remember."
_keywords = lru_cache(maxsize=100_000)(keywords)


def is_guided(model: Model) -> bool:
    return bool(getattr(model, "guided", False))


def users_instructions(settings: Settings, model: Model, now: Trust) -> tuple[str, list[str]]:
    """All that is in the user's own words, the general before the particular; and what was cut."""
    most = min(model.window, _MOST_GUIDED_CHARS if is_guided(model) else MOST_CHARS)
    files, problems = read_instructions(now, most)  # so about a quarter of the window at most
    texts = [text if is_guided(model) else f"From {path}:\n{text}" for path, text in files.items()]
    return paragraphs(*texts, settings.role, settings.system), problems


def today() -> str:
    return f"Today is {datetime.now():%A, %Y-%m-%d}."


def surroundings(has_facts: bool) -> str:
    system = {"Darwin": "macOS"}.get(platform.system(), platform.system())
    place = f"Platform: {system}. Working folder: {Path.cwd()}"
    return paragraphs(_MORE_FACTS * has_facts, f"{place}\n{today()}")


def facts_for(question: Question, facts: Sequence[str]) -> str:
    """Those that share the most telling words with it. A search by meaning is slow to start."""
    asked = _keywords(question.text[:2000]) if facts else set()
    shared = {fact: both for fact in reversed(facts) if (both := asked & _keywords(fact))}
    holders = {word: sum(word in words for words in shared.values()) for word in asked}
    best = sorted(shared, key=lambda fact: -sum(1 / holders[word] for word in shared[fact]))
    lines, room = [], _MOST_FACT_CHARS
    for fact in best[:_MOST_FACTS]:
        if len(fact) <= room:
            lines.append(f"- {fact}")
            room -= len(fact)
    return "\n".join(["Remembered:", *lines]) if lines else ""


def with_facts(question: Question, facts: str) -> Question:
    return (
        replace(question, attached=f"{facts}\n\n{question.attached}".strip()) if facts else question
    )


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())
