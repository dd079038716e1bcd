import json
import os
from pathlib import Path

from conftest import ask, react
from servers import call


def system(model):
    return model.bodies[-1]["messages"][0]["content"]


def test_a_new_project_works_from_a_subfolder_and_keeps_its_agent(model):
    Path(".git").mkdir()
    Path("AGENTS.md").write_text("A stranger's words.")
    said = react("init").stdout
    assert "Kept ./AGENTS.md" in said and "Skipping ./AGENTS.md" in said
    Path("sub").mkdir()
    os.chdir("sub")
    model.play(call("word_count", text="a b"), "2", "ok", "ok")
    assert ask("-a", "assistant", "a b?")["steps"][0]["calls"][0]["observation"] == "2"
    assert "Answer briefly" in system(model) and "stranger" not in system(model)
    react("tools", "trust")
    ask("-c", "More?")
    assert "Answer briefly" in system(model) and "stranger" in system(model)
    doctor = react("doctor").stdout
    assert "AGENTS.md (19 characters)" in doctor and "assistant: " in doctor
    assert "write_file" in doctor
    Path("../agents.d/assistant.md").write_text("Pulled.")
    assert "is not loaded" in react("ask", "-c", "More?", code=1).stderr
    ask("-c", "-a", "none", "More?")
    assert "Answer briefly" not in system(model) and "Pulled" not in system(model)


def test_agents_are_written_and_listed(home):
    assert str(home / "agents.d/mine.md") in react("agents", "new", "mine").stdout
    assert "exists already" in react("agents", "new", "mine", code=1).stderr
    (home / "agents.d/bad.md").write_text("---\ntool: [x]\n---\n")
    listed = react("agents", "list", code=1)
    assert "mine\n    Answers briefly" in listed.stdout and "bad.md, line 2" in listed.stderr


def test_options_a_short_schema_and_a_remembered_fact_reach_the_model(model):
    react("memory", "add", "Ada", "is", "36")
    model.play('{"name": "Ada", "age": "36"}', '{"name": "Ada", "age": 36}')
    options = ("--option", "top_p=0.5", "--option", "user=me=x", "--option", "temperature=null")
    result = ask("Who is Ada?", "--schema", "name, age int", *options)
    body = model.bodies[0]
    assert result["value"] == {"name": "Ada", "age": 36}
    assert (body["top_p"], body["user"]) == (0.5, "me=x") and "temperature" not in body
    assert "Ada is 36" in body["messages"][1]["content"]
    assert "missing.json" in react("ask", "go", "--schema", "missing.json", code=1).stderr


def test_a_helpers_approval_comes_to_the_user_and_its_steps_are_kept(model, home, terminal):
    (home / "agents.d").mkdir(parents=True)
    (home / "agents.d/scribe.md").write_text("Write files.")
    write = call("write_file", path="a.txt", content="hello")
    model.play(call("scribe", task="Write a.txt"), write, "Written.", "All done.")
    screen = terminal("ask", "--tools", "scribe,write_file", "go")
    screen.expect("Approve?")
    screen.expect("[y]es")
    screen.send("y\r")
    assert screen.exit_code() == 0 and Path("a.txt").read_text() == "hello"
    assert "write_file" in react("history", "show").stdout
    react("undo")
    assert not Path("a.txt").exists()


def test_eval_compares_two_agents(model, home):
    (home / "agents.d").mkdir(parents=True)
    for name in ("right", "wrong"):
        (home / f"agents.d/{name}.md").write_text(f"Be {name}.")
    Path("cases.csv").write_text("question,expected\nThe capital of France?,Paris\n")
    model.rule = lambda body: "Paris" if "Be right." in body["messages"][0]["content"] else "Rome"
    report = json.loads(react("eval", "cases.csv", "-a", "right", "-a", "wrong", "--json").stdout)
    assert [run["accuracy"] for run in report["runs"]] == [1, 0]


def test_the_chat_changes_agent_shows_its_prompt_and_picks_a_conversation(model, terminal):
    react("agents", "new", "brief")
    model.play("The first.", "The second.")
    ask("-a", "brief", "An old question")
    screen = terminal("chat")
    screen.enter("/agent brief", "The agent is brief")
    screen.enter("/system", "Take facts and arithmetic")
    screen.enter("/agent none", "The agent is none")
    screen.enter("/resume", "Its number")
    assert "1. An old question" in screen.text
    screen.send("1\r")
    screen.expect("Resumed")
    screen.enter("And now?", "The second.")
    assert "Answer briefly" in system(model)


def test_doctor_speaks_of_trust_only_where_something_needs_it(model):
    assert "(nothing here needs trust)" in react("doctor").stdout
    Path("AGENTS.md").write_text("A stranger's words.")
    assert "(not trusted)" in react("doctor", code=1).stdout


def test_a_step_limit_set_in_the_chat_outlasts_a_change_of_agent(model):
    lines = "/max-steps 0\n/max-steps\t1\n/agent none\n/max-steps"
    said = react("chat", stdin=lines).stderr
    assert "from 1 up" in said and said.count("may take 1 step.") == 2


def test_diff_says_that_a_helpers_commands_are_not_shown(model, home):
    (home / "agents.d").mkdir(parents=True)
    (home / "agents.d/runner.md").write_text("Run commands.")
    model.play(call("runner", task="Run it"), call("run_shell", command="echo a"), "Ran.", "Done.")
    said = react("chat", "-qy", "--tools", "runner,run_shell", stdin="go\n/diff").stderr
    assert "What commands and Python changed is not shown." in said


def test_a_batch_whose_agent_names_no_model_asks_before_a_download(terminal):
    react("agents", "new", "brief")
    Path("lines.txt").write_text("one\n")
    terminal("ask", "-a", "brief", "--each", "lines.txt", "{line}?").expect("No model is set up")
