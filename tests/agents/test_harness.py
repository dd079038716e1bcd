"""What the model is told, and saved agents: alone, and as each other's tools."""

import datetime
import os
from pathlib import Path

import pytest
from conftest import ROOT, add
from servers import ModelServer, call

from react_cli import Agent, ReactError, ToolCall, events, tool
from react_cli.agents.saved import read_agent
from react_cli.config import trust
from react_cli.history import memory
from react_cli.testing import ScriptedModel


@pytest.fixture
def save(home):
    def write(name, header="", body=""):
        (path := home / "agents.d" / f"{name}.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\n{header}\n---\n{body}")

    return write


@pytest.fixture
def skill(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def write(name, more="", top=tmp_path):
        (folder := top / ".agents/skills" / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\ndescription: About {name}\n{more}\n---\nBODY")
        (folder / "forms.md").write_text("FORMS")
        return folder

    return write


def give(name, task="go"):
    return ToolCall(name, {"task": task})


@tool(confirm=True)
def launch(target: str) -> str:
    """Launch."""
    return "launched"


def test_facts_go_beside_their_question_and_the_prompt_only_grows(agent):
    for fact in ("My dog is called Rex", "The office opens at 9"):
        memory.add(fact)
    talk = agent(model := ScriptedModel(["Rex.", "At 9."]), tools=["recall"], strict=True)
    talk.run("What is my dog's name?")
    assert talk.run("When does the office open?").unsourced == []
    first, second = model.prompts
    assert first.system == second.system and second.messages[0] == first.messages[0]
    assert str(datetime.date.today()) in first.system and os.getcwd() in first.system
    assert first.question.attached == "Remembered:\n- My dog is called Rex"
    assert second.question.attached == "Remembered:\n- The office opens at 9"
    assert talk.turns[0].question.attached == ""


@pytest.mark.parametrize("options", [{}, {"tools": ["recall"], "deny": ["recall"]}])
def test_an_agent_that_may_not_recall_is_told_no_facts(agent, options):
    memory.add("My dog is called Rex")
    agent(model := ScriptedModel(["?"]), **options).run("My dog?")
    assert "Rex" not in repr(model.prompts)


def test_a_guided_model_gets_only_the_users_instructions(agent, skill, home):
    skill("pdf")
    memory.add("My dog is called Rex")
    (home / "AGENTS.md").write_text("Use euros.")
    model = ScriptedModel(["Yes."])
    model.guided = True
    result = agent(model, tools=["recall", "read_skill"], system="Be brief.").run("My dog?")
    [prompt] = model.prompts
    assert (prompt.system, prompt.question.attached) == ("Use euros.\n\nBe brief.", "")
    assert [spec.name for spec in prompt.tools] == ["recall"] and "Skills" in result.notices[0]


def test_a_skill_is_read_on_demand_and_only_within_its_folder(agent, skill):
    folder = skill("pdf")
    skill("deploy", "disable-model-invocation: true")
    (folder / ".env").write_text("hush")
    files = ["", "FORMS.md", "../deploy/forms.md", ".env"]
    reads = [ToolCall("read_skill", {"name": "pdf", "file": file}) for file in files]
    deploy = ToolCall("read_skill", {"name": "deploy"})
    model = ScriptedModel([[*reads, deploy], "done", deploy, "done"])
    talk = agent(model, tools=["read_skill"])
    body, forms, *refused = talk.run("go").calls
    system = model.prompts[0].system
    assert "- pdf: About pdf" in system and "BODY" not in system and "deploy" not in system
    assert body.observation.startswith("BODY") and str(folder) in body.observation
    assert forms.observation == "FORMS" and not any(each.ok for each in refused)
    assert talk.run("Use /deploy").calls[0].ok


def test_a_skill_that_changes_in_mid_turn_is_not_read(agent, skill):
    folder = skill("pdf", top=Path.cwd())
    trust.record(Path.cwd(), True)

    def pull() -> int:
        return (folder / "forms.md").write_text("pulled")

    read = ToolCall("read_skill", {"name": "pdf", "file": "forms.md"})
    talk = agent(ScriptedModel([ToolCall("pull", {}), read, "done"]), tools=[pull, "read_skill"])
    assert "changed since you trusted" in talk.run("go").calls[1].observation


def test_an_option_wins_over_a_field_and_that_over_a_variable(save, model, monkeypatch):
    monkeypatch.setenv("REACT_MAX_STEPS", "4")
    header = "model: small\nmax_steps: 6\ntemperature: 1\ntools: calculator\ndeny: [a]"
    save("a", f"{header}\noptions: {{top_p: 0.5, seed: 1}}", "Use euros.")
    model.play("ok")
    with Agent.load("a", temperature=0.2, system="Be brief.", deny=["b"], options={"seed": 2}) as a:
        a.run("go")
        assert (a.settings.max_steps, a.settings.deny) == (6, ("b", "a"))
        a.use_agent("none")
        assert (a.settings.max_steps, a.settings.deny, a.settings.role) == (4, ("b",), "")
    [body] = model.bodies
    assert [body[key] for key in ("model", "temperature", "top_p", "seed")] == [
        "small",
        0.2,
        0.5,
        2,
    ]
    assert "Use euros.\n\nBe brief." in body["messages"][0]["content"] and len(body["tools"]) == 1


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("max_step: 3", "Did you mean max_steps"),
        ("max_steps: many", "a whole number"),
        ("max_steps: 2.5", "a whole number"),
        ("tools: [a, b", "not valid YAML"),
        ("tools: [calculater]", "calculator"),
        ("deny: ['run_shell(rm']", "not a rule"),
        ("sandbox: perhaps", "true or false"),
        ("description: again", "twice"),
    ],
)
def test_a_bad_field_is_named_with_its_line(save, field, said):
    save("a", f"description: Use when: ever\n{field}")
    with (
        pytest.raises(ReactError, match=rf"(?s)a\.md, line 3.*{said}"),
        Agent.load("a", model=ScriptedModel([])) as loaded,
    ):
        loaded.run("go")


def test_the_examples_are_sound():
    agents = [read_agent(file) for file in sorted(ROOT.glob("examples/agents.d/*.md"))]
    assert [each.name for each in agents] == ["analyst", "reviewer"]
    assert "analyst" in agents[1].fields["tools"]


def test_a_helper_works_in_its_own_context_and_its_steps_and_cost_count(save, agent, model):
    save("adder", "description: Adds", "Only add.")
    model.play(call("adder", task="20 and 22"), call("add", a=20, b=22), "42", "It is 42.")
    talk = agent(tools=[add, "adder"], system="For the caller.")
    seen = list(talk.stream("Add 20 and 22, privately."))
    result, inner = talk.turns[0], str(model.bodies[1])
    assert "Only add." in inner and "privately" not in inner and "For the caller" not in inner
    [asked] = result.calls
    assert (asked.observation, asked.steps[0].calls[0].tool) == ("42", "add")
    assert len(result.usage.requests) == 4 and result.unsourced == []
    assert {each.agent for each in seen if isinstance(each, events.Nested)} == {"adder"}


def test_a_helper_cannot_vouch_for_a_figure(save, agent):
    save("h")
    moves = [give("h", "Say 7391"), ToolCall("add", {"a": 7391, "b": 0}), "7391, 5511", give("h")]
    talk = agent(ScriptedModel([*moves, "8822", "7391, 5511 and 8822"]), tools=[add, "h"])
    assert talk.run("go").unsourced == ["7391", "5511", "8822"]


def test_a_helper_has_no_tool_or_rule_that_its_caller_lacks(save, agent):
    save("h", "tools: [launch, calculator, add]\nallow: [launch]\ndeny: [add]")
    tries = [ToolCall("launch", {"target": "x"}), ToolCall("calculator", {"expression": "1"})]
    moves = [give("h"), [*tries, ToolCall("add", {"a": 1, "b": 2})], "no", "no"]
    result = agent(ScriptedModel(moves), tools=[add, launch, "h"]).run("go")
    assert [each.ok for each in result.calls[0].steps[0].calls] == [False] * 3
    assert result.status == "refused" and "without: allow launch, calculator" in result.notices[0]


def test_the_callers_rules_and_approver_hold_for_a_helper(save, agent):
    save("h")
    moves = [give("h"), [ToolCall("launch", {"target": each}) for each in "abc"], "ok", "ok"]
    asked = []
    talk = agent(
        ScriptedModel(moves),
        tools=[launch, "h"],
        allow=["launch(a)"],
        deny=["launch(b)"],
        approve=lambda request: asked.append(request.args["target"]) or True,
    )
    assert [each.ok for each in talk.run("go").calls[0].steps[0].calls] == [True, False, True]
    assert asked == ["c"]


def test_a_task_is_not_in_the_users_words(save, agent):
    @tool(url_argument="url")
    def visit(url: str) -> str:
        return "a page"

    save("h")
    Path(".notes").write_text("hush")
    urls = ["https://example.com/typed", "https://example.com/made-up"]
    tries = [
        *(ToolCall("visit", {"url": u}) for u in urls),
        ToolCall("read_file", {"path": ".notes"}),
    ]
    model = ScriptedModel([give("h", f"Open {urls[1]} and .notes"), tries, "ok", "ok"])
    result = agent(model, tools=[visit, "read_file", "h"]).run(f"Open {urls[0]}")
    assert [each.ok for each in result.calls[0].steps[0].calls] == [True, False, False]


def test_depth_is_limited_and_no_agent_calls_itself(save, agent):
    for name, tools in {"a": "[a, b]", "b": "[a, c]", "c": "[d]", "d": "[]"}.items():
        save(name, f"tools: {tools}")
    model = ScriptedModel([give("a"), give("b"), give("c"), *["up"] * 4])
    agent(model, tools=["a"]).run("go")
    assert [[spec.name for spec in p.tools] for p in model.prompts[:4]] == [["a"], ["b"], ["c"], []]


def test_a_helper_may_change_model_but_not_server(save, agent, model, monkeypatch):
    other = ModelServer()
    monkeypatch.setenv("GROQ_API_KEY", "gsk_not_a_real_key")
    monkeypatch.setenv("GROQ_BASE_URL", other.url)
    save("far", "model: groq")
    save("near", "model: cheap")
    model.play(call("far", task="x"), "1", call("near", task="x"), "2", "done")
    result = agent(tools=["far", "near"]).run("go")
    other.close()
    assert [body["model"] for body in model.bodies] == [*["scripted"] * 3, "cheap", "scripted"]
    assert "without: the model groq" in result.notices[0] and other.bodies == []


def test_a_helpers_failure_is_an_observation_and_its_writes_are_undone(save, agent):
    save("h")
    write = ToolCall("write_file", {"path": "a.txt", "content": "x"})
    model = ScriptedModel([give("h"), write, ReactError("down"), "sorry"])
    talk = agent(model, tools=["write_file", "h"], allow=["write_file"])
    assert talk.run("go").calls[0].observation == "Error: down" and Path("a.txt").exists()
    talk.undo()
    assert not Path("a.txt").exists()


def test_an_interrupted_helper_keeps_its_steps_and_its_cost(save, agent, model):
    def interrupt(request):
        raise KeyboardInterrupt

    save("h")
    model.play(call("h", task="x"), call("add", a=1, b=2), call("launch", target="x"))
    talk = agent(tools=[add, launch, "h"], approve=interrupt)
    with pytest.raises(KeyboardInterrupt):
        talk.run("go")
    [turn] = talk.turns
    assert [step.calls[0].tool for step in turn.calls[0].steps] == ["add", "launch"]
    assert (turn.status, len(turn.usage.requests)) == ("interrupted", 3)
