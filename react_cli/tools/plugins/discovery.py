"""What plugin files and MCP servers offer: cached, so that none runs until it is called."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from react_cli.config import trust
from react_cli.config.environment import Environment
from react_cli.errors import ToolError
from react_cli.files.storage import read_cache, write_cache
from react_cli.messages import Decision, Json, Request, ToolSpec
from react_cli.tools.approval import as_decision
from react_cli.tools.functions import NOT_STARTED
from react_cli.tools.plugins import dependencies
from react_cli.tools.plugins.workers import Pool, Worker
from react_cli.tools.running import Job, Source, Tool
from react_cli.tools.threads import in_background, result_of

IMPORT_SECONDS = 10
# How long a question waits for a server whose tools we do not know: briefly, then once at length,
# and after that not at all, so that one which never answers does not hold up every question.
SERVER_PATIENCE_SECONDS = (5, 30, 0)
_SERVER_SECONDS = 120
_SERVER_CACHE_SECONDS = 3600
_RELIST_SECONDS = 2
_MOST_CACHED = 2000
_CACHE = "tools.json"

Consent = Callable[[Request], bool | Decision]  # asked about an install as about any other action


def _spec_from(fields: Json, builtin: bool = False) -> ToolSpec:
    """From JSON, which has no tuples."""
    fields = fields | {"keys": tuple(fields.get("keys", ())), "builtin": builtin}
    return ToolSpec(**fields)


def _is_sound(entry: Json) -> bool:
    """Whether a cached entry has the shape that we write. Another version may have left it."""
    try:
        specs = list(map(_spec_from, entry.get("tools", {}).values()))
        texts = [entry["stamp"], entry.get("instructions", ""), *entry["problems"]]
        texts += [text for spec in specs for text in (spec.name, spec.description, *spec.keys)]
        numbers = [entry.get("until", 0), *(spec.timeout or 0 for spec in specs)]
        return (
            all(isinstance(text, str) for text in texts)
            and all(isinstance(number, int | float) for number in numbers)
            and all(
                isinstance(spec.properties, dict) and spec.required is not None for spec in specs
            )
            and entry.get("waits", 0) in range(len(SERVER_PATIENCE_SECONDS))
            and entry.get("modes", {}).keys() >= entry.get("tools", {}).keys()
            and ("tools" in entry or "until" in entry)
        )
    except (AttributeError, LookupError, TypeError):
        return False


class Plugins:
    def __init__(self, env: Environment, consent: Consent, import_seconds: float) -> None:
        self._env, self._consent, self._import_seconds = env, consent, import_seconds
        self._cached: dict[str, Json] = read_cache(_CACHE)
        self._known: dict[str, Json] = {}
        self._unsaved: dict[str, Json] = {}
        self.pool = Pool(env, self._python_to_call)
        self._connecting: dict[tuple[str, str], Future[None]] = {}
        self._sources: list[Source] = []
        self._patient = False
        self._asked_about: set[tuple[str, str]] = set()
        self.has_news = False  # something was learned since the last `offers`
        self.awaits_consent = False  # an install was needed when we could not ask

    def forget(self) -> None:
        """Load every source afresh the next time, and wait at length for a server."""
        self._cached, self._known, self._patient = {}, {}, True

    def load(self, sources: list[Source], may_ask: bool) -> None:
        """Learn what these sources offer, and let go of all others."""
        self._sources = sources
        self.pool.keep_only(sources)
        self.awaits_consent = False
        servers = [(source, self._ask_server(source)) for source in sources if source.server]
        self._scan([s for s in sources if not s.server and self._is_stale(s)], may_ask)
        for source, deadline in servers:
            if listing := self._connecting.get(source.version):
                with suppress(TimeoutError):
                    result_of(listing, deadline - time.monotonic())
        self._save()

    def offers(self) -> tuple[list[Tool], list[str]]:
        """The sources' tools, and a line for each thing that was set aside."""
        self.has_news = False
        tools, problems = [], []
        for source in self._sources:
            entry = self._entry(source) or {"problems": []}
            problems += [f"Set aside {source.name}: {each}" for each in entry["problems"]]
            # The main thread must be free for the calls that can run nowhere else.
            spare_main = any(mode != "parallel" for mode in entry.get("modes", {}).values())
            for key, fields in entry.get("tools", {}).items():
                spec, mode = _spec_from(fields, source.is_builtin), entry["modes"][key]
                how = {"key": key, "mode": mode, "spare_main": spare_main}
                tools.append(Tool(spec, partial(self._call, source, spec.keys, how), source, mode))
        return tools, problems

    def instructions(self, source: Source) -> str:
        """What a server says about using its tools."""
        return str((self._entry(source) or {}).get("instructions", "")).strip()

    def _entry(self, source: Source) -> Json | None:
        if (cached := self._cached.pop(source.name, None)) and _is_sound(cached):
            self._known[source.name] = cached
        entry = self._known.get(source.name)
        return entry if entry and entry["stamp"] == source.stamp else None

    def _is_stale(self, source: Source) -> bool:
        entry = self._entry(source)
        return entry is None or time.time() > entry.get("until", float("inf"))

    def _note(self, source: Source, entry: Json, lasting: bool) -> None:
        self._known[source.name] = entry = entry | {"stamp": source.stamp}
        self.has_news = True
        if lasting:
            self._unsaved[source.name] = entry

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            write_cache(_CACHE, dict(list((read_cache(_CACHE) | unsaved).items())[-_MOST_CACHED:]))

    def _scan(self, sources: list[Source], may_ask: bool) -> None:
        """Import files in a throwaway worker: one a folder, since helpers' names may clash."""
        scanners: dict[tuple[str, str], Worker] = {}
        try:
            for source in sources:
                try:
                    python = self._python(source, may_ask)
                    place = python, os.path.dirname(source.name)
                    if place not in scanners or not scanners[place].usable:
                        scanners[place] = self.pool.start(python)
                    self._describe_file(source, scanners[place])
                except ToolError as error:
                    # It may be mended by an install or a variable, so it is tried at each question.
                    self._note(source, {"problems": [str(error)], "until": 0}, lasting=False)
        finally:
            for scanner in scanners.values():
                scanner.close()

    def _describe_file(self, source: Source, scanner: Worker) -> None:
        limit = IMPORT_SECONDS if source.is_builtin else self._import_seconds
        try:
            entry = scanner.request({"do": "describe", "source": source.target}, limit)
        except TimeoutError:
            line = None
            with suppress(TimeoutError, ToolError):
                line = scanner.request({"do": "locate", "path": source.name}, 0.5)
            scanner.kill()
            problem = (f"line {line}: " if line else "") + (
                f"its import took over {limit:g} s. Move slow work into a function, "
                "or run `react tools list` to try again"
            )
            entry = {"problems": [problem], "until": time.time() + 24 * 3600}
        self._note(source, entry, lasting=True)

    def _ask_server(self, source: Source) -> float:
        """Have a server list its tools, if need be, and return until when to wait for that."""
        entry, started = self._entry(source) or {}, time.monotonic()
        listing = self._connecting.get(source.version)
        idle = listing is None or listing.done()
        if "tools" in entry:
            if idle and self.pool.is_running(source):  # they may have changed meanwhile
                self._connecting[source.version] = in_background(partial(self._relist, source))
                return started + _RELIST_SECONDS
            patience = 0
        else:
            waits = entry.get("waits", int(self._patient))
            patience = SERVER_PATIENCE_SECONDS[waits]
            waits = min(waits + 1, len(SERVER_PATIENCE_SECONDS) - 1)
            slow = "it is slow to start. " + (
                "The next question waits longer"
                if SERVER_PATIENCE_SECONDS[waits]
                else "To wait for it again, run `react tools list`"
            )
            self._note(source, {"problems": [slow], "until": 0, "waits": waits}, lasting=True)
        if idle and self._is_stale(source):
            self._connecting[source.version] = in_background(partial(self._list, source))
        return started + patience

    def _list(self, source: Source) -> None:
        try:
            entry = self._describe_server(source, _SERVER_SECONDS)
        except TimeoutError:
            self.pool.stop(source)
            return
        except ToolError as error:
            entry = {"problems": [self._env.scrub(str(error))], "until": 0}
        if not self.pool.closed and self._entry(source):
            self._note(source, entry, lasting=True)

    def _relist(self, source: Source) -> None:
        with suppress(ToolError, TimeoutError):  # the next call will say what is wrong
            entry = self._describe_server(source, _RELIST_SECONDS)
            if (before := self._entry(source)) and entry["tools"] != before.get("tools"):
                self._note(source, entry, lasting=False)
                self._unsaved[source.name] = {}  # it may hold for this session only

    def _describe_server(self, source: Source, seconds: float) -> Json:
        message = {"do": "describe", "source": source.target}
        entry: Json = self.pool.worker(source, ()).request(message, seconds)
        modes = dict.fromkeys(entry["tools"], "parallel")
        return entry | {"modes": modes, "until": time.time() + _SERVER_CACHE_SECONDS}

    def _python_to_call(self, source: Source) -> str:
        # A call, such as an approved `git pull`, may have changed files since the question began.
        if source.trust and not (now := trust.check()).allows(source.trust):
            raise ToolError(now.notice or f"./{source.trust} is no longer trusted.")
        return self._python(source, may_ask=False)

    def _python(self, source: Source, may_ask: bool) -> str:
        needs = [] if source.server else dependencies.declared(source.name)

        def consent() -> bool:
            if source.version in self._asked_about:
                return False
            if not may_ask:
                self.awaits_consent = True
                return False
            self._asked_about.add(source.version)
            install = Request("install", {"packages": needs, "for": source.name})
            decision = as_decision(self._consent(install))
            return decision.run and not decision.args  # an edited list is not what the file needs

        return dependencies.interpreter(needs, self._env.for_tools(), consent)

    def _call(self, source: Source, keys: tuple[str, ...], how: Json, job: Job) -> str:
        worker = self.pool.worker(source, keys)
        if job.wanted.done():  # if it is stopped after this, this is the worker that is killed
            raise ToolError(NOT_STARTED)
        message = how | {"do": "call", "source": source.target, "timeout": job.timeout}
        message |= {"args": job.args, "typed": job.typed}
        try:
            reply = worker.request(message, job.timeout, job.wanted)
        except TimeoutError:
            worker.retire()
            raise
        if reply.get("relist"):
            self._relist(source)
        return str(reply["text"])

    def close(self) -> None:
        self._save()
        self.pool.close()
