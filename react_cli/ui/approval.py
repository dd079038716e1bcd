"""Ask the user about a call: for approval, or at every action when stepping."""

import json

from react_cli.engine.actions import NO_ONE_TO_ASK
from react_cli.messages import Decision, ToolCall
from react_cli.ui import terminal
from react_cli.ui.plain import QuietScreen, note

_APPROVING = "[y]es, [a]lways in this chat, [e]dit, or [n]o (add a reason if you like): "
_STEPPING = "[r]un, [e]dit, [o]bservation TEXT, or [h]int TEXT: "


class Asker:
    def __init__(self, yes: bool, attended: bool = True) -> None:
        self._yes, self._attended = yes, attended
        self.always: set[str] = set()
        self.screen = QuietScreen()

    def approve(self, call: ToolCall) -> Decision:
        if self._yes or call.tool in self.always:
            return Decision()
        if not (self._attended and terminal.controlling()):
            self.screen.pause()
            note(f"Refused {call.tool}: it needs approval, and there is no one to ask. Use --yes.")
            return NO_ONE_TO_ASK
        return self._ask(call, stepping=False)

    def review(self, call: ToolCall) -> Decision:
        return self._ask(call, stepping=True)

    def _ask(self, call: ToolCall, stepping: bool) -> Decision:
        from react_cli.ui.panels import call_panel
        from react_cli.ui.screen import make_console

        title, choices = ("Paused", _STEPPING) if stepping else ("Approve?", _APPROVING)
        self.screen.pause()
        terminal.discard_typeahead()
        console = make_console(file=terminal.output())
        console.print(call_panel(title, self.screen.thought, call, console.width))
        try:
            while (decision := self._decide(terminal.ask(choices), call, stepping)) is None:
                pass
        except EOFError:
            return Decision(run=False)
        return decision

    def _decide(self, typed: str, call: ToolCall, stepping: bool) -> Decision | None:
        word, _, rest = typed.partition(" ")
        match word.lower().rstrip(",:."):
            case "y" | "yes" | "r" | "run" if not rest:
                return Decision()
            case "a" | "always" if not stepping and not rest:
                self.always.add(call.tool)
                return Decision()
            case "e" | "edit":
                return _edit(call)
            case "n" | "no":
                return Decision(run=False, reason=rest)
            case "o" | "observation" if stepping:
                return Decision(run=False, observation=rest or terminal.ask("Observation: "))
            case "h" | "hint" if stepping:
                return Decision(run=False, reason=rest or terminal.ask("Hint: "))
        return None


def _edit(call: ToolCall) -> Decision:
    text = json.dumps(call.args)
    while True:
        text = terminal.ask("Arguments: ", default=text)
        try:
            if isinstance(args := json.loads(text), dict):
                return Decision(args=args)
        except ValueError as error:
            print(f"That is not JSON: {error}.", file=terminal.output(), flush=True)
