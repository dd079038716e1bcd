import json
import signal
from functools import partial
from pathlib import Path

from conftest import eventually, react, start
from servers import Sse, call, error

from react_cli import Agent
from react_cli.evaluation.cases import read_cases
from react_cli.evaluation.trial import Trial

TABLE = "question,expected,match,tools\nsum,42,,calculator\ncity,paris,,\nword,^ye,regex,none\n"


def answers(body):
    last = body["messages"][-1]["content"]
    city = "It is Paris." if body["model"] == "good" else "Lyon"
    return {
        "sum": call("calculator", expression="6*7"),
        "42": "That is 42.",
        "city": city,
        "word": "yes",
    }[last]


def test_eval_compares_models_and_links_failures(model):
    Path("t.csv").write_text(TABLE)
    model.rule = answers
    table = react(
        "eval", "t.csv", "-m", "good", "-m", "bad", "--concurrency", 3, "--min-accuracy", 90, code=1
    ).stdout
    assert "100% (3/3)" in table and "67% (2/3)" in table and "unknown" in table
    link = next(line for line in table.splitlines() if "history show" in line)
    assert "Lyon" in react(*link.split()[1:]).stdout


def test_eval_goes_on_after_an_interrupt(model):
    Path("t.csv").write_text(TABLE)
    model.rule = lambda body: (
        Sse([30]) if body["messages"][-1]["content"] == "word" else answers(body)
    )
    process = start("eval", "t.csv", "-m", "good")
    eventually(lambda: len(model.bodies) == 4)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    model.rule = answers
    assert (
        json.loads(react("eval", "t.csv", "-m", "good", "--json").stdout)["runs"][0]["right"] == 3
    )
    assert len(model.bodies) == 5


def test_a_log_of_another_shape_is_passed_over(model):
    Path("t.csv").write_text(TABLE)
    model.rule = answers
    trial = Trial(partial(Agent, "good"), read_cases(Path("t.csv")), fresh=False)
    first, *_ = map(vars, trial.run(1))
    trial.log.put("1", {"index": 1})
    trial.log.put("2", first | {"index": 2, "steps": "x"})
    trial.log.put("9", first | {"index": 9})
    trial.log.close()
    again = Trial(partial(Agent, "good"), read_cases(Path("t.csv")), fresh=False)
    assert list(again.outcomes) == [0]


def test_a_case_is_never_the_conversation_to_go_on_with(model):
    Path("t.csv").write_text(TABLE)
    model.rule = answers
    react("ask", "word")
    react("eval", "t.csv", "-m", "good")
    react("ask", "-c", "city")
    said = [m["content"] for m in model.bodies[-1]["messages"] if m["role"] == "user"]
    assert said == ["word", "city"] and model.bodies[-1]["model"] != "good"


def test_a_run_with_nothing_but_errors_has_no_score(model):
    Path("t.csv").write_text(TABLE)
    model.rule = lambda body: error(400, "not that")
    done = react("eval", "t.csv", code=1)
    assert "not that" in done.stderr and not done.stdout


def test_eval_compares_saved_agents(model, home):
    Path("t.csv").write_text(TABLE)
    (home / "agents.d").mkdir(parents=True)
    for name, uses in (("expert", "good"), ("intern", "bad")):
        (home / "agents.d" / f"{name}.md").write_text(f"---\nmodel: {uses}\n---\nBe brief.")
    model.rule = answers
    lines = react("eval", "t.csv", "-a", "expert", "-a", "intern").stdout.splitlines()
    scores = {line.split()[0]: line for line in lines if "%" in line}
    assert "(3/3)" in scores["expert"] and "(2/3)" in scores["intern"]
    assert lines[0].startswith("Wrong (intern, ")
