"""Which calls may overlap. Each sample's functions are named for how they must run."""

import textwrap

import pytest

from react_cli.tools.functions import Function
from react_cli.tools.plugins.plugin_file import PluginFile
from react_cli.tools.running import BUILTIN_FOLDER
from react_cli.tools.sharing import modes

SAMPLES = {
    "constants": """
        import dataclasses, enum, logging, os, re, time, httpx2
        from pathlib import Path
        from pydantic import BaseModel
        LOG, WORD, HTTP, HERE = logging.getLogger("x"), re.compile("a"), httpx2.Client(), Path(".")
        HEADERS, RATES, UNITS = {"a": "b"}, {"eur": {"usd": 1.1}}, ["m", "km"]
        class Size(enum.Enum):
            BIG = 1
        class Row(BaseModel):
            n: int
        @dataclasses.dataclass
        class Config:
            base: str = "x"
            def url(self, path): return self.base + path
        CONFIG = Config()
        def _get(url, headers, params):
            params["key"] = os.environ.get("KEY")
            reply = HTTP.get(CONFIG.url(url), headers=headers).json()
            reply["seen"] = True
            return reply
        def parallel(city: str):
            import json
            LOG.info(city); time.sleep(1)
            found, rate = [], RATES["eur"]["usd"]
            rate *= 2
            for unit in UNITS:
                found.append(WORD.sub(unit, city))
            mine = dict(HEADERS); mine["c"] = "d"
            return _get(city, HEADERS, {}), Size.BIG, Row(n=1), Config(), (HERE / "a").read_text()
    """,
    "libraries": """
        import dataclasses, os, random, sqlite3, sys, openai, duckdb
        CHAT = openai.OpenAI(api_key="none")
        @dataclasses.dataclass(slots=True)
        class _Held:
            db: object
        held = _Held(sqlite3.connect(":memory:"))
        def parallel(): print(CHAT.chat.completions, random.random(), file=sys.stderr)
        def turns_seeded(): random.seed(1)
        def turns_default_connection(): duckdb.sql("select 1")
        def home(): held.db.commit()
    """,
    "sqlite": """
        import sqlite3, shelve, time
        db = sqlite3.connect(":memory:")
        class _Store:
            def __init__(self): self.cursor = db.cursor()
            def rows(self): return self.cursor.fetchall()
        store, by_name = _Store(), {"main": db}
        def _query(sql): return db.execute(sql)
        def home(): db.execute("select 1")
        def home_by_helper(): return [_query(each) for each in "ab"]
        def home_by_object(): return store.rows()
        def home_by_dict(): by_name["main"].commit()
        def home_by_default(_db=db): _db.commit()
        def parallel(): time.sleep(1); sqlite3.connect("own.db").close()
    """,
    "made_later": """
        import functools, sqlite3, threading, httpx2
        _db = _http = None
        lock = threading.Lock()
        def turns():
            global _db
            with lock:
                _db = _db or sqlite3.connect(":memory:")
        @functools.cache
        def _connection(): return sqlite3.connect(":memory:")
        def turns_cached(): _connection().commit()
        def turns_imported():
            from _helper import db
        def parallel_client():
            global _http
            if _http is None:
                _http = httpx2.Client()
        @functools.cache
        def parallel_cached(n: int): return n
    """,
    "containers": """
        import heapq, itertools, threading
        total, stock, cart, log, heap, guarded = 0, {"a": {"n": 1}}, [], [], [], {}
        ids, lock = itertools.count(), threading.Lock()
        class _Counter:
            n = 0
            def bump(self): self.n += 1
        counter = _Counter()
        def _take(row): row["n"] -= 1
        def turns_global():
            global total
            total += 1
        def turns_reading_global(): return total
        def turns_alias(name: str):
            row = stock.get(name)
            _take(row)
        def turns_reading(): return list(stock)
        def turns_append(item: str): cart.append(item)
        def turns_cart(): return cart
        def turns_heap(): heapq.heappush(heap, 1)
        def turns_method(): counter.bump()
        def turns_unknown(): return next(ids)
        def parallel_log(): log.append(1)
        def parallel_locked():
            with lock:
                guarded["n"] = guarded.get("n", 0) + 1
    """,
    "files": """
        import json
        def turns(item: str):
            json.dump([*json.load(open("todo.json")), item], open("todo.json", "w"))
        def parallel(): open("log", "a").write("x")
    """,
    "asked": """
        import sqlite3
        from react_cli import tool
        db = sqlite3.connect(":memory:", check_same_thread=False)
        @tool(parallel=True)
        def parallel(): db.commit()
        @tool(parallel=False)
        def turns(): ...
        def turns_on_any_thread(): db.commit()
    """,
    "one_loop": """
        import sqlite3
        db = sqlite3.connect(":memory:")
        async def home(): db.commit()
        async def home_beside_it(): ...
    """,
}


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.syspath_prepend("unused")
    monkeypatch.setattr("sys.dont_write_bytecode", True)


@pytest.mark.parametrize("name", SAMPLES)
def test_calls_overlap_unless_they_share_state(name, plugin):
    plugin("_helper", "db = None")
    found = PluginFile(str(plugin(name, SAMPLES[name]))).describe()["modes"]
    assert found and found == {key: key.partition("_")[0] for key in found}


def test_functions_typed_at_a_prompt_have_no_source_to_read():
    source = (
        SAMPLES["sqlite"]
        + """
        seen, RATES = {}, {"eur": 1}
        def turns(key): seen[key] = seen.get(key, 0) + 1
        def parallel_reading(): return RATES["eur"]
    """
    )
    exec(textwrap.dedent(source), names := {"__name__": "__main__"})
    keys = [key for key in names if key.startswith(("home", "turns", "parallel"))]
    assert modes([Function(names[key]) for key in keys]) == [key.partition("_")[0] for key in keys]


@pytest.mark.parametrize("name", ["calculator", "fetch", "weather", "web_search", "wikipedia"])
def test_builtins_that_wait_overlap(name):
    found = PluginFile(str(BUILTIN_FOLDER / f"{name}.py")).describe()["modes"]
    assert set(found.values()) == {"parallel"}
