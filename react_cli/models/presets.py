"""The services that we know by name, and from a model's name to its server and its one key."""

from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from react_cli.config.environment import KEY_NAMES, PROJECT_FILE, URL_NAMES, Environment
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError


class Preset(NamedTuple):
    base_url: str
    key_names: tuple[str, ...]
    default_model: str | None = None
    default_effort: str | None = None  # the reasoning effort that the default model needs
    default_window: int = 0  # of the default model
    default_cap: int | None = None  # where the server's own output limit is too low
    vendor: str | None = None  # its name in the price table; None for a server of one's own
    url_name: str | None = None  # the variable that overrides `base_url`
    cap_name: str = "max_tokens"
    needs: tuple[str, ...] = ()  # fields that every assistant message must carry

    @property
    def hosted(self) -> bool:
        return self.vendor is not None


PRESETS = {
    "openai": Preset(
        "https://api.openai.com/v1",
        KEY_NAMES["openai"],
        default_model="gpt-6-luna",
        default_effort="none",  # it refuses tools on Chat Completions otherwise
        default_window=922_000,
        vendor="openai",
        url_name=URL_NAMES["openai"],
        cap_name="max_completion_tokens",
    ),
    "groq": Preset(
        "https://api.groq.com",
        KEY_NAMES["groq"],
        default_model="openai/gpt-oss-120b",
        default_effort="low",  # reasoning counts against the free tier's 8K tokens a minute
        default_window=131_072,
        default_cap=4096,  # twice its own; more would not fit the free tier's minute
        vendor="groq",
        url_name=URL_NAMES["groq"],
        cap_name="max_completion_tokens",
    ),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        KEY_NAMES["gemini"],
        default_model="gemini-3.5-flash-lite",
        default_window=1_000_000,
        vendor="google",
        needs=("thought_signature",),
    ),
    "anthropic": Preset(
        "https://api.anthropic.com/v1/",
        KEY_NAMES["anthropic"],
        default_model="claude-haiku-5-5",
        default_window=1_000_000,
        vendor="anthropic",
    ),
    "deepseek": Preset(
        "https://api.deepseek.com",
        KEY_NAMES["deepseek"],
        default_model="deepseek-flash",
        default_window=1_000_000,
        vendor="deepseek",
        needs=("reasoning_content",),
    ),
    "mistral": Preset("https://api.mistral.ai/v1", KEY_NAMES["mistral"], vendor="mistral"),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", KEY_NAMES["openrouter"], vendor="openrouter"
    ),
    "ollama": Preset("http://localhost:11434/v1", KEY_NAMES["ollama"]),
    "llamacpp": Preset("http://127.0.0.1:9931/v1", KEY_NAMES["llamacpp"]),
    "vllm": Preset("http://localhost:8000/v1", KEY_NAMES["vllm"]),
    "lmstudio": Preset("http://localhost:1234/v1", KEY_NAMES["lmstudio"]),
}

CUSTOM = Preset("", KEY_NAMES["custom"])


@dataclass(frozen=True)
class Endpoint:
    provider: str  # a preset's name, "local", or "" for --base-url
    model: str
    base_url: str = ""
    preset: Preset = CUSTOM
    key_name: str | None = None
    key: str | None = field(default=None, repr=False)
    workspace: str | None = None  # for an Anthropic key that has several

    @property
    def headers(self) -> dict[str, str]:
        if self.provider != "anthropic":
            return {"Authorization": f"Bearer {self.key or 'none'}"}
        workspace = {"anthropic-workspace-id": self.workspace} if self.workspace else {}
        return {"x-api-key": self.key or "", "anthropic-version": "2023-06-01"} | workspace

    @property
    def label(self) -> str:
        return ":".join(part for part in (self.provider, self.model) if part)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc


def choose_endpoint(settings: Settings) -> Endpoint:
    env, name = settings.env, settings.model
    if settings.base_url:
        if not name:
            raise ConfigError("--base-url needs a model too. Name it with -m or REACT_MODEL.")
        return _with_key(env, "", name, settings.base_url, CUSTOM)
    if not name and "REACT_BASE_URL" in env.withheld:
        raise _needs_trust("REACT_BASE_URL")
    if not name and env.withheld.get("REACT_MODEL", "").strip().lower().startswith("local"):
        raise _needs_trust("REACT_MODEL")  # or a question meant to stay here would go out
    provider, _, model = (name or _provider_with_a_key(env)).partition(":")
    provider = provider.lower()
    if provider == "local":
        return Endpoint("local", model)
    if provider not in PRESETS:
        if "REACT_BASE_URL" in env.withheld:
            raise _needs_trust("REACT_BASE_URL")
        raise ConfigError(
            f"The model {name!r} names no provider. Write PROVIDER:NAME, with one of "
            f"{', '.join(PRESETS)} or local; or give its server with --base-url."
        )
    preset = PRESETS[provider]
    if not (model := model or preset.default_model or ""):
        raise ConfigError(f"{provider} has no default model. Name one: -m {provider}:NAME.")
    moved = env.get(preset.url_name or "")
    endpoint = _with_key(env, provider, model, moved or preset.base_url, preset)
    if preset.hosted and not endpoint.key:
        raise ConfigError(
            f"{provider} needs a key. Set {preset.key_names[0]} in the environment or in .env, "
            "or use -m local, which needs none."
        )
    key_is_the_projects = env.origin(endpoint.key_name or "") == PROJECT_FILE
    if preset.url_name in env.withheld and key_is_the_projects and not moved:
        raise _needs_trust(preset.url_name or "")  # that key was meant for that other host
    return endpoint


def _needs_trust(name: str) -> ConfigError:
    return ConfigError(
        f"{PROJECT_FILE} sets {name}, but this folder is not trusted. "
        "Run `react tools trust` if it is yours, or choose a model with -m."
    )


def _provider_with_a_key(env: Environment) -> str:
    usable = (
        name
        for name, preset in PRESETS.items()
        # Only a provider's first variable: GOOGLE_API_KEY is as often a key for maps.
        if preset.default_model and env.get(preset.key_names[0])
    )
    return next(usable, "local")


def _with_key(env: Environment, provider: str, model: str, url: str, preset: Preset) -> Endpoint:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise ConfigError(f"{url!r} is not a server's address. Write it as http://HOST:PORT/v1.")
    if parts.username or parts.password:
        raise ConfigError("The server's address holds a password. Put it in REACT_API_KEY instead.")
    key_name = next((name for name in preset.key_names if env.get(name)), None)
    key = env.get(key_name or "")
    workspace_name = "ANTHROPIC_WORKSPACE_ID" if provider == "anthropic" else ""
    for name in (key_name or "", workspace_name):
        if (value := env.get(name)) and not (value.isascii() and value.isprintable()):
            raise ConfigError(f"{name} holds a character that no key has. Copy it again.")
    return Endpoint(provider, model, url, preset, key_name, key, env.get(workspace_name))
