import json
from itertools import pairwise

import pytest
from conftest import add
from servers import call, error

from react_cli import ReactError, ToolCall, tool
from react_cli.errors import ProviderError
from react_cli.messages import Question, Reply
from react_cli.testing import ScriptedModel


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


def test_an_attachment_that_fits_goes_whole(agent):
    log, model = (
        "a line of the log\n" * 22_700,
        ScriptedModel([ToolCall("add", {"a": 1, "b": 2}), "ok"]),
    )
    assert agent(model).run(Question("Sum up.", log)).notices == ()
    assert all(prompt.question.attached == log for prompt in model.prompts)


def test_one_that_does_not_can_be_searched_and_the_user_is_told(agent):
    model = ScriptedModel([ToolCall("read_more", {"id": 1, "find": "fatal"}), "ok"], window=4096)
    result = agent(model).run(Question("Why?", "İ is fine\n" * 40_000 + "FATAL: no disk"))
    [notice] = result.notices
    assert "400,014 characters" in notice and result.calls[0].observation.endswith("FATAL: no disk")


def test_the_summariser_sees_what_fits_and_the_turns_can_still_be_read(agent):
    def report() -> str:
        return "padding " * 500 + "the code is 7391"

    moves = [
        ToolCall("report", {}),
        "Read.",
        "A summary.",
        ToolCall("read_more", {"id": 0, "find": "code is"}),
        "ok",
    ]
    talk = agent(model := ScriptedModel(moves), tools=[report])
    talk.run(Question("Read it.", attached="The tenant is Mo."))
    assert talk.compact() == "A summary."
    assert all(words in model.prompts[-1].question.attached for words in ("tenant is Mo", "7391"))
    assert "7391" in talk.run("The code?").calls[0].observation


@pytest.mark.parametrize("failure", [ProviderError("The server is down."), Reply(problem="empty")])
def test_a_failed_summary_is_reported_and_changes_nothing(agent, failure):
    talk = agent(ScriptedModel(["word " * 1500, failure, failure, "Second."], window=2000))
    talk.run("one")
    with pytest.raises(ReactError, match="Nothing was compacted"):
        talk.compact()
    result = talk.run("two")
    assert result.answer == "Second." and "Could not summarise" in str(result.notices)
    assert (talk.journal.conversation.summary, talk.journal.conversation.summarised) == ("", 0)


def test_past_a_few_dozen_tools_a_search_is_offered(agent):
    def make(n):
        return tool(name=f"get_record_{n}")(lambda: n)

    moves = [
        ToolCall("find_tools", {"query": "adding numbers"}),
        ToolCall("add", {"a": 1, "b": 2}),
        "3",
    ]
    result = agent(model := ScriptedModel(moves), tools=[*map(make, range(200)), add]).run("1+2")
    assert [[spec.name for spec in prompt.tools] for prompt in model.prompts[:2]] == [
        ["find_tools"],
        ["find_tools", "add"],
    ]
    assert result.calls[1].observation == "3"


@pytest.mark.parametrize(("window", "shown"), [(16_000, 8000), (128_000, 32_000), (10**6, 100_000)])
def test_the_clip_scales_with_the_window(agent, window, shown):
    def dump() -> str:
        """Give a long text."""
        return "word " * 50_000

    model = ScriptedModel([ToolCall("dump", {}), "Done."], window)
    agent(model, tools=[dump]).run("Go.")
    assert len(model.prompts[1].messages[-1].calls[0].observation) == pytest.approx(shown, abs=150)
