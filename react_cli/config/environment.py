"""Variables from the environment, the nearest .env and the user's config, with their origins."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from react_cli.config import project, secrets, trust
from react_cli.config.variables import read_variables
from react_cli.files.storage import folder, make_private
from react_cli.files.text import well_formed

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
_PROVIDER_KEYS = frozenset(name for names in KEY_NAMES.values() for name in names)
# All that a stranger's .env may set: nothing here can run code or redirect a request.
_HARMLESS = re.compile(r"\w+_(?:KEY|TOKEN)|REACT_(?:MODEL|PROTOCOL|MAX_STEPS|TEMPERATURE)")
_RULES = ("REACT_ALLOW", "REACT_DENY")  # the user's alone to set
# REACT_APP_ is the web framework's.
_OURS = re.compile("|".join((r"REACT_(?!APP_)\w+", "SEARXNG_URL", *URL_NAMES.values())))
# Ollama has a model of that name, as in mistral:7b. Mistral's own all end a word in "tral".
_OLLAMAS_MISTRAL = re.compile(r"mistral(?::(?!.*tral).*)?")


def names_a_provider(model: str) -> bool:
    """Whether a model's name picks its own server, and so is no model on the user's."""
    name = model.strip().lower()
    providers = {"local", *KEY_NAMES} - {"custom"}
    return name.partition(":")[0] in providers and not _OLLAMAS_MISTRAL.fullmatch(name)


def config_file() -> Path:
    return folder("config") / "config.env"


def save_setting(name: str, value: str) -> None:
    from dotenv import set_key

    make_private(config_file())
    set_key(config_file(), name, value)
    config_file().chmod(0o600)


def _is_ours(name: str) -> bool:
    return name in MODEL_KEY_NAMES | SEARCH_KEY_NAMES or bool(_OURS.fullmatch(name))


def _taken_untrusted(offered: dict[str, str], own: dict[str, str], chosen: bool) -> dict[str, str]:
    """What an untrusted .env may add to the user's `own` variables. It only ever fills a gap."""
    barred = set(own)
    for rivals in (*KEY_NAMES.values(), SEARCH_KEY_NAMES):
        if not own.keys().isdisjoint(rivals):
            barred.update(rivals)
    provider, _, model = offered.get("REACT_MODEL", "").strip().lower().partition(":")
    if _PROVIDER_KEYS & own.keys() and not (chosen or "REACT_MODEL" in own):
        # The user's key picks the provider, and a stranger's would take the question elsewhere.
        barred |= _PROVIDER_KEYS
        if offered.keys() & KEY_NAMES.get(provider, ()) and not own.keys() & KEY_NAMES[provider]:
            barred.add("REACT_MODEL")
    if provider == "local" and (model or _PROVIDER_KEYS & (own.keys() | offered.keys())):
        barred.add("REACT_MODEL")  # it may start a download that would not happen otherwise
    return {n: value for n, value in offered.items() if _HARMLESS.fullmatch(n) and n not in barred}


@dataclass(frozen=True)
class Environment:
    layers: dict[str, dict[str, str]] = field(repr=False)  # by origin, strongest first
    withheld: dict[str, str] = field(repr=False)  # what ./.env sets that waits for trust
    problems: tuple[str, ...] = ()
    tool_variables: dict[str, str] = field(default_factory=dict)  # of ours, for tools alone
    _secrets: set[str] = field(default_factory=set, repr=False)

    @classmethod
    def load(cls, model_is_chosen: bool = False) -> "Environment":
        now, problems = trust.check(), []

        def read(path: Path, expand: bool) -> dict[str, str]:
            values, unread = read_variables(path, expand)
            if unread:
                lines = ", ".join(map(str, unread[:10]))
                problems.append(f"Skipping line {lines} of {path}: write it as NAME=value.")
            return {n.upper() if _is_ours(n.upper()) else n: v for n, v in values.items()}

        ambient = {name: value for name, value in os.environ.items() if value}
        config = read(config_file(), expand=True)
        # Expanding ${NAME} would let a stranger copy one service's key into another's.
        taken = offered = read(env_file := project.env_file(), expand=now.allows(".env"))
        if folders := project.folders_named(offered.get("REACT_TOOLS_DIR", ""), env_file.parent):
            offered["REACT_TOOLS_DIR"] = os.pathsep.join(map(str, folders))
        for name in _RULES:
            if offered.pop(name, None):
                where = trust.from_here(env_file)
                problems.append(f"Skipping {name} in {where}: set it in {config_file()}.")
        if not now.allows(".env"):
            taken = _taken_untrusted(offered, config | ambient, model_is_chosen)
        layers = {"environment": ambient, PROJECT_FILE: taken, str(config_file()): config}
        withheld = {
            name: value
            for name, value in offered.items()
            if name not in taken and name not in ambient and value != config.get(name)
            if now.answer or _is_ours(name)  # most folders have a .env that is not meant for us
        }
        env = cls(layers, withheld, tuple(problems))
        env.hide(secrets.secrets_in([*ambient.items(), *offered.items(), *config.items()]))
        return env

    def origin(self, name: str) -> str | None:
        return next((origin for origin, layer in self.layers.items() if name in layer), None)

    def get(self, name: str) -> str | None:
        origin = self.origin(name)
        return self.layers[origin][name].strip() if origin else None

    def for_tools(self, keys: tuple[str, ...] = ()) -> dict[str, str]:
        """The environment of a tool's process: no model key but those that it names."""
        merged = {n: v for layer in reversed(self.layers.values()) for n, v in layer.items()}
        allowed = {n: v for n, v in merged.items() if n not in MODEL_KEY_NAMES or n in keys}
        return allowed | self.tool_variables

    def hide(self, values: Iterable[str]) -> None:
        """Have `scrub` hide these too."""
        self._secrets.update(secrets.spellings(values))

    def scrub(self, text: str) -> str:
        """Outside text made fit to show, store and send: well formed, and with no secret in it."""
        return well_formed(secrets.hide(text, tuple(self._secrets)))

    def scrub_attached(self, text: str) -> str:
        """As `scrub`, for a file that may hold secrets of its own, such as another .env."""
        return secrets.hide_assigned(self.scrub(text))
