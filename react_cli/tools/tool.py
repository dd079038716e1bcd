"""The `@tool` decorator. Plugins import it, so it imports next to nothing itself."""

from collections.abc import Callable, Iterable
from functools import partial
from types import MethodType
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])
ATTRIBUTE = "react_options"
_OPTIONS = {
    "name",
    "confirm",
    "timeout",
    "retries",
    "keys",
    "url_argument",
    "confirm_argument",
    "web",
    "parallel",
    "hint",
    "role",
}


@overload
def tool(function: Function, /) -> Function: ...


@overload
def tool(
    *,
    name: str | None = None,
    confirm: bool = False,
    timeout: float | None = None,
    retries: int = 0,
    keys: Iterable[str] = (),
    url_argument: str | None = None,
    confirm_argument: str | None = None,
    web: bool = False,
    parallel: bool | None = None,
    hint: str = "",
    role: str = "",
) -> Callable[[Function], Function]: ...


def tool(function: Any = None, /, **options: Any) -> Any:
    """Set a tool's options. The function stays an ordinary function.

    Args:
        name: What the model calls it, if not the function's name.
        confirm: Ask the user before each call.
        timeout: Seconds that a call may take, in place of --tool-timeout.
        retries: Further tries after an exception. Only for what is safe to repeat.
        keys: Model keys, such as OPENAI_API_KEY, that its environment should hold.
        url_argument: An argument that holds an address. If the model made that address up,
            the user is asked first.
        confirm_argument: Ask the user before each call that gives this argument.
        web: It searches or fetches the web, so the links that it gives may be opened unasked.
        parallel: Whether its calls may overlap. Unset, they do unless they share state.
        hint: Its line in a small model's menu, in place of the docstring's first sentence.
        role: For the built-ins. See `ToolSpec`.
    """
    unknown = set(options) - _OPTIONS
    if unknown:
        raise TypeError(f"@tool has no option {unknown.pop()!r}")
    timeout, retries = options.get("timeout") or 1, options.get("retries", 0)
    if not (isinstance(timeout, int | float) and 0 < timeout < 1e6 and isinstance(retries, int)):
        raise TypeError("@tool takes a timeout in seconds, and a whole number of retries")
    if "keys" in options:
        keys = options["keys"]
        options["keys"] = (keys,) if isinstance(keys, str) else tuple(keys)

    def decorate(target: Any) -> Any:
        if isinstance(target, MethodType):  # which can hold no attribute
            target = partial(target)
        setattr(target, ATTRIBUTE, getattr(target, ATTRIBUTE, {}) | options)
        return target

    return decorate if function is None else decorate(function)
