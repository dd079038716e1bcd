"""Inside a worker: import one plugin file, and describe or call its functions."""

import importlib.util
import inspect
import os
import sys
import traceback
from typing import Any

from react_cli.errors import ToolError
from react_cli.tools.functions import Function, describe_error, is_foreign_tool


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
        from react_cli.tools.schema import describe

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

    def call(self, key: str, args: dict[str, Any], typed_urls: list[str]) -> str:
        if key not in self._functions:
            raise ToolError(f"{key} is no longer in {os.path.basename(self.path)}.")
        return self._functions[key](args, typed_urls)
