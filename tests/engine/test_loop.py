"""The engine, through the library, against a scripted server."""

import threading

import pytest
from pydantic import BaseModel

from react_cli import Decision, ToolCall, events, tool
from react_cli.testing import ScriptedModel


def call(name, **args):
    return ToolCall(name, args)


def test_sixteen_calls_run_at_once_and_report_in_order(agent):
    barrier = threading.Barrier(16, timeout=10)

    def meet(n: int) -> int:
        barrier.wait()
        return n

    model = ScriptedModel([[call("meet", n=n) for n in range(16)], "done"])
    seen = [
        e.result.observation
        for e in agent(model, tools=[meet]).stream("go")
        if isinstance(e, events.Observation)
    ]
    assert seen == [str(n) for n in range(16)]


@pytest.mark.parametrize(
    ("last", "answer"),
    [("Best guess.", "Best guess."), (call("add", a=9, b=9), "add last gave: 2")],
)
def test_step_limit_gives_one_last_turn(agent, last, answer):
    model = ScriptedModel([call("add", a=0, b=1), call("add", a=1, b=1), last])
    result = agent(model, max_steps=2).run("go")
    assert (result.status, len(result.steps)) == ("max_steps", 2)
    assert answer in result.answer and model.prompts[-1].last_turn


def test_a_repeat_is_nudged_and_then_stuck(agent):
    model = ScriptedModel([*[call("add", a=1, b=1)] * 3, "2"])
    result = agent(model).run("go")
    assert (result.status, result.answer) == ("stuck", "2")
    assert [bool(step.note) for step in result.steps] == [False, True, True]


def test_a_repeat_with_a_new_result_is_progress(agent):
    ticks = iter(range(9))

    def poll() -> int:
        return next(ticks)

    model = ScriptedModel([*[call("poll") for _ in range(4)], "ready"])
    assert agent(model, tools=[poll]).run("go").status == "answered"


@pytest.mark.parametrize(
    ("approve", "ran", "told"),
    [
        (None, [], "needs approval"),
        (lambda call: True, ["a"], "sent"),
        (lambda call: Decision(run=False, reason="too rude"), [], "too rude"),
        (lambda call: Decision(args={"text": "b"}), ["b"], "sent"),
    ],
)
def test_approval(agent, approve, ran, told):
    sent = []

    @tool(confirm=True)
    def send(text: str) -> str:
        sent.append(text)
        return "sent"

    model = ScriptedModel([call("send", text="a"), "ok"])
    agent(model, tools=[send], approve=approve).run("go")
    assert sent == ran and told in str(model.prompts[-1].messages[-1])


def test_an_abandoned_stream_leaves_a_valid_history(agent):
    model = ScriptedModel([call("add", a=1, b=1), "fine"])
    talk = agent(model)
    stream = talk.stream("one")
    next(event for event in stream if isinstance(event, events.Action))
    stream.close()
    assert talk.turns[0].status == "interrupted" and not talk.turns[0].calls[0].ok
    assert talk.run("two").answer == "fine"


def test_a_pydantic_answer_is_validated_and_sent_back(agent):
    class City(BaseModel):
        name: str
        people: int

    model = ScriptedModel(['{"name": "Oslo"}', '```json\n{"name": "Oslo", "people": 7}\n```'])
    assert agent(model).run("go", schema=City).value == City(name="Oslo", people=7)
    assert "people" in str(model.prompts[-1].messages[-1])


def test_an_answer_that_never_fits_its_schema_is_not_answered(agent):
    model = ScriptedModel(["words"] * 4)
    result = agent(model).run("go", schema={"type": "integer"})
    assert (result.status, result.value) == ("stuck", None)
