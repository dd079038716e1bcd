"""Which functions may run side by side: read from their code, and from the objects it names.

Calls overlap unless they share something that changes, or an object that we cannot vouch for.
"""

import ast
import dis
import inspect
import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import islice
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Literal

from react_cli.tools.functions import Function
from react_cli.tools.scope import Scope, can_change, name_of
from react_cli.tools.threads import in_background

# "turns": one call at a time, all on one thread. "home": and on the thread that made its objects.
Mode = Literal["parallel", "turns", "home"]

# Packages, by what their objects allow.
_LOCKS = {"threading", "_thread", "asyncio"}  # whoever uses these has provided for overlap
_SAFE = _LOCKS | {"builtins", "abc", "typing", "types", "collections", "enum", "re", "string"}
_SAFE |= {"datetime", "zoneinfo", "decimal", "fractions", "uuid", "pathlib", "os", "ipaddress"}
_SAFE |= {"logging", "loguru", "structlog", "rich", "queue", "_queue", "concurrent", "random"}
_SAFE |= {"_contextvars", "json", "operator", "configparser", "pydantic", "pydantic_settings"}
_SAFE |= {"httpx", "httpx2", "requests", "urllib", "urllib3", "aiohttp", "ssl", "botocore"}
_SAFE |= {"openai", "anthropic", "groq", "redis", "pymongo", "jinja2", "numpy", "pandas"}
_TIED_TO_A_THREAD = {"sqlite3", "peewee", "playwright", "tkinter"}
_GLOBAL_STATE = {"matplotlib.pyplot", "duckdb", "turtle"}  # modules that keep one for all callers
_PROCESS_WIDE = {"chdir", "seed", "setlocale", "signal", "redirect_stdout", "redirect_stderr"}

_CHANGING = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "sort"}
_CHANGING |= {"pop", "popleft", "popitem", "remove", "discard", "clear", "reverse", "subtract"}
_CHANGING |= {"rotate", "move_to_end", "heappush", "heappop", "shuffle", "insort", "setattr"}
_STORES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR", "DELETE_SUBSCR"}
_IMPLICIT = ("__call__", "__enter__", "__exit__", "__getitem__", "__setitem__")
_FILES = "files"  # a file that is read and written over is state like any other
_MOST_ITEMS = 200  # looked at in one container
_NOT_THE_USERS = (os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)) + os.sep)


def modes(functions: Sequence[Function]) -> list[Mode]:
    """How each of these functions, which may share state with the others, has to be run."""
    reaches = [_Reach(function) for function in functions]
    changed = {each for reach in reaches for each in reach.changes}
    state = changed & {each for reach in reaches for each in reach.reads}
    # Async tools share one loop, so if one of them must stay at home, they all do.
    loop_at_home = any(r.tied and f.is_async for f, r in zip(functions, reaches, strict=True))

    def mode(function: Function, reach: _Reach) -> Mode:
        if function.parallel:
            return "parallel"
        if reach.tied or (function.is_async and loop_at_home):
            return "home"
        guarded = reach.locks and not reach.may_tie
        shares = state & (reach.reads | reach.changes) and not guarded
        return "turns" if shares or reach.unknown or function.parallel is False else "parallel"

    return list(map(mode, functions, reaches))


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _is_tied(thing: Any, packages: set[str]) -> bool:
    if "sqlite3" in packages and hasattr(type(thing), "execute"):
        connection = getattr(thing, "connection", thing)  # only trying shows check_same_thread
        return in_background(lambda: connection.cursor().close()).exception() is not None
    is_engine_in_memory = type(thing).__name__ == "SingletonThreadPool"  # SQLAlchemy's
    return is_engine_in_memory or bool(packages & _TIED_TO_A_THREAD)


class _Reach:
    """Everything that one function can get at, through the user's own code."""

    def __init__(self, function: Function) -> None:
        self.reads: set[object] = set()  # the ids of objects, and keys for variables
        self.changes: set[object] = set()
        self.tied = self.may_tie = self.unknown = self.locks = False
        self._seen: dict[object, object] = {}
        self._entry = function.code
        self._file = getattr(getattr(function.documented, "__code__", None), "co_filename", None)
        try:
            self._visit(self._entry)
        except Exception:  # code that we cannot read may do anything
            self.unknown = True

    def _is_users(self, file: str | None) -> bool:
        if not file or file.startswith((*_NOT_THE_USERS, "<frozen")) or "-packages" in file:
            return bool(file) and file == self._file
        return True

    def _is_users_class(self, kind: type) -> bool:
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        return kind.__module__ == "__main__" or self._is_users(file)

    def _visit(self, thing: Any, depth: int = 0) -> None:
        """`depth` counts the objects of unknown libraries that we have looked into."""
        if id(thing) in self._seen or isinstance(thing, str | int | float | bytes):
            return
        self._seen[id(thing)] = thing
        inner: Iterable[Any] = ()
        if isinstance(thing, ModuleType):
            self.may_tie |= thing.__name__ in _TIED_TO_A_THREAD
            self.unknown |= thing.__name__ in _GLOBAL_STATE
        elif isinstance(thing, partial):
            inner = [thing.func, *thing.args, *thing.keywords.values()]
            named = {name: [value] for name, value in thing.keywords.items()}
            self._follow(thing.func, [[each] for each in thing.args], named)
        elif isinstance(thing, type):
            own = filter(self._is_users_class, thing.__mro__)
            inner = [each for base in own for each in vars(base).values() if callable(each)]
        elif isinstance(thing, dict | list | tuple | set | frozenset):
            inner = list(islice(thing.values() if isinstance(thing, dict) else thing, _MOST_ITEMS))
        elif hasattr(type(thing), "cache_info"):  # a helper's cache may come to hold anything
            inner = [thing.__wrapped__]
            file = getattr(getattr(thing.__wrapped__, "__code__", None), "co_filename", None)
            self.unknown |= thing is not self._entry and self._is_users(file)
        elif inspect.isroutine(thing):
            inner = [getattr(thing, "__self__", None), getattr(thing, "__wrapped__", None)]
            self._follow(thing, [], {})
        else:
            self._visit_instance(thing, depth)
        for each in inner:
            self._visit(each, depth)

    def _visit_instance(self, thing: Any, depth: int) -> None:
        kind = type(thing)
        packages = {_package(base) for base in kind.__mro__ if not self._is_users_class(base)}
        is_safe = packages <= _SAFE or _package(kind) in _SAFE
        self.tied |= _is_tied(thing, packages)
        self.locks |= bool(packages & _LOCKS) and not depth
        self.unknown |= not is_safe or inspect.isgenerator(thing)
        if self._is_users_class(kind):
            self._visit(kind)
            for name in _IMPLICIT:
                self._follow(getattr(kind, name, None), [[thing]], {})
        elif is_safe and kind is not SimpleNamespace:
            return
        if depth < 3:  # a shelf, say, may have a connection inside
            for each in list(getattr(thing, "__dict__", {}).values()):
                self._visit(each, depth + (not is_safe))

    def _follow(self, callee: Any, placed: list[list[Any]], named: dict[str, list[Any]]) -> None:
        """Read a function of the user's, given the objects that each argument may be."""
        if isinstance(callee, MethodType):
            callee, placed = callee.__func__, [[callee.__self__], *placed]
        if not isinstance(callee, FunctionType):
            return
        self._follow(getattr(callee, "__wrapped__", None), placed, named)
        code = callee.__code__
        given = dict(zip(code.co_varnames[: code.co_argcount], placed, strict=False)) | named
        key = callee, frozenset((name, id(each)) for name in given for each in given[name])
        if key not in self._seen and self._is_users(code.co_filename):
            self._seen[key] = given
            scope = Scope(callee, given)
            (self._read if scope.nodes else self._read_without_source)(scope)

    def _read(self, scope: Scope) -> None:
        harmless: set[ast.AST] = set()
        for node in scope.nodes:
            match node:
                case ast.Expr(ast.Call(ast.Attribute(log, "append" | "add"))):
                    harmless.add(log)  # a log that no tool reads is no state
                case ast.Assign([target], ast.Call(maker)):
                    made = scope.objects(maker)
                    if any(
                        isinstance(k, type) and _package(k) in _SAFE - {"builtins"} for k in made
                    ):
                        harmless.add(target)  # a client, say, that is made at its first use
                case ast.Attribute(owner, ctx=ast.Load()) if not self._has_users(scope, owner):
                    pass  # what a library keeps inside its own objects is its own affair
                case _ if node in harmless:
                    for each in scope.objects(node):
                        self._visit(each)
                case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                    self.reads.add(scope.variable(node))
                    for each in scope.objects(node):
                        self.reads.add(id(each))
                        self._visit(each)
                case ast.Name(name) if name in scope.rebound:
                    self.changes.add(scope.variable(node))
                    self.reads.add(scope.variable(node))
                case ast.Attribute(owner) | ast.Subscript(owner, ctx=ast.Store() | ast.Del()):
                    self.changes.update(map(id, scope.shared(owner)))
                case ast.Call():
                    self._read_call(scope, node)
                case ast.ImportFrom(module, level=level):
                    self.unknown |= bool(level) or self._is_users_module(module or "")
                case ast.Import(names):
                    self.unknown |= any(self._is_users_module(each.name) for each in names)

    def _has_users(self, scope: Scope, node: ast.expr) -> bool:
        return any(
            self._is_users(vars(each).get("__file__"))
            if isinstance(each, ModuleType)
            else isinstance(each, SimpleNamespace)
            or self._is_users_class(each if isinstance(each, type) else type(each))
            for each in scope.objects(node)
        )

    def _is_users_module(self, name: str) -> bool:
        """One that a function imports for itself, so that its state may not exist yet."""
        spec = find_spec(name.partition(".")[0])
        return bool(spec and spec.has_location and self._is_users(spec.origin))

    def _read_call(self, scope: Scope, call: ast.Call) -> None:
        name = name_of(call.func)
        self.unknown |= name in _PROCESS_WIDE
        named = {each.arg: scope.shared(each.value) for each in call.keywords if each.arg}
        placed = list(map(scope.shared, call.args))
        for callee in scope.objects(call.func):
            self._follow(callee, placed, named)
        if name in _CHANGING or "inplace" in named:
            owners = scope.shared(call.func.value) if isinstance(call.func, ast.Attribute) else []
            is_function = isinstance(call.func, ast.Name) or any(map(inspect.ismodule, owners))
            self.changes.update(map(id, next(iter(placed), []) if is_function else owners))
        arguments = (*call.args, *(each.value for each in call.keywords))
        constants = {each.value for each in arguments if isinstance(each, ast.Constant)}
        if name in ("write_text", "write_bytes", "to_csv") or (
            name == "open" and constants & {"w", "wb", "wt", "w+", "r+"}
        ):
            self.changes.add(_FILES)
        if name in ("read_text", "read_bytes", "read_csv") or (
            name == "open" and not constants & {"w", "wb", "wt", "a", "ab", "x"}
        ):
            self.reads.add(_FILES)

    def _read_without_source(self, scope: Scope) -> None:
        """As for a function typed at a prompt: any change may be to anything that it names."""
        steps = [step for code in scope.codes for step in dis.get_instructions(code)]
        names = {step.argval for step in steps if isinstance(step.argval, str)}
        held = [each for name in names for each in scope.objects(ast.Name(name))]
        for each in held:
            self._visit(each)
        shared = {id(each) for each in held if can_change(each) and not inspect.ismodule(each)}
        self.reads |= shared
        if names & _CHANGING or any(step.opname in _STORES for step in steps):
            self.changes |= shared
        self.unknown |= any(step.opname == "STORE_GLOBAL" for step in steps)
