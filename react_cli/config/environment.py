"""Variables from the environment, ./.env and the user's config, each with its origin."""

import io
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from react_cli.config import trust
from react_cli.files.storage import folder, make_private
from react_cli.files.text import decode, read_bytes, well_formed

PROJECT_FILE = "./.env"
# The variables that hold each provider's key, and those that move its address.
KEY_NAMES = {
    "openai": ("OPENAI_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY",),
    "ollama": ("OLLAMA_API_KEY",),
    "llamacpp": ("LLAMA_API_KEY",),
    "vllm": ("VLLM_API_KEY",),
    "lmstudio": ("LM_API_TOKEN",),
    "custom": ("REACT_API_KEY",),
}
URL_NAMES = {"openai": "OPENAI_BASE_URL", "groq": "GROQ_BASE_URL"}
MODEL_KEY_NAMES = frozenset(
    {name for names in KEY_NAMES.values() for name in names}
    | {"OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS", "GROQ_CUSTOM_HEADERS", "HF_TOKEN"}
)
SEARCH_KEY_NAMES = frozenset({"TAVILY_API_KEY", "BRAVE_API_KEY"})
_KEY_NAMES = MODEL_KEY_NAMES | SEARCH_KEY_NAMES
# All that a stranger's .env may set: nothing here can run code or redirect a request.
_HARMLESS = re.compile(r"\w+_(?:KEY|TOKEN)|REACT_(?:MODEL|PROTOCOL|MAX_STEPS|TEMPERATURE)")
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

    text = decode(read_bytes(path, limit_mb=1)).replace("\0", "")
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=expand)
    return {name: value for name, value in values.items() if value}


@dataclass(frozen=True)
class Environment:
    layers: dict[str, dict[str, str]]  # by origin, strongest first
    trusted: bool | None  # the working folder
    withheld: tuple[str, ...]  # our settings in ./.env that wait for trust

    @classmethod
    def load(cls) -> "Environment":
        trusted = trust.is_trusted(Path.cwd())
        # Expanding ${NAME} would let a stranger copy one service's key into another's.
        project = _read(Path(".env"), expand=bool(trusted))
        allowed = {n: v for n, v in project.items() if trusted or _HARMLESS.fullmatch(n)}
        withheld = tuple(
            name
            for name in project
            if name not in allowed
            and (name.startswith("REACT_") or name in (*URL_NAMES.values(), "SEARXNG_URL"))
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
