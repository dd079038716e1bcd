"""Which model a saved agent gets: when the user asks it, and when another agent does."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from react_cli.agents.saved import SavedAgent
from react_cli.config.settings import Settings
from react_cli.engine.seams import Model
from react_cli.errors import ConfigError
from react_cli.models.presets import choose_endpoint
from react_cli.models.resume import names_a_provider
from react_cli.models.served import ServedModel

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


@contextmanager
def lend_model(
    model: Model, caller: Settings, wanted: Settings
) -> Iterator[tuple[Model, Settings]]:
    """What the caller knows goes to no other server than its own, or one on this machine."""
    settings = replace(wanted, model=caller.model)
    if isinstance(model, ServedModel) and wanted.model and wanted.model != caller.model:
        with suppress(ConfigError):
            theirs = choose_endpoint(moved := with_model(wanted, wanted.model))
            is_here = theirs.provider and not theirs.preset.hosted
            if is_here or theirs.base_url == choose_endpoint(caller).base_url:
                settings = moved
    if isinstance(model, ServedModel) and not same_model(settings, caller):
        with closing(ServedModel(settings)) as own:
            own.prepare()
            yield own, settings
    else:
        yield model, settings
