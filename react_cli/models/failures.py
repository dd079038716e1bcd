"""A failed request, in one shape whichever server sent it, and what kind of failure it is."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from react_cli.messages import Json, to_json
from react_cli.models.presets import Endpoint

Broken = Literal["unreachable", "stalled", "dropped"]

_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|exceed the configured limit|reduce the length|too many tokens"
    r"|request too large|(prompt|input) is too long|token count.*exceeds|too large for model"
)
_WINDOW = re.compile(
    r"(?:limit(?: of)?|context (?:length|size|window)(?: is| of)?(?: only)?|allowed|tokens >)"
    r"[ :(]+(\d[\d,]{2,})"
)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance|(spend|usage)_limit_exceeded|billing_not_active"
    r"|credit balance is too low"
)
_NO_MODEL = re.compile(
    r"model_not_found|model_decommissioned|invalid.model|not a valid model"
    r"|model\b.{0,80}(not found|does not exist|decommissioned|has been deprecated)"
)


class Failure(Exception):
    def __init__(
        self,
        body: Any,
        status: int | None = None,
        headers: Mapping[str, str] | None = None,
        broken: Broken | None = None,
        advice: str = "",
    ) -> None:
        self.error = error = _innermost(body)
        message = error.get("message") or error.get("detail") or error or "no details given"
        self.message = message if isinstance(message, str) else to_json(message)
        inner_status = error.get("status_code") or error.get("code")
        in_body = isinstance(inner_status, int) and 400 <= inner_status < 600
        self.status = status or (inner_status if in_body else None)
        self.param = str(error.get("param") or "")
        self.headers, self.broken, self.advice = headers or {}, broken, advice
        self.words = f"{error.get('type')} {error.get('code')} {self.message}".lower()
        super().__init__(self.message)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or bool(_OVERFLOW.search(self.words))

    @property
    def window(self) -> int | None:
        """The limit that an overflow error states."""
        stated = _WINDOW.search(self.words)
        limit = self.error.get("n_ctx") or (stated and int(stated[1].replace(",", "")))
        return limit if isinstance(limit, int) and limit >= 256 else None

    @property
    def is_bad_generation(self) -> bool:
        """Groq checks calls itself, and fails the request over one that it does not like."""
        return self.error.get("code") in ("tool_use_failed", "output_parse_failed")

    @property
    def is_passing(self) -> bool:
        if _NO_CREDIT.search(self.words) or self.headers.get("x-should-retry") == "false":
            return False
        if self.status is None:  # the stream broke, or carried an error
            return not re.search("invalid_request|authentication", self.words)
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        from email.utils import parsedate_to_datetime

        with suppress(KeyError, ValueError):
            return max(0.0, float(self.headers["retry-after-ms"]) / 1000)
        with suppress(KeyError, ValueError):
            return max(0.0, float(self.headers["retry-after"]))
        with suppress(KeyError, ValueError):
            then = parsedate_to_datetime(self.headers["retry-after"])
            return max(0.0, then.timestamp() - time.time())
        return None

    @property
    def reason(self) -> str:
        if self.broken:
            return f"The connection {'failed' if self.broken == 'unreachable' else self.broken}"
        return "Rate limited" if self.status == 429 else f"Server error {self.status or ''}".strip()

    def explain(self, endpoint: Endpoint) -> str:
        """One plain message: what happened, and what to do."""
        who = endpoint.provider or endpoint.host
        key_name = endpoint.key_name or endpoint.preset.key_names[0]
        said = " ".join(self.message.split())[:400].rstrip(".")
        if self.broken == "unreachable":
            return f"Cannot reach {who} at {endpoint.base_url} ({said}). {self.advice}"
        if self.status == 402 or _NO_CREDIT.search(self.words):
            return f"Your {who} account has no credit left. Add some, or use -m local. ({said})"
        if self.status == 401 or re.search(r"invalid.api.key|api key not valid", self.words):
            return f"{who} did not accept the API key. Check {key_name}; see `react doctor`."
        if _NO_MODEL.search(self.words):
            default = endpoint.preset.default_model
            advice = "Choose another with -m"
            if endpoint.provider == "ollama":
                advice = f"Run `ollama pull {endpoint.model}`"
            elif default and default != endpoint.model:
                advice = f"Try -m {endpoint.provider}:{default}"
            return f"{who} has no model {endpoint.model}; it may be retired. {advice}. ({said})"
        if self.status == 404 or (self.status and self.status < 400):
            return f"{endpoint.base_url} is not a chat API ({said}). Most addresses end in /v1."
        if self.is_passing:
            wait = f"in {self.retry_after:.0f} s" if self.retry_after else "later"
            return f"{self.reason} at {who}: {said}. Try again {wait}, or use another model."
        return f"{who} refused the request: {said}. Check the model's name and your settings."


def _innermost(body: Any) -> Json:
    """Errors come as an object, a string or a list, wrapped in "error" or not."""
    if isinstance(body, list) and body:
        return _innermost(body[0])
    if not isinstance(body, dict):
        return {"message": str(body or "")}
    return _innermost(body["error"]) if isinstance(body.get("error"), dict | str) else body
