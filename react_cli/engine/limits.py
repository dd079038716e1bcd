"""When a run has to stop, and what it can say then."""

import json
from collections import Counter
from dataclasses import replace

from react_cli.messages import Status, Step

_NUDGE = (
    "You have made this call before, with the same result. "
    "Do something different, or answer from what you have."
)
_STRIKES = 3


class Limits:
    def __init__(self, max_steps: int) -> None:
        self._steps_left = max_steps
        self._rejected_in_a_row = 0
        self._outcomes: Counter[tuple[str, str, int]] = Counter()
        self.reached: Status | None = None

    def observe(self, step: Step) -> Step:
        """Count a step, and return it with a nudge if it went round in a circle."""
        outcomes = {
            (call.tool, json.dumps(call.args, sort_keys=True), hash(call.observation))
            for call in step.calls
        }
        self._outcomes.update(outcomes)
        repeats = max((self._outcomes[outcome] for outcome in outcomes), default=0)
        self._rejected_in_a_row = 0 if step.calls else self._rejected_in_a_row + 1
        self._steps_left -= 1
        if max(repeats, self._rejected_in_a_row) >= _STRIKES:
            self.reached = "stuck"
        elif self._steps_left <= 0:
            self.reached = "max_steps"
        return replace(step, note=_NUDGE) if repeats > 1 else step


def best_answer(steps: list[Step]) -> str:
    """For when the model will not answer even on its last turn."""
    for step in reversed(steps):
        for call in reversed(step.calls):
            if call.ok:
                return f"I could not finish. {call.tool} last gave: {call.observation[:1000]}"
    return "I could not find an answer."
