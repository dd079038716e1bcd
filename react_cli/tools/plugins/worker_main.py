"""The program of a worker process: requests in and replies out, one JSON object a line."""

import importlib.util
import inspect
import json
import os
import queue
import sys
import threading
import time
import traceback
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.functions import Function, describe_error, is_foreign_tool
from react_cli.tools.processes import kill_descendants, kill_tree, start_watchdog

Request = dict[str, Any]


def main() -> None:
    watchdog = start_watchdog()
    _Server().serve()
    kill_descendants(os.getpid(), spare=watchdog)


class PluginFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self._enter_folder(os.path.dirname(path))
        name = "react_plugin_" + os.path.splitext(os.path.basename(path))[0].replace(".", "_")
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            with open(path, "rb") as source:
                exec(compile(source.read(), path, "exec", dont_inherit=True), vars(module))
            self._functions = {
                key: Function(thing)
                for key, thing in list(vars(module).items())
                if not key.startswith("_") and self._is_tool(thing, name)
            }
        except BaseException as error:
            raise ToolError(self._locate(error)) from error

    @staticmethod
    def _enter_folder(folder: str) -> None:
        # Last on the path, so that a plugin named email.py hides nothing.
        if folder not in sys.path:
            sys.path.append(folder)
        sys.dont_write_bytecode = True  # its stamps are too coarse for a helper edited twice

    @staticmethod
    def _is_tool(thing: object, module: str) -> bool:
        if is_foreign_tool(thing):
            return True
        is_function = callable(thing) and inspect.isfunction(inspect.unwrap(thing))
        return is_function and thing.__module__ == module

    def _locate(self, error: BaseException) -> str:
        if isinstance(error, SyntaxError) and error.filename == self.path:
            return f"line {error.lineno}: SyntaxError: {error.msg}"
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.path]
        return (f"line {lines[-1]}: " if lines else "") + describe_error(error)

    def describe(self) -> dict[str, Any]:
        from react_cli.tools.schema import describe  # a worker that only calls starts sooner

        tools, problems = {}, []
        for key, function in self._functions.items():
            try:
                tools[key] = vars(describe(function))
            except Exception as error:
                code = getattr(function.target, "__code__", None)
                line = f"line {code.co_firstlineno}: " if code else ""
                reason = error if isinstance(error, ToolError) else describe_error(error)
                problems.append(f"{line}{key}: {reason}")
        return {"tools": tools, "problems": problems}

    def call(self, key: str, args: dict[str, Any], typed: list[str]) -> str:
        if key not in self._functions:
            raise ToolError(f"{key} is no longer in {os.path.basename(self.path)}.")
        return self._functions[key](args, typed)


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
                value = source.call(request["key"], request["args"], request["typed"])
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
                        from react_cli.tools.mcp.client import McpServer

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
