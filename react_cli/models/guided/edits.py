"""Plans that are one small edit from a given one: a hop more, a hop fewer, or a plainer name."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from react_cli.models.guided.kit import Kit, kinds
from react_cli.models.guided.plan import Faulty, parse, write
from react_cli.models.guided.words import keywords, proper_names, singular, subject


def near(
    plan: str, kit: Kit, question: str, hops: Sequence[str], fault: Faulty | None
) -> list[str]:
    """`hops` names the functions that may be put in."""
    plans = []
    culprit = write([fault.node]) if fault and fault.node else None
    unused = [name for name in proper_names(question) if name not in plan]
    with suppress(Faulty):
        whole = everywhere = write(parse(plan))
        if fault and culprit and isinstance(fault.node, ast.Subscript):
            record = write([fault.node.value])
            plans += [whole.replace(culprit, f'{record}["{key}"]') for key in fault.keys]
        for name, call in kit.calls(parse(plan)):
            old = write([call])
            for parameter, argument in kit.arguments(name, call):
                others = list(_with_a_hop(argument, parameter, kit, hops, unused))
                plainer = _plainer(argument, name, unused, at_fault=old == culprit)
                given = write([argument])
                new = [
                    name + old.removeprefix(name).replace(given, o, 1) for o in (*others, *plainer)
                ]
                plans += [whole.replace(old, each) for each in new]
                everywhere = everywhere.replace(old, new[0]) if others else everywhere
            for option in call.keywords:  # it likes to fill in options that no one asked for
                if option.arg not in kit.functions[name].required:
                    kept = [each for each in call.keywords if each is not option]
                    plans.append(whole.replace(old, write([ast.Call(call.func, call.args, kept)])))
            if old == culprit and len(call.args) == 2:
                plans.append(whole.replace(old, f"{name}({write(call.args[::-1])})"))
            if old == culprit and call.args:  # `capital("X") + size("X")` for `size(capital("X"))`
                rest = re.sub(rf"{re.escape(old)} [-+*/] | [-+*/] {re.escape(old)}", "", whole)
                plans += [rest.replace(write(call.args[:1]), old)] if old not in rest else []
            if kit.is_a_search(name):
                own = (
                    n for n, s in kit.functions.items() if not s.builtin and len(s.required) == 1
                )
                plans += [whole.replace(f"{name}(", f"{other}(") for other in own]
        plans = [everywhere, *plans]
    return list(dict.fromkeys(plans))


def around(plan: str, kit: Kit, hops: Sequence[str]) -> Iterator[str]:
    """With a hop after a call rather than before it, or with the arithmetic turned about."""
    try:
        whole = write(parse(plan))
    except Faulty:
        return
    for node in (node for part in parse(whole) for node in ast.walk(part)):
        if isinstance(node, ast.BinOp):
            for other in (
                ast.BinOp(node.right, node.op, node.left),
                ast.BinOp(node.left, ast.Div(), node.right),
            ):
                yield whole.replace(write([node]), write([other]))
        elif (
            isinstance(node, ast.Call | ast.Subscript) and f"{(old := write([node]))}[" not in whole
        ):
            unary = (n for n in hops if n in kit.functions and len(kit.functions[n].required) == 1)
            yield from (whole.replace(old, f"{name}({old})") for name in unary)


def without_the_failed_hop(plan: str, fault: Faulty | None) -> Iterator[str]:
    """It may never have been needed."""
    if fault and isinstance(fault.node, ast.Call):
        yield re.sub(rf'\b{re.escape(ast.unparse(fault.node.func))}\(("[^"]*")\)', r"\1", plan)


def last_call(plan: str, kit: Kit) -> str | None:
    """The function that a plan ends with, if it ends with a call and not with arithmetic."""
    last = parse(plan)[-1]
    last = last.value if isinstance(last, ast.Subscript) else last
    name = ast.unparse(last.func) if isinstance(last, ast.Call) else None
    return name if name in kit.functions else None


def for_the_others(plan: str, question: str) -> Iterator[str]:
    """A call about one of the question's names, and the same call for each that it left out."""
    names = proper_names(question)
    for used in (name for name in names if _quoted(name) in plan):
        others = (plan.replace(_quoted(used), _quoted(name)) for name in names if name not in plan)
        yield ", ".join([plan, *others])


def _text(argument: ast.expr) -> str:
    is_text = isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    return ast.literal_eval(argument) if is_text else ""


def _quoted(text: str) -> str:
    return write([ast.Constant(text)])


def _without(text: str, function: str) -> str:
    """In "Ravi's manager", the function stands for a word, and the rest is the name."""
    spoken = re.sub(r"['’]s\b", "", text).split()
    kept = [word for word in spoken if not subject(f"a {word}") & keywords(function)]
    return text if kept == spoken else re.sub(r"(?i)^(the )?of ", "", " ".join(kept))


def _plainer(argument: ast.expr, function: str, unused: list[str], at_fault: bool) -> Iterator[str]:
    inner = argument.value if isinstance(argument, ast.Subscript) else argument
    if isinstance(inner, ast.Call) and at_fault:
        yield from (write([each]) for each in inner.args[:1])
    if text := _text(argument):
        forms = [_without(text, function), *unused]
        forms += [singular(text)] if at_fault and text.islower() else []
        yield from (_quoted(form) for form in forms if form and form != text)


def _with_a_hop(
    argument: ast.expr, parameter: str, kit: Kit, hops: Sequence[str], unused: list[str]
) -> Iterator[str]:
    for name in hops if (text := _text(argument)) else ():
        spec = kit.functions.get(name)
        if spec is None or len(spec.required) != 1 or spec.returns in ("int", "float", "bool"):
            continue
        if kinds(spec.properties.get(spec.required[0], {})) <= {"string", "any"}:
            key = f'["{parameter}"]' if spec.returns == "dict" else ""
            for bare in filter(None, [_without(text, name), *unused]):
                yield f"{name}({_quoted(bare)}){key}"
