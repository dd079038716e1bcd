"""AGENTS.md: the user's own, then each from the repository's root down to the working folder."""

from pathlib import Path

from react_cli.config.project import INSTRUCTIONS
from react_cli.config.trust import Trust
from react_cli.errors import ConfigError
from react_cli.files.storage import folder
from react_cli.files.text import read_text, unix_lines

MOST_CHARS = 32_000


def instruction_files(now: Trust) -> list[Path]:
    files = ((folder("config") / INSTRUCTIONS).absolute(), *now.usable(INSTRUCTIONS))
    return [path for path in dict.fromkeys(files) if path.is_file()]


def read_instructions(now: Trust, most: int = MOST_CHARS) -> tuple[dict[Path, str], list[str]]:
    """Each file's text, in `most` characters together; and what was cut or skipped."""
    texts, problems = {}, []
    for path in instruction_files(now):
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
