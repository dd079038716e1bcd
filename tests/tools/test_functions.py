from conftest import ask
from servers import calls

FOREIGN = '''
from langchain_core.tools import tool
from llama_index.core.tools import FunctionTool

@tool
async def double(n: int) -> int:
    """Double a number."""
    return 2 * n

def _halve(n: int) -> float:
    return n / 2

halve = FunctionTool.from_defaults(_halve, name="halve", description="Halve a number.")
'''


def test_other_frameworks_tools_work_in_code_and_in_a_folder(model, agent, plugin):
    exec(FOREIGN, names := {})
    model.play(*[calls(("double", {"n": "4"}), ("halve", {"n": 5})), "done"] * 2)
    result = agent(tools=[names["double"], names["halve"]]).run("go")
    assert [call.observation for call in result.calls] == ["8", "2.5"]
    plugin("foreign", FOREIGN)
    assert [call["observation"] for call in ask("go")["steps"][0]["calls"]] == ["8", "2.5"]
