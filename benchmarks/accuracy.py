"""Right answers and seconds a task, for each agent on the same small model and server."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import rivals
import suites

from react_cli import Agent, ReactError, events
from react_cli.config.settings import Settings
from react_cli.engine.seams import drain
from react_cli.messages import ToolSpec
from react_cli.models.embedded.server import EmbeddedServer
from react_cli.tools.plugins.discovery import Tool
from react_cli.tools.plugins.worker_main import PluginFile

SECONDS_A_TASK = 120
PEER_STEPS = 5


def tools_of(task):
    return [
        tool for file in task.files for tool in PluginFile(str(file)).describe()["tools"].values()
    ]


def run_react(name, task, endpoint, _):
    """`react` has the task's tools; `react-default` has the built-ins too; `no-tools` has none."""
    tools = [spec["name"] for spec in tools_of(task)] + [
        Tool(spec, lambda *_: "Done.") for spec in task.specs
    ]
    tools = {"react": tools, "react-default": None, "no-tools": []}[name]
    folders = (
        []
        if name == "no-tools"
        else [f.parent for f in task.files if f.parent != suites.BUILTIN_FOLDER]
    )
    started = time.perf_counter()
    with Agent("m", tools, base_url=endpoint.base_url, tools_dirs=folders) as agent:
        try:
            with closing(agent.stream(task.question)) as stream:
                for event in stream:
                    if task.specs and isinstance(event, events.StepDone):
                        break
        except ReactError as error:
            print(error, file=sys.stderr)
    result = agent.turns[-1]
    calls = [{"tool": call.tool, "args": call.args} for call in result.calls]
    seconds = time.perf_counter() - started
    return {
        "answer": result.answer,
        "calls": calls,
        "seconds": seconds,
        "unsourced": result.unsourced,
    }


def run_peer(name, task, endpoint, options):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        file.write("\n".join(path.read_text("utf-8") for path in task.files))
        file.flush()
        specs = task.specs or [ToolSpec(**spec) for spec in tools_of(task)]
        job = {
            "url": endpoint.base_url,
            "key": endpoint.key,
            "question": task.question,
            "tools": [spec.definition for spec in specs],
        }
        job |= {
            "tools_file": task.files and file.name,
            "max_steps": 1 if task.specs else PEER_STEPS,
        }
        job["sampling"] = {"temperature": 0, "max_tokens": 128 if task.specs else 400}
        command = rivals.command(options.environments, name, job)
        env = os.environ | {"PYTHONPATH": str(rivals.HERE.parent)}
        try:
            done = subprocess.run(
                command, env=env, capture_output=True, text=True, timeout=SECONDS_A_TASK
            )
        except subprocess.TimeoutExpired:
            return {"answer": "", "calls": [], "seconds": SECONDS_A_TASK}
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def score(name, suite, endpoint, options):
    tasks = suites.load(suite, options.data)[:: options.every][: options.first]
    run = run_peer if name in rivals.PACKAGES else run_react
    right = seconds = alarms = 0
    for task in tasks:
        outcome = run(name, task, endpoint, options)
        is_right = task.is_right(outcome["answer"], outcome["calls"])
        right, seconds = right + is_right, seconds + outcome["seconds"]
        alarms += is_right and bool(outcome.get("unsourced"))
        print(
            "right" if is_right else "WRONG",
            task.question[:150],
            outcome,
            file=sys.stderr,
            flush=True,
        )
    return [suite, name, f"{right}/{len(tasks)}", f"{seconds / len(tasks):.1f}", alarms]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="+", help="tuning, held-out, fresh, gsm8k, hotpotqa or bfcl-CATEGORY"
    )
    parser.add_argument("--agents", nargs="+", default=["react", "smolagents", "langchain"])
    parser.add_argument("--data", type=Path, help="the folder of the public sets")
    parser.add_argument("--first", type=int, help="tasks from each suite")
    parser.add_argument("--every", type=int, default=1, help="take every Nth task")
    parser.add_argument("--model", default="", help="a GGUF file, in place of the embedded model")
    parser.add_argument(
        "--environments", type=Path, default=Path(tempfile.gettempdir(), "react-peers")
    )
    options = parser.parse_args()
    with closing(EmbeddedServer(options.model, Settings.resolve(context_window=8192))) as server:
        endpoint = drain(server.start())
        os.environ.update(REACT_API_KEY=endpoint.key, REACT_MAX_TOKENS="400")
        rows = []
        for name in options.agents:
            # So that no agent's time includes reading the fixed start of its prompt.
            warm_up = suites.own(suites.TUNING)[0]
            (run_peer if name in rivals.PACKAGES else run_react)(name, warm_up, endpoint, options)
            rows += [score(name, suite, endpoint, options) for suite in options.suites]
    rivals.print_table([["Suite", "Agent", "Right", "Seconds a task", "Right, but flagged"], *rows])


if __name__ == "__main__":
    main()
