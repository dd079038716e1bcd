import json
from itertools import pairwise

import pytest
from servers import call, error

from react_cli import ReactError


def last_message(model):
    return model.bodies[-1]["messages"][-1]["content"]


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
