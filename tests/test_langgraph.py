"""LangGraph, LangChain and LlamaIndex, against the real packages."""

from servers import call

from react_cli import ToolCall
from react_cli.testing import ScriptedModel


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


def test_a_graph_summarises_once(agent):
    from react_cli.langgraph import to_graph

    model = ScriptedModel(
        ["A summary.", *(ToolCall("add", {"a": n, "b": 1}) for n in range(3)), "done"], window=2000
    )
    messages = [("user", "one"), ("assistant", "word " * 1500), ("user", "two")]
    assert to_graph(agent(model)).invoke({"messages": messages})["messages"][-1].content == "done"
    assert all("A summary." in prompt.system for prompt in model.prompts[1:])
