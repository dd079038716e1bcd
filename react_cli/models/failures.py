"""A failed request, in one shape whichever server sent it, and what kind of failure it is."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from react_cli.messages import Json, ToolSpec, to_json
from react_cli.models.presets import Endpoint

Broken = Literal["unreachable", "stalled", "dropped"]

_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|exceed the configured limit|reduce the length|too many tokens"
    r"|request too large|(prompt|input) is too long|token count.*exceeds|too large for model"
    r"|\bn_ctx\b|context (the )?overflow|exceed context limit"
)
_ALLOWANCE = re.compile(r"rate.?limit|quota|per (min|hour|day)|\btp[md]\b|throttl|please wait")
_LIMIT = re.compile(
    r"(?:limit(?: of)?|context (?:length|size|window)(?: is| of)?(?: only)?|allowed|[\ds] >|n_ctx)"
    r"[ :=(]+(\d[\d,]{2,})"
)
# A tool's place in the request, as OpenAI, Anthropic, Mistral and Gemini write it.
_TOOL_PLACE = re.compile(
    r"function_?declarations\[(\d+)\]"
    r"|\btools\W{1,3}(\d+)\W{1,4}(?:function\W{1,4}|custom\.)?(?:parameters|input_schema|name|desc)"
)
_TOOL_FAULT = re.compile(r"schema|invalid (function|tool) (name|definition)|parameters (of|for) ")
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance|(spend|usage)_limit_exceeded|billing_not_active"
    r"|credit balance is too low"
)
_NO_MODEL = re.compile(
    r"model_not_found|model_decommissioned|invalid.model|not a valid model"
    r"|model\b.{0,80}(not found|does not exist|decommissioned|has been deprecated|no longer)"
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
        self.message = _message(error)
        inner_status = error.get("status_code") or error.get("code")
        in_body = isinstance(inner_status, int) and 400 <= inner_status < 600
        self.status = status or (inner_status if in_body else None)
        self.param = str(error.get("param") or "")
        self.headers, self.broken, self.advice = headers or {}, broken, advice
        self.words = f"{error.get('type')} {error.get('code')} {self.message}".lower()
        super().__init__(self.message)

    @property
    def gist(self) -> str:
        return " ".join(self.message.split())[:400].rstrip(".")

    @property
    def is_about_the_request(self) -> bool:
        """Another request might pass. Some servers say so with a 404 or a 500."""
        return not self.broken and self.status in (None, 400, 404, 422, 500, 501)

    @property
    def is_overflow(self) -> bool:
        """Waiting cannot help: this one request is too large."""
        if self.status == 429 or _ALLOWANCE.search(self.words):
            return self.status == 413 or "request too large" in self.words
        return self.status == 413 or bool(_OVERFLOW.search(self.words))

    @property
    def limit(self) -> int | None:
        """The most tokens that an overflow error allows, be that the model's or the account's."""
        stated = _LIMIT.search(self.words)
        limit = self.error.get("n_ctx") or (stated and int(stated[1].replace(",", "")))
        return limit if isinstance(limit, int) and limit >= 256 else None

    @property
    def window(self) -> int | None:
        """The limit, if it is the model's own."""
        is_the_models = self.status not in (413, 429) and not _ALLOWANCE.search(self.words)
        return self.limit if is_the_models else None

    @property
    def is_about_a_tool(self) -> bool:
        """Whether the fault is in how one tool is defined."""
        words = f"{self.param.lower()} {self.words}"
        blames_one = _TOOL_PLACE.search(words) or _TOOL_FAULT.search(words)
        return self.is_about_the_request and not self.is_bad_generation and bool(blames_one)

    def tools_named(self, offered: Sequence[ToolSpec]) -> list[ToolSpec]:
        said = f"{self.param} {self.message}"
        places = {int(one or other) for one, other in _TOOL_PLACE.findall(said.lower())}
        names = re.findall(r"""(?i)\b(?:function|tool):? (?:name:? )?\\?["'`]([\w.-]+)""", said)
        return [spec for at, spec in enumerate(offered) if at in places or spec.name in names]

    @property
    def is_bad_generation(self) -> bool:
        """Groq checks calls itself, and fails the request over one that it does not like."""
        return self.error.get("code") in ("tool_use_failed", "output_parse_failed")

    @property
    def is_passing(self) -> bool:
        if _NO_CREDIT.search(self.words) or self.headers.get("x-should-retry") == "false":
            return False
        if "PerDay" in to_json(self.error.get("details")):  # Gemini, whose delay is then no guide
            return False
        if self.status is None:  # the stream broke, or carried an error
            return not re.search("invalid_request|authentication", self.words)
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def fails_them_all(self) -> bool:
        """The fault is in the key, the account, the model's name or the server's address."""
        is_named = _NO_CREDIT.search(self.words) or _NO_MODEL.search(self.words)
        return bool(is_named) or self.broken == "unreachable" or self.status in (401, 402, 404, 429)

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
        in_body = re.search(r'"retryDelay": "(\d+\.?\d*)s"', to_json(self.error))  # Gemini
        return float(in_body[1]) if in_body else None

    @property
    def reason(self) -> str:
        if self.broken:
            return f"The connection {'failed' if self.broken == 'unreachable' else self.broken}"
        return "Rate limited" if self.status == 429 else f"Server error {self.status or ''}".strip()

    def explain(self, endpoint: Endpoint) -> str:
        """One plain message: what happened, and what to do."""
        who = endpoint.provider or endpoint.host
        key_name = endpoint.key_name or endpoint.preset.key_names[0]
        said = self.gist
        if self.broken == "unreachable":
            return f"Cannot reach {who} at {endpoint.base_url} ({said}). {self.advice}"
        if self.error.get("code") == "content_filter":
            return f"{endpoint.label} filtered its reply ({said}). Put the question another way."
        if "anthropic-workspace-id" in self.words:
            return f"{who} wants this key's workspace. Set ANTHROPIC_WORKSPACE_ID to it. ({said})"
        if self.status == 402 or _NO_CREDIT.search(self.words):
            return f"Your {who} account has no credit left. Add some, or use -m local. ({said})"
        if self.status == 401 or re.search(r"invalid.api.key|api key not valid", self.words):
            return f"{who} did not accept the API key. Check {key_name}; see `react doctor`."
        names_the_model = "model" in self.words and endpoint.model.lower() in self.words
        if _NO_MODEL.search(self.words) or (self.status == 404 and names_the_model):
            default = endpoint.preset.default_model
            advice = "Choose another with -m"
            if endpoint.provider == "ollama":
                advice = f"Run `ollama pull {endpoint.model}`"
            elif default and default != endpoint.model:
                advice = f"Try -m {endpoint.provider}:{default}"
            return f"{who} has no model {endpoint.model}; it may be retired. {advice}. ({said})"
        if self.status == 404 or (self.status and self.status < 400):
            return f"{endpoint.base_url} is not a chat API ({said}). Most addresses end in /v1."
        if self.broken == "stalled":
            return f"{who} stopped answering ({said}). If it is only slow, raise REACT_TIMEOUT."
        if self.is_passing or self.status == 429:
            known = self.retry_after and self.is_passing
            wait = f"in {self.retry_after:.0f} s" if known else "later"
            return f"{self.reason} at {who}: {said}. Try again {wait}, or use another model."
        return f"{who} refused the request: {said}. Check the model's name and your settings."


def _message(error: Json) -> str:
    said = error.get("message") or error.get("detail") or error or "no details given"
    message = said if isinstance(said, str) else to_json(said)
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and (raw := metadata.get("raw")):  # from behind OpenRouter
        with suppress(TypeError, ValueError):
            raw = json.loads(raw)
        return f"{metadata.get('provider_name') or message}: {_message(_innermost(raw))}"
    return message


def _innermost(body: Any) -> Json:
    """Errors come as an object, a string or a list, wrapped in "error" or not."""
    if isinstance(body, list) and body:
        return _innermost(body[0])
    if not isinstance(body, dict):
        return {"message": str(body or "")}
    return _innermost(body["error"]) if isinstance(body.get("error"), dict | str) else body
