"""Servers on loopback: one that plays a model, and one that plays any web service."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: dict


@dataclass
class Http:
    """A plain response."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Sse:
    """A stream. A dict is a chunk, a string a raw line, and a number a pause in seconds."""

    items: list
    dropped: bool = False


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def say(text, size=12, finish="stop", usage=None):
    pieces = [delta(content=text[at : at + size]) for at in range(0, len(text), size)]
    counted = [{"choices": [], "usage": usage}] if usage else []
    return Sse([*pieces, delta(finish), *counted, "data: [DONE]"])


def calls(*pairs, thought=None):
    chunks = [delta(content=thought)]
    for index, (name, args) in enumerate(pairs):
        text = args if isinstance(args, str) else json.dumps(args)
        opening = {"index": index, "id": f"call_{time.monotonic_ns()}", "function": {"name": name}}
        chunks.append(delta(tool_calls=[opening]))
        for half in (text[:4], text[4:]):
            chunks.append(delta(tool_calls=[{"index": index, "function": {"arguments": half}}]))
    return Sse([*chunks, delta("tool_calls"), "data: [DONE]"])


def call(name, thought=None, /, **args):
    return calls((name, args), thought=thought)


def error(status, message, headers=None, **fields):
    return Http(
        status,
        {"error": {"message": message, "type": "invalid_request_error", **fields}},
        headers or {},
    )


class Server:
    """`respond` gets each request. `routes` answer first, by path."""

    def __init__(self):
        self.requests, self.routes = [], {}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                url = urlsplit(self.path)
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(
                    url.path, dict(parse_qsl(url.query)), headers, json.loads(raw or "{}")
                )
                try:
                    _write(self, outer._answer(request))
                except OSError:
                    self.close_connection = True

            do_POST = do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.handle_error = lambda *_: None
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def _answer(self, request):
        if request.path not in self.routes:
            return self.respond(request)
        self.requests.append(request)
        route = self.routes[request.path]
        response = route(request) if callable(route) else route
        return response if isinstance(response, Http | Sse) else Http(200, response)

    def respond(self, request):
        return Http(404)

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class ModelServer(Server):
    """Plays a script. Like the real services, it refuses a history whose calls lack results."""

    def __init__(self):
        super().__init__()
        self.url, self.script, self.rule = f"{self.origin}/v1", [], lambda body: None

    def play(self, *script):
        self.script += script

    @property
    def bodies(self):
        return [request.body for request in self.requests if request.body]

    def respond(self, request):
        if not request.path.endswith("/chat/completions"):
            return Http(404)
        self.requests.append(request)
        response = _refuse_bad_history(request.body["messages"]) or self.rule(request.body)
        response = response or (self.script.pop(0) if self.script else error(400, "script over"))
        return say(response) if isinstance(response, str) else response


def _refuse_bad_history(messages):
    waiting, previous = [], None
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return error(400, "a tool message answers no call")
            waiting.remove(message["tool_call_id"])
        elif waiting or (message["role"] == "user" and previous in ("tool", "user")):
            return error(
                400, "tool calls did not have response messages, or roles are out of order"
            )
        for each in message.get("tool_calls", ()):
            json.loads(each["function"]["arguments"])
            waiting.append(each["id"])
        previous = message["role"]
    return error(400, "tool calls did not have response messages") if waiting else None


def _write(handler, response):
    if isinstance(response, Http):
        body = response.body
        is_json = isinstance(body, dict | list)
        data = (
            json.dumps(body).encode()
            if is_json
            else body
            if isinstance(body, bytes)
            else body.encode()
        )
        usual = {
            "Content-Type": "application/json" if is_json else "text/plain",
            "Content-Length": len(data),
        }
        handler.send_response(response.status)
        for name, value in (usual | response.headers).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(b"" if handler.command == "HEAD" else data)
        handler.close_connection = (
            "Content-Length" in response.headers and handler.command != "HEAD"
        )
        return
    handler.send_response(200)
    handler.send_header("Content-Type", "text/event-stream")
    handler.send_header("Transfer-Encoding", "chunked")
    handler.end_headers()
    for item in response.items:
        if isinstance(item, int | float):
            time.sleep(item)
            continue
        data = (item if isinstance(item, str) else f"data: {json.dumps(item)}").encode() + b"\n\n"
        handler.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
    handler.close_connection = response.dropped
    handler.wfile.write(b"" if response.dropped else b"0\r\n\r\n")
