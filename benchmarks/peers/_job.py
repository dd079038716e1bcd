"""What each peer's script shares: its job, the job's tools, and its report."""

import json
import runpy
import sys
import time
from urllib.request import urlopen

JOB = json.loads(sys.argv[1])
CALLS = []
_FUNCTIONS = runpy.run_path(JOB["tools_file"]) if JOB.get("tools_file") else {}


def implementation(name):
    def run(**args):
        CALLS.append({"tool": name, "args": args})
        try:
            if url := JOB.get("tools_url"):
                return json.load(urlopen(url, json.dumps(CALLS[-1]).encode()))
            return str(_FUNCTIONS[name](**args))
        except Exception as error:
            return f"Error: {error!r}"

    return run


def report(answer_it):
    started = time.perf_counter()
    try:
        answer = str(answer_it())
    except Exception as error:
        answer = f"failed: {type(error).__name__}"
    print(json.dumps({"answer": answer, "calls": CALLS, "seconds": time.perf_counter() - started}))
