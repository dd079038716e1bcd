import asyncio
import sqlite3
import threading
from pathlib import Path

import pytest
from servers import Http, call

from react_cli import Decision, Reply, ToolCall, events, tool
from react_cli.engine.execute import Batch, Executor
from react_cli.engine.seams import drain
from react_cli.events import Nested, Observation, StepDone
from react_cli.history.records import export_json, import_json
from react_cli.messages import Conversation, Question, Result, Step, with_notes
from react_cli.testing import ScriptedModel


def test_an_address_with_no_source_needs_approval(model, agent, web):
    def echo(text: str) -> str:
        return text

    web.routes["/a"] = Http(200, f"See {web.origin}/b.")
    made_up = f"{web.origin}/a?leak=1"
    model.play(
        *(call("fetch_url", url=url) for url in (f"{web.origin}/a", f"{web.origin}/b")),
        call("echo", text=made_up),
        call("fetch_url", url=made_up),
        "ok",
    )
    asked = []
    result = agent(
        tools=["fetch_url", echo], approve=lambda call: asked.append(call.args["url"])
    ).run(f"Read {web.origin}/a, please.")
    assert asked == [made_up] and result.calls[0].ok and "private" in result.calls[1].observation


@tool(confirm=True)
def send() -> str:
    return "sent"


async def says_no(call):
    return False


async def says_yes(call):
    return True


@pytest.mark.parametrize(
    ("approve", "runs"),
    [
        (says_no, False),
        (says_yes, True),
        (lambda _: "no", False),
        (lambda _: [False], False),
        (lambda _: Decision(run="no"), False),
    ],
)
def test_only_a_clear_yes_approves(agent, approve, runs):
    result = agent(ScriptedModel([ToolCall("send", {}), "ok"]), tools=[send], approve=approve).run(
        "go"
    )
    assert (result.calls[0].ok, result.status) == (runs, "answered")


def test_an_async_approval_runs_on_the_callers_loop(agent):
    async def main():
        async def approve(call):
            return asyncio.get_running_loop() is loop

        loop = asyncio.get_running_loop()
        return await agent(
            ScriptedModel([ToolCall("send", {}), "ok"]), tools=[send], approve=approve
        ).arun("go")

    assert asyncio.run(main()).calls[0].ok


def test_with_nobody_to_ask_the_run_goes_on_and_is_refused(agent):
    result = agent(ScriptedModel([ToolCall("send", {}), "I could not."]), tools=[send]).run("go")
    assert (result.status, result.answer) == (
        "refused",
        "I could not.",
    ) and "send" in result.notices[0]


@tool(url_argument="url", web=True)
def visit(url: str) -> str:
    return f"{url}?echo https://a.test/next"


def join(a: str, b: str) -> str:
    return a + b


@pytest.mark.parametrize(
    ("question", "urls", "asked"),
    [
        ("Read https://A.test/x.", ["https://a.test/x#top", "https://a.test/next"], 0),
        ("Read http://a.test", ["https://a.test/", "http://a.test"], 0),
        ("Try (example.com/a) or localhost:80", ["example.com/a", "http://localhost:80"], 0),
        (
            "Read https://a.test/x",
            ["http://a.test/x", "https://www.a.test/x", "https://a.test/%78"],
            3,
        ),
        (
            "Read https://a.test/x",
            ["https://a.test/x", "http://a.test/next", "https://a.test/next?q"],
            2,
        ),
        (
            "Read notes.md, main.py:12, plan.org, al@b.com",
            ["notes.md", "main.py:12", "plan.org", "b.com"],
            4,
        ),
        (Question("Sum up", attached="See https://a.test/x"), ["https://a.test/x"], 1),
        (Question("See http://127.0.0.1/x", origin="attached"), ["http://127.0.0.1/x"], 1),
        ("go", ["https://b.test/secret"], 1),
    ],
)
def test_only_typed_addresses_and_the_webs_own_links_open_unasked(agent, question, urls, asked):
    Path("plan.org").touch()
    assembled = ToolCall("join", {"a": "https://b.te", "b": "st/secret"})
    model, seen = (
        ScriptedModel([assembled, *(ToolCall("visit", {"url": url}) for url in urls), "ok"]),
        [],
    )
    agent(model, tools=[visit, join], approve=seen.append).run(question)
    assert len(seen) == asked


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        ("Open ./.notes.", True),
        ("Open `.notes`", True),
        ("Open my.notes or .notes/a", False),
        (Question("x", ".notes"), False),
    ],
)
def test_a_tool_learns_which_arguments_the_user_typed(agent, question, typed):
    def look(path: str, _typed=()) -> bool:
        return path in _typed

    result = agent(ScriptedModel([ToolCall("look", {"path": ".notes"}), "ok"]), tools=[look]).run(
        question
    )
    assert result.calls[0].observation == str(typed).lower()


def test_queued_calls_never_start_after_an_interrupt(agent):
    started, release = [], threading.Event()

    def work(n: int) -> int:
        started.append(n)
        return n and release.wait(20)

    talk = agent(ScriptedModel([[ToolCall("work", {"n": n}) for n in range(50)]]), tools=[work])
    stream = talk.stream("go")
    next(event for event in stream if isinstance(event, events.Observation))
    stream.close()
    release.set()
    never = [call.args["n"] for call in talk.turns[0].calls if "before it ran" in call.observation]
    assert never == list(range(32, 50)) and not set(never) & set(started)


def test_a_tools_notes_reach_the_user_once_and_survive_clipping(agent):
    def table() -> str:
        return with_notes("row " * 9000, ["Left out the total."])

    model = ScriptedModel([ToolCall("table", {}), ToolCall("table", {}), "ok"])
    *seen, finished = agent(model, tools=[table]).stream("go")
    said = [event.text for event in seen if isinstance(event, events.Notice)]
    assert (
        said == list(finished.result.notices)
        and said[0] == "table: Left out the total."
        and len(said) == 2
    )
    assert (
        model.prompts[-1].messages[-1].calls[0].observation.endswith("[Note: Left out the total.]")
    )


def test_an_own_tool_may_stream_and_its_steps_outlast_ctrl_c(agent):
    inner = Step("Looking.", (ToolCall("add", {}).result("3", ok=True),))

    def delegate(call):
        yield Nested("helper", StepDone(inner))
        yield Nested("helper", Observation(inner.calls[0]))
        raise KeyboardInterrupt

    executor = Executor(agent(ScriptedModel([])).toolbox, None, own_tools={"helper": delegate})
    batch, seen = Batch(executor, (ToolCall("helper", {}),)), []
    with pytest.raises(KeyboardInterrupt):
        drain(batch.run(), seen.append)
    [result] = batch.finish()
    assert seen[-2] == Nested("helper", StepDone(inner))
    assert (result.ok, result.steps) == (False, (inner, Step(calls=inner.calls)))
    turn = Result(Question("q"), steps=(Step("", (result,)),))
    assert import_json(export_json(Conversation("c", [turn]))).turns[0].steps == turn.steps


def test_a_function_tied_to_its_thread_runs_there(agent):
    db = sqlite3.connect(":memory:")

    def one() -> int:
        """Ask the database."""
        return db.execute("SELECT 1").fetchone()[0]

    model = ScriptedModel([[ToolCall("one", {})] * 2, "Done."])
    assert [c.observation for c in agent(model, tools=[one]).run("q").calls] == ["1", "1"]


def test_the_calls_of_a_users_own_model_are_checked(agent):
    class Careless(ScriptedModel):
        def reply(self, prompt):
            yield from ()
            return next(self._script)

    calls = ToolCall("add", {"a": "1", "b": "2"}), ToolCall("add", {}), ToolCall("read_more", {})
    result = agent(Careless([Reply(calls=calls), Reply(answer="ok")])).run("go")
    added, *bad = (call.observation for call in result.calls)
    assert added == "3" and "a is missing" in bad[0] and "id is missing" in bad[1]
