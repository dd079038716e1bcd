"""Hold a plan against its question before anything runs, and mend one whose call has failed."""

import ast
import copy
import re
from collections.abc import Iterator

from react_cli.figures import figures, spelled_figures
from react_cli.small.kit import Kit, is_free_text
from react_cli.small.plan import parse, write
from react_cli.small.words import keywords, singular, words

# Numbers that a question can imply without stating them.
_IMPLIED = {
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
_LONGEST_NAME = 4


def complaints(plan: str, kit: Kit, question: str, known: str) -> list[str]:
    """What looks wrong. `known` is the rest of what a plan may draw names and numbers from."""
    nodes = [node for part in parse(plan) for node in ast.walk(part)]
    return [
        *_about_names(nodes, kit, question, known),
        *_about_numbers(nodes, plan, question, known),
        *_about_functions(nodes, kit, question, plan),
    ]


def _calls(nodes: list[ast.AST], kit: Kit) -> Iterator[tuple[str, ast.Call]]:
    for node in nodes:
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in kit.functions:
            yield name, node


def _about_names(nodes: list[ast.AST], kit: Kit, question: str, known: str) -> Iterator[str]:
    heard = set(words(f"{question} {known}"))
    for name, call in _calls(nodes, kit):
        spec = kit.functions[name]
        given = [
            *zip(spec.required, call.args, strict=False),
            *((k.arg, k.value) for k in call.keywords),
        ]
        for parameter, node in given:
            text = node.value if isinstance(node, ast.Constant) else None
            if isinstance(text, str) and not is_free_text(str(parameter)):
                is_code = re.fullmatch(r"[A-Z]{2,5}|[a-z]{2}|.*\d.*", text)  # USD for dollars
                offered = set(words(f"{spec.description} {spec.parameters}"))
                if not is_code and not set(words(text)) <= heard | offered:
                    yield f'The question does not mention "{text}".'


def _about_numbers(nodes: list[ast.AST], plan: str, question: str, known: str) -> Iterator[str]:
    def readings(value: float, scale: float) -> set[float]:
        scaled = value * scale
        return {round(n, 9) for n in (value, scaled, *((1 + scaled, 1 - scaled) * (scale < 1)))}

    written = {round(figure.value, 9) for figure in figures(re.sub(r",(?= )", ";", plan))}
    allowed = {
        float(n) for cue, ns in _IMPLIED.items() if re.search(cue, question.lower()) for n in ns
    }
    for figure in (*figures(f"{question} {known}"), *spelled_figures(question)):
        allowed |= readings(figure.value, figure.scale)
    for figure in figures(question):
        if not readings(figure.value, figure.scale) & written:
            yield f"It leaves out {figure.text}."
    for node in nodes:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            if round(node.value, 9) not in allowed:  # type: ignore[arg-type]
                yield f"The question does not mention {node.value!r}."


def _about_functions(nodes: list[ast.AST], kit: Kit, question: str, plan: str) -> Iterator[str]:
    """A word that only one function's name has is a strong hint that the function is wanted."""
    used = [name for name, _ in _calls(nodes, kit)]
    covered = keywords(" ".join(str(n.value) for n in nodes if isinstance(n, ast.Constant)))
    covered |= {word for name in used for word in keywords(name)}
    asked = keywords(question)
    for name, spec in kit.functions.items():
        named = keywords(name) - {word for p in spec.properties for word in keywords(p)}
        if name not in used and named and named <= asked - covered:
            yield f"It does not use {name}."


def names_in_question(question: str) -> list[str]:
    """Every short run of the question's words, as written and in the singular."""
    tokens = re.findall(r"\w[\w./:@-]*\w|\w", re.sub(r"['’]s\b", " ", question))[:80]
    runs = [
        " ".join(tokens[start : start + length])
        for start in range(len(tokens))
        for length in range(1, _LONGEST_NAME + 1)
    ]
    return [form for run in runs if keywords(run) for form in (run, singular(run))]


def repairs(plan: str, culprit: ast.expr, kit: Kit) -> list[str]:
    """Plans that differ from this one only in what the failed call is given."""
    variants = []
    target = ast.dump(culprit)
    for replacement in _other_calls(culprit, kit):

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST, replacement: ast.expr = replacement) -> ast.AST:
                return replacement if ast.dump(node) == target else self.generic_visit(node)

        variants.append(write([Swap().visit(part) for part in parse(plan)]))  # type: ignore[misc]
    return variants


def _other_calls(call: ast.expr, kit: Kit) -> Iterator[ast.expr]:
    if not isinstance(call, ast.Call) or ast.unparse(call.func) not in kit.functions:
        return
    for place, argument in enumerate([*call.args, *(k.value for k in call.keywords)]):
        for other in _other_arguments(argument, kit, ast.unparse(call.func)):
            changed = copy.deepcopy(call)
            if place < len(call.args):
                changed.args[place] = other
            else:
                changed.keywords[place - len(call.args)].value = other
            yield changed


def _other_arguments(argument: ast.expr, kit: Kit, caller: str) -> Iterator[ast.expr]:
    if isinstance(argument, ast.Constant) and isinstance(text := argument.value, str):
        if (one := singular(text)) != text:
            yield ast.Constant(one)
    elif isinstance(argument, ast.Subscript | ast.Call):  # a hop too many
        inner = argument.value if isinstance(argument, ast.Subscript) else argument
        yield from inner.args[:1] if isinstance(inner, ast.Call) else ()
