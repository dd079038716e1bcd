"""What we ask once: whether to trust a folder, and how to get a model."""

from pathlib import Path

from react_cli.config import trust
from react_cli.config.endpoint import choose_endpoint
from react_cli.config.environment import Environment, config_file, save_setting
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError
from react_cli.presets import PRESETS
from react_cli.ui import terminal
from react_cli.ui.plain import note, safe

_KEY_PREFIXES = {"gsk_": "groq", "sk-ant-": "anthropic", "AIza": "gemini", "sk-proj-": "openai"}


def settle_trust() -> None:
    env = Environment.load()
    if not (items := ", ".join(env.untrusted_items)):
        return
    trusted = False
    if env.trusted is None and terminal.controlling():
        terminal.discard_typeahead()
        question = f"{Path.cwd()} has {items}, which can run code as you.\nTrust it? [y/N] "
        trusted = _ask(safe(question)).lower() in ("y", "yes")
        trust.record(Path.cwd(), trusted)
    if not trusted:
        note(f"Skipping {items}: this folder is not trusted. To use them, run `react tools trust`.")


def offer_a_model(model: str | None, base_url: str | None) -> None:
    """Before the first download, give the choice of a key instead."""
    settings = Settings.resolve(model=model, base_url=base_url)
    if settings.model or choose_endpoint(settings).provider != "local":
        return
    from react_cli.local.catalogue import on_disk

    if on_disk("") or not terminal.controlling():
        return
    choice = _ask(
        "No model is set up yet.\n"
        "  1. Download an open model (2.5 to 3.4 GB, once) and run it on this machine\n"
        "  2. Paste an API key (Groq has a free tier)\n"
        "Choose 1 or 2 [1]: "
    )
    while choice not in ("", "1", "2"):
        choice = _ask("Choose 1 or 2 [1]: ")
    if choice == "2":
        _save_key(_ask("Key (hidden): ", is_password=True))


def _save_key(key: str) -> None:
    if not key:
        raise ConfigError("No key was given. Run react again to choose.")
    usable = [name for name, preset in PRESETS.items() if preset.default_model]
    # Never guess: a key sent to the wrong provider is a key leaked.
    provider = next((name for start, name in _KEY_PREFIXES.items() if key.startswith(start)), "")
    while provider not in usable:
        provider = _ask(f"Whose key is it ({', '.join(usable)})? ").lower()
    save_setting(PRESETS[provider].key_names[0], key)
    note(f"Saved the {provider} key in {config_file()}, which only you can read.")


def _ask(question: str, is_password: bool = False) -> str:
    try:
        return terminal.ask(question, is_password=is_password)
    except EOFError:
        raise KeyboardInterrupt from None
