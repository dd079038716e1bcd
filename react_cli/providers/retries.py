"""The one place where a failed request is tried again."""

import time
from collections.abc import Iterator

from react_cli.config.endpoint import Endpoint
from react_cli.errors import ProviderError
from react_cli.events import Delta, Event, Restart, Waiting
from react_cli.providers.failures import Failure

_TRIES = 5
_TRIES_IF_UNREACHABLE = 3
_LONGEST_WAIT = 120


class Retries:
    """The tries at one reply, and what has been shown of it so far."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint, self._failed = endpoint, 0
        self.timeout = timeout
        self._shown: list[Delta] = []  # in this try
        self._to_match: dict[str, str] = {}  # shown in an earlier try, and not yet repeated
        self._matched: dict[str, int] = {}

    def wait_or_give_up(self, failure: Failure) -> Iterator[Event]:
        self._failed += 1
        most = _TRIES_IF_UNREACHABLE if failure.broken in ("unreachable", "stalled") else _TRIES
        asked = failure.retry_after
        seconds = 0.25 * 2**self._failed if asked is None else asked
        if not failure.is_passing or self._failed >= most or not seconds <= _LONGEST_WAIT:
            raise ProviderError(failure.explain(self._endpoint)) from failure
        if failure.broken == "stalled" and self.timeout:
            self.timeout *= 2  # it may only be slow
        yield Waiting(failure.reason, seconds)
        time.sleep(seconds)

    def begin(self) -> None:
        for kind in ("thought", "answer"):
            shown = "".join(delta.text for delta in self._shown if delta.kind == kind)
            self._to_match[kind] = max(shown, self._to_match.get(kind, ""), key=len)
        self._shown, self._matched = [], dict.fromkeys(self._to_match, 0)

    def show(self, delta: Delta) -> Iterator[Event]:
        """Pass on only what an earlier try has not already shown."""
        self._shown.append(delta)
        at = self._matched[delta.kind]
        expected = self._to_match[delta.kind][at : at + len(delta.text)]
        self._matched[delta.kind] += len(expected)
        if not delta.text.startswith(expected):
            self._to_match = dict.fromkeys(self._to_match, "")
            yield Restart()
            yield from self._shown
        elif fresh := delta.text[len(expected) :]:
            yield Delta(delta.kind, fresh)
