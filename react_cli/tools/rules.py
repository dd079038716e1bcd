"""What the user has settled in advance: `TOOL`, or `TOOL(GLOB)` for its first argument."""

import fnmatch
import glob
import json
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from copy import copy
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Self

from react_cli.config.settings import Settings
from react_cli.errors import ConfigError
from react_cli.files.changes import grants_powers, locate
from react_cli.files.storage import fingerprint, folder, write_private
from react_cli.messages import ToolCall, ToolSpec, to_json
from react_cli.tools.arguments import fields
from react_cli.tools.shell import Command, Line, split

SHELL = "run_shell"
_RULE = re.compile(r"([\w.*-]+)(?:\((.+)\))?", re.DOTALL)
# These run a program that their own words need not show.
_LAUNCHERS = re.compile(r"(?:ba|da|z|k|c|tc|fi)?sh|eval|source|\.|xargs|alias|trap|hash|busybox")


class Rule(NamedTuple):
    tool: str
    pattern: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _RULE.fullmatch(text.strip()):
            tool, pattern = found.groups()
            is_a_command = pattern is not None and fnmatchcase(SHELL, tool)
            with suppress(ValueError):  # from a quote that is left open
                if not is_a_command or shlex.split(pattern):
                    return cls(tool, pattern)
        raise ConfigError(
            f"{text!r} is not a rule. Write TOOL or TOOL(GLOB), as in 'run_shell(git status)'."
        )

    def __str__(self) -> str:
        return self.tool if self.pattern is None else f"{self.tool}({self.pattern})"


class Ruling(NamedTuple):
    denied_by: Rule | None = None
    doubt: str = ""  # why a deny rule may apply, though it cannot be shown to
    is_allowed: bool = False


class Rules:
    def __init__(
        self, allow: Iterable[str] = (), deny: Iterable[str] = (), yes: bool = False
    ) -> None:
        self.allow, self.deny = list(map(Rule.parse, allow)), list(map(Rule.parse, deny))
        self.yes = yes
        self.granted: list[Rule] = []  # at the prompt, for this conversation
        self.saved: list[Rule] = []  # at the prompt, for this folder

    @classmethod
    def of(cls, settings: Settings) -> Self:
        rules = cls(settings.allow, settings.deny, settings.yes)
        rules.saved += _load()
        return rules

    def also_denying(self, rules: Iterable[str]) -> Self:
        """Narrower rules, which share with these what is granted at the prompt."""
        narrower = copy(self)
        narrower.deny = [*self.deny, *map(Rule.parse, rules)]
        return narrower

    def save(self, rules: Iterable[str]) -> None:
        self.saved[:] = list(dict.fromkeys([*_load(), *map(Rule.parse, rules)]))
        noted = {"folder": str(Path.cwd().resolve()), "allow": list(map(str, self.saved))}
        write_private(saved_file(), json.dumps(noted, indent=2))

    def describe(self) -> list[str]:
        lines = [f"deny {rule}" for rule in self.deny]
        lines += [f"allow {rule}" for rule in (*self.allow, *self.granted)]
        return lines + [f"allow {rule} (in this folder; see {saved_file()})" for rule in self.saved]

    def misspelt(self, tools: Collection[str]) -> list[str]:
        """A rule may be for a tool that is not here, but one that nearly names a tool is a slip."""
        unknown = (rule for rule in self.deny if not fnmatch.filter(tools, rule.tool))
        return [
            f"The deny rule {rule} names no tool, so it does nothing. Did you mean {near}?"
            for rule in unknown
            for near in get_close_matches(rule.tool.lower(), tools, 1, 0.85)
        ]

    def judge(self, call: ToolCall, spec: ToolSpec | None) -> Ruling:
        denying = [rule for rule in self.deny if fnmatchcase(call.tool, rule.tool)]
        standing = (*self.allow, *self.granted, *self.saved)
        allowing = [rule for rule in standing if fnmatchcase(call.tool, rule.tool)]
        if whole := next((rule for rule in denying if rule.pattern in (None, "*")), None):
            return Ruling(whole)
        if not (denying or allowing):
            return Ruling()
        declared = fields(spec) if spec else {name: {} for name in call.args}
        name = next(iter(declared), "")
        value = call.args.get(name, declared.get(name, {}).get("default", ""))
        subject = value if isinstance(value, str) else to_json(value)
        if call.tool == SHELL:
            return _judge_line(subject, denying, allowing)
        if name == "path":
            return _judge_path(subject, denying, allowing)
        denied = next((rule for rule in denying if fnmatchcase(subject, rule.pattern or "")), None)
        return Ruling(denied, "", any(fnmatchcase(subject, r.pattern or "*") for r in allowing))


def offer(call: ToolCall) -> tuple[str, ...]:
    """The rules that an "always" stands for: of a shell line, only its very commands."""
    if call.tool != SHELL:
        return (call.tool,)
    line = split(text := str(call.args.get("command", "")))
    if line.doubt or _names_a_power(text):
        return ()
    patterns = (shlex.join(map(glob.escape, _resolved(words))) for words in line.commands)
    return tuple(dict.fromkeys(f"{SHELL}({pattern})" for pattern in patterns))


def saved_file() -> Path:
    return folder("config") / "rules" / f"{fingerprint(str(Path.cwd().resolve()))}.json"


def _load() -> list[Rule]:
    try:
        return [Rule.parse(text) for text in json.loads(saved_file().read_bytes())["allow"]]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ConfigError(f"Cannot read {saved_file()} ({error}). Mend or delete it.") from error


def _judge_path(path: str, denying: list[Rule], allowing: list[Rule]) -> Ruling:
    """A denial heeds every name that leads to the file; an allowance only its real one."""
    real = locate(path).as_posix()
    names = [real, Path(os.path.abspath(os.path.expanduser(path.strip()))).as_posix()]
    for rule in denying:
        for pattern in _path_patterns(rule, follow_links=True):
            # Many disks ignore letter case. A rule for a folder covers what is in it.
            forms = (pattern, f"{pattern}/*")
            if any(fnmatchcase(n.casefold(), f.casefold()) for n in names for f in forms):
                return Ruling(rule)
    patterns = (pattern for rule in allowing for pattern in _path_patterns(rule))
    return Ruling(is_allowed=any(fnmatchcase(real, pattern) for pattern in patterns))


def _path_patterns(rule: Rule, follow_links: bool = False) -> Iterator[str]:
    if rule.pattern is None:
        yield "*"
        return
    pattern = os.path.expanduser(f"{rule.pattern}*" if rule.pattern.endswith("/") else rule.pattern)
    for form in {pattern, pattern.replace("**/", "")}:
        fixed = re.split(r"[^/]*[*?\[]", form)[0]  # its folders before any wildcard
        starts = {Path(os.path.abspath(fixed))}
        starts |= {locate(fixed)} if follow_links or os.path.isabs(fixed) else set()
        for start in starts:
            yield (Path(glob.escape(str(start))) / form[len(fixed) :]).as_posix()


def _judge_line(text: str, denying: list[Rule], allowing: list[Rule]) -> Ruling:
    line = split(text)
    for rule in denying:
        for program, *rest in line.commands:
            forms = [(name, *rest) for name in (program, os.path.basename(program))]
            if any(_matches(rule, each) for form in forms for each in (form, _resolved(form))):
                return Ruling(rule)
    if denying and (doubt := line.doubt or _may_hide(line, denying)):
        return Ruling(doubt=doubt)
    covered = not line.doubt and all(
        any(_matches(rule, _resolved(command)) for rule in allowing) for command in line.commands
    )
    is_open = any(rule.pattern is None for rule in allowing)
    return Ruling(is_allowed=(is_open or covered) and not _names_a_power(text))


def _matches(rule: Rule, command: Command) -> bool:
    """Word by word, so that quoting makes no difference. A last `*` may stand for no words."""
    pattern, words = "\0".join(shlex.split(rule.pattern or "*")), "\0".join(command)
    return fnmatchcase(words, pattern) or fnmatchcase(words, pattern.removesuffix("\0*"))


def _resolved(command: Command) -> Command:
    return tuple(
        os.path.relpath(locate(word)) if ".." in word.split("/") else word for word in command
    )


def _may_hide(line: Line, denying: list[Rule]) -> str:
    """As in `sudo rm x`, `git -C . push` or `... | sh`, where no command matches outright."""
    for command in line.commands:
        words = re.findall(r"[^\s;&|()`'\"=!]+", " ".join(command).replace("\\", "").casefold())
        if any(
            _LAUNCHERS.fullmatch(os.path.basename(w)) for w in words if w != "." or w == words[0]
        ):
            return "a program that runs others"
        for rule in denying:
            ahead = iter(words)
            parts = [part for part in shlex.split((rule.pattern or "").casefold()) if part != "*"]
            if all(
                any(fnmatchcase(w, part) or fnmatchcase(os.path.basename(w), part) for w in ahead)
                for part in parts
            ):
                return f"the words of the rule {rule}"
    return ""


def _names_a_power(line: str) -> bool:
    words = set(re.findall(r"[^\s;&|()<>`=]+", re.sub(r"""['"\\]""", "", line)))
    return any(map(grants_powers, words))
