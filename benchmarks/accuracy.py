"""Right and wrong answers of each agent, on the same small model and server.

Each outcome is added to the results file as it comes, so a run that is stopped goes on from there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack, chdir, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import rivals
import suites

from react_cli import Agent, ToolCall, events
from react_cli.config.settings import Settings
from react_cli.engine.seams import drain
from react_cli.models.embedded.server import EmbeddedServer
from react_cli.tools.running import Tool

PEER_SECONDS = 300
PEER_STEPS = 5
PEER_BUILTINS = "calculator", "query_data", "read_file", "search_documents"
VERDICTS = "Right", "Not found", "Wrong, but flagged", "Confidently wrong"


@contextmanager
def serving(respond):
    """A loopback server that answers each request's body with `respond`'s JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = respond(self.rfile.read(int(self.headers.get("content-length", 0))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def agent_for(task, url, with_tools=True):
    """With default settings, and no one to approve a call."""
    folders = [Path("../tools.d").resolve()]
    tools = None if with_tools else []
    if task.specs:
        with agent_for(suites.Task("", bool), url) as usual:
            drain(usual.get_ready())
            tools = [spec.name for spec in usual.toolbox.specs]
        own = {spec.name: Tool(spec, lambda *_: "Done.") for spec in task.specs}
        tools = [*(name for name in tools if name not in own), *own.values()]
    return Agent("m", tools, base_url=url, tools_dirs=folders)


def _ran(step):
    """Whether a step was more than a request for approval, which is always refused here."""
    return not any(call.confirm for call in step.calls)


def run_react(name, task, options):
    with agent_for(task, options.base_url, with_tools=name == "react") as agent:
        for question in (*task.before, task.question):
            with closing(agent.stream(question)) as stream:
                for event in stream:
                    if task.specs and isinstance(event, events.StepDone) and _ran(event.step):
                        break
    result = agent.turns[-1]
    return {
        "answer": result.answer,
        "calls": [{"tool": call.tool, "args": call.args} for call in result.calls],
        "unsourced": result.unsourced,
        "requests": len(result.usage.requests),
        "steps": [
            [step.thought, step.rejected, *(f"{c} → {c.observation[:300]}" for c in step.calls)]
            for step in result.steps
        ],
    }


def run_peer(name, task, options):
    """A peer gets our own tools over loopback, less the built-ins that could only distract it."""
    with agent_for(task, options.base_url) as agent:
        drain(agent.get_ready())
        specs = [s for s in agent.toolbox.specs if not s.builtin or s.name in PEER_BUILTINS]

        def run(body):
            return agent.toolbox.run(ToolCall(**json.loads(body)), []).observation

        files = ", ".join(sorted(file for file in task.files if not file.endswith(".py")))
        question = " ".join([*task.before, task.question])
        with serving(run) as tools_url:
            job = {
                "url": options.base_url,
                "key": os.environ.get("REACT_API_KEY", "none"),
                "question": f"(My files: {files}.)\n{question}" if files else question,
                "tools": [spec.definition for spec in specs],
                "tools_url": tools_url,
                "max_steps": 1 if task.specs else PEER_STEPS,
                "sampling": {
                    "temperature": 0,
                    "max_tokens": 400,
                    "extra_body": {"chat_template_kwargs": {"enable_thinking": False}},
                },
            }
            command = rivals.command(options.environments, name, job)
            try:
                done = subprocess.run(command, capture_output=True, timeout=PEER_SECONDS)
            except subprocess.TimeoutExpired:
                return {"answer": "", "calls": [], "timed_out": True}
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


def attempt(name, task, options):
    with tempfile.TemporaryDirectory() as top:
        Path(top, "work").mkdir()
        Path(top, "tools.d").mkdir()  # out of a search's reach: its source holds the answers
        for file, text in task.files.items():
            path = Path(top, file if file.startswith("tools.d/") else f"work/{file}")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        with chdir(Path(top, "work")):
            outcome = (run_peer if name in rivals.PACKAGES else run_react)(name, task, options)
    own = {spec.name for spec in task.specs}
    calls = [call for call in outcome["calls"] if not own or call["tool"] in own]
    is_right = task.is_right(outcome["answer"], calls)
    admits = not calls if own else suites.admits(outcome["answer"])
    verdict = [is_right, admits, bool(outcome.get("unsourced")), True].index(True)
    return {"verdict": VERDICTS[verdict], "kind": task.kind, "question": task.question} | outcome


def run_all(options):
    """A task from each set in turn, so that every set has some if time runs out."""
    sets = {name: suites.load(name, options.data, options.blind) for name in options.suites}
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text("utf-8").splitlines()]
    done = {(row["suite"], row["agent"], row["number"]) for row in rows}
    for number in range(options.first):
        for suite, name in ((s, a) for s in sets for a in options.agents if number < len(sets[s])):
            if (suite, name, number) not in done:
                row = {"suite": suite, "agent": name, "number": number}
                rows.append(row | attempt(name, sets[suite][number], options))
                with options.results.open("a", encoding="utf-8") as file:
                    print(json.dumps(rows[-1]), file=file)
                print(suite, name, number, rows[-1]["verdict"], file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    public = "xquad, hotpotqa, wikitablequestions, gsm8k or bfcl-CATEGORY"
    parser.add_argument("suites", nargs="+", help=f"everyday, chains, {public}")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--blind", action="store_true", help="run the part that is set aside")
    peers = "react, no-tools, smolagents or langchain"
    parser.add_argument("--agents", nargs="+", default=["react"], help=peers)
    parser.add_argument("--data", type=Path, help="the folder of the public sets")
    parser.add_argument("--first", type=int, default=100, help="tasks from each set")
    parser.add_argument("--base-url", help="a llama.cpp server, in place of the embedded model")
    environments = Path(tempfile.gettempdir(), "react-peers")
    parser.add_argument("--environments", type=Path, default=environments)
    options = parser.parse_args()
    with ExitStack() as stack:
        os.environ["REACT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["REACT_TIMEOUT"] = "900"
        empty_web = stack.enter_context(serving(lambda _: {}))
        for service in ("REACT_WIKIPEDIA", "REACT_GEOCODING", "REACT_WEATHER", "SEARXNG"):
            os.environ[f"{service}_URL"] = empty_web
        for key in ("TAVILY_API_KEY", "BRAVE_API_KEY"):
            os.environ.pop(key, None)
        if not options.base_url:
            server = stack.enter_context(closing(EmbeddedServer("", Settings.resolve())))
            endpoint = drain(server.start())
            options.base_url, os.environ["REACT_API_KEY"] = endpoint.base_url, endpoint.key
        rows = run_all(options)
    counts = defaultdict(Counter)
    for row in rows:
        counts[row["suite"], row["agent"]][row["verdict"]] += 1
    table = [[*key, each.total(), *(each[v] for v in VERDICTS)] for key, each in counts.items()]
    rivals.print_table([["Set", "Agent", "Tasks", *VERDICTS], *table])


if __name__ == "__main__":
    main()
