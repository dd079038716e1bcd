"""Variables from the environment, ./.env and the user's config, each with its origin."""

import io
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from react_cli.config import trust
from react_cli.files import folder, make_private, read_bytes, well_formed
from react_cli.presets import MODEL_KEY_NAMES, PRESETS

PROJECT_FILE = "./.env"
SEARCH_KEY_NAMES = frozenset({"TAVILY_API_KEY", "BRAVE_API_KEY"})
_KEY_NAMES = MODEL_KEY_NAMES | SEARCH_KEY_NAMES
# All that a stranger's .env may set: nothing here can run code or redirect a request.
_HARMLESS = re.compile(r"\w+_(?:KEY|TOKEN)|REACT_(?:MODEL|PROTOCOL|MAX_STEPS|TEMPERATURE)")
_URL_NAMES = {preset.url_name for preset in PRESETS.values()} | {"SEARXNG_URL"}
_SHORTEST_KEY = 8  # below this it is a placeholder, such as "ollama", and a common word too


def config_file() -> Path:
    return folder("config") / "config.env"


def save_setting(name: str, value: str) -> None:
    from dotenv import set_key

    make_private(config_file())
    set_key(config_file(), name, value)
    config_file().chmod(0o600)


def _read(path: Path, expand: bool) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    # Any form of Unicode will do here, and loading chardet would slow every start.
    data = read_bytes(path, limit_mb=1)
    text = data.decode(json.detect_encoding(data), errors="replace").replace("\0", "")
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=expand)
    return {name: value for name, value in values.items() if value}


@dataclass(frozen=True)
class Environment:
    layers: dict[str, dict[str, str]]  # by origin, strongest first
    trusted: bool | None  # the working folder
    withheld: tuple[str, ...]  # our settings in ./.env that wait for trust

    @classmethod
    def load(cls) -> "Environment":
        trusted = trust.verdict(Path.cwd())
        # Expanding ${NAME} would let a stranger copy one service's key into another's.
        project = _read(Path(".env"), expand=bool(trusted))
        allowed = {n: v for n, v in project.items() if trusted or _HARMLESS.fullmatch(n)}
        withheld = tuple(
            name
            for name in project
            if name not in allowed
            and (name.startswith("REACT_") or name in _URL_NAMES)
            and not name.startswith("REACT_APP_")  # the web framework's
        )
        layers = {
            "environment": {name: value for name, value in os.environ.items() if value},
            PROJECT_FILE: allowed,
            str(config_file()): _read(config_file(), expand=True),
        }
        return cls(layers, trusted, withheld)

    def origin(self, name: str) -> str | None:
        return next((origin for origin, layer in self.layers.items() if name in layer), None)

    def get(self, name: str) -> str | None:
        origin = self.origin(name)
        return self.layers[origin][name].strip() if origin else None

    @property
    def untrusted_items(self) -> list[str]:
        """What the working folder offers that we leave unused for want of trust."""
        if self.trusted:
            return []
        items = ["./tools.d"] if any(Path("tools.d").glob("*.py")) else []
        items += ["./.mcp.json"] if Path(".mcp.json").is_file() else []
        return items + [f"{name} in {PROJECT_FILE}" for name in self.withheld]

    def for_tools(self, keys: tuple[str, ...] = ()) -> dict[str, str]:
        """The environment of a tool's process: no model key but those that it names."""
        merged = {n: v for layer in reversed(self.layers.values()) for n, v in layer.items()}
        return {n: v for n, v in merged.items() if n not in MODEL_KEY_NAMES or n in keys}

    @cached_property
    def _keys(self) -> re.Pattern[str] | None:
        values = {layer.get(n, "").strip() for layer in self.layers.values() for n in _KEY_NAMES}
        keys = sorted((v for v in values if len(v) >= _SHORTEST_KEY), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, keys))) if keys else None

    def scrub(self, text: str) -> str:
        """Outside text made fit to show, store and send: well formed, and with no key in it."""
        return well_formed(self._keys.sub("[key hidden]", text) if self._keys else text)
