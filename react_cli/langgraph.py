"""An `Agent` as a LangGraph graph. The nodes are the engine's own `think` and `act`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from react_cli.agent import Agent
from react_cli.engine.loop import Run
from react_cli.engine.seams import drain
from react_cli.errors import ConfigError
from react_cli.messages import Conversation, Question, Reply, Result, Step, ToolCall, Usage

_OURS = "react"  # our key in a message's metadata, and the name on a note that we wrote


def to_graph(agent: Agent, **compile_options: Any) -> CompiledStateGraph[Any]:
    """Compile `agent`. Options such as `checkpointer=` go to `StateGraph.compile`.

    The conversation lives in the graph's state, not in the agent. `stream_mode="custom"` yields
    the engine's events.
    """

    def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
        drain(agent.get_ready(), get_stream_writer())
        run = _restore(agent, state["messages"])
        reply = drain(run.think(), get_stream_writer())
        return {"messages": [_as_message(reply, run)]}

    def act(state: MessagesState) -> dict[str, list[BaseMessage]]:
        drain(agent.get_ready(), get_stream_writer())  # it may be resuming in a new process
        *earlier, last = state["messages"]
        run = _restore(agent, earlier)
        drain(run.act(_as_reply(last)), get_stream_writer())
        step = run.steps[-1]
        results: list[BaseMessage] = [
            ToolMessage(
                c.observation, tool_call_id=c.id, name=c.tool, status="success" if c.ok else "error"
            )
            for c in step.calls
        ]
        return {"messages": results or [HumanMessage(step.note, name=_OURS)]}

    def route(state: MessagesState) -> str:
        return "tools" if _as_reply(state["messages"][-1]).answer is None else END

    graph = StateGraph(MessagesState)
    graph.add_node("agent", think)
    graph.add_node("tools", act)
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", route, ["tools", END])
    graph.add_edge("tools", "agent")
    return graph.compile(**compile_options)


def _as_message(reply: Reply, run: Run) -> AIMessage:
    usage, context = Usage(tuple(run.spent)), run.context
    problems = {call.id: call.problem for call in reply.calls if call.problem}
    return AIMessage(
        reply.answer or (reply.text if reply.problem else reply.thought),
        tool_calls=[{"name": call.tool, "args": call.args, "id": call.id} for call in reply.calls],
        usage_metadata={
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
        response_metadata={
            _OURS: {
                "echo": reply.provider_data,
                "problem": reply.problem,
                "call_problems": problems,
            }
            | ({} if reply.answer is None else {"status": run.status})
            | ({"summary": [context.summary, context.summarised]} if context.summary else {})
        },
    )


def _as_reply(message: BaseMessage) -> Reply:
    ours, text = message.response_metadata.get(_OURS, {}), str(message.text)
    calls = tuple(
        ToolCall(
            call["name"], call["args"], call["id"], ours.get("call_problems", {}).get(call["id"])
        )
        for call in getattr(message, "tool_calls", ())
    )
    reply = Reply(
        calls=calls, problem=ours.get("problem", ""), text=text, provider_data=ours.get("echo", {})
    )
    if calls:
        return replace(reply, thought=text)
    return reply if reply.problem else replace(reply, answer=text)


def _restore(agent: Agent, messages: Sequence[BaseMessage]) -> Run:
    """The run that these messages record, ready for its next move."""
    turns: list[Result] = []
    for index, message in enumerate(messages):
        if isinstance(message, HumanMessage) and message.name != _OURS:
            turns.append(Result(_question(agent, message)))
        elif isinstance(message, AIMessage) and turns:
            reply, turn = _as_reply(message), turns[-1]
            if reply.answer is not None:
                turns[-1] = replace(
                    turn, answer=reply.answer, status="answered", provider_data=reply.provider_data
                )
            else:
                step = _step(reply, messages[index + 1 : index + 1 + len(reply.calls)])
                turns[-1] = replace(turn, steps=(*turn.steps, step))
    if not turns:
        raise ConfigError("The graph's messages hold no question. Add a human message.")
    *earlier, current = turns
    if current.answer:  # another node has answered since the user last spoke
        earlier, current = turns, Result(Question("Go on from here."))
    system = "\n\n".join(str(m.text) for m in messages if isinstance(m, SystemMessage))
    notes = (m.response_metadata.get(_OURS, {}) for m in reversed(messages))
    summary, summarised = next((ours["summary"] for ours in notes if "summary" in ours), ("", 0))
    if summarised > len(earlier):  # the state has been trimmed since
        summary, summarised = "", 0
    conversation = Conversation(None, earlier, summary, summarised)
    run, _ = agent.start_run(conversation, current.question, system=system)
    for step in current.steps:
        run.record(step)
    return run


def _question(agent: Agent, message: HumanMessage) -> Question:
    images = tuple(
        block.get("url") or f"data:{block.get('mime_type')};base64,{block.get('base64')}"
        for block in message.content_blocks
        if block["type"] == "image"
    )
    return Question(agent.settings.env.scrub(str(message.text)), images=images)


def _step(reply: Reply, following: Sequence[BaseMessage]) -> Step:
    outcomes = {
        message.tool_call_id: (str(message.text), message.status == "success")
        for message in following
        if isinstance(message, ToolMessage)
    }
    not_run = "It was not run.", False
    return reply.as_step(tuple(c.result(*outcomes.get(c.id, not_run)) for c in reply.calls))
