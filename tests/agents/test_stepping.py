import asyncio
import threading

import pytest

from react_cli import ReactError, ToolCall, events, tool
from react_cli.testing import ScriptedModel


async def cancel_once(started, asking):
    task = asyncio.ensure_future(asking)
    while not started.is_set():
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def test_astream_gives_the_events_of_stream_and_its_errors(agent):
    moves = [ToolCall("add", {"a": 1, "b": 2}), "3"]
    talk = agent(ScriptedModel(moves * 2))

    async def both():
        kinds = [type(event) async for event in talk.astream("go")]
        assert kinds == [type(event) for event in talk.stream("go")]
        with pytest.raises(ReactError, match="script is over"):
            await talk.arun("go")

    asyncio.run(both())


@pytest.mark.parametrize("waiting_for", ["model", "approval", "tool"])
def test_cancelling_ends_the_turn_whatever_it_waits_for(agent, waiting_for):
    started, released, reached = threading.Event(), threading.Event(), []

    async def pause(stage):
        reached.append(stage)
        if stage == waiting_for:
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                released.set()
        return True

    class Silent(ScriptedModel):
        def reply(self, prompt):
            if waiting_for == "model" and not started.is_set():
                started.set()
                released.wait(30)
                yield events.Delta("thought", "too late")
            return (yield from super().reply(prompt))

    @tool(confirm=True)
    async def slow() -> bool:
        return await pause("tool")

    moves = [ToolCall("slow", {})] * (waiting_for != "model")
    talk = agent(Silent([*moves, "Next."]), tools=[slow], approve=lambda _: pause("approval"))

    async def main():
        await cancel_once(started, talk.arun("go"))
        assert [turn.status for turn in talk.turns] == ["interrupted"]
        assert (await talk.arun("again")).answer == "Next."
        assert released.is_set() == (waiting_for != "model")

    asyncio.run(main())
    released.set()
    assert (
        reached
        == {"model": [], "approval": ["approval"], "tool": ["approval", "tool"]}[waiting_for]
    )


def test_a_stream_left_open_runs_no_call_and_blocks_nothing(agent):
    call = ToolCall("add", {"a": 1, "b": 2})
    talk = agent(ScriptedModel([call, "Second.", call, "Fourth."]))

    async def leave(stream):
        async for event in stream:
            if isinstance(event, events.Action):
                break
        return stream

    async def main():
        kept = [await leave(talk.astream("one"))]
        assert (await talk.arun("two")).answer == "Second."
        kept.append(await leave(talk.astream("three")))
        assert talk.run("four").answer == "Fourth."

    asyncio.run(main())
    assert [turn.calls[0].observation for turn in talk.turns[::2]] == [
        "Interrupted before it ran."
    ] * 2


def test_tasks_that_share_an_agent_take_turns(agent):
    talk = agent(ScriptedModel(["ok"] * 12))

    async def main():
        return await asyncio.gather(*(talk.arun(str(number)) for number in range(12)))

    assert [result.status for result in asyncio.run(main())] == ["answered"] * 12
