"""Call a Python function with a model's arguments."""

import inspect
import linecache
import re
import threading
import time
import traceback
import typing
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.results import as_text
from react_cli.tools.tool import ATTRIBUTE

TYPED = "_typed"  # a parameter that we fill, and the model cannot
NOT_STARTED = "The call was stopped before it started."
_PLAIN_TYPES = (str, int, float, bool, Any)
_GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_FOR_TYPE_CHECKERS = re.compile(r"(?m)^if .*\bTYPE_CHECKING:.*\n(?:(?:[ \t#].*)?\n)+")

Wait = Callable[[Awaitable[Any]], Any]  # runs an awaitable on some event loop, to its result


class ToolFailure(ToolError):
    """A tool's own exception. The traceback is for the user, never the model."""

    def __init__(self, message: str, traceback: str) -> None:
        super().__init__(message)
        self.traceback = traceback


def is_foreign_tool(thing: object) -> bool:
    """A LangChain or LlamaIndex tool, told without importing either."""
    return any(
        base.__name__ == "BaseTool" and base.__module__.startswith(("langchain", "llama_index"))
        for base in type(thing).__mro__
    )


class Function:
    """A function, or another framework's tool object, behind one face."""

    def __init__(self, target: Any, known_as: str | None = None) -> None:
        """`known_as` is the name that its module has for it."""
        self.target, self.foreign = target, is_foreign_tool(target)
        self.options: dict[str, Any] = {}
        self.documented, self._signed = target, target
        self._adapters: dict[str, Any] = {}  # pydantic's, by parameter: each is slow to make
        self._fixed: set[str] = set()  # arguments that the user bound, which the model never sees
        while True:
            self.options = getattr(self.documented, ATTRIBUTE, {}) | self.options
            if isinstance(self.documented, partial):
                self._fixed |= set(self.documented.keywords)
                self.documented = self.documented.func
            elif inner := _wrapped_by(self.documented, target):
                if self._signed is self.documented and _passes_on(self.documented):
                    self._signed = inner
                self.documented = inner
            else:
                break
        if self.foreign:
            own_name = getattr(target, "name", None) or target.metadata.get_name()
        elif known_as and "<" in getattr(self.documented, "__qualname__", ""):  # made by a factory
            own_name = known_as
        else:
            own_name = getattr(self.documented, "__name__", type(self.documented).__name__)
        self.name: str = self.options.pop("name", None) or own_name
        self.parallel: bool | None = self.options.pop("parallel", None)

    @property
    def code(self) -> Any:
        """The callable that does the work, out of its framework's wrapping."""
        held = ("func", "coroutine", "real_fn", "_run", "call") if self.foreign else ()
        return next(filter(None, (getattr(self.target, name, None) for name in held)), self.target)

    @property
    def is_async(self) -> bool:
        return any(
            inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
            for each in (self.code, inspect.unwrap(self.documented), type(self.target).__call__)
        )

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that can be given by name or place, with their annotations evaluated."""
        return {
            name: p.replace(annotation=self._evaluated(p.annotation))
            for name, p in inspect.signature(self._signed).parameters.items()
            if p.kind not in _GATHERING and name not in self._fixed
        }

    def _evaluated(self, annotation: Any) -> Any:
        if annotation is inspect.Parameter.empty:
            return Any
        written = inspect.unwrap(self.documented)
        if not inspect.isroutine(written):
            written = getattr(written, "__init__" if isinstance(written, type) else "__call__")
        names = getattr(written, "__globals__", {})
        while isinstance(annotation, str):
            try:
                annotation = eval(annotation, names)
            except NameError:
                annotation = eval(annotation, _with_typing_imports(names))
        return annotation

    def __call__(
        self, args: dict[str, Any], typed: list[str], wanted: Callable[[], bool], wait: Wait
    ) -> str:
        """The result as text. No try starts once it is not `wanted`. Raises ToolError."""
        failure = ToolError(NOT_STARTED)
        for attempt in range(max(0, self.options.get("retries", 0)) + 1):
            if attempt:
                time.sleep(min(0.125 * 2**attempt, 8))
            if not wanted():
                break
            run = None
            try:
                run = self._prepare(args, typed)
                return as_text(_finish(run(), wait))
            except BaseException as error:  # a tool's sys.exit() must not end the agent
                on_main = threading.current_thread() is threading.main_thread()
                if on_main and isinstance(error, KeyboardInterrupt):  # the user's own
                    raise
                failure = error if isinstance(error, ToolError) else failure_from(error)
                if run is None or not isinstance(error, Exception):
                    break
        raise failure

    def _prepare(self, args: dict[str, Any], typed: list[str]) -> Callable[[], Any]:
        if self.foreign:
            if not hasattr(self.target, "invoke"):
                return lambda: self.target.call(**args).content
            only_async = getattr(self.target, "func", True) is None
            return partial(self.target.ainvoke if only_async else self.target.invoke, args)
        by_place, by_name = [], {}
        for name, parameter in self.parameters.items():
            if name == TYPED:
                by_name[name] = typed
            elif parameter.kind is parameter.POSITIONAL_ONLY:
                by_place.append(self._value(parameter, args))
            elif name in args or is_pydantic_field(parameter.default):
                by_name[name] = self._value(parameter, args)
        return partial(self.target, *by_place, **by_name)

    def _value(self, parameter: inspect.Parameter, args: dict[str, Any]) -> Any:
        name, annotation, default = parameter.name, parameter.annotation, parameter.default
        if is_pydantic_field(default):
            if name not in args:
                return default.get_default(call_default_factory=True)
            annotation = typing.Annotated[annotation, default]
        elif name not in args:
            return default
        if annotation in _PLAIN_TYPES:  # already checked against the schema: spare loading pydantic
            return float(args[name]) if annotation is float else args[name]
        from pydantic import TypeAdapter, ValidationError

        if name not in self._adapters:
            self._adapters[name] = TypeAdapter(annotation)
        try:
            return self._adapters[name].validate_python(args[name])
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, (name, *each['loc'])))}: {each['msg']}"
                for each in error.errors()[:5]
            )
            raise ToolError(f"Bad arguments: {'; '.join(problems)}.") from None


def _wrapped_by(wrapper: Any, outermost: Any) -> Any:
    """The function inside a decorator that forgot `functools.wraps`."""
    if not inspect.isfunction(wrapper) or hasattr(wrapper, "__wrapped__"):
        return None
    held = []
    for cell in wrapper.__closure__ or ():
        with suppress(ValueError):  # not yet set
            held.append(cell.cell_contents)
    inner = [each for each in held if inspect.isfunction(each) and each is not wrapper]
    for each in inner:
        if each.__globals__.get(each.__name__) is outermost:  # the decorator took over its name
            return each
    return inner[0] if len(inner) == 1 and _passes_on(wrapper) else None


def _passes_on(wrapper: Any) -> bool:
    """Whether it has only `*args` and `**kwargs`."""
    code = wrapper.__code__
    gathers = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return bool(gathers) and not code.co_argcount + code.co_kwonlyargcount


def _with_typing_imports(names: dict[str, Any]) -> dict[str, Any]:
    """A module's names, and those that it imports only under `if TYPE_CHECKING:`."""
    import ast

    names = dict(names)
    source = "".join(linecache.getlines(names.get("__file__", "")))
    for block in _FOR_TYPE_CHECKERS.findall(source):
        for statement in ast.parse(block).body[0].body:
            with suppress(Exception):  # it may name what only a type checker can find
                exec(ast.unparse(statement), names)
    return names


def is_pydantic_field(default: object) -> bool:
    return type(default).__name__ == "FieldInfo"


def describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def failure_from(error: BaseException) -> ToolFailure:
    report = traceback.TracebackException.from_exception(error)
    ours = [at for at, frame in enumerate(report.stack) if frame.filename == __file__]
    del report.stack[: ours[-1] + 1 if ours else 0]
    return ToolFailure(describe_error(error), "".join(report.format()))


_loop_lock = threading.Lock()


@cache
def _event_loop() -> Any:
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


@cache
def _loop_of(thread: threading.Thread) -> Any:
    import asyncio

    return asyncio.new_event_loop()


async def _guarded(awaitable: Awaitable[Any]) -> Any:
    try:
        return await awaitable
    except SystemExit as error:  # it would stop the loop for good
        raise failure_from(error) from None


def submit(awaitable: Awaitable[Any], loop: Any = None) -> Any:
    """Start on `loop` or our lasting one, so that a client made in one call works in the next."""
    import asyncio

    with _loop_lock:
        return asyncio.run_coroutine_threadsafe(_guarded(awaitable), loop or _event_loop())


def wait_here(awaitable: Awaitable[Any]) -> Any:
    """On a lasting loop of this thread's own, for what must not leave the thread."""
    return _loop_of(threading.current_thread()).run_until_complete(_guarded(awaitable))


def _finish(result: Any, wait: Wait) -> Any:
    if inspect.isasyncgen(result):

        async def collect(items: Any) -> list[Any]:
            return [item async for item in items]

        result = collect(result)
    return wait(result) if inspect.isawaitable(result) else result
