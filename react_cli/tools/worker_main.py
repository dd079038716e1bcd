"""The program of a worker process: requests in and replies out, one JSON object a line."""

import json
import os
import queue
import sys
import threading
import time
from typing import Any

from react_cli.errors import ToolError
from react_cli.processes import kill_descendants, kill_tree, start_watchdog
from react_cli.tools.functions import describe_error
from react_cli.tools.plugin_file import PluginFile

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
        self._sources: dict[str, Any] = {}
        self._loading, self._writing = threading.Lock(), threading.Lock()
        self._main_is_free = threading.Lock()
        self._for_main: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._first_loaded = threading.Event()

    def serve(self) -> None:
        """Imports and lone calls run on the main thread, as a module-level SQLite handle needs."""
        threading.Thread(target=self._listen, daemon=True).start()
        while (request := self._for_main.get()) is not None:
            reply = self._handle(request)
            self._main_is_free.release()
            self._send(reply)

    def _listen(self) -> None:
        for line in self._requests:
            request = json.loads(line)
            if request["do"] == "locate":
                self._send({"id": request["id"], "ok": True, "value": _line_in(request["source"])})
            elif self._main_is_free.acquire(blocking=False):
                self._for_main.put(request)
            else:
                threading.Thread(target=self._handle_aside, args=(request,), daemon=True).start()
        self._for_main.put(None)
        if sys.platform == "win32":  # there is no watchdog
            time.sleep(0.3)
            kill_tree(os.getpid())

    def _handle_aside(self, request: Request) -> None:
        self._first_loaded.wait()
        self._send(self._handle(request))

    def _handle(self, request: Request) -> Request:
        try:
            source = self._load(request["source"])
            if request["do"] == "describe":
                value = source.describe()
            else:
                value = source.call(request["key"], request["args"], request["typed_urls"])
        except Exception as error:
            reason = str(error) if isinstance(error, ToolError) else describe_error(error)
            return {"id": request["id"], "ok": False, "value": reason}
        return {"id": request["id"], "ok": True, "value": value}

    def _load(self, source: Any) -> Any:
        with self._loading:
            try:
                if (name := str(source)) not in self._sources:
                    if isinstance(source, str):
                        self._sources[name] = PluginFile(source)
                    else:
                        from react_cli.tools.mcp_server import McpServer

                        self._sources[name] = McpServer(source)
                return self._sources[name]
            finally:
                self._first_loaded.set()

    def _send(self, reply: Request) -> None:
        line = json.dumps(reply, default=str).encode() + b"\n"
        with self._writing:
            sys.stdout.flush()
            self._replies.write(line)
            self._replies.flush()


def _line_in(path: object) -> int | None:
    """The line of a file at which the main thread is held up."""
    frame: Any = sys._current_frames()[threading.main_thread().ident or 0]
    while frame and frame.f_code.co_filename != path:
        frame = frame.f_back
    return frame.f_lineno if frame else None
