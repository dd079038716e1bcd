"""LangGraph, LangChain and LlamaIndex, against the real packages."""

from conftest import ask
from servers import call, calls


def test_a_graph_with_a_checkpointer_nested_in_a_larger_one(model, agent):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    from react_cli.langgraph import to_graph

    model.play(call("add", a=1, b=2), "3", "", call("add", a=3, b=1), "4")
    inner = to_graph(agent())
    assert {"agent", "tools"} <= inner.nodes.keys()
    outer = StateGraph(MessagesState).add_node("react", inner).add_edge(START, "react")
    graph, thread = (
        outer.compile(checkpointer=InMemorySaver()),
        {"configurable": {"thread_id": "t"}},
    )
    first = graph.invoke({"messages": [("system", "Be brief."), ("user", "1+2?")]}, thread)[
        "messages"
    ]
    assert [(m.type, m.content) for m in first[2:]] == [("ai", ""), ("tool", "3"), ("ai", "3")]
    assert graph.invoke({"messages": [("user", "and 1?")]}, thread)["messages"][-1].content == "4"
    assert (
        "1+2?" in str(model.bodies[-1])
        and "Be brief." in model.bodies[-1]["messages"][0]["content"]
    )


def test_a_graph_keeps_the_engines_limits(model, agent):
    from react_cli.langgraph import to_graph

    model.play(*(call("add", a=n, b=1) for n in range(30)), "enough")
    last = to_graph(agent(max_steps=30)).invoke({"messages": [("user", "go")]})["messages"][-1]
    assert (last.content, last.response_metadata["react"]["status"]) == ("enough", "max_steps")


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
