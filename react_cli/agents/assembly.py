"""An agent's settings, model and tools: loading them, and changing them between questions."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from react_cli.agents.choice import (
    same_model,
    settings_for,
    whereabouts,
    with_agent,
    with_kept_options,
    with_model,
)
from react_cli.agents.harness import Harness
from react_cli.agents.saved import SavedAgent, agent_files, load_agent
from react_cli.agents.skills import READ_SKILL
from react_cli.config import trust
from react_cli.config.settings import Settings
from react_cli.engine.seams import Model, Stream
from react_cli.errors import ConfigError
from react_cli.events import Notice
from react_cli.messages import Conversation, Decision, Json, Request
from react_cli.models.served import ServedModel
from react_cli.tools.approval import NO_ONE_TO_ASK, Approver, as_decision
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox

_OF_THE_TOOLS = ("tools_dir", "tool_timeout", "allow", "deny", "sandbox")


class Assembly:
    def __init__(
        self,
        options: dict[str, Any],
        model: Model | None,
        tools: list[Any] | None,
        agent: str | None,
        approve: Approver | None,
        review: Approver | None,
    ) -> None:
        """`options` are those of `Settings`, each None if it was not given."""
        given = options | {"model": options["model"] or model, "tools": tools, "agent": agent}
        self._given = {name for name, value in given.items() if value is not None}
        self.saved = load_agent(agent)
        self._plain = Settings.resolve(**options)  # as they would be with no saved agent
        self.settings = with_agent(self._plain, self.saved, self._given)
        self.approve, self.review = approve, review
        self.go_on: Callable[[], bool] | None = None  # asked at the step limit
        self.reloads = True  # False keeps the first question's tools and instructions, for speed
        self.model = model or ServedModel(self.settings)
        self._chosen = tools
        self._harness: Harness | None = None
        self._reported: set[str] = set()
        self.toolbox = make_toolbox(self.settings, self._tools, approve)
        self._parts: list[Any] = [self.model, self.toolbox]
        self._closer = weakref.finalize(self, _close, self._parts)

    def close(self) -> None:
        """End the agent's processes now, rather than when it is collected."""
        self._closer()

    @property
    def harness(self) -> Harness:
        """As of the last `get_ready`."""
        assert self._harness is not None
        return self._harness

    def get_ready(self) -> Stream[None]:
        """Load the model and the tools side by side, and read the project."""
        self._check_open()
        if self._harness and not self.reloads:
            return (yield from self.model.connect())
        loading = in_background(lambda: self.toolbox.refresh(may_ask=False))
        self.model.prepare()
        try:
            problems = loading.result()
            if self.toolbox.plugins.awaits_consent:
                problems = self.toolbox.refresh(may_ask=True)
        except ConfigError as error:
            if self.saved and self._tools is not self._chosen:
                raise ConfigError(f"{self.saved.where('tools')}: {error}") from None
            raise
        problems = [*problems, *filter(None, [self.settings.trust_notice])]
        yield from (Notice(text, warning=True) for text in problems if text not in self._reported)
        names = self._tools and [each for each in self._tools if isinstance(each, str)]
        asks = self.approve, self.review, self.go_on
        harness = Harness(self.settings, self.model, self.toolbox, names, trust.check(), *asks)
        yield from self.model.connect()
        cuts = harness.problems  # they depend on the model's window
        yield from (Notice(text, warning=True) for text in cuts if text not in self._reported)
        self._harness, self._reported = harness, {*problems, *cuts}

    def use_model(self, name: str) -> None:
        """Change model in mid-conversation. A provider's name leaves `base_url` behind."""
        self._reconfigure(with_model(self.settings, name), self.saved, self._chosen)

    def use_agent(self, name: str) -> None:
        """Change to a saved agent, or to "none". The model stays unless the agent names one."""
        saved = load_agent(name)
        plain = replace(self._plain, model=self.settings.model, base_url=self.settings.base_url)
        self._reconfigure(with_agent(plain, saved, self._given), saved, self._chosen)

    def use_max_steps(self, max_steps: int) -> None:
        """As if given at the start, so it outlasts a change of agent or conversation."""
        self._given.add("max_steps")
        self._plain = replace(self._plain, max_steps=max_steps)
        self.settings = replace(self.settings, max_steps=max_steps)

    @property
    def _tools(self) -> list[Any] | None:
        return tools_of(self.saved, self._chosen)

    def _setup(self) -> Json:
        """What `_take_up` needs to go on with a conversation."""
        settings = self.settings
        return (whereabouts(settings) if isinstance(self.model, ServedModel) else {}) | {
            "system": settings.env.scrub(settings.system),
            "protocol": settings.protocol,
            "tools": self._chosen and [each for each in self._chosen if isinstance(each, str)],
            "tools_dir": [str(folder) for folder in settings.tools_dir],
            "agent": settings.agent or None,
        }

    def _take_up(self, conversation: Conversation) -> None:
        saved, given, then = self.saved, set(self._given), conversation.setup
        if "agent" in given:
            given.update(saved.fields if saved else ())
        else:
            try:  # its file is read again, so rules never come from the history
                saved = load_agent(then.get("agent"))
            except ConfigError as error:
                held = f"Conversation {conversation.id} was held with the agent {then['agent']}."
                raise ConfigError(f"{held} {error} To go on without it, add -a none.") from None
        kept = {name: value for name, value in then.items() if name not in given}
        settings = with_agent(self._plain, saved, self._given)
        if isinstance(self.model, ServedModel):
            settings = settings_for(conversation, settings, given)
        settings = with_kept_options(kept, settings)
        self._reconfigure(settings, saved, kept.get("tools", self._chosen))
        self._plain = replace(self._plain, system=settings.system, tools_dir=settings.tools_dir)

    def _reconfigure(
        self, settings: Settings, saved: SavedAgent | None, chosen: list[Any] | None
    ) -> None:
        old, tools = self.settings, tools_of(saved, chosen)
        moved = (settings.model, settings.base_url) != (old.model, old.base_url)
        if moved or (isinstance(self.model, ServedModel) and not same_model(settings, old)):
            model = ServedModel(settings)
            self.model.close()
            self.model = self._parts[0] = model
        if tools != self._tools or any(vars(settings)[n] != vars(old)[n] for n in _OF_THE_TOOLS):
            self.toolbox.close()
            self.toolbox = self._parts[1] = make_toolbox(settings, tools, self.approve)
        self.settings, self.saved, self._chosen, self._harness = settings, saved, chosen, None

    def _check_open(self) -> None:
        if not self._closer.alive:
            raise ConfigError("This agent has been closed. Make a new one.")


def make_toolbox(settings: Settings, tools: list[Any] | None, approve: Approver | None) -> Toolbox:
    def consent(install: Request) -> bool | Decision:
        return settings.yes or (as_decision(approve(install)) if approve else NO_ONE_TO_ASK)

    toolbox = Toolbox(settings, tools, consent)
    if tools:
        toolbox.excused = {READ_SKILL.name, *agent_files(trust.check())} - {settings.agent}
    return toolbox


def tools_of(saved: SavedAgent | None, chosen: list[Any] | None) -> list[Any] | None:
    return saved.fields.get("tools") if saved and chosen is None else chosen


def _close(parts: list[Any]) -> None:
    for part in parts:
        part.close()
