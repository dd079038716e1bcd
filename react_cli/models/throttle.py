"""When a server says "too many requests", everything in this process that uses it slows down."""

import threading
import time
from weakref import WeakValueDictionary

_LEAST_GAP, _MOST_GAP = 0.02, 5.0  # seconds between requests, just after a refusal
_HALF_LIFE = 10  # of that gap


class Throttle:
    """A pause for all, and then a gap between requests, so that they do not return as a crowd."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._gap = self._slowed_at = self._paused_until = self._last_sent = 0.0
        self.passed_at = 0.0  # when a request was last answered

    def wait_for_turn(self) -> float:
        """Returns the time at which the request goes."""
        while True:
            with self._lock:
                now = time.monotonic()
                left = max(self._paused_until, self._last_sent + self._gap_at(now)) - now
                if left <= 0:
                    self._last_sent = now
                    return now
            time.sleep(left)

    def slow_down(self, sent_at: float, pause: float) -> None:
        with self._lock:
            now = time.monotonic()
            gap = self._gap_at(now)
            if sent_at >= self._slowed_at:  # those that were under way together count once
                gap, self._slowed_at = min(_MOST_GAP, max(_LEAST_GAP, gap * 2)), now
            self._gap, self._paused_until = gap, max(self._paused_until, now + pause)

    def _gap_at(self, now: float) -> float:
        return float(self._gap * 0.5 ** (max(0.0, now - self._paused_until) / _HALF_LIFE))


_throttles: WeakValueDictionary[tuple[str, str], Throttle] = WeakValueDictionary()
_making = threading.Lock()


def throttle_for(base_url: str, model: str) -> Throttle:
    with _making:
        return _throttles.setdefault((base_url, model), Throttle())
