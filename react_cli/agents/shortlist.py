"""The tools that one agent may use, and what its prompt says of them.

Every request carries the built-ins, so it has only those that can apply, in as few words as will
do. A small model under guidance gets their docstrings instead, one at a time.
"""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from react_cli.engine.seams import Tools
from react_cli.errors import ReactError
from react_cli.files.tables.formats import TABLE_SUFFIXES
from react_cli.history import memory
from react_cli.messages import ToolSpec
from react_cli.tools.rules import Rules
from react_cli.tools.toolbox import Toolbox

_BRIEFLY = {
    "calculator": "Exact arithmetic or dates: 2027-03-01 - today.",
    "query_data": "SQL on a table file (a.csv is a) or folder. No sql lists columns. "
    "chart: bar, line or scatter.",
    "read_file": "Read any document or folder. line=-9: the last 9.",
    "search_documents": "Search the user's files.",
    "search_files": "Grep, or list files by glob.",
    "fetch_url": "Read a web page.",
    "web_search": "Search the web.",
    "search_wikipedia": "Look up facts.",
    "get_weather": "Now, or a forecast.",
    "word_count": "Count words.",
    "remember": "Save a fact for later chats.",
    "recall": "Find saved facts. An empty query lists all.",
    "edit_file": "Replace text that occurs once.",
    "run_python": "Gives what it prints. Variables last.",
}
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
    """The same tools, with fewer and shorter `specs`. Those that are `named` always stay."""

    def __init__(self, tools: Tools, named: Collection[str]) -> None:
        self._tools = tools
        self._waiting = {name: test for name, test in _APPLIES.items() if name not in named}
        self._long: tuple[ToolSpec, ...] = ()
        self._short: list[ToolSpec] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tools, name)

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        """Looked at before each step, since the last may have written a table."""
        if (specs := self._tools.specs) != self._long:
            self._long, self._short = specs, list(map(_shortened, specs))
        return tuple(spec for spec in self._short if not spec.builtin or self._applies(spec.name))

    def _applies(self, name: str) -> bool:
        if (test := self._waiting.get(name)) and not test():
            return False
        self._waiting.pop(name, None)  # it stays for the turn, so the provider's cache holds
        return True


def _shortened(spec: ToolSpec) -> ToolSpec:
    if not (spec.builtin and spec.name in _BRIEFLY):
        return spec
    properties = {
        name: {key: value for key, value in field.items() if key != "description"}
        for name, field in spec.properties.items()
    }
    parameters = spec.parameters | {"properties": properties}
    return replace(spec, description=_BRIEFLY[spec.name], parameters=parameters)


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


_APPLIES: dict[str, Callable[[], bool]] = {"query_data": _may_hold_a_table, "recall": _has_facts}
