from _job import JOB, implementation, report
from smolagents import OpenAIServerModel, Tool, ToolCallingAgent
from smolagents.memory import ActionStep


def make_tool(spec):
    class Made(Tool):
        name, description, output_type = spec["name"], spec["description"], "string"
        skip_forward_signature_validation = True
        forward = staticmethod(implementation(spec["name"]))

    required = spec["parameters"].get("required", ())
    Made.inputs = {
        key: {"type": "any", "description": key}
        | schema
        | ({} if key in required else {"nullable": True})
        for key, schema in spec["parameters"]["properties"].items()
    }
    return Made()


model = OpenAIServerModel("m", api_base=JOB["url"], api_key=JOB["key"], **JOB.get("sampling", {}))
tools = [make_tool(spec) for spec in JOB["tools"]]
agent = ToolCallingAgent(tools, model, max_steps=JOB["max_steps"], verbosity_level=-1)


def first_step():
    """At its step limit it would ask once more for an answer, which is not scored here."""
    next(step for step in agent.run(JOB["question"], stream=True) if isinstance(step, ActionStep))


report(first_step if JOB["max_steps"] == 1 else lambda: agent.run(JOB["question"]))
