"""The live objects that the names in a function's source stand for. None of its code is run."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, MethodType
from typing import Any

_VIEWING = {"get", "setdefault", "values", "items", "next", "enumerate", "zip", "min", "max"}


def can_change(thing: object) -> bool:
    return not (isinstance(thing, str | bytes | int | float | None) or inspect.isroutine(thing))


def name_of(node: ast.expr) -> str:
    """The last word of `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


class Scope:
    def __init__(self, function: FunctionType, given: dict[str, list[Any]]) -> None:
        """`given` holds the objects that each parameter is known to stand for."""
        code = function.__code__
        self._globals = function.__globals__
        self._cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self.codes = list(_nested(code))
        self.nodes = [node for part in _body(function) for node in ast.walk(part)]
        declared = (n for n in self.nodes if isinstance(n, ast.Global | ast.Nonlocal))
        self.rebound = {name for node in declared for name in node.names}
        self._locals = {name for each in self.codes for name in each.co_varnames + each.co_cellvars}
        positional = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        self._bound = {name: [value] for name, value in defaults.items()} | given
        self._parts_of: dict[str, list[Any]] = {}  # after `row = TABLE[key]`, row is part of TABLE
        for node in self.nodes * 2:  # twice, for a part of a part
            match node:
                case (
                    ast.Assign([target, *_], value)
                    | ast.AnnAssign(target, value=ast.expr() as value)
                    | ast.NamedExpr(target, value)
                    | ast.For(target, value)
                    | ast.comprehension(target, value)
                ):
                    for each in getattr(target, "elts", [target]):
                        if isinstance(each, ast.Name) and (whole := self.shared(value)):
                            self._parts_of[each.id] = whole

    def variable(self, node: ast.AST) -> object:
        """A key that is the same wherever the same outer variable is named."""
        name = getattr(node, "id", "")
        return id(self._cells[name]) if name in self._cells else (id(self._globals), name)

    def objects(self, node: ast.AST) -> list[Any]:
        """What a name, or a chain of attributes, stands for now."""
        match node:
            case ast.Name(name) if name in self._cells:
                with suppress(ValueError):  # not yet set
                    return [self._cells[name].cell_contents]
            case ast.Name(name) if name in self._locals:
                return self._bound.get(name, [])
            case ast.Name(name) if name in self._globals:
                return [self._globals[name]]
            case ast.Attribute(owner, name):
                return [_attribute(each, name) for each in self.objects(owner)]
        return []

    def shared(self, node: ast.AST) -> list[Any]:
        """The objects that outlast a call, of which an expression may give a part."""
        if found := list(filter(can_change, self.objects(node))):
            return found
        match node:
            case ast.Name(name):
                return self._parts_of.get(name, [])
            case ast.Attribute(owner) | ast.Subscript(owner):
                return [each for each in self.shared(owner) if not inspect.ismodule(each)]
            case ast.Call(callee, arguments) if name_of(callee) in _VIEWING:
                parts = [callee] if isinstance(callee, ast.Attribute) else arguments
                # A client's `get` makes something new. Only a container's gives a part.
                return [e for p in parts for e in self.shared(p) if hasattr(type(e), "__len__")]
            case ast.GeneratorExp(part) | ast.ListComp(part):
                return self.shared(part)
        return []


def _attribute(owner: Any, name: str) -> Any:
    found = inspect.getattr_static(owner, name, None)
    if inspect.ismemberdescriptor(found):  # a slot
        return getattr(owner, name, None)
    if isinstance(found, classmethod):
        return found.__get__(None, owner if isinstance(owner, type) else type(owner))
    found = found.fget if isinstance(found, property) else found
    if isinstance(found, FunctionType) and hasattr(type(owner), name):
        return MethodType(found, owner)
    return found


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _nested(each)


def _body(function: FunctionType) -> list[Any]:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    return _definitions(source).get((code.co_name, code.co_firstlineno), [])


@lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], list[Any]]:
    """The body of each function in a file, by its name and first line."""
    found: dict[tuple[str, int], list[Any]] = {}
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(each.lineno for each in (node, *node.decorator_list))
                found[node.name, first] = node.body
            elif isinstance(node, ast.Lambda):
                found.setdefault(("<lambda>", node.lineno), []).append(node.body)
    return found
