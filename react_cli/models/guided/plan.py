"""A plan is one or more Python expressions. It is only ever read as a tree, never executed."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress


class Faulty(Exception):
    """The plan cannot go on."""

    def __init__(
        self, message: str, node: ast.expr | None = None, keys: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.node, self.keys = node, keys  # where, and the keys that a record really has


def parse(plan: str) -> list[ast.expr]:
    # The grammar lets any argument carry its name, but Python refuses `f(a=1, 2)`.
    for attempt in (plan, re.sub(r'("(?:[^"\\]|\\.)*")|\b\w+=', r"\1", plan)):
        with suppress(SyntaxError, ValueError, RecursionError):
            tree = ast.parse(attempt.strip(), mode="eval").body
            return tree.elts if isinstance(tree, ast.Tuple) else [tree]
    raise Faulty("That is not a whole expression.")


def write(parts: Sequence[ast.expr]) -> str:
    """As the model writes it, with double quotes."""
    text = ", ".join(map(ast.unparse, parts))
    return re.sub(
        r""""(?:[^"\\]|\\.)*"|'([^'"\\]*)'""", lambda m: f'"{m[1]}"' if m[1] else m[0], text
    )
