"""A model server that answers at once. The question is its script: `run-ID TOOL STEPS WIDTH`."""

import json
import re
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARRIVALS = defaultdict(list)  # by run: when each request came, and its size in bytes
ARGUMENTS, ANSWERS = {}, {}  # by run, in place of the usual ones
PAGES = {}  # HTML, by path


def _message(body: bytes) -> dict:
    run, tool, steps, width = re.findall(rb"run-(\w+) (\w+) (\d+) (\d+)", body)[-1]
    arrivals = ARRIVALS[run.decode()]
    arrivals.append((time.perf_counter(), len(body)))
    step, native = len(arrivals), b'"tools"' in body
    given = ARGUMENTS.get(run.decode())
    wanted = [(tool.decode(), given or {"n": step * 100 + n}) for n in range(int(width))]
    if step > int(steps):
        if b"final_answer" not in body:
            return {"content": ANSWERS.get(run.decode(), "finished")}
        wanted = [("final_answer", {"answer": "finished"})]
    if not native:
        return {
            "content": "\n".join(f"Action: {n}\nAction Input: {json.dumps(a)}" for n, a in wanted)
        }
    functions = [{"name": name, "arguments": json.dumps(args)} for name, args in wanted]
    calls = [
        {"index": i, "id": f"c{step}x{i}", "type": "function", "function": f}
        for i, f in enumerate(functions)
    ]
    return {"content": None, "tool_calls": calls}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = {"role": "assistant"} | _message(body)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        usage = {
            "prompt_tokens": len(body) // 4,
            "completion_tokens": 9,
            "total_tokens": len(body) // 4 + 9,
        }
        common = {"id": "x", "created": 1, "model": "m", "object": "chat.completion"}
        if re.search(rb'"stream": ?true', body):
            said = message["content"] or ""
            pieces = [{"content": said[at : at + 16]} for at in range(0, len(said), 16)]
            deltas = pieces if len(said) > 100 else [message]
            chunks = [
                *({"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas),
                {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
            ]
            events = [json.dumps(common | {"object": "chat.completion.chunk"} | c) for c in chunks]
            kind, text = "text/event-stream", "".join(f"data: {e}\n\n" for e in [*events, "[DONE]"])
        else:
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            kind, text = (
                "application/json",
                json.dumps(common | {"choices": choices, "usage": usage}),
            )
        self._send(kind, text)

    def do_GET(self):
        if self.path in PAGES:
            self._send("text/html", PAGES[self.path])
        else:
            self.send_error(404)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def serve() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
