"""A question with its expected answer, and whether a result meets it."""

import re
from dataclasses import dataclass

from react_cli.files.numbers import find_numbers, find_spelled_numbers, signed
from react_cli.messages import Result


@dataclass(frozen=True)
class Case:
    question: str
    expected: str
    match: str
    tools: tuple[str, ...] = ()  # that must be called; ("none",) for no call at all

    def failure(self, result: Result) -> str | None:
        """Why the result is wrong, or None if it is right."""
        called = {call.tool for call in result.calls if call.ok}
        if result.error:
            return result.error
        if self.tools == ("none",):
            if result.calls:
                return "it called a tool"
        elif missing := [tool for tool in self.tools if tool not in called]:
            return f"it did not call {', '.join(missing)}"
        return None if self._matches(result.answer) else f"expected {self.expected}"

    def _matches(self, answer: str) -> bool:
        if self.match == "regex":
            return bool(re.search(self.expected, answer))
        if self.match == "number":
            return self._has_the_number(answer)
        got, wanted = (" ".join(text.casefold().split()) for text in (answer, self.expected))
        return wanted in got if self.match == "contains" else got.rstrip(".") == wanted.rstrip(".")

    def _has_the_number(self, answer: str) -> bool:
        figure = next(find_numbers(self.expected))
        wanted = signed(figure, self.expected)
        tolerance = figure.step / 2 if figure.step < 0.1 else 1e-9  # 33.33 stands for 33.333…
        given = [signed(f, answer) for f in [*find_numbers(answer)] or find_spelled_numbers(answer)]
        if any(f.value == figure.value for f in find_numbers(self.question)):
            given = given[-1:]  # restating the question is not answering it
        return any(abs(value - wanted) <= tolerance + abs(wanted) * 1e-14 for value in given)
