"""`write_file` and `edit_file`: what is shown for approval is worked out once, and then written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from react_cli.config.secrets import HIDDEN
from react_cli.config.settings import Settings
from react_cli.errors import ToolError
from react_cli.files import changes
from react_cli.files.edits import Mismatch, TextFile
from react_cli.files.text import well_formed
from react_cli.files.workspace import Rule, refuse_private_key
from react_cli.messages import Change, Conversation, Json, Question, Request, ToolCall
from react_cli.tools.running import Job

_MOST_TURN_BYTES = 50_000_000  # kept for undo
_GUARDED = "This file is hidden, secret or grants powers, so no rule covers it."


class Plan(NamedTuple):
    change: Change
    data: bytes


class Writer:
    def __init__(self, settings: Settings) -> None:
        self._env, self._tool_folders = settings.env, settings.tools_dir
        self._seen: dict[str, str] = {}  # each file's digest, as the model last knew it
        self._plans: dict[str, Plan | ToolError] = {}  # by call
        self._conversation: Conversation | None = None
        self._room = _MOST_TURN_BYTES

    def begin_turn(self, earlier: Conversation, question: Question | None) -> None:
        if earlier is self._conversation:  # then it is the whole record, and may have lost a turn
            self._seen.clear()
        self._plans.clear()
        self._conversation, self._room = earlier, _MOST_TURN_BYTES
        for turn in earlier.turns:
            self._seen |= turn.question.read
            for call in turn.calls:
                self._seen |= call.read | {change.path: change.now for change in call.changes}
        self._seen |= question.read if question else {}

    def forget(self) -> None:
        self._seen.clear()

    @contextmanager
    def watching(self, tool: str, job: Job) -> Iterator[None]:
        """Around another built-in: note the file that it reads, or the new one that it saves."""
        read = changes.digests(job.args.get("path", "")) if tool == "read_file" else {}
        yield
        self._seen |= read
        job.effects["read"] = read
        for path, now in changes.digests(job.args.get("save_as", "")).items():
            saved = f"--- /dev/null\n+++ {changes.name_of(path)}"
            job.effects["changes"] = (Change(path, "", now, saved),)

    def preview(self, call: ToolCall) -> Request:
        """Raises ToolError if the write cannot be made, so that nobody is asked in vain."""
        path = _target(call.args["path"])
        is_closed = Rule().why_closed(path) is not None
        is_guarded = is_closed or changes.grants_powers(call.args["path"]) or self._runs_later(path)
        remark = _GUARDED if is_guarded else ""
        try:
            self._plans[call.id] = plan = self._plan(call.args)
        except ToolError as error:
            if not is_closed:
                raise
            self._plans[call.id] = error  # unasked, even a failure would tell of what is in it
            return call.request(remark=remark, needs_own_yes=True)
        return call.request(diff=plan.change.diff, remark=remark, needs_own_yes=is_guarded)

    def _runs_later(self, path: Path) -> bool:
        """As a plugin from a folder of any name, or as part of the project's Python."""
        root = Path.cwd().resolve()
        folders = list(map(changes.locate, changes.ENVIRONMENTS))
        if path.suffix == ".py":
            folders += (each.resolve() for each in self._tool_folders)
        return any(path.is_relative_to(each) for each in folders if each.is_relative_to(root))

    def write(self, job: Job) -> str:
        plan = self._plans.pop(job.id, None) or self._plan(job.args)
        if isinstance(plan, ToolError):
            raise plan
        change, name = plan.change, changes.name_of(plan.change.path)
        if change.was == change.now:
            return f"{name} already holds that, so nothing was changed."
        try:
            changes.apply(change, plan.data)
        except OSError as error:
            raise ToolError(f"Cannot write {name}: {error.strerror}.") from None
        self._seen[change.path] = change.now
        self._room -= len(change.earlier or b"")
        job.effects["changes"] = (change,)
        signs = [line[:1] for line in change.diff.split("\n")[2:]]
        lines = f"+{signs.count('+')} -{signs.count('-')} lines"
        return f"{'Changed' if change.was else 'Created'} {name} ({lines})."

    def _plan(self, args: Json) -> Plan:
        path, rule = _target(args["path"]), Rule()
        name = changes.name_of(path)
        try:
            before = changes.read(path)
        except OSError as error:
            raise ToolError(f"Cannot open {name}: {error.strerror}.") from None
        if before is None and "old" in args:
            raise ToolError(f"There is no file {name}. Use write_file to make one.")
        if before is not None and self._seen.get(str(path)) not in (None, changes.digest(path)):
            raise ToolError(f"{name} has changed since you read it. Read it again first.")
        file = TextFile(before or b"", name)
        text = well_formed(args["new" if "old" in args else "content"])
        if text.count(HIDDEN) > file.text.count(HIDDEN):
            raise ToolError(f"{HIDDEN} would take the place of a real key. Edit around that line.")
        is_secret = rule.is_in_a_secret(path) or _holds_private_key(file.text)
        try:
            after = file.edited(args["old"], text) if "old" in args else file.rewritten(text)
        except Mismatch:
            if is_secret or rule.why_closed(path):
                raise ToolError(f"Nothing was changed: `old` is not in {name} just once.") from None
            raise
        if len(after) > changes.MOST_FILE_BYTES:
            raise ToolError(f"{name} would be over 10 MB. Use a command.")
        change = changes.describe(path, before, after)
        if len(change.earlier or b"") > self._room:
            raise ToolError("This turn has changed all that can be kept for undo. Answer now.")
        diff = self._env.scrub(_only_additions(change.diff) if is_secret else change.diff)
        is_private = is_secret or self._env.scrub(file.text) != well_formed(file.text)
        return Plan(replace(change, diff=diff, is_private=is_private), after)


def _target(path: str) -> Path:
    real = changes.locate(path)
    if not real.is_relative_to(Path.cwd().resolve()):
        raise ToolError(f"{path} is outside the working folder, so it cannot be written.")
    if not path.isprintable() or path.endswith(("/", os.sep)) or os.path.islink(real):
        raise ToolError(f"{path!r} is not a usable name for a file.")
    return real


def _holds_private_key(text: str) -> bool:
    try:
        refuse_private_key(text, "")
    except ToolError:
        return True
    return False


def _only_additions(diff: str) -> str:
    lines = diff.split("\n")
    hidden = (f"{line[0]}[line hidden]" if line[0] in " -" else line for line in lines[2:])
    return "\n".join([*lines[:2], *hidden])
