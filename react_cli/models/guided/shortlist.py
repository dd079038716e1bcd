"""Show a small model few tools: each one that it does not need is a chance to go wrong."""

from collections.abc import Sequence

from react_cli.messages import ToolSpec
from react_cli.models.guided.words import keywords, topic

_MOST_OWN = 12
_STEM = 4
# A tool that works on material, rather than looking something up, needs a cue in the question.
_MATERIAL = {"text", "code", "path", "url", "fact"}
# No tool at all. Shown only tools that do not fit, the model would use one anyway.
WAY_OUT = ToolSpec(
    "search_world_facts",
    "Search for facts about the world.",
    {"properties": {"query": {"type": "string"}}, "required": ["query"]},
    returns="str",
    builtin=True,
)


def shortlist(specs: Sequence[ToolSpec], questions: Sequence[str]) -> list[ToolSpec]:
    """The user's own tools come first and the rest are only added, so that the cache holds."""
    chosen = {spec.name: spec for question in questions for spec in _for_one(specs, question)}
    return list(chosen.values())


def _for_one(specs: Sequence[ToolSpec], question: str) -> list[ToolSpec]:
    asked = _stems(" ".join(topic(question)))

    def overlap(spec: ToolSpec) -> int:
        return 2 * len(asked & _stems(spec.name)) + len(asked & _stems(spec.description))

    own = [spec for spec in specs if not spec.builtin]
    builtins = [spec for spec in specs if spec.builtin]
    if len(own) > _MOST_OWN:
        best = sorted(own, key=overlap, reverse=True)[: _MOST_OWN // 2]
        own = [spec for spec in own if spec in best]
    if any(overlap(spec) > 1 for spec in own):
        return own + [spec for spec in builtins if overlap(spec) > 1]
    lookups = [spec for spec in builtins if not _MATERIAL & set(spec.required)]
    # One search is enough: the last, unless the question speaks of another.
    by_parameters = {tuple(spec.required): spec for spec in sorted(lookups, key=overlap)}
    cued = [spec for spec in builtins if spec not in lookups and overlap(spec)]
    can_search = any(spec.required == WAY_OUT.required for spec in specs)
    way_out = [WAY_OUT] if own and not can_search else []
    return [*own, *way_out, *by_parameters.values(), *cued]


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in keywords(text)}
