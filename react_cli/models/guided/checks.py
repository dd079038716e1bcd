"""Hold a plan against its question, before anything runs."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from react_cli.files.numbers import Number, find_numbers, find_spelled_numbers
from react_cli.messages import Json
from react_cli.models.guided.kit import NUMBER, Kit, is_free_text, takes_digits, vocabulary
from react_cli.models.guided.plan import parse
from react_cli.models.guided.words import keywords, proper_names, subject, topic, words

# Numbers that a question can imply without stating them.
_IMPLIED: dict[str, set[float]] = {
    r"half|halve|double|twice|round.trip|average|mean|squar|both|pair|and back": {2, 0.5},
    r"third|triple|thrice|cube|average|mean": {3},
    r"quarter|average|mean": {4, 0.25},
    r"%|percent|cent": {100, 1},
    r"month|year|annual|dozen": {12, 52, 365},
    r"week|day|daily": {7, 24},
    r"hour|minute|second": {60, 3600},
    r"kilo|km|kg|gram|met[er]|thousand|million|ton": {1e2, 1e3, 1e6},
    r"fahrenheit|celsius": {9, 5, 32, 1.8},
}
# Words that call for one of these operators.
_OPERATIONS = {
    r"how many times \w+(?:er|\b as)|\bratio\b|divided by": "/",
    r"\b(?:double|twice|triple|round.trip)\b|multiplied by": "*+",
}
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_PAIR = re.compile(r"(\w+)['\"]?,? (?:and|or) (?:the |an? )?['\"]?([a-z]+)")
STRONG, FAIR, SLIGHT = 12.0, 6.0, 3.0
_Calls = list[tuple[str, ast.Call]]


class Doubt(NamedTuple):
    weight: float  # in log-probability: how much less likely a plan may be if it is free of this
    wants: str | None = None  # the function, or NUMBER, that the plan seems to lack
    about_a_name: bool = False
    left_out: bool = False  # the question mentions something that the plan does not


class Checker:
    def __init__(self, kit: Kit, question: str, known: str, refused: Sequence[Json] = ()) -> None:
        """`known` is whatever else a plan may draw names and numbers from.

        `refused` holds the arguments of calls that have failed.
        """
        self._refused = [pair for args in refused for pair in args.items() if pair[0] != "name"]
        self._kit, self.question = kit, question
        self._asked = topic(question)
        self._heard = set(words(f"{question} {known} now today"))
        units = {n for cue, ns in _IMPLIED.items() if re.search(cue, question, re.I) for n in ns}
        self._allowed = set(units)
        for figure in (*find_numbers(f"{question} {known}"), *find_spelled_numbers(question)):
            self._allowed |= _readings(figure)
        converted = {(f.value, unit) for f in find_numbers(question) for unit in units if unit > 1}
        self._converted = {round(n, 9) for v, unit in converted for n in (v * unit, v / unit)}
        shared = {name: self._asked & vocabulary(spec) for name, spec in kit.functions.items()}
        self._ranked = sorted(shared, key=lambda n: (-len(shared[n]), kit.functions[n].builtin))
        self.related = [name for name in self._ranked if shared[name]]

    def doubts(self, plan: str) -> list[Doubt]:
        parts = parse(plan)
        calls = list(self._kit.calls(parts))
        nodes = [node for part in parts for node in ast.walk(part)]
        constants: list[object] = [node.value for node in nodes if isinstance(node, ast.Constant)]
        found = [
            *self._about_names(calls, plan),
            *self._about_omissions(plan, nodes, constants),
            *self._about_keys(nodes, plan),
            *self._about_numbers(plan, constants),
            *self._about_operators(_QUOTED.sub('""', plan), [name for name, _ in calls]),
            *self._about_functions([name for name, _ in calls], constants),
        ]
        return sorted(found, key=lambda doubt: -doubt.weight)

    def made_up(self, plan: str) -> Iterator[tuple[str, str]]:
        """The required numbers that the plan took from nowhere, as function and parameter."""
        known = {0, 1, *self._allowed, *self._converted}
        for name, call in self._kit.calls(parse(plan)):
            for parameter, node in self._kit.arguments(name, call):
                value = node.value if isinstance(node, ast.Constant) else None
                is_required = parameter in self._kit.functions[name].required
                if is_required and isinstance(value, int | float) and round(value, 9) not in known:
                    yield name, parameter

    def likely_openings(self) -> list[str]:
        specs = self._kit.functions
        searches = [name for name in self._ranked if any(map(is_free_text, specs[name].required))]
        own = [name for name in self._ranked if not specs[name].builtin]
        return [*self.related, *[NUMBER] * any(find_numbers(self.question)), *searches[:1], *own]

    def _about_names(self, calls: _Calls, plan: str) -> Iterator[Doubt]:
        for name, call in calls:
            for parameter, node in self._kit.arguments(name, call):
                text = node.value if isinstance(node, ast.Constant) else None
                if not isinstance(text, str) or is_free_text(parameter):
                    continue
                if (parameter, text) in self._refused:  # no city for one tool is none for the next
                    yield Doubt(FAIR)
                is_code = re.fullmatch(r"[A-Z]{2,5}|[a-z]{2}|\S*\d\S*", text)  # USD for dollars
                offered = set(words(str(self._kit.functions[name].properties.get(parameter))))
                if not is_code and not set(words(text)) <= self._heard | offered:
                    yield Doubt(STRONG, about_a_name=True)
                if text.lower() == parameter:
                    yield Doubt(STRONG, about_a_name=True)
                if re.fullmatch(r"\d[\d.,]*(?: .*\d)?", text) and not takes_digits(parameter):
                    yield Doubt(STRONG, NUMBER)
                for other, spec in self._kit.functions.items():
                    # "Ravi's manager" is a hop, not a name.
                    is_named = subject(f"a {text}") & (self._own_words(other) or keywords(other))
                    if is_named and len(spec.required) == 1:
                        yield Doubt(STRONG, other, about_a_name=True)

    def _about_omissions(
        self, plan: str, nodes: list[ast.AST], constants: list[object]
    ) -> Iterator[Doubt]:
        """Names that the plan leaves out, and the rest of an "X and Y" of which it has only X."""
        given, written = [text for text in constants if isinstance(text, str)], keywords(plan)
        takes_codes = any(text.isupper() and text in self.question for text in given)
        for proper in proper_names(self.question):
            if (takes_codes or not proper.isupper()) and not keywords(proper) & written:
                yield Doubt(FAIR, about_a_name=True, left_out=True)
        for _, value in self._refused:  # a mended plan must still be about the same things
            if isinstance(value, str) and (keywords(value) & self._asked) - written:
                yield Doubt(FAIR)
        if not any(isinstance(node, ast.BinOp) for node in nodes):
            for first, second in _PAIR.findall(self.question):
                if keywords(first) & keywords(" ".join(given)) and keywords(second) - written:
                    yield Doubt(FAIR, left_out=True)

    def _about_keys(self, nodes: list[ast.AST], plan: str) -> Iterator[Doubt]:
        """A record's fields are unknown until it is fetched, but its description may name them."""
        for node in nodes:
            if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Call):
                name = ast.unparse(node.value.func)
                described = keywords(self._kit.functions[name].description)
                if not keywords(ast.unparse(node.slice)) & (described | self._asked):
                    yield Doubt(FAIR, name)
                elif (described & self._asked) - keywords(plan):
                    yield Doubt(SLIGHT, name)

    def _about_numbers(self, plan: str, constants: list[object]) -> Iterator[Doubt]:
        written = {round(figure.value, 9) for figure in find_numbers(plan)}
        for figure in find_numbers(self.question):
            if not _readings(figure) & written:
                yield Doubt(STRONG, NUMBER, left_out=True)
        for value in constants:
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if is_number and round(float(str(value)), 9) not in self._allowed:
                yield Doubt(FAIR)

    def _about_operators(self, plan: str, used: list[str]) -> Iterator[Doubt]:
        """`plan` is without its texts, since an operator inside one works nothing out."""
        has_own = any(not spec.builtin for spec in self._kit.functions.values())
        searches = used and all(self._kit.is_a_search(name) for name in used)
        if has_own and searches and re.search(r"\) [-+*/] ", plan):
            yield Doubt(FAIR)  # a number to work with is more often in the user's own tools
        done_by_tools = {word for name in used for word in vocabulary(self._kit.functions[name])}
        for cue, operators in _OPERATIONS.items():
            said = re.search(cue, self.question, re.IGNORECASE)
            is_ours = (
                said and operators[0] in self._kit.symbols and not keywords(said[0]) & done_by_tools
            )
            if is_ours and not any(f" {operator} " in plan for operator in operators):
                yield Doubt(STRONG, NUMBER)
        taken = re.search(r"(?i)(?:subtract|take|deduct) ([\d.]+) (?:away )?from", self.question)
        if taken and f"- {taken[1]}" not in plan and "-" in self._kit.symbols:
            yield Doubt(STRONG)

    def _about_functions(self, used: list[str], constants: list[object]) -> Iterator[Doubt]:
        """A word of the question that belongs to an unused function suggests a missing hop."""
        functions = self._kit.functions
        left = self._asked - keywords(" ".join([*used, *map(str, constants)]))
        if (
            self.question.startswith("Who ")
            and used
            and functions[used[0]].returns in ("int", "float")
        ):
            yield Doubt(STRONG)
        unexplained = left - {word for name in used for word in vocabulary(functions[name])}
        unexplained -= keywords(" ".join(p for name in used for p in functions[name].properties))
        for name in self._ranked:
            own = self._own_words(name)
            if name in used:
                twice = (rf"{word}(?:['’]s| of(?: the| \w+['’]s)) {word}" for word in own)
                if used.count(name) == 1 and any(re.search(t, self.question, re.I) for t in twice):
                    yield Doubt(STRONG, name)
            elif own and own <= left:
                yield Doubt(STRONG if own & unexplained else SLIGHT / 2, name)
                unexplained -= own
        for name in self._ranked:
            if name not in used and (shared := unexplained & vocabulary(functions[name])):
                names_a_field = functions[name].returns == "dict" or shared & self._own_words(name)
                yield Doubt(FAIR * 1.5 if names_a_field else SLIGHT * len(shared), name)
                unexplained -= shared

    def _own_words(self, name: str) -> set[str]:
        """The words of a function's name that say what it gives, rather than what tools take."""
        functions = self._kit.functions
        own = keywords(name) - keywords(" ".join(functions[name].properties))
        taken = keywords(" ".join(p for spec in functions.values() for p in spec.properties))
        return own - taken or own


def _readings(figure: Number) -> set[float]:
    scaled = figure.value * figure.scale
    changes = (1 + scaled, 1 - scaled) if figure.scale < 1 else ()
    return {round(number, 9) for number in (figure.value, scaled, *changes)}
