"""The program of a worker process: requests in and replies out, one JSON object a line."""

import io
import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.functions import failure_from
from react_cli.tools.plugins.plugin_file import PluginFile
from react_cli.tools.processes import kill_descendants, start_watchdog

Request = dict[str, Any]


def main() -> None:
    watchdog = start_watchdog()
    _Server().serve()
    kill_descendants(os.getpid(), spare=watchdog)


class _Server:
    def __init__(self) -> None:
        # Move the pipes aside, out of reach of a tool's print() and input().
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):  # a code page must not fail a tool's print()
            sys.stdout.reconfigure(errors="backslashreplace")
        self._sources: dict[str, Any] = {}
        self._loading, self._writing = threading.Lock(), threading.Lock()
        self._for_main: queue.Queue[Request | None] = queue.Queue()
        self._first_loaded = threading.Event()
        self._listening = True

    def serve(self) -> None:
        """As in a script, imports run on the main thread, and so do calls that share state."""
        threading.Thread(target=self._listen, daemon=True).start()
        while (request := self._for_main.get()) is not None:
            reply = self._handle(request)
            self._for_main.task_done()
            self._send(reply)

    def _listen(self) -> None:
        for line in self._requests:
            request = json.loads(line)
            request["deadline"] = time.monotonic() + request.get("timeout", 0)
            if request["do"] == "locate":
                self._send({"id": request["id"], "ok": True, "value": _line_in(request["path"])})
            elif request.get("mode", "parallel") != "parallel":
                self._for_main.put(request)
            elif request.get("spare_main") or self._for_main.unfinished_tasks:
                # It gets a thread of its own, but its file is still imported on the main one.
                if not (self._first_loaded.is_set() or self._for_main.unfinished_tasks):
                    self._for_main.put(request | {"do": "load", "id": None})
                threading.Thread(target=self._handle_aside, args=(request,), daemon=True).start()
            else:
                self._for_main.put(request)
        self._listening = False
        self._for_main.put(None)

    def _handle_aside(self, request: Request) -> None:
        self._first_loaded.wait()
        self._send(self._handle(request))

    def _handle(self, request: Request) -> Request:
        def wanted() -> bool:
            return self._listening and time.monotonic() < request["deadline"]

        try:
            source, value = self._load(request["source"]), None
            if request["do"] == "describe":
                value = source.describe()
            elif request["do"] == "call":
                value = source.call(request, wanted)
        except BaseException as error:
            failure = error if isinstance(error, ToolError) else failure_from(error)
            trace = getattr(failure, "traceback", "")
            return {"id": request["id"], "ok": False, "value": str(failure), "traceback": trace}
        return {"id": request["id"], "ok": True, "value": value}

    def _load(self, source: Request) -> Any:
        with self._loading:
            try:
                if (name := source["name"]) not in self._sources:
                    if source["server"] is None:
                        self._sources[name] = PluginFile(name, source["pins"])
                    else:
                        from react_cli.tools.mcp.client import McpServer

                        self._sources[name] = McpServer(source["server"])
                return self._sources[name]
            finally:
                self._first_loaded.set()

    def _send(self, reply: Request) -> None:
        line = json.dumps(reply, default=str).encode() + b"\n"
        with self._writing:
            with suppress(OSError, ValueError):  # a tool may have closed it
                sys.stdout.flush()
            self._replies.write(line)
            self._replies.flush()


def _line_in(path: object) -> int | None:
    """The line of a file at which the main thread is held up."""
    frame: Any = sys._current_frames()[threading.main_thread().ident or 0]
    while frame and frame.f_code.co_filename != path:
        frame = frame.f_back
    return frame.f_lineno if frame else None
