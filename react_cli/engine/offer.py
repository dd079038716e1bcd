"""The tools that a prompt offers. Past a few dozen, a search stands in for most of them."""

import re
from collections.abc import Sequence

from react_cli.files.words import keywords
from react_cli.messages import Step, ToolCall, ToolResult, ToolSpec
from react_cli.tools.arguments import signature

FIND_TOOLS = "find_tools"
_MOST_OFFERED = 48
_RESULTS = 6
_NAMES_CHARS = 1500
_SIGNATURE = re.compile(r"(?m)^([\w-]+)\(")
_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


class Offer:
    def __init__(self) -> None:
        self._found: dict[str, None] = {}  # the names, oldest first

    def observe(self, step: Step) -> None:
        """A tool that was found or used stays on offer. The steps are the only record of it."""
        for call in step.calls:
            found = _SIGNATURE.findall(call.observation) if call.tool == FIND_TOOLS else []
            for name in (call.tool, *found):
                self._found[name] = self._found.pop(name, None)  # which moves it to the end

    def among(self, specs: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
        if len(specs) <= _MOST_OFFERED or any(spec.name == FIND_TOOLS for spec in specs):
            return specs
        found = set(list(self._found)[-_MOST_OFFERED:])
        others = [spec for spec in specs if not spec.builtin]
        names = ", ".join(spec.name for spec in others)
        listed = names if len(names) < _NAMES_CHARS else names[:_NAMES_CHARS] + "…"
        about = (
            f"Find tools by name or purpose, and then call them. There are {len(others)}: {listed}"
        )
        search = ToolSpec(FIND_TOOLS, about, _QUERY)
        builtins = (spec for spec in specs if spec.builtin)
        return *builtins, search, *(spec for spec in others if spec.name in found)


def find_tools(specs: Sequence[ToolSpec], call: ToolCall) -> ToolResult:
    query = str(call.args.get("query", ""))
    asked = keywords(query)
    words = {spec.name: (keywords(spec.name), keywords(spec.description)) for spec in specs}
    holders = {word: sum(word in a or word in b for a, b in words.values()) for word in asked}

    def score(spec: ToolSpec) -> float:
        """A word counts for more in the name, and the fewer tools have it."""
        named, described = words[spec.name]
        shared = sum((2 * (w in named) + (w in described)) / max(1, holders[w]) for w in asked)
        return shared + 100 * (spec.name in re.findall(r"[\w-]+", query))

    matches = sorted(filter(score, specs), key=score, reverse=True)
    lines = [f"{signature(s)}: {' '.join(s.description.split())[:150]}" for s in matches[:_RESULTS]]
    if len(matches) > _RESULTS:
        lines.append("These are the best matches. Use other words to find the rest.")
    return call.result("\n".join(lines) or "No tool matches. Try other words.", ok=True)
