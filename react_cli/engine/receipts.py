"""Look up each figure and address of an answer in what the user said and the tools returned."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from react_cli.engine.echoes import argument_values, calculates, forms_of, is_echo, was_stored
from react_cli.engine.figures import Figure, claims_in
from react_cli.engine.sources import Found, Index, Source, spellings
from react_cli.engine.working import Workings
from react_cli.files.links import comparable_url, urls
from react_cli.messages import WORKED_OUT, Message, Question, Receipt, Step

# What keeps the check under a second, however long the conversation.
_MOST_READ = 80_000  # as `_effort` counts
_SHORT = 100  # a text that is read even so
_MOST_SEARCHED = 600_000_000  # characters
_MOST_TOTALLED = 1000  # figures in one result
_QUESTION = "your question"


class _Hit(NamedTuple):
    source: Source
    found: Found


def find_receipts(
    answer: str, messages: Sequence[Message], system: str = ""
) -> tuple[Receipt, ...]:
    evidence = _Evidence(messages, system)
    receipts: dict[str, Receipt] = {}
    for receipt in evidence.receipts(claims_in(answer)):
        if receipt.source is None or receipt.text not in receipts:
            receipts[receipt.text] = receipt
    addresses = dict.fromkeys(urls(re.sub(r"(?s)```.*?```", " ", answer)))
    return (*receipts.values(), *map(evidence.address, addresses))


class _Evidence:
    def __init__(self, messages: Sequence[Message], system: str) -> None:
        turns = _sources_by_turn(messages)
        instructions = Source("your instructions", system)
        self._in_time = [instructions, *(source for turn in turns for source in turn)]
        self._latest = turns[-1] if turns else []
        by_turn = (sorted(turn, key=_plausibility) for turn in reversed(turns))
        self._sources = [*chain(*by_turn), instructions]  # in the order in which they are tried
        self._order = {source: at for at, source in enumerate(self._in_time)}
        to_read, self._to_search = _MOST_READ, _MOST_SEARCHED
        for source in self._sources:
            fits = _effort(source.text) <= max(to_read, _SHORT)
            source.chars_read = len(source.text) if fits else max(0, to_read // 5)
            to_read -= _effort(source.text[: source.chars_read])
        self._assumptions: dict[Source, tuple[str, ...]] = {}
        self._doubts: dict[str, str] = {}  # why a figure that is there does not count
        self._lines_with, self._own = cache(self._search), cache(self._first_hand)

    def receipts(self, claims: list[Figure]) -> Iterator[Receipt]:
        hits = {claim: self._find(claim, len(self._in_time)) for claim in claims}
        found = {claim: hit for claim, hit in hits.items() if hit}
        cited = {_as_found(c, hit.found): self._assumed(hit.source) for c, hit in found.items()}
        worked: dict[Figure, Receipt] = {}
        # A share may rest on a total. Only the last round may build on what was assumed.
        for is_last in (False, False, True):
            if missing := [claim for claim in claims if claim not in found | worked]:
                terms = {term: why for term, why in cited.items() if is_last or not why}
                workings = self._workings([*terms, *worked], len(self._in_time))
                assumed = tuple(dict.fromkeys(chain(*terms.values())))
                for claim in missing:
                    if shown := workings.of(claim):
                        worked[claim] = Receipt(claim.label, WORKED_OUT, shown, assumed)
        for claim, hit in hits.items():
            if hit:
                excerpt = hit.found.figure.excerpt()
                yield Receipt(claim.label, hit.source.label, excerpt, self._assumed(hit.source))
            else:
                doubt = self._doubts.get(claim.text, "")
                yield worked.get(claim) or Receipt(claim.label, None, doubt)

    def address(self, url: str) -> Receipt:
        wanted = comparable_url(url)
        for source in self._sources:
            written = urls(" ".join(argument_values(source.call.args))) if source.call else ()
            if source.call and wanted in map(comparable_url, written):
                if source.call.tool == "fetch_url":  # the page was there
                    return Receipt(url, source.label, str(source.call))
                continue
            tail = url.partition("//")[2].removeprefix("www.").rstrip("/")
            for held in urls(self._lines_with(source, tail) if source.is_long else source.text):
                if comparable_url(held) == wanted:
                    return Receipt(url, source.label, held)
        return Receipt(url)

    def _find(self, claim: Figure, before: int) -> _Hit | None:
        """The likeliest source that has the very figure and assumed nothing, or the next best."""
        earlier = [source for source in self._sources if self._order[source] < before]
        lesser = []
        for source in earlier:
            if hit := self._first(claim, source, source.index):
                if not any(_distance(claim, hit.found)) and not self._assumed(source):
                    return hit
                lesser.append(hit)
        if lesser:
            return min(lesser, key=lambda hit: _distance(claim, hit.found))
        for source in (source for source in earlier if source.is_long):
            for spelling in spellings(claim):
                if hit := self._first(claim, source, Index(self._lines_with(source, spelling))):
                    return hit
            if self._to_search < 0:
                self._doubts[claim.text] = f"{source.label} is too long to search for every figure"
        return None

    def _search(self, source: Source, needle: str) -> str:
        if self._to_search < 0:
            return ""
        self._to_search -= len(source.text)
        return source.lines_with(needle)

    def _first(self, claim: Figure, source: Source, index: Index) -> _Hit | None:
        for found in index.matches(claim):
            if not self._is_the_models(source, found.figure):
                return _Hit(source, found)
            self._doubts.setdefault(claim.text, f"{source.label} only repeats what the model wrote")
        return None

    def _is_the_models(self, source: Source, figure: Figure) -> bool:
        earlier = (each.call for each in self._in_time[: self._order[source]] if each.call)
        return bool(source.call and (is_echo(figure, source.call) or was_stored(figure, earlier)))

    def _assumed(self, source: Source) -> tuple[str, ...]:
        """The figures that a calculation rests on, and that nobody gave."""
        if not source.operands:
            return ()
        # From the first, since each may rest on the one before.
        for each in self._in_time[len(self._assumptions) : self._order[source] + 1]:
            self._assumptions[each] = tuple(dict.fromkeys(self._not_given(each)))
        return self._assumptions[source]

    def _not_given(self, source: Source) -> Iterator[str]:
        before = self._order[source]
        workings = cache(partial(self._workings, [], before))
        for operand in source.operands:
            hits = (self._find(form, before) for form in forms_of(operand))
            if hit := next(filter(None, hits), None):
                yield from self._assumed(hit.source)
            elif not workings().of(operand):
                yield operand.text

    def _workings(self, cited: list[Figure], before: int) -> Workings:
        asked: list[Figure] = []
        others: list[Figure] = []
        for source in self._latest:
            is_usable = self._order[source] < before and not self._assumed(source)
            if is_usable and len(source.index.figures) <= _MOST_TOTALLED:
                (asked if source.label == _QUESTION else others).extend(self._own(source))
        return Workings([*cited, *asked], others)

    def _first_hand(self, source: Source) -> list[Figure]:
        return [each for each in source.index.figures if not self._is_the_models(source, each)]


def _sources_by_turn(messages: Sequence[Message]) -> list[list[Source]]:
    last = sum(isinstance(message, Question) for message in messages)
    turns: list[list[Source]] = []
    steps = 0
    for message in messages:
        if isinstance(message, Question):
            turns.append([])
            steps = 0
        steps += isinstance(message, Step)
        labels = {"user": _QUESTION, "attached": "your input", "tool": f"step {steps}"}
        earlier = f" of turn {len(turns)}" * (len(turns) < last)
        for origin, text, call in message.passages:
            if origin != "model" and (text or call):
                turns[-1].append(Source(labels[origin] + earlier, text, call))
    return turns


def _plausibility(source: Source) -> tuple[bool, bool, int]:
    """The user's own words come first, then calculations, and of those what holds least besides.

    A table's description, or a long page, has many a figure by chance.
    """
    is_calculated = source.call is not None and calculates(source.call)
    return not source.label.startswith(_QUESTION), not is_calculated, _effort(source.text)


def _distance(claim: Figure, found: Found) -> tuple[bool, bool]:
    """Whether the source's figure had to be rounded, and whether it is in another unit."""
    return not found.is_exact, bool(claim.unit) and found.figure.unit not in (None, claim.unit)


def _effort(text: str) -> int:
    """Of reading it, in digits: other characters are passed over much faster."""
    digits = sum(text.count(digit, 0, _MOST_READ * 8) for digit in string.digits)
    return digits + len(text) // 8


def _as_found(claim: Figure, found: Found) -> Figure:
    """The claim as exactly as its source has it, to work with."""
    sign, parts = claim.sign or found.figure.sign, found.figure.parts or claim.parts
    return replace(claim, values=(found.value,), sign=sign, parts=parts)
