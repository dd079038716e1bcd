"""The settings of one agent: an option wins over a variable, and a variable over the default."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from react_cli.config import trust
from react_cli.config.environment import PROJECT_FILE, Environment, names_a_provider
from react_cli.errors import ConfigError

PROTOCOLS = ("auto", "native", "text")


@dataclass(frozen=True)
class Settings:
    env: Environment
    model: str | None = None
    base_url: str | None = None
    protocol: str = "auto"
    max_steps: int = 25
    tool_timeout: float = 60
    temperature: float | None = None  # None leaves it to the model's own default
    max_tokens: int | None = None
    context_window: int | None = None
    timeout: float = 60  # seconds of silence from a server before we try again
    system: str = ""
    agent: str = ""  # a saved agent's name,
    role: str = ""  # and its instructions
    tools_dir: tuple[Path, ...] = ()
    allow: tuple[str, ...] = ()  # rules, as `TOOL` or `TOOL(GLOB)`
    deny: tuple[str, ...] = ()
    sandbox: bool = False
    yes: bool = False
    strict: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # sent with each request to the model

    @classmethod
    def resolve(cls, **options: Any) -> "Settings":
        chosen = {name: value for name, value in options.items() if value is not None}
        env = Environment.load(model_is_chosen="model" in chosen)
        leaves_the_server = names_a_provider(str(chosen.get("model", "")))
        for name in _READERS:
            if name == "base_url" and leaves_the_server and name not in chosen:
                continue
            variable = f"REACT_{name.upper()}"
            if (given := chosen.get(name, env.get(variable))) is not None:
                label = name if name in chosen else f"{variable} (in {env.origin(variable)})"
                chosen[name] = read_setting(name, given, label)
        for name in ("allow", "deny"):  # rules from every place add up
            given = chosen.get(name, ())
            standing = (layer.get(f"REACT_{name.upper()}", "") for layer in env.layers.values())
            rules = [given] if isinstance(given, str) else given
            chosen[name] = (*rules, *(rule for text in standing for rule in split_list(text)))
        return cls(env, **chosen)

    @property
    def server_notice(self) -> str:
        """Where two variables name a provider and a server, which of them counts; or ""."""
        variables = self.env.get("REACT_MODEL"), self.env.get("REACT_BASE_URL")
        model = self.model or ""
        if not (self.base_url and (model, self.base_url) == variables and names_a_provider(model)):
            return ""
        return (
            f"REACT_MODEL={model} is taken as a model at {self.base_url}, since REACT_BASE_URL "
            f"is set in {self.env.origin('REACT_BASE_URL')}. For the provider, use -m {model}."
        )

    @property
    def trust_notice(self) -> str:
        """What the project offers that goes unused at this moment, and why; or ""."""
        now = trust.check()
        lines = (now.skipping(self.unused_variables(now)), *self.env.problems)
        return "\n".join(filter(None, lines))

    def unused_variables(self, now: trust.Trust) -> list[str]:
        if now.allows(".env"):
            return []
        has_lost_folders = self.tool_folders(now) != self.tools_dir
        return [*self.env.withheld, *(["REACT_TOOLS_DIR"] if has_lost_folders else [])]

    def tool_folders(self, now: trust.Trust) -> tuple[Path, ...]:
        """`tools_dir`, unless the project's .env named it and a file has changed since."""
        named = _folders(self.env.layers[PROJECT_FILE].get("REACT_TOOLS_DIR", "").strip())
        return () if named == self.tools_dir and not now.allows(".env") else self.tools_dir


def read_setting(name: str, given: Any, label: str) -> Any:
    """`label` says where the value is written."""
    read, wanted = _READERS[name]
    try:
        return read(given)
    except (ValueError, TypeError, OverflowError):
        raise ConfigError(f"{label} must be {wanted}, not {given!r}.") from None


def split_list(text: str) -> list[str]:
    """The items of a list, which commas and line ends part, except inside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character in ",\n" and depth <= 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def _number(kind: type, least: float, most: float = 1e9) -> Callable[[Any], Any]:
    def read(given: Any) -> Any:
        if not least <= (value := kind(given)) <= most:
            raise ValueError
        return value

    return read


def _protocol(given: Any) -> str:
    if (name := str(given).lower()) not in PROTOCOLS:
        raise ValueError
    return name


def _folders(given: Any) -> tuple[Path, ...]:
    names = given.split(os.pathsep) if isinstance(given, str) else given
    return tuple(Path(os.path.expanduser(name)).absolute() for name in names if name)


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
