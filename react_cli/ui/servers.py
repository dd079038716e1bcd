"""What MCP servers offer the user: resources as `@server:uri`, and prompts as `/server:name`."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from react_cli.config import trust
from react_cli.errors import ConfigError, ReactError, ToolError
from react_cli.files.attachments import Attachment, assemble
from react_cli.messages import Json
from react_cli.tools.plugins.sources import mcp_servers
from react_cli.tools.running import Source
from react_cli.ui.prompts import settle_trust
from react_cli.ui.session import Session
from react_cli.ui.terminal import note, out

_COMPLETION_SECONDS = 5  # the prompt takes no keys meanwhile
_MOST_SHOWN = 50
_VALUE = r"""(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)"""


def names(session: Session) -> list[str]:
    return list(_servers(session))


def read_resource(session: Session, mention: str) -> list[Attachment] | None:
    """None if `mention` names no server."""
    server, _, uri = mention.partition(":")
    if server not in _servers(session):
        return None
    parts = _ask(session, server, f"attach {mention}", {"want": "resource", "uri": uri})
    return _attachments(server, parts)


def run_prompt(session: Session, command: str, line: str) -> None:
    settle_trust(session.agent.settings)
    server, _, name = command.removeprefix("/").partition(":")
    prompts = _ask(session, server, f"run {command}", {"want": "prompts"})["items"]
    if (prompt := next((each for each in prompts if each["name"] == name), None)) is None:
        known = ", ".join(each["name"] for each in prompts) or "none"
        raise ConfigError(f"{server} has no prompt {name!r}. Its prompts are: {known}.")
    request = {"want": "prompt", "name": name, "arguments": read_arguments(server, prompt, line)}
    given = _ask(session, server, f"run {command}", request)
    # They are the server's words, so they vouch for no address or file as the user's would.
    text = given["text"] or "See what is attached."
    question = assemble(text, _attachments(server, given["parts"]), given["notes"], "attached")
    if session.answer(question).status == "interrupted":
        raise KeyboardInterrupt


def read_arguments(server: str, prompt: Json, line: str) -> dict[str, str]:
    """Values by name or in order. If only one is not named, it needs no quotes."""
    declared = {each["name"]: each.get("required") for each in prompt.get("arguments", ())}
    key = "|".join(map(re.escape, declared)) or "(?!)"
    named: dict[str, str] = {}
    unnamed, rest = [], line
    for word in reversed(list(re.finditer(f"(?:({key})=)?(?:{_VALUE})", line))):
        value = word[2] or word[3] or word[4] or ""
        if word[1] and word[1] not in named:
            named[word[1]], rest = value, rest[: word.start()] + rest[word.end() :].lstrip(" ")
        else:
            unnamed.append(word[0] if word[1] else value)
    free = [name for name in declared if name not in named]
    values = [rest.strip()] if len(free) == 1 < len(unnamed) else unnamed[::-1]
    given = named | dict(zip(free, values, strict=False))
    missing = [name for name, required in declared.items() if required and name not in given]
    if missing or len(values) > len(free):
        problem = f"Give {', '.join(missing)}" if missing else "That is too many values"
        raise ConfigError(f"{problem}. Write {_usage(server, prompt)}, with quotes around spaces.")
    return given


def show_offers(session: Session, only: str) -> None:
    settle_trust(session.agent.settings)
    if not (servers := [only] if only else names(session)):
        note("No MCP server is in use. List yours in mcp.json.")
    for server in servers:
        try:
            prompts, resources = (
                _ask(session, server, f"list {kind}", {"want": kind})
                for kind in ("prompts", "resources")
            )
        except ConfigError as error:
            note(str(error))
            continue
        lines = [(_usage(server, each), _about(each)) for each in prompts["items"]]
        lines += [(_mention(server, each), _about(each)) for each in resources["items"]]
        for form, about in lines if only else lines[:_MOST_SHOWN]:
            out(session.agent.settings.env.scrub(f"{form}  {about}".strip()))
        if not lines:
            note(f"{server} has no prompts or resources.")
        elif len(lines) > _MOST_SHOWN and not only:
            note(f"/mcp {server} shows all {len(lines):,}.")
        elif prompts["is_cut"] or resources["is_cut"]:
            note(f"{server} has more than these.")


def completions(session: Session, word: str) -> Iterator[tuple[str, str]]:
    """What a word that starts with @ or / may become, each with a few words about it."""
    server, colon, _ = word[1:].partition(":")
    known, scrub = names(session), session.agent.settings.env.scrub
    found = [] if colon else [(f"{word[0]}{name}:", "MCP server") for name in known]
    if colon and server in known:
        kind = "resources" if word[0] == "@" else "prompts"
        with suppress(ReactError):
            for each in _ask(session, server, "", {"want": kind}, _COMPLETION_SECONDS)["items"]:
                form = _mention(server, each) if word[0] == "@" else f"/{server}:{each['name']}"
                found.append((scrub(form), scrub(_about(each))))
    return (each for each in found if each[0].startswith(word) and "".join(each).isprintable())


def _servers(session: Session) -> dict[str, Source]:
    sources, _ = mcp_servers(session.agent.settings.env, trust.check())
    return {source.name.removeprefix("mcp:"): source for source in sources}


def _ask(session: Session, server: str, aim: str, request: Json, seconds: float = 0) -> Any:
    """Through the connection that the server's tools use."""
    settings, servers = session.agent.settings, _servers(session)
    if (source := servers.get(server)) is None:
        known = ", ".join(servers) or "none"
        raise ConfigError(f"There is no MCP server {server}. Those in use are: {known}.")
    seconds = seconds or settings.tool_timeout
    message = request | {"do": "call", "source": source.target}
    try:
        return session.agent.toolbox.plugins.pool.worker(source, ()).request(message, seconds)
    except TimeoutError:
        cause = f"{server} did not answer in {seconds:g} s. Try again, or raise --tool-timeout."
    except ToolError as error:
        cause = str(error)
    raise ConfigError(settings.env.scrub(f"Cannot {aim}: {cause}"))


def _attachments(server: str, parts: list[Json]) -> list[Attachment]:
    return [(f"{server}:{part['name']}", base64.b64decode(part["data"])) for part in parts]


def _usage(server: str, prompt: Json) -> str:
    words = (
        f"{each['name']}=…" if each.get("required") else f"[{each['name']}=…]"
        for each in prompt.get("arguments", ())
    )
    return " ".join((f"/{server}:{prompt['name']}", *words))


def _mention(server: str, resource: Json) -> str:
    return f"@{server}:{resource.get('uri') or resource['uri_template']}".replace(" ", "\\ ")


def _about(item: Json) -> str:
    return str(item.get("description") or item.get("title") or "").strip().partition("\n")[0]
