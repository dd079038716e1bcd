"""Our own library, in a peer's place."""

import runpy

from _job import JOB, report

from react_cli import Agent

functions = runpy.run_path(JOB["tools_file"])
tools = [functions[spec["name"]] for spec in JOB["tools"]]
agent = Agent("m", tools, max_steps=JOB["max_steps"], base_url=JOB["url"])
report(lambda: agent.run(JOB["question"]).answer)
