from _job import JOB, implementation, report
from langchain.agents import create_agent
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

tools = [
    StructuredTool(
        name=s["name"],
        description=s["description"],
        args_schema=s["parameters"],
        func=implementation(s["name"]),
    )
    for s in JOB["tools"]
]
model = ChatOpenAI(model="m", base_url=JOB["url"], api_key=JOB["key"], **JOB.get("sampling", {}))
agent = create_agent(model, tools)
asked, limit = (
    {"messages": [("user", JOB["question"])]},
    {"recursion_limit": 2 * JOB["max_steps"] + 2},
)
report(lambda: agent.invoke(asked, limit)["messages"][-1].content)
