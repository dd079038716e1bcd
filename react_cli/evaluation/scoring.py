"""A question with its expected answer, and whether a result meets it."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from react_cli.engine.figures import Figure, figures_in
from react_cli.engine.working import Workings
from react_cli.files.dates import Moment, find_dates
from react_cli.files.numbers import PERCENT
from react_cli.files.units import PER_CENT
from react_cli.messages import Result

_LETTER = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"  # of scripts that put spaces after words
_STARTS = rf"(?<!{_LETTER})(?<!{_LETTER}[-'])(?<!\d[.,](?=\d))"
_ENDS = rf"(?!{_LETTER}|-{_LETTER}|'(?!s\b){_LETTER}|(?<=\d)[.,]\d)"
_PLAIN = str.maketrans("‘’“”–‑", "''\"\"--", "*`")
_OPERATOR = r"(?:[+*×÷/^]|\\times|\\div| [-−x] )"
_SENTENCE_END = re.compile(r"[.!?。](?=\s)|\n")
_CLAUSE_END = re.compile(r"[,;.!?。](?=\s)|\n")


@dataclass(frozen=True)
class Case:
    question: str
    expected: str
    match: str
    tools: tuple[str, ...] = ()  # that must be called; ("none",) for no call at all

    def failure(self, result: Result) -> str | None:
        """Why the result is wrong, or None if it is right."""
        called = {call.tool for call in result.calls if call.ok}
        if result.status != "answered":
            return result.error or f"it ended as {result.status}"
        if self.tools == ("none",):
            if result.calls:
                return "it called a tool"
        elif missing := [tool for tool in self.tools if tool not in called]:
            return f"it did not call {', '.join(missing)}"
        if self.match == "number":
            return self._wrong_number(result.answer)
        return None if self._has_the_text(result.answer) else f"expected {self.expected}"

    def _wrong_number(self, answer: str) -> str | None:
        wanted = numbers_in(self.expected)[0]
        given = results_in(answer, self.question, wanted)
        if given and all(_equal(figure, wanted) for figure in given):
            return None
        if day := _as_serial(self.expected, answer):
            return f"expected {self.expected}, a spreadsheet's number for {day}. Write it as that"
        taken = " and ".join(dict.fromkeys(figure.text for figure in given))
        return f"expected {self.expected}" + f", not {taken}" * bool(given)

    def _has_the_text(self, answer: str) -> bool:
        if self.match == "regex":
            return bool(re.search(self.expected, answer))
        got, wanted, asked = (_plain(text) for text in (answer, self.expected, self.question))
        if self.match == "exact":
            return got.casefold().rstrip(".") == wanted.casefold().rstrip(".")
        if day := as_date(wanted):
            return any(each.readings[0] == day.readings[0] for each in find_dates(got))
        if re.fullmatch("[A-Za-z]", wanted):
            return _chosen_letter(got) == wanted.upper()
        got, wanted, asked = got.casefold(), wanted.casefold(), asked.casefold()
        # With a word after it, "no" is no answer: "I have no idea".
        ends = _ENDS + r"(?! \w)" * (wanted == "no")
        starts = _STARTS * bool(re.match(_LETTER, wanted))
        pattern = starts + re.escape(wanted) + ends * bool(re.match(_LETTER, wanted[-1:]))
        return any(not _restates(match, asked) for match in re.finditer(pattern, got))


def as_date(text: str) -> Moment | None:
    return next((each for each in find_dates(text) if each.text == text), None)


def _as_serial(expected: str, answer: str) -> date | None:
    """The answer's date, if `expected` is what it becomes in a cell that has lost its format."""
    if not re.fullmatch(r"\d{4,5}", expected):
        return None
    day = date(1899, 12, 30) + timedelta(int(expected))
    said = (reading for each in find_dates(answer) for reading in each.readings)
    return day if (day.year, day.month, day.day) in said else None


def numbers_in(text: str) -> list[Figure]:
    return [figure for figure in figures_in(text, is_answer=True) if figure.kind == "number"]


def results_in(answer: str, question: str, wanted: Figure) -> list[Figure]:
    """The figure that an answer gives as its result; several, if nothing in its form decides."""
    asked = {figure.values[0] for figure in numbers_in(question)}
    ask = _words(_SENTENCE_END.split(question.strip())[-1])
    figures = numbers_in(re.sub(r"\\boxed\{([^{}]*)\}", r"**\1**", answer).replace("{,}", ","))
    figures = [f for f in figures if not _is_operand(f) and not _is_pronoun(f, ask)]
    # An expected 1500 is no year, where the answer counts something of that size.
    is_a_year = wanted.is_year and all(f.is_year for f in figures if 1500 <= f.values[0] < 2200)
    # Each of these narrows the choice, unless it would leave none.
    tests: list[Callable[[Figure], object]] = [
        lambda figure: not re.search(r"\([^()]*$", figure.line[0]),
        lambda figure: figure.values[0] not in asked or _is_a_result(figure),
        lambda figure: figure.is_year == is_a_year,
        lambda figure: figure.line[0].count("**") % 2,
        lambda figure: wanted.unit and figure.unit == wanted.unit,
    ]
    for test in tests:
        figures = [figure for figure in figures if test(figure)] or figures
    if len({figure.values[0] for figure in figures}) < 2:
        return figures
    # An answer leads with its result or ends on it, in the words of the question or in none.
    last = _in_sentence_with(figures[-1], figures)
    first = _in_sentence_with(figures[0], figures)
    is_conclusion = len(_around(last[0], _SENTENCE_END).split()) <= 4 and len(last) == 1
    is_listed = re.match(r"\s*(?:[-*•|]|\d+[.)]) ", last[0].line[0])
    overlap = [len(ask & _words(_around(each[0], _SENTENCE_END))) for each in (first, last)]
    is_working = any(map(_is_a_result, first))
    is_first = not is_working and (is_listed or (overlap[0] > overlap[1] and not is_conclusion))
    figures = first if is_first else last
    figures = [figure for figure in figures if _is_a_result(figure)][-1:] or figures
    for narrow in (_follow_from_the_rest, _named_in, _in_the_nearest_clause):
        figures = narrow(figures, ask) or figures
    return figures


def _follow_from_the_rest(figures: list[Figure], _: set[str]) -> list[Figure]:
    last = figures[-1]
    return [last] if len(figures) > 2 and Workings(figures[:-1], ()).of(last) else []


def _named_in(figures: list[Figure], ask: set[str]) -> list[Figure]:
    return [figure for figure in figures if _words(figure.word_after) & ask]


def _in_the_nearest_clause(figures: list[Figure], ask: set[str]) -> list[Figure]:
    overlap = {figure: len(ask & _words(_around(figure, _CLAUSE_END))) for figure in figures}
    return [figure for figure in figures if overlap[figure] == max(overlap.values())]


def _around(figure: Figure, ends: re.Pattern[str]) -> str:
    before, after = figure.line
    return ends.split(before)[-1] + figure.text + ends.split(after)[0]


def _in_sentence_with(one: Figure, figures: list[Figure]) -> list[Figure]:
    def is_parted(other: Figure) -> object:
        start, end = sorted((one.start, other.start))
        return _SENTENCE_END.search(one.within, start, end + 1)

    return [figure for figure in figures if not is_parted(figure)]


def _words(text: str) -> set[str]:
    """Those long enough to carry meaning, by their beginnings."""
    return {word[:4] for word in re.findall(r"[^\W\d_]{4,}", text.casefold())}


def _is_operand(figure: Figure) -> bool:
    before, after = (side.replace("**", "") for side in figure.line)
    is_in_a_sum = re.search(rf"[\d)%a-z] ?{_OPERATOR} ?[$€£(]*$", before) or re.match(
        rf"[^\d=.,]{{0,15}}{_OPERATOR} ?[$€£(]*\d", after
    )
    return bool(is_in_a_sum and "=" in _SENTENCE_END.split(after)[0])


def _is_a_result(figure: Figure) -> bool:
    return figure.line[0].rstrip(" $€£*-").endswith(("=", "≈"))


def _is_pronoun(figure: Figure, ask: set[str]) -> bool:
    """As in "no one knows" and "one of them"."""
    goes_on = re.match(r" \w", figure.line[1]) and not _words(figure.word_after) & ask
    return figure.text.lower() == "one" and bool(goes_on)


def _equal(given: Figure, wanted: Figure) -> bool:
    exponent = int(wanted.digits.as_tuple().exponent)
    tolerance = Decimal(1).scaleb(exponent) / 2 if exponent < -1 else 0  # 33.33 stands for 33.333…
    if wanted.unit and given.unit and wanted.unit != given.unit:
        return False
    values = list(given.values)
    if (given.unit == PER_CENT) != (wanted.unit == PER_CENT):  # 25% is also 0.25
        values.append(values[0].scaleb(PERCENT if given.unit == PER_CENT else -PERCENT))
    target = wanted.values[0] * (wanted.sign or 1)
    return any(abs(value * (given.sign or 1) - target) <= tolerance for value in values)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def _chosen_letter(answer: str) -> str | None:
    """The one option that it names. "A good one" and "I think" name none."""
    letters = set(re.findall(rf"{_STARTS}(?!I [a-z]|A (?!is\b)[a-z])[A-Z]{_ENDS}", answer))
    letters = letters or {letter.upper() for letter in re.findall(r"\b([a-z])(?=[.)]|$)", answer)}
    return letters.pop() if len(letters) == 1 else None


def _restates(match: re.Match[str], question: str) -> bool:
    """Whether it only repeats the choice that the question offers: "Paris or Lyon"."""
    after = re.match(r",? or \w+", match.string[match.end() :])
    before = re.search(r"\w+,? or $", match.string[max(0, match.start() - 40) : match.start()])
    return bool(after or before) and match[0] in question
