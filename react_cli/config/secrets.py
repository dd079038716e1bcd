"""Which variables hold a secret, and how those are hidden in text."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

HIDDEN = "[key hidden]"
_SECRET_WORD = (
    r"(?:TOKEN|SECRETS?|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|SECRET|PRIVATE)KEY"
    r"|(?<![A-Z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|JWT|DSN|WEBHOOK|CUSTOM_HEADERS)|_PWD?)"
    r"(?![A-Z])"
)
# These describe a secret, or are keys of another kind.
_PLAIN_NAME = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|NAME|USERNAME|HOST|DOMAIN|ENDPOINT|REGION|PROVIDER|TYPE|METHOD|MODE"
    r"|HEADER|COLUMN|FIELD|PREFIX|ALGORITHM|ENABLED|TTL|TIMEOUT|LIMIT|LENGTH|MINUTES|DAYS)$"
    r"|(?<!WEBHOOK)_UR[LI]$|(?:PUBLIC|SORT|PRIMARY|FOREIGN|PARTITION|CACHE|GIT_CONFIG)_KEY"
)
# What servers' docs and .env.example files say to write where no key is needed, or none is known.
_PLACEHOLDER = re.compile(
    r"lm.?studio|ollama|token-abc123|password|postgres|change.?(?:me|it)|replace.?me|undefined"
    r"|(?:sk-)?(?:no.?key(?:.required)?|not.?(?:needed|required|used|set)|anything|placeholder"
    r"|(?:dummy|fake|empty)(?:.?(?:api.?)?key)?|x+|\.+|\*+|your[a-z_ -]*(?:key|token|here))"
    r"|true|false|none|null|(?:en|dis)abled|required|optional|<[\w -]*>|\$\{\w+\}",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"""(://[^\s:/@]*+:)([^\s/?"',]+)@""")
_ASSIGNMENT = re.compile(
    rf"\n[ \t#]*+(?:export )?(?=\w++[ \t]*+=)(?=\w{{0,60}}?(?i:{_SECRET_WORD}))(\w++)"
    r"""(?:[ \t]*=[ \t]*(?:"([^"]{1,9999})"|'([^']{1,9999})')|=([^\s"'(\[]\S*+))"""
)
_RANDOM = re.compile(r"(?=.*\d)[^\s(\[,]{6,}")
_SHORTEST, _SHORTEST_ALONE = 4, 8  # a short secret is hidden only as a whole word


def is_secret(name: str, value: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).upper()
    if (
        not re.search(_SECRET_WORD, name)
        or _PLAIN_NAME.search(name)
        or _PLACEHOLDER.fullmatch(value)
    ):
        return False
    return not (value.startswith(("~/", "./")) or (os.path.isabs(value) and os.path.exists(value)))


def secrets_in(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in variables:
        if is_secret(name, value := value.strip()):
            yield value
        for _, password in _URL_PASSWORD.findall(value):
            yield from (each for each in (password, unquote(password)) if is_secret("PASS", each))


def spellings(secrets: Iterable[str]) -> set[str]:
    """Each secret as it may turn up: plain, or escaped in an address, JSON or a traceback.

    A short word or number is left out, since hiding it would garble ordinary text.
    """
    kept = (
        secret
        for secret in secrets
        if len(secret) >= _SHORTEST_ALONE
        or (len(secret) >= _SHORTEST and not re.fullmatch(r"[A-Za-z]+|[\d.]+", secret))
    )
    return {
        spelling
        for secret in kept
        for spelling in (
            *(secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]),
            *(escape(secret, errors="replace") for escape in (quote, quote_plus)),
        )
    }


def hide(text: str, secrets: Iterable[str]) -> str:
    # One plain search a secret is many times quicker than a pattern that holds them all.
    for secret in sorted((each for each in secrets if each in text), key=len, reverse=True):
        if len(secret) >= _SHORTEST_ALONE:
            text = text.replace(secret, HIDDEN)
        else:
            word = re.escape(secret)
            text = re.sub(rf"{word}(?<![^\W_]{word})(?![^\W_])", HIDDEN, text)
    return text


def hide_assigned(text: str) -> str:
    """Hide the secrets that the text itself sets, as any .env file or shell script does."""

    def in_line(line: re.Match[str]) -> str:
        name, value = line[1], line[line.lastindex or 0]
        # In source code, key="name" and token=next(tokens) are everywhere.
        if not (is_secret(name, value) and (name.isupper() or _RANDOM.fullmatch(value))):
            return line[0]
        return HIDDEN.join(line[0].rsplit(value, 1))

    def in_address(url: re.Match[str]) -> str:
        return f"{url[1]}{HIDDEN}@" if is_secret("PASS", url[2]) else url[0]

    return _URL_PASSWORD.sub(in_address, _ASSIGNMENT.sub(in_line, f"\n{text}")[1:])
