"""The settings of one agent: an option wins over a variable, and a variable over the default."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_cli.config.environment import Environment
from react_cli.errors import ConfigError

PROTOCOLS = ("auto", "native", "text")


@dataclass(frozen=True)
class Settings:
    env: Environment
    model: str | None = None
    base_url: str | None = None
    protocol: str = "auto"
    max_steps: int = 10
    tool_timeout: float = 60
    temperature: float | None = None  # None leaves it to the model's own default
    max_tokens: int | None = None
    context_window: int | None = None
    timeout: float = 60  # seconds of silence from a server before we try again
    system: str = ""
    tools_dir: tuple[Path, ...] = ()

    @classmethod
    def resolve(cls, **options: Any) -> "Settings":
        env = Environment.load()
        chosen = {name: value for name, value in options.items() if value is not None}
        for name, (read, wanted) in _READERS.items():
            variable = f"REACT_{name.upper()}"
            given = chosen.get(name, env.get(variable))
            try:
                if given is not None:
                    chosen[name] = read(given)
            except ValueError:
                label = name if name in chosen else f"{variable} (in {env.origin(variable)})"
                raise ConfigError(f"{label} must be {wanted}, not {given!r}.") from None
        return cls(env, **chosen)


def _number(kind: type, least: float, most: float = 1e9) -> Callable[[Any], Any]:
    def read(given: Any) -> Any:
        if not (math.isfinite(value := kind(given)) and least <= value <= most):
            raise ValueError
        return value

    return read


def _protocol(given: str) -> str:
    if given.lower() not in PROTOCOLS:
        raise ValueError
    return given.lower()


def _folders(given: Any) -> tuple[Path, ...]:
    names = given.split(os.pathsep) if isinstance(given, str) else given
    return tuple(Path(name).expanduser().absolute() for name in names if name)


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "model": (str, "a name"),
    "base_url": (str, "an address"),
    "protocol": (_protocol, "auto, native or text"),
    "max_steps": (_number(int, 1), "a whole number from 1 up"),
    "tool_timeout": (_number(float, 0.001, 1e6), "a number of seconds above 0"),
    "temperature": (_number(float, 0, 2), "a number from 0 to 2"),
    "max_tokens": (_number(int, 1), "a whole number from 1 up"),
    "context_window": (_number(int, 512), "a whole number of tokens from 512 up"),
    "timeout": (_number(float, 0.001, 1e6), "a number of seconds above 0"),
    "system": (str, "text"),
    "tools_dir": (_folders, "a list of folders"),
}
