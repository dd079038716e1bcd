"""What the model is told besides the conversation.

What changes least comes first, so that the provider's cache keeps hitting. Remembered facts differ
by question, so they go beside each question, and never into the system prompt.
"""

import sys
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from react_cli.config.project import INSTRUCTIONS
from react_cli.config.settings import Settings
from react_cli.config.trust import Trust
from react_cli.engine.seams import Model
from react_cli.errors import ConfigError
from react_cli.files.storage import folder
from react_cli.files.text import read_text, unix_lines
from react_cli.files.words import keywords
from react_cli.messages import Question

_MOST_CHARS = 32_000
_MOST_GUIDED_CHARS = 2000  # a small model reads slowly, and loses its way in more
_MOST_FACTS, _MOST_FACT_CHARS = 8, 2000
_MORE_FACTS = "recall has facts that the user had you remember."
_keywords = lru_cache(maxsize=100_000)(keywords)


def is_guided(model: Model) -> bool:
    return bool(getattr(model, "guided", False))


def is_strict(settings: Settings, model: Model) -> bool:
    """Whether a figure with no source is sent back. A small model is the likeliest to err."""
    return settings.strict or is_guided(model)


def users_instructions(settings: Settings, model: Model, now: Trust) -> tuple[str, list[str]]:
    """All that is in the user's own words, the general before the particular; and what was cut."""
    most = min(model.window, _MOST_GUIDED_CHARS if is_guided(model) else _MOST_CHARS)
    files, problems = read_instructions(now, most)  # so about a quarter of the window at most
    texts = [text if is_guided(model) else f"From {path}:\n{text}" for path, text in files.items()]
    return paragraphs(*texts, settings.role, settings.system), problems


def today() -> str:
    return f"Today is {datetime.now():%A, %Y-%m-%d}."


def surroundings(has_facts: bool) -> str:
    system = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform.title())
    place = f"Platform: {system}. Working folder: {Path.cwd()}"
    return paragraphs(_MORE_FACTS * has_facts, f"{place}\n{today()}")


@lru_cache(maxsize=10_000)  # each turn asks again about every earlier question
def facts_for(words: str, facts: tuple[str, ...]) -> str:
    """Those that share the most telling words with these. A search by meaning is slow to start."""
    asked = _keywords(words) if facts else set()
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


def _instruction_files(now: Trust) -> list[Path]:
    """AGENTS.md: the user's own, then each from the repository's root down to here."""
    files = ((folder("config") / INSTRUCTIONS).absolute(), *now.usable(INSTRUCTIONS))
    return [path for path in dict.fromkeys(files) if path.is_file()]


def read_instructions(now: Trust, most: int = _MOST_CHARS) -> tuple[dict[Path, str], list[str]]:
    """Each file's text, in `most` characters together; and what was cut or skipped."""
    texts, problems = {}, []
    for path in _instruction_files(now):
        try:
            texts[path] = unix_lines(read_text(path, limit_mb=10)).strip()
        except ConfigError as error:
            problems.append(f"Skipping {path}: {error}")
    # The longest give way, so that a long file at the root never crowds out a nearer one.
    left = most
    for at, path in enumerate(sorted(texts, key=lambda path: len(texts[path]))):
        whole = texts[path]
        if len(whole) > (share := left // (len(texts) - at)):
            kept = whole[:share].rpartition("\n")[0]
            kept = kept if len(kept) > share // 2 else whole[:share]
            texts[path] = f"{kept}\n[The rest of this file is cut.]"
            problems.append(
                f"The model gets only the first {len(kept):,} of the {len(whole):,} characters of "
                f"{path}, since instructions may hold {most:,} in all. Shorten it."
            )
        left -= min(share, len(whole))
    return {path: text for path, text in texts.items() if text}, problems
