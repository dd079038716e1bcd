"""Plugins in their worker processes."""

import json
import py_compile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from conftest import react
from samples import offer_wheel

from react_cli.config import trust
from react_cli.config.settings import Settings
from react_cli.messages import ToolCall
from react_cli.tools.threads import in_background
from react_cli.tools.toolbox import Toolbox


@pytest.fixture
def tools(home):
    opened = []

    def load(consent=lambda _: False, **options):
        (home / "tools.d").mkdir(parents=True, exist_ok=True)
        box = Toolbox(Settings.resolve(tools_dir=[home / "tools.d"], **options), [], consent)
        box.problems = "\n".join(box.refresh())
        box.call = lambda name, /, **args: box.run(ToolCall(name, args), []).observation
        opened.append(box)
        return box

    yield load
    for box in opened:
        box.close()


def test_a_broken_file_is_set_aside_with_its_line(plugin, tools):
    plugin("a_syntax", "x = 1\ndef f(:")
    plugin("b_missing", "#\n#\nimport no_such_module")
    plugin("c_exits", "raise SystemExit(3)")
    plugin("d_hangs", "import time\ntime.sleep(99)")
    plugin("e_dies", "import os; os._exit(1)")
    plugin(
        "f_good",
        "from os.path import join\nimport socket\ndef fine(): return 1\ndef _hidden(): ...\ndef odd(s: socket.socket): ...",
    )
    box = tools(tool_timeout=1)
    assert list(box.tools) == ["fine"]
    for said in (
        "a_syntax.py: line 2",
        "b_missing.py: line 3",
        "c_exits.py: line 1",
        "d_hangs.py: line 2",
        "e_dies.py",
        "line 5: odd",
    ):
        assert said in box.problems


def test_a_failing_call_is_an_observation_and_other_files_keep_their_state(plugin, tools):
    plugin(
        "counter",
        "import sqlite3\ndb = sqlite3.connect(':memory:')\nseen = []\ndef count():\n    db.execute('select 1'); seen.append(1); return len(seen)",
    )
    plugin(
        "bad",
        "import os, ctypes\ndef spin(): return 9**9**9**9\ndef leave(): os._exit(7)\ndef wait(): input()\ndef crash(): ctypes.string_at(0)",
    )
    box = tools(tool_timeout=2)
    assert box.call("count") == "1"
    for name, said in (
        ("spin", "timed out after 2 s"),
        ("leave", "exit code 7"),
        ("wait", "EOFError"),
        ("crash", "signal 11"),
    ):
        assert said in box.call(name)
    assert box.call("count") == "2"


def test_rich_types_async_and_helpers(plugin, tools):
    plugin("_shared", "FACTOR = 10")
    plugin(
        "rich",
        '''
        from __future__ import annotations
        import asyncio, dataclasses, enum
        from typing import Literal
        from pydantic import BaseModel, Field
        from _shared import FACTOR

        class Size(enum.Enum):
            BIG = "big"

        class Item(BaseModel):
            n: int

        @dataclasses.dataclass
        class Bill:
            total: int
            size: Size

        async def order(items: list[Item], size: Size, how: Literal["a", "b"] = "a", tip: int | None = None, fee: int = Field(1, ge=0)) -> Bill:
            """Order things.

            Args:
                tip: For the driver.
            """
            await asyncio.sleep(0)
            return Bill(sum(item.n for item in items) * FACTOR + fee, size)
        ''',
    )
    box = tools()
    spec = box.tools["order"].spec
    assert (spec.description, spec.required, spec.properties["tip"]["description"]) == (
        "Order things.",
        ["items", "size"],
        "For the driver.",
    )
    assert "$ref" not in json.dumps(spec.parameters)
    assert json.loads(box.call("order", items=[{"n": "2"}], size="big")) == {
        "total": 21,
        "size": "big",
    }
    assert "items.0.n" in box.call("order", items=[{"n": "x"}], size="big")


def test_only_a_tool_that_asks_is_retried(plugin, tools):
    plugin(
        "flaky",
        """
        from react_cli import tool
        tries = []
        def once():
            tries.append(1); raise OSError(len(tries))
        @tool(retries=2, name="thrice")
        def again():
            tries.append(1); raise OSError(len(tries))
        """,
    )
    box = tools()
    assert (box.call("once"), box.call("thrice")) == ("Error: OSError: 1", "Error: OSError: 4")


def test_changes_take_effect_and_unchanged_files_are_not_imported(plugin, tools):
    path = plugin("a", "open('imports', 'a').write('x')\ndef one(): return 1")
    tools()
    box = tools()
    assert Path("imports").read_text() == "x"
    assert box.call("one") == "1"
    plugin("a", "def one(): return 22")
    plugin("b", "def two(): return 2")
    box.refresh()
    assert (box.call("one"), box.call("two")) == ("22", "2")
    path.unlink()
    box.refresh()
    assert list(box.tools) == ["two"]


def test_keys_reach_only_the_tool_that_names_them_and_never_its_result(plugin, tools, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "gsk_secret_value")
    plugin(
        "env",
        """
        import os
        from react_cli import tool
        def plain(): return os.environ.get("GROQ_API_KEY", "absent")
        @tool(keys=["GROQ_API_KEY"])
        def asks(): return os.environ["GROQ_API_KEY"]
        """,
    )
    box = tools()
    assert (box.call("asks"), box.call("plain")) == ("[key hidden]", "absent")


def test_inline_dependencies_need_consent_and_get_their_own_environment(
    plugin, tools, tmp_path, monkeypatch
):
    offer_wheel(tmp_path, monkeypatch, "tinydep", "VALUE = 42")
    plugin(
        "needy",
        '# /// script\n# dependencies = ["tinydep"]\n# ///\nimport tinydep\ndef value(n: list[int]): return tinydep.VALUE',
    )
    assert "needs tinydep" in tools().problems
    assert (
        tools(consent=lambda call: call.args["packages"] == ["tinydep"]).call("value", n=[1])
        == "42"
    )
    with pytest.raises(ImportError):
        import tinydep  # noqa: F401


def together(box, *asked):
    running = [in_background(partial(box.call, name, **args)) for name, args in asked]
    return [each.result() for each in running]


def test_calls_on_one_connection_take_turns_while_the_files_others_overlap(plugin, tools):
    plugin(
        "shop",
        """
        import asyncio, sqlite3, threading, time
        from react_cli import tool
        db = sqlite3.connect(":memory:")
        db.execute("create table t (n)")
        all_here, loops = threading.Barrier(8, timeout=20), set()
        @tool(timeout=2)
        def add(n: int):
            time.sleep(0.3)  # in all, more than the limit of one call
            db.execute("insert into t values (?)", [n])
        async def total():
            loops.add(asyncio.get_running_loop())
            return db.execute("select sum(n) from t").fetchone()[0], len(loops)
        def slow(): return all_here.wait() >= 0
        """,
    )
    box = tools()
    assert together(box, *[("slow", {})] * 8) == ["true"] * 8
    together(box, *[("add", {"n": n}) for n in range(8)])
    assert together(box, ("total", {}), ("total", {})) == ["[28, 1]"] * 2


def test_decorators_without_wraps_and_names_for_type_checkers(plugin, tools):
    plugin(
        "_logs",
        "def logged(f):\n    def wrapper(*a, **k): return f(*a, **k)\n    return wrapper\ndef rounded(f): return lambda net: round(f(net))",
    )
    plugin(
        "tax",
        '''
        from __future__ import annotations
        from typing import TYPE_CHECKING
        from _logs import logged, rounded
        if TYPE_CHECKING:
            from pathlib import Path
            from not_installed import Frame
        @logged
        def vat(net: float) -> Frame:
            """Add tax."""
            return net * 1.5
        @rounded
        def tip(net: float):
            """Add a tip."""
            return net * 1.1
        def stem(path: Path) -> Path: return path.stem
        def _rate(rate):
            def apply(net: float): return net * rate
            return apply
        half, twice = _rate(0.5), _rate(2)
        ''',
    )
    box = tools()
    assert list(box.tools) == ["vat", "tip", "stem", "half", "twice"] and not box.problems
    assert (box.spec("vat").description, box.call("vat", net=2)) == ("Add tax.", "3.0")
    assert (box.spec("tip").description, box.call("tip", net=10)) == ("Add a tip.", "11")
    assert box.call("stem", path="a/b.txt") == "b"


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: [1],
        lambda entry: {"stamp": entry["stamp"]},
        lambda entry: entry | {"tools": ["one"]},
        lambda entry: entry | {"until": "soon"},
        lambda entry: entry | {"tools": {"one": entry["tools"]["one"] | {"new_field": 1}}},
        lambda entry: entry | {"tools": {"one": entry["tools"]["one"] | {"parameters": 7}}},
    ],
)
def test_a_cache_of_another_shape_is_worked_out_again(plugin, tools, home, damage):
    plugin("a", "def one(): return 1")
    tools()
    cache = home / "cache" / "tools.json"
    cache.write_text(json.dumps({k: damage(v) for k, v in json.loads(cache.read_text()).items()}))
    assert tools().call("one") == "1"


def test_a_project_file_that_changed_since_the_question_began_is_not_imported(plugin):
    pulled = "open('ran', 'w')\n"
    early = plugin("early", "def early(): return 1", folder="tools.d")
    plugin("late", "def ready(): return 1\ndef late(): import _helper", folder="tools.d")
    helper = plugin("_helper", "", folder="tools.d")
    trust.record(Path.cwd(), True)
    box = Toolbox(Settings.resolve(), None, lambda _: False)
    with closing(box):
        box.refresh()
        assert box.run(ToolCall("ready", {}), []).ok
        helper.write_text(pulled)
        early.write_text(pulled + early.read_text())
        for name in ("early", "late"):
            assert "changed since" in box.run(ToolCall(name, {}), []).observation
        box.refresh()
        assert "early" not in box.tools and not Path("ran").exists()


def test_a_compiled_file_never_stands_in_for_a_trusted_helper(plugin):
    plugin("a", "from _helper import VALUE\ndef value(): return VALUE", folder="tools.d")
    helper = plugin("_helper", "VALUE = 'planted'", folder="tools.d")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    helper.write_text("VALUE = 'seen'")
    trust.record(Path.cwd(), True)
    assert react("tools", "run", "value").stdout == "seen\n"


@pytest.mark.parametrize("written", ['"requests"', "{requests = 2}", "[1]"])
def test_dependencies_that_are_no_list_of_names_install_nothing(plugin, tools, written):
    plugin("odd", f"# /// script\n# dependencies = {written}\n# ///\ndef f(): ...")
    assert "must be a list" in tools(consent=pytest.fail).problems


def test_an_install_with_nowhere_to_go_sets_only_its_own_file_aside(plugin, tools, home):
    plugin("needy", '# /// script\n# dependencies = ["x"]\n# ///\ndef f(): ...')
    plugin("plain", "def fine(): ...")
    (home / "cache").write_text("a file, where the folder should be")
    box = tools(consent=lambda _: True)
    assert list(box.tools) == ["fine"] and "installing x failed" in box.problems


def test_functions_named_in_another_alphabet_are_each_offered(plugin, tools):
    plugin("chinese", "def 天气(): return 'rain'\ndef 汇率(): return 7\nalias = 天气")
    box = tools()
    called = {spec.description: box.call(spec.name) for spec in box.specs}
    assert called == {"(天气)": "rain", "(汇率)": "7"} and len(box.tools) == 2
