import asyncio
import sqlite3
import threading
import time
from functools import partial

import pytest
from conftest import ask
from servers import calls

from react_cli import ToolCall, tool
from react_cli.config.settings import Settings
from react_cli.testing import ScriptedModel
from react_cli.tools.functions import Function
from react_cli.tools.schema import describe
from react_cli.tools.toolbox import Toolbox

FOREIGN = '''
from langchain_core.tools import tool
from llama_index.core.tools import FunctionTool

@tool
async def double(n: int) -> int:
    """Double a number."""
    return 2 * n

def _halve(n: int) -> float:
    return n / 2

halve = FunctionTool.from_defaults(_halve, name="halve", description="Halve a number.")
'''


def test_other_frameworks_tools_work_in_code_and_in_a_folder(model, agent, plugin):
    exec(FOREIGN, names := {})
    model.play(*[calls(("double", {"n": "4"}), ("halve", {"n": 5})), "done"] * 2)
    result = agent(tools=[names["double"], names["halve"]]).run("go")
    assert [call.observation for call in result.calls] == ["8", "2.5"]
    plugin("foreign", FOREIGN)
    assert [call["observation"] for call in ask("go")["steps"][0]["calls"]] == ["8", "2.5"]


def observed(agent, tools, *asked, **options):
    scripted = ScriptedModel([[ToolCall(name, args) for name, args in asked], "done"])
    return agent(scripted, tools=tools, **options).run("go")


def test_what_the_user_bound_is_hidden_and_fixed(agent):
    def tickets(status: str, tenant: str) -> str:
        return tenant

    north = partial(tickets, tenant="north")
    assert list(describe(Function(north)).properties) == ["status"]
    asked = ("tickets", {"status": "a", "tenant": "south"}), ("tickets", {"status": "a"})
    refused, ran = observed(agent, [north], *asked).calls
    assert not refused.ok and ran.observation == "north"


def test_two_tools_of_one_name_are_both_offered(agent):
    class Lamp:
        def __init__(self, room):
            self.room = room

        def switch(self):
            return self.room

    hall, porch = Lamp("hall"), Lamp("porch")
    tools = [hall.switch, hall.switch, porch.switch, tool(name="porch")(porch.switch)]
    result = observed(agent, tools, ("switch", {}), ("switch_2", {}), ("porch", {}))
    assert [call.observation for call in result.calls] == ["hall", "porch", "porch"]
    assert len(result.notices) == 1 and "switch_2" in result.notices[0]


@pytest.fixture
def box():
    opened = []

    def make(*functions):
        opened.append(Toolbox(Settings.resolve(), functions, lambda _: False))
        opened[-1].refresh()
        return opened[-1]

    yield make
    for each in opened:
        each.close()


def test_a_call_that_timed_out_is_not_repeated_while_it_runs(box):
    tries, release = [], threading.Event()

    @tool(timeout=0.05, retries=3)
    def book():
        tries.append(threading.current_thread())
        release.wait()
        raise OSError

    tools = box(book)
    assert "timed out" in tools.run(ToolCall("book", {}), []).observation
    assert "still running" in tools.run(ToolCall("book", {}), []).observation
    release.set()
    tries[0].join()
    assert len(tries) == 1


def test_nothing_starts_after_stop_or_close(box):
    ran = []
    tools = box(tool(name="note")(lambda: ran.append(1)))
    tools.stop(call := ToolCall("note", {}))
    assert not tools.run(call, []).ok
    tools.close()
    assert not tools.run(ToolCall("note", {}), []).ok and not ran


def test_an_async_call_that_times_out_is_cancelled(box):
    cancelled = threading.Event()

    @tool(timeout=0.2)
    async def wait():
        try:
            await asyncio.sleep(99)
        finally:
            cancelled.set()

    assert not box(wait).run(ToolCall("wait", {}), []).ok and cancelled.wait(20)


def test_a_connection_works_in_a_step_of_two_calls_with_run_and_arun(agent):
    db, loops = sqlite3.connect(":memory:"), []

    def double(n: int) -> int:
        return db.execute("select 2 * ?", [n]).fetchone()[0]

    async def triple(n: int) -> int:
        loops.append(asyncio.get_running_loop())
        return db.execute("select 3 * ?", [n]).fetchone()[0]

    step = [ToolCall(name, {"n": n}) for name in ("double", "triple") for n in (1, 2)]
    both = agent(ScriptedModel([step, "done"] * 2), tools=[double, triple])

    async def main():
        return await both.arun("go"), asyncio.get_running_loop()

    first, (second, callers) = both.run("go"), asyncio.run(main())
    for result in (first, second):
        assert [call.observation for call in result.calls] == ["2", "4", "3", "6"]
    assert loops[0] is loops[1] and loops[2] is loops[3] is callers


def test_functions_that_share_state_lose_no_update(agent):
    account = {"balance": 0}

    def deposit(amount: int) -> None:
        before = account["balance"]
        time.sleep(0.01)
        account["balance"] = before + amount

    observed(agent, [deposit], *[("deposit", {"amount": n}) for n in range(8)])
    assert account["balance"] == 28


def test_a_function_that_only_uses_another_keeps_its_own_name():
    def helper(n: int): ...

    def search(query: str, **options):
        return helper(1)

    spec = describe(Function(search))
    assert (spec.name, list(spec.properties)) == ("search", ["query"])


def test_naming_a_tool_keeps_the_options_that_it_had():
    @tool(confirm=True, keys="OPENAI_API_KEY")
    def book(flight: str): ...

    for target in (partial(book), book):
        spec = describe(Function(tool(name="reserve")(target)))
        assert (spec.name, spec.confirm, spec.keys) == ("reserve", True, ("OPENAI_API_KEY",))
