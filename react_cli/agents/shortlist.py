"""The tools that one agent may use, and those of them that are worth a place in its prompt."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from react_cli.engine.seams import Tools
from react_cli.errors import ReactError
from react_cli.files.tables.formats import TABLE_SUFFIXES
from react_cli.history import memory
from react_cli.messages import ToolSpec
from react_cli.tools.rules import Rules
from react_cli.tools.toolbox import Toolbox

_MAY_BE_A_TABLE = {*TABLE_SUFFIXES, ".txt", ".tab", ".psv", ".dat", ".log", ".gz"}
_MOST_LOOKED_AT = 200  # a larger folder is taken to hold a table


class Kit:
    """What one agent may use of a toolbox, and beside it the tools that the engine runs itself."""

    def __init__(
        self,
        toolbox: Toolbox,
        names: Collection[str] | None,
        own: Mapping[str, ToolSpec],
        rules: Rules,
    ) -> None:
        self._toolbox, self._names, self._own, self.rules = toolbox, names, own, rules

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolbox, name)

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return *(spec for spec in self._toolbox.specs if self._has(spec.name)), *self._own.values()

    def spec(self, name: str) -> ToolSpec | None:
        return self._own.get(name) or (self._toolbox.spec(name) if self._has(name) else None)

    def _has(self, name: str) -> bool:
        return self._names is None or name in self._names


class Shortlist:
    """The same tools, less the built-ins that have nothing to read. Those `named` always stay."""

    def __init__(
        self, tools: Tools, named: Collection[str], is_denied: Callable[[ToolSpec], bool]
    ) -> None:
        self._tools, self._kept, self._is_denied = tools, set(named), is_denied

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tools, name)

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        """Looked at before each step, since the last may have written a table."""
        return tuple(filter(self._applies, self._tools.specs))

    def _applies(self, spec: ToolSpec) -> bool:
        if spec.name in self._kept:
            return True
        # A small model's menu would name what a denied tool reads.
        if (test := _APPLIES.get(spec.role)) and (self._is_denied(spec) or not test()):
            return False
        self._kept.add(spec.name)  # it stays for the turn, so the provider's cache holds
        return True


def _may_hold_a_table() -> bool:
    folders, seen = ["."], 0
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if (seen := seen + 1) > _MOST_LOOKED_AT:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders += [entry.path] * (entry.name != ".git")
                elif os.path.splitext(entry.name)[1].lower() in _MAY_BE_A_TABLE:
                    return True
    return False


def _has_facts() -> bool:
    try:
        return bool(memory.load())
    except ReactError:
        return True  # so that recall can say what is wrong


_APPLIES: dict[str, Callable[[], bool]] = {
    "documents": lambda: True,
    "tables": _may_hold_a_table,
    "memories": _has_facts,
}
