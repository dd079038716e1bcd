"""Which model and server a saved agent gets, and which a resumed conversation keeps."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from react_cli.agents.saved import SavedAgent
from react_cli.config.environment import names_a_provider
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError
from react_cli.files.storage import fingerprint
from react_cli.messages import Conversation, Json
from react_cli.models.presets import PRESETS, choose_endpoint

_OF_THE_MODEL = ("model", "base_url", "protocol", "temperature", "options")


def same_model(one: Settings, other: Settings) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in _OF_THE_MODEL)


def with_model(settings: Settings, name: str) -> Settings:
    """A provider's name leaves `base_url` behind."""
    base_url = None if names_a_provider(name) else settings.base_url
    return replace(settings, model=name, base_url=base_url)


def with_agent(plain: Settings, saved: SavedAgent | None, given: Collection[str]) -> Settings:
    """An option that was `given` wins over the agent's field, and that over a variable."""
    if saved is None:
        return plain
    settings, name = saved.applied_to(plain, given), saved.fields.get("model")
    if not name or "model" in given or ("base_url" in given and names_a_provider(name)):
        return settings
    return with_model(settings, name)


def whereabouts(settings: Settings) -> Json:
    """What to note with a conversation. Of the key, only enough to tell it from another."""
    endpoint = choose_endpoint(settings)
    is_ours = endpoint.key and not endpoint.provider
    return {
        "model": endpoint.label,
        "base_url": settings.base_url,
        "server": endpoint.base_url,
        "key": fingerprint(endpoint.key or "")[:6] if is_ours else None,
    }


def with_kept_options(kept: Json, today: Settings) -> Settings:
    """Today's settings with a conversation's instructions, protocol and remaining tool folders."""
    folders = map(Path, kept.get("tools_dir", today.tools_dir))
    return replace(
        today,
        system=kept.get("system", today.system),
        protocol=kept.get("protocol", today.protocol),
        tools_dir=tuple(each for each in folders if each.is_dir() or each in today.tools_dir),
    )


def settings_for(conversation: Conversation, today: Settings, given: Collection[str]) -> Settings:
    """Today's settings, with the conversation's model and server where none was `given`."""
    then = conversation.setup
    if "model" not in then:
        return today if {"model", "base_url"} & set(given) else _kept_private(conversation, today)
    if "base_url" in given:
        keeps_model = then.get("base_url") and "model" not in given
        return replace(today, model=str(then["model"])) if keeps_model else today
    if "model" in given and (names_a_provider(today.model or "") or not then.get("base_url")):
        return today
    model = today.model if "model" in given else str(then["model"])
    settings = replace(today, model=model, base_url=then.get("base_url") and str(then["base_url"]))
    now, held = (
        whereabouts(settings),
        f"Conversation {conversation.id} was held at {then.get('server')}",
    )
    if now["server"] != then.get("server"):
        raise ConfigError(
            f"{held}, and would now go to {now['server']}. To allow it, add -m {model}."
        )
    if now["key"] not in (None, then.get("key")) and settings.base_url != today.base_url:
        raise ConfigError(
            f"{held}, and today's REACT_API_KEY may be another server's. Say where it should go "
            "with --base-url."
        )
    return settings


def _kept_private(conversation: Conversation, today: Settings) -> Settings:
    """For one that noted only its model's name: if that was not hosted, it must not become so."""
    model = conversation.turns[-1].model if conversation.turns else ""
    provider = model.partition(":")[0]
    was_hosted = provider in PRESETS and PRESETS[provider].hosted
    if was_hosted or not (endpoint := choose_endpoint(today)).preset.hosted:
        return today
    if names_a_provider(model):
        return replace(today, model="local" if provider == "local" else model)
    raise ConfigError(
        f"Conversation {conversation.id} was held with {model}, on a server that was not noted. "
        f"Name it with --base-url and -m, or allow it to go out with -m {endpoint.label}."
    )
