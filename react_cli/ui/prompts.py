"""What we ask the user: to approve a call, to trust a folder, and how to get a model."""

import json
import shlex
from collections.abc import Callable

from react_cli.config import trust
from react_cli.config.environment import Environment, config_file, save_setting
from react_cli.config.settings import Settings
from react_cli.errors import ConfigError
from react_cli.messages import Decision, Request
from react_cli.models.embedded.catalogue import on_disk
from react_cli.models.presets import PRESETS, choose_endpoint
from react_cli.tools.approval import NO_ONE_TO_ASK
from react_cli.tools.rules import SHELL, Rule
from react_cli.ui import keyboard, terminal
from react_cli.ui.terminal import QuietScreen, note, note_once, revealed, safe

_APPROVING = "[y]es, {always}[e]dit, or [n]o (add a reason if you like): "
_STEPPING = "[r]un, [e]dit, [o]bservation TEXT, or [h]int TEXT: "
_KEY_PREFIXES = {"gsk_": "groq", "sk-ant-": "anthropic", "AIza": "gemini", "sk-proj-": "openai"}
_POWERS = "which can instruct the model, run code as you, or choose where your questions go"
_declined: list[trust.Trust] = []  # changes that this process is not to ask about again


class Asker:
    def __init__(self, attended: bool = True) -> None:
        self._attended = attended
        self.span = "in this run"  # for which an "always" holds
        self.screen = QuietScreen()
        self.keep: Callable[[tuple[str, ...]], None] | None = None  # saves rules for this folder

    def approve(self, call: Request) -> Decision:
        if not (self._attended and terminal.controlling()):
            self.screen.pause()
            ways = "--yes" + f", or --allow {shlex.quote(_hint(call))}" * bool(call.rules)
            note(f"Refused {call.tool}: it needs approval, and there is no one to ask. Use {ways}.")
            return NO_ONE_TO_ASK
        return self._ask(call, stepping=False)

    def review(self, call: Request) -> Decision:
        return self._ask(call, stepping=True)

    def go_on(self) -> bool:
        self.screen.pause()
        keyboard.discard_typeahead()
        return keyboard.confirm("That is the step limit. Go on? [y/N] ")

    def _ask(self, call: Request, stepping: bool) -> Decision:
        from react_cli.ui.panels import call_panel
        from react_cli.ui.screen import make_console

        title, choices = ("Paused", _STEPPING) if stepping else ("Approve?", self._choices(call))
        self.screen.pause()
        keyboard.discard_typeahead()
        console = make_console(file=terminal.output())
        console.print(call_panel(title, self.screen.thought, call, console.width))
        try:
            while (decision := self._decide(keyboard.ask(choices), call, stepping)) is None:
                pass
        except EOFError:
            decision = Decision(run=False)
        if decision.args is None:
            self.screen.was_shown(call)
        return decision

    def _choices(self, call: Request) -> str:
        if call.tool != SHELL or not call.rules:
            return _APPROVING.format(always=f"[a]lways {self.span}, " * bool(call.rules))
        commands = ", ".join(f"`{Rule.parse(rule).pattern}`" for rule in call.rules)
        named = revealed(commands) if len(commands) < 60 and "\n" not in commands else "just this"
        lasting = "here" if self.keep else self.span
        return f"[a]lways allow {named} {lasting}, or\n{_APPROVING.format(always='')}"

    def _decide(self, typed: str, call: Request, stepping: bool) -> Decision | None:
        word, _, rest = typed.partition(" ")
        match word.lower().rstrip(",:."):
            case "y" | "yes" | "r" | "run" if not rest:
                return Decision()
            case "a" | "always" if not stepping and not rest and call.rules:
                try:
                    if call.tool == SHELL and self.keep:
                        self.keep(call.rules)
                except (OSError, ConfigError) as error:
                    note(f"That holds only {self.span}, since it could not be saved. {error}")
                return Decision(always=True)
            case "e" | "edit":
                return _edit(call)
            case "n" | "no":
                return Decision(run=False, reason=rest)
            case "o" | "observation" if stepping:
                return Decision(run=False, observation=rest or keyboard.ask("Observation: "))
            case "h" | "hint" if stepping:
                return Decision(run=False, reason=rest or keyboard.ask("Hint: "))
        return None


def _hint(call: Request) -> str:
    """A rule that would do, if it is short enough to be of help."""
    return call.rules[0] if len(call.rules) == 1 and len(call.rules[0]) < 60 else call.tool


def _edit(call: Request) -> Decision:
    text = json.dumps(call.args)
    while True:
        text = keyboard.ask("Arguments: ", default=text)
        try:
            if isinstance(args := json.loads(text), dict):
                return Decision(args=args)
            problem = 'Write a JSON object, as in {"name": "value"}.'
        except ValueError as error:
            problem = f"That is not JSON: {error}."
        print(problem, file=terminal.output(), flush=True)


def settle_trust(settings: Settings | None = None) -> None:
    """Ask about the project's files that the user has not seen, or say that they are skipped."""
    settings, now = settings or Settings(Environment.load()), trust.check()
    items = now.skipped(settings.unused_variables(now))
    if items and now.answer is not False and terminal.controlling():
        _ask_for_trust(now, items)
    note_once(settings.trust_notice)


def _ask_for_trust(now: trust.Trust, items: list[str]) -> None:
    if now.answer is None:
        keyboard.discard_typeahead()
        question = f"{now.folder} has {', '.join(items)}, {_POWERS}.\nTrust it? [y/N] "
        trust.record(now.folder, _ask(safe(question)).lower() in ("y", "yes"))
    elif now not in _declined:
        keyboard.discard_typeahead()
        reason = revealed(now.reason)
        if keyboard.confirm(f"{reason[0].upper()}{reason[1:]}.\nPress y to trust that too. [y/N] "):
            trust.record(now.folder, True, now.contents)
        else:
            _declined.append(now)


def offer_a_model(model: str | None, base_url: str | None) -> None:
    """Before the first download, give the choice of a key instead."""
    settings = Settings.resolve(model=model, base_url=base_url)
    if settings.model or choose_endpoint(settings).provider != "local":
        return
    if on_disk("") or not terminal.controlling():
        return
    keyboard.discard_typeahead()
    choice = _ask(
        "No model is set up yet.\n"
        "  1. Download an open model (1.9 to 6.2 GB, once) and run it on this machine\n"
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
        return keyboard.ask(question, is_password=is_password)
    except EOFError:
        raise KeyboardInterrupt from None
