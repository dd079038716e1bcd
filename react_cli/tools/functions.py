"""Call a Python function with a model's arguments, and put its result into words."""

import inspect
import json
import threading
import time
import typing
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.tool import ATTRIBUTE

MAX_RESULT_CHARS = 20_000_000
TYPED = "_typed"  # a parameter that we fill, and the model cannot
_PLAIN_TYPES = (str, int, float, bool, Any)


def is_foreign_tool(thing: object) -> bool:
    """A LangChain or LlamaIndex tool, told without importing either."""
    return any(
        base.__name__ == "BaseTool" and base.__module__.startswith(("langchain", "llama_index"))
        for base in type(thing).__mro__
    )


class Function:
    """A function, or another framework's tool object, behind one face."""

    def __init__(self, target: Any) -> None:
        self.target = target
        self.foreign = is_foreign_tool(target)
        self.documented = target.func if isinstance(target, partial) else target
        self.options: dict[str, Any] = dict(getattr(self.documented, ATTRIBUTE, {}))
        if self.foreign:
            own_name = getattr(target, "name", None) or target.metadata.get_name()
        else:
            own_name = getattr(self.documented, "__name__", type(target).__name__)
        self.name: str = self.options.pop("name", None) or own_name

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that can be given by name or place, with their annotations evaluated."""
        signature = inspect.signature(self.target, eval_str=True)
        return {
            name: p.replace(annotation=Any) if p.annotation is p.empty else p
            for name, p in signature.parameters.items()
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }

    def __call__(self, args: dict[str, Any], typed: list[str]) -> str:
        """The result as text. Whatever goes wrong is raised as a ToolError."""
        try:
            run = self._prepare(args, typed)
            for attempt in range(self.options.get("retries", 0)):
                try:
                    return _as_text(_finish(run()))
                except Exception:
                    time.sleep(min(0.25 * 2**attempt, 8))
            return _as_text(_finish(run()))
        except ToolError:
            raise
        except BaseException as error:  # a tool's sys.exit() must not end the agent
            raise ToolError(describe_error(error)) from error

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
                by_place.append(_value(parameter, args))
            elif name in args or is_pydantic_field(parameter.default):
                by_name[name] = _value(parameter, args)
        return partial(self.target, *by_place, **by_name)


def is_pydantic_field(default: object) -> bool:
    return type(default).__name__ == "FieldInfo"


def _value(parameter: inspect.Parameter, args: dict[str, Any]) -> Any:
    annotation, default = parameter.annotation, parameter.default
    if parameter.name not in args:
        return (
            default.get_default(call_default_factory=True)
            if is_pydantic_field(default)
            else default
        )
    if is_pydantic_field(default):
        annotation = typing.Annotated[annotation, default]
    if annotation in _PLAIN_TYPES:  # already checked against the schema: spare loading pydantic
        return float(args[parameter.name]) if annotation is float else args[parameter.name]
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(annotation).validate_python(args[parameter.name])
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, (parameter.name, *each['loc'])))}: {each['msg']}"
            for each in error.errors()[:5]
        )
        raise ToolError(f"Bad arguments: {'; '.join(problems)}.") from None


def describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}".removesuffix(": ")


_loop_lock = threading.Lock()


@cache
def _event_loop() -> Any:
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def submit(awaitable: Any) -> Any:
    """Start on the one lasting event loop, so that a client made in one call works in the next."""
    import asyncio

    async def run() -> Any:
        try:
            return await awaitable
        except SystemExit as error:  # it would stop the loop for good
            raise ToolError(describe_error(error)) from error

    with _loop_lock:
        return asyncio.run_coroutine_threadsafe(run(), _event_loop())


def _finish(result: Any) -> Any:
    if inspect.isasyncgen(result):

        async def collect(items: Any) -> list[Any]:
            return [item async for item in items]

        result = collect(result)
    if inspect.isawaitable(result):
        result = submit(result).result()
    return list(result) if isinstance(result, Iterator) else result


def _as_text(result: Any) -> str:
    if result is None:
        return "Done; the tool returned nothing."
    if type(result) in (int, float, bool):
        return json.dumps(result)
    if type(result) is not str:
        from pydantic_core import to_jsonable_python

        result = to_jsonable_python(result, fallback=str)
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    if len(text) > MAX_RESULT_CHARS:
        raise ToolError(f"The result is over {MAX_RESULT_CHARS:,} characters. Ask for less.")
    return text or "(empty result)"
