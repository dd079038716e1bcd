import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import add
from servers import call, calls, say

from react_cli import ReactError, Reply, events
from react_cli.files.attachments import gather
from react_cli.testing import ScriptedModel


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


def test_three_unreadable_replies_are_stuck(model, agent):
    model.play(*["Thought: hmm"] * 4)
    assert agent(protocol="text").run("go").status == "stuck"
    assert len(model.bodies) == 4


def test_a_call_cut_by_the_output_limit_does_not_run(model, agent):
    model.play(say("Action: add\nAction Input: a=1, b=12", finish="length"), "Final Answer: no")
    assert agent(protocol="text").run("go").calls == []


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


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_the_last_turn_asks_for_an_answer(model, agent, protocol):
    model.play(call("add", a=0, b=1), "Final Answer: 1")
    assert agent(max_steps=1, protocol=protocol).run("go").answer == "1"
    assert "final answer now" in last_message(model)


def test_threads_that_share_an_agent_take_turns(agent):
    class Slow(ScriptedModel):
        def reply(self, prompt):
            time.sleep(0.02)
            return super().reply(prompt)

    talk = agent(model := Slow(["ok"] * 6))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(talk.run, "abcdef"))
    assert [len(prompt.messages) for prompt in model.prompts] == [1, 3, 5, 7, 9, 11]


def test_a_stream_left_open_keeps_its_text_and_blocks_nothing(agent):
    talk = agent(ScriptedModel(["Half of it", "Next."]))
    stream = talk.stream("one")
    next(event for event in stream if isinstance(event, events.Delta))
    assert talk.run("two").answer == "Next."
    assert (talk.turns[0].status, talk.turns[0].answer) == ("interrupted", "Half of it")


def test_a_closed_agent_runs_nothing(agent):
    with agent(model := ScriptedModel(["never"])) as talk:
        pass
    with pytest.raises(ReactError, match="closed"):
        talk.run("go")
    assert model.prompts == []


def test_an_answer_cut_at_the_output_limit_says_so(agent):
    result = agent(ScriptedModel([Reply(answer="It is", cut_off=True)])).run("go")
    assert result.status == "cut_off" and "output limit" in result.notices[0]


def test_a_file_that_changed_since_it_was_attached_is_not_overwritten(model, agent):
    Path("plan.txt").write_text("first")
    asked = gather("Improve @plan.txt")
    model.play(*[call("write_file", path="plan.txt", content="the model's"), "Done."] * 2)
    Path("plan.txt").write_text("the user's")
    assert not agent(tools=["write_file"], yes=True).run(asked).calls[0].ok
    assert Path("plan.txt").read_text() == "the user's"
    assert agent(tools=["write_file"], yes=True).run(gather("Improve @plan.txt")).calls[0].ok


def test_ollamas_mistral_stays_on_the_users_server(model, agent):
    model.play("Hello.")
    talk = agent()
    talk.use_model("mistral:7b")
    assert talk.settings.base_url == model.url
    assert talk.run("Hi").answer == "Hello." and model.bodies[0]["model"] == "mistral:7b"
