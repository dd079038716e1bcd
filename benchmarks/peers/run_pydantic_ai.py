from _job import JOB, implementation, report
from pydantic_ai import Agent, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

tools = [
    Tool.from_schema(implementation(s["name"]), s["name"], s["description"], s["parameters"])
    for s in JOB["tools"]
]
agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(JOB["url"], JOB["key"])), tools=tools)
limits = UsageLimits(request_limit=JOB["max_steps"] + 1)
report(lambda: agent.run_sync(JOB["question"], usage_limits=limits).output)
