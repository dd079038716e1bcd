"""The engine, through the library, against a scripted server."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from conftest import add
from pydantic import BaseModel
from servers import call, calls, error, say

from react_cli import Decision, ReactError, events, tool


def last_message(model):
    return model.bodies[-1]["messages"][-1]["content"]


def test_native_run_is_silent_and_remembers_turns(model, agent, capfd, home):
    model.play(call("add", "Sum them.", a=2, b="3"), "It is 5.", "Still 5.")
    talk = agent()
    result = talk.run("2+3?")
    assert (result.answer, result.status, result.steps[0].thought) == (
        "It is 5.",
        "answered",
        "Sum them.",
    )
    assert [(c.args, c.observation, c.ok) for c in result.calls] == [({"a": 2, "b": 3}, "5", True)]
    kinds = [type(event) for event in talk.stream("Again?")]
    assert kinds == [events.Thinking, events.Delta, events.Thought, events.Finished]
    assert "It is 5." in json.dumps(model.bodies[-1])
    assert capfd.readouterr() == ("", "")
    assert not (home / "history.db").exists()


def test_text_run_never_accepts_an_invented_observation(model, agent):
    model.play(
        'Thought: Sum.\nAction: add\nAction Input: {"a": 2, "b": 3}\nObservation: 99\nFinal Answer: 99',
        "Answer: 5",
    )
    assert agent(protocol="text").run("2+3?").answer == "5"
    assert last_message(model) == "Observation: 5"
    assert "99" not in json.dumps(model.bodies[-1])
    assert not {"tools", "stop"} & model.bodies[0].keys()


def test_sixteen_calls_run_at_once_and_report_in_order(model, agent):
    barrier = threading.Barrier(16, timeout=10)

    def meet(n: int) -> int:
        barrier.wait()
        return n

    model.play(calls(*[("meet", {"n": n}) for n in range(16)]), "done")
    seen = [
        e.result.observation
        for e in agent(tools=[meet]).stream("go")
        if isinstance(e, events.Observation)
    ]
    assert seen == [str(n) for n in range(16)]


def test_mistakes_become_observations_that_say_how_to_mend_them(model, agent):
    def fail() -> str:
        raise SystemExit("no")

    model.play(
        calls(("nope", {}), ("add", {"a": "x"}), ("add", '{"a": 1, "b'), ("fail", "")), "sorry"
    )
    unknown, bad, cut, raised = agent(tools=[add, fail]).run("go").calls
    assert "The tools are: add, fail" in unknown.observation
    assert "b is missing" in bad.observation and "add(a: int, b: int)" in bad.observation
    assert "cut off" in cut.observation and "SystemExit: no" in raised.observation


@pytest.mark.parametrize(
    ("last", "answer"),
    [("Best guess.", "Best guess."), (call("add", a=9, b=9), "add last gave: 2")],
)
def test_step_limit_gives_one_last_turn(model, agent, last, answer):
    model.play(call("add", a=0, b=1), call("add", a=1, b=1), last)
    result = agent(max_steps=2).run("go")
    assert (result.status, len(result.steps)) == ("max_steps", 2)
    assert answer in result.answer and "final answer now" in last_message(model)


def test_a_repeat_is_nudged_and_then_stuck(model, agent):
    model.play(*[call("add", a=1, b=1) for _ in range(3)], "2")
    result = agent().run("go")
    assert (result.status, result.answer) == ("stuck", "2")
    assert [bool(step.note) for step in result.steps] == [False, True, True]


def test_a_repeat_with_a_new_result_is_progress(model, agent):
    ticks = iter(range(9))

    def poll() -> int:
        return next(ticks)

    model.play(*[call("poll") for _ in range(4)], "ready")
    assert agent(tools=[poll]).run("go").status == "answered"


def test_three_unreadable_replies_are_stuck(model, agent):
    model.play(*["Thought: hmm"] * 4)
    assert agent(protocol="text").run("go").status == "stuck"
    assert len(model.bodies) == 4


def test_a_call_cut_by_the_output_limit_does_not_run(model, agent):
    model.play(say("Action: add\nAction Input: a=1, b=12", finish="length"), "Final Answer: no")
    assert agent(protocol="text").run("go").calls == []


@pytest.mark.parametrize(
    ("approve", "ran", "told"),
    [
        (None, [], "needs approval"),
        (lambda call: True, ["a"], "sent"),
        (lambda call: Decision(run=False, reason="too rude"), [], "too rude"),
        (lambda call: Decision(args={"text": "b"}), ["b"], "sent"),
    ],
)
def test_approval(model, agent, approve, ran, told):
    sent = []

    @tool(confirm=True)
    def send(text: str) -> str:
        sent.append(text)
        return "sent"

    model.play(call("send", text="a"), "ok")
    agent(tools=[send], approve=approve).run("go")
    assert sent == ran and told in last_message(model)


def test_an_abandoned_stream_leaves_a_valid_history(model, agent):
    model.play(call("add", a=1, b=1), "fine")
    talk = agent()
    stream = talk.stream("one")
    next(event for event in stream if isinstance(event, events.Action))
    stream.close()
    assert talk.turns[0].status == "interrupted" and not talk.turns[0].calls[0].ok
    assert talk.run("two").answer == "fine"


def test_threads_and_a_running_event_loop(model, agent):
    async def slow(text: str) -> str:
        await asyncio.sleep(0.01)
        return text

    def echo(body):
        last = body["messages"][-1]
        return last["content"] if last["role"] == "tool" else call("slow", text=last["content"])

    async def notebook():
        return agent(tools=[slow]).run("a").answer, (await agent(tools=[slow]).arun("b")).answer

    model.rule, shared = echo, agent(tools=[slow])
    assert asyncio.run(notebook()) == ("a", "b")
    with ThreadPoolExecutor(8) as pool:
        assert [result.answer for result in pool.map(shared.run, "cdefghij")] == list("cdefghij")


def test_a_pydantic_answer_is_validated_and_sent_back(model, agent):
    class City(BaseModel):
        name: str
        people: int

    model.play('{"name": "Oslo"}', '```json\n{"name": "Oslo", "people": 7}\n```')
    assert agent().run("go", schema=City).value == City(name="Oslo", people=7)
    assert "people" in last_message(model)


def test_an_answer_that_never_fits_its_schema_is_not_answered(model, agent):
    model.play(*["words"] * 4)
    result = agent().run("go", schema={"type": "integer"})
    assert (result.status, result.value) == ("stuck", None)


def small_window(model, reply, tokens=6000):
    def rule(body):
        size = len(json.dumps([body["messages"], body.get("tools")])) // 3
        if size > tokens:
            message = f"This model's maximum context length is {tokens} tokens. You sent {size}."
            return error(400, message, code="context_length_exceeded")
        return "A summary." if "Summarise the conv" in str(body["messages"][-1]) else reply(body)

    model.rule = rule


def test_five_megabytes_are_clipped_and_can_be_paged(model, agent):
    def dump() -> str:
        return "filler " * 700_000 + "the code is 7391"

    script = [
        call("dump"),
        call("read_more", id=1, start=2000),
        call("read_more", id=1, find="code is"),
        "7391",
    ]
    small_window(model, lambda body: script.pop(0))
    result = agent(tools=[dump]).run("What is the code?")
    assert (result.status, result.unsourced) == ("answered", [])
    assert last_message(model).endswith("the code is 7391")


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_two_hundred_steps_keep_the_question_and_mostly_the_prefix(model, agent, protocol):
    def page(n: int) -> str:
        return f"page {n} " * 60

    steps = iter(range(200))
    small_window(
        model,
        lambda body: next((f"Action: page\nAction Input: {n}" for n in steps), "Final Answer: end"),
    )
    result = agent(tools=[page], max_steps=201, protocol=protocol).run("Read every page, Zed.")
    assert (result.status, len(result.steps)) == ("answered", 200)
    sent = [body["messages"] for body in model.bodies]
    assert all("Read every page, Zed." in messages[1]["content"] for messages in sent)
    assert sum(after[: len(before)] == before for before, after in pairwise(sent)) > 140


def test_a_hundred_turns_are_summarised(model, agent):
    small_window(model, lambda body: "word " * 80)
    talk = agent()
    assert all(
        talk.run(f"Question {n}: " + "detail " * 30).status == "answered" for n in range(100)
    )
    assert "A summary." in model.bodies[-1]["messages"][0]["content"]
    assert last_message(model).startswith("Question 99") and len(model.bodies) < 125


def test_a_question_too_large_for_the_window_is_a_clear_error(model, agent):
    small_window(model, lambda body: "never")
    with pytest.raises(ReactError, match="Shorten the question"):
        agent().run("word " * 20_000)
