"""Look up each figure and address of an answer in what the user said and the tools returned."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from react_cli.files.links import comparable_url, urls, without_urls
from react_cli.files.numbers import Number, find_numbers, find_spelled_numbers
from react_cli.messages import Receipt, Result

_NOT_CLAIMS = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"  # code
    r"|`[^`\n]*[^`\n\d.,%$ -][^`\n]*`"
    r"|^[ \t>#*|]*+\(?\d{1,3}[.)][* \t]"  # list numbering
    r"|\b(?i:step|option|part) \d{1,2}\b|\[\^?\d{1,2}\]"
    r"|(?<![\w.])[^\W\d]{1,12}-?\d[\w.,]*",  # names, such as H2O and GPT-4
    re.DOTALL | re.MULTILINE,
)
_ROUND_FIGURE_ERROR = 0.05  # "14,000,000" may stand for 13,960,000, but "100" not for 60
_EXCERPT_CHARS = 60

Source = tuple[str, str]  # a label, and the text


def sources_of(turns: Sequence[Result], system: str = "") -> Iterator[Source]:
    """What an answer may draw on, the latest turn first."""
    for number, turn in reversed(list(enumerate(turns, 1))):
        earlier = "" if number == len(turns) else f" of turn {number}"
        yield "your question" + earlier, turn.question.text
        yield "your input" + earlier, turn.question.attached
        for count, step in enumerate(turn.steps, 1):
            for call in step.calls:
                if call.ok:
                    yield f"step {count}{earlier}", call.observation
    yield "your instructions", system


def find_receipts(answer: str, sources: Iterator[Source]) -> tuple[Receipt, ...]:
    addresses = dict.fromkeys(urls(re.sub(r"(?s)```.*?```", " ", answer)))
    claims = {f.text: f for f in find_numbers(_NOT_CLAIMS.sub(" ", without_urls(answer)))}
    found: dict[str, Receipt] = {}
    inexact: dict[str, Receipt] = {}  # kept only if no source has the very figure
    for label, text in sources:
        if len(found) == len(claims) + len(addresses):
            break
        held = {comparable_url(url): url for url in urls(text)} if addresses else {}
        for url in addresses:
            if url not in found and (match := held.get(comparable_url(url))):
                found[url] = Receipt(url, label, _excerpt(text, text.find(match), len(match)))
        numbers = _Numbers(text) if claims.keys() - found.keys() else None
        for written, claim in claims.items():
            if numbers and written not in found and (hit := numbers.find(claim)):
                receipt = Receipt(written, label, _excerpt(text, hit.start, len(hit.text)))
                (found if hit.value == claim.value else inexact).setdefault(written, receipt)
    return tuple(found.get(t) or inexact.get(t) or Receipt(t) for t in (*claims, *addresses))


class _Numbers:
    """A text's numbers, sorted, under every value that each may stand for."""

    def __init__(self, text: str) -> None:
        self._by_value: dict[float, Number] = {}
        seen = set()
        for figure in (*find_numbers(text), *find_spelled_numbers(text)):
            if figure.text not in seen:
                seen.add(figure.text)
                for value in (figure.value, figure.value * figure.scale, *_other_readings(figure)):
                    self._by_value.setdefault(value, figure)
        self._sorted = sorted(self._by_value)

    def find(self, claim: Number) -> Number | None:
        if exact := self._by_value.get(claim.value):
            return exact
        below = above = claim.step / 2
        if claim.step < 1:
            above = claim.step * 0.999  # cut short rather than rounded
        elif claim.value >= 100:
            zeros = len(digits := f"{claim.value:.0f}") - len(digits.rstrip("0"))
            below = above = max(below, min(10**zeros / 2, claim.value * _ROUND_FIGURE_ERROR))
        for scale in {1, claim.scale}:
            low, high = (claim.value - below) * scale, (claim.value + above) * scale
            index = bisect_left(self._sorted, low * (1 - 1e-15))
            if index < len(self._sorted) and self._sorted[index] <= high * (1 + 1e-15):
                return self._by_value[self._sorted[index]]
        readings = [self._by_value.get(value) for value in _other_readings(claim)]
        return readings[0] if readings and all(readings) and "," not in claim.text else None


def _other_readings(figure: Number) -> list[float]:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", figure.text):  # 1.326 is 1326 in much of the world
        return [float(figure.text.replace(".", ""))]
    pieces = re.split(r"[ ,]", figure.text)
    return [f.value for p in pieces for f in find_numbers(p)] if len(pieces) > 1 else []


def _excerpt(text: str, start: int, length: int) -> str:
    first, last = max(0, start - _EXCERPT_CHARS), start + length + _EXCERPT_CHARS
    return "…" * (first > 0) + " ".join(text[first:last].split()) + "…" * (last < len(text))
