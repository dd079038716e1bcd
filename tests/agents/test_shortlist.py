from pathlib import Path

import pytest
from servers import call


def offered(body):
    return {tool["function"]["name"] for tool in body["tools"]}


def test_a_tool_appears_once_it_can_apply(model, agent):
    Path("notes.md").write_text("No table here.")
    model.play(
        call("write_file", path="out/Sales.CSV", content="a,b\n1,2\n"),
        call("remember", fact="I live in Oslo."),
        "Done.",
    )
    agent(tools=None, yes=True).run("Go.")
    first, second, third = map(offered, model.bodies)
    assert {"write_file", "run_shell", "remember"} <= first
    assert (second - first, third - second) == ({"query_data"}, {"recall"})


def test_a_named_tool_is_always_offered(model, agent):
    model.play("Done.")
    agent(tools=["query_data", "recall"]).run("Go.")
    assert offered(model.bodies[0]) == {"query_data", "recall"}


def test_a_plugin_in_a_builtins_place_keeps_its_own_words(model, agent, plugin):
    plugin("mine", 'def recall(query: str = "all"):\n    """Call a product back."""')
    model.play("Done.")
    agent(tools=None).run("Go.")
    [mine] = [t["function"] for t in model.bodies[0]["tools"] if t["function"]["name"] == "recall"]
    assert mine["description"] == "Call a product back."
    assert mine["parameters"]["properties"]["query"]["default"] == "all"


@pytest.mark.parametrize(("files", "is_offered"), [(150, False), (250, True)])
def test_a_large_folder_is_taken_to_hold_a_table(model, agent, files, is_offered):
    for n in range(files):
        Path(f"{n}.md").touch()
    model.play("Done.")
    agent(tools=None).run("Go.")
    assert ("query_data" in offered(model.bodies[0])) == is_offered
