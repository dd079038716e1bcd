"""Inside a worker: import one plugin file, and describe or call its functions."""

import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType
from typing import Any

from react_cli.config import project
from react_cli.errors import ToolError
from react_cli.tools.functions import (
    Function,
    ToolFailure,
    describe_error,
    failure_from,
    is_foreign_tool,
    submit,
    wait_here,
)

Pins = dict[str, str]  # the digest that each file must have, by its path


def _check(path: str, pins: Pins | None) -> None:
    if pins is not None and pins.get(os.path.realpath(path)) != project.digest(Path(path)):
        raise ToolError(f"{path} has changed since it was trusted, so it was not run.")


class _Loader(SourceFileLoader):
    """It never reads a .pyc, which trust does not cover."""

    def __init__(self, pins: Pins | None, name: str, path: str) -> None:
        super().__init__(name, path)
        self._pins = pins

    def get_code(self, fullname: str) -> CodeType:
        data = self.get_data(self.path)
        _check(self.path, self._pins)
        return compile(data, self.path, "exec", dont_inherit=True)


def _enter_folder(folder: str, pins: Pins | None) -> None:
    """Let its helpers be imported, each only as it was trusted, however late the import."""

    def finder(path: str) -> FileFinder:
        if not (os.path.abspath(path) + os.sep).startswith(folder + os.sep):
            raise ImportError
        loaders: Any = (binary, EXTENSION_SUFFIXES), (partial(_Loader, pins), SOURCE_SUFFIXES)
        return FileFinder(os.path.abspath(path), *loaders)

    def binary(name: str, path: str) -> ExtensionFileLoader:
        _check(path, pins)
        return ExtensionFileLoader(name, path)

    if folder not in sys.path:
        sys.path.append(folder)  # last, so that a plugin named email.py hides nothing
    if pins is not None:
        sys.path_hooks.insert(0, finder)
        sys.path_importer_cache.pop(folder, None)
    sys.dont_write_bytecode = True  # its stamps are too coarse for a helper edited twice


class PluginFile:
    def __init__(self, path: str, pins: Pins | None = None) -> None:
        self.path = path
        _enter_folder(os.path.dirname(path), pins)
        name = "react_plugin_" + os.path.splitext(os.path.basename(path))[0].replace(".", "_")
        spec = importlib.util.spec_from_file_location(name, path, loader=_Loader(pins, name, path))
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            found = {
                key: Function(thing, key)
                for key, thing in list(vars(module).items())
                if not key.startswith("_") and _may_be_a_tool(thing)
            }
        except ToolError:
            raise
        except BaseException as error:
            raise ToolFailure(self._locate(error), failure_from(error).traceback) from error
        self._functions = {
            key: each
            for key, each in found.items()
            if each.foreign or each.documented.__module__ == name
        }

    def _locate(self, error: BaseException) -> str:
        if isinstance(error, SyntaxError) and error.filename == self.path:
            return f"line {error.lineno}: SyntaxError: {error.msg}"
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.path]
        return (f"line {lines[-1]}: " if lines else "") + describe_error(error)

    def describe(self) -> dict[str, Any]:
        # A worker that only calls starts sooner without these.
        from react_cli.tools.schema import describe, free_name
        from react_cli.tools.sharing import modes

        tools, problems = {}, []
        names: dict[str, str] = {}  # as offered, by each function's own
        for key, function in self._functions.items():
            try:
                spec = describe(function)
                # Names in another alphabet may all come to the same row of underscores.
                name = names.setdefault(function.name, free_name(spec.name, names.values()))
                tools[key] = vars(replace(spec, name=name))
            except Exception as error:
                code = getattr(function.target, "__code__", None)
                line = f"line {code.co_firstlineno}: " if code else ""
                reason = error if isinstance(error, ToolError) else describe_error(error)
                problems.append(f"{line}{key}: {reason}")
        by_key = dict(zip(self._functions, modes(list(self._functions.values())), strict=True))
        return {"tools": tools, "modes": by_key, "problems": problems}

    def call(self, request: dict[str, Any], wanted: Callable[[], bool]) -> dict[str, Any]:
        if (key := request["key"]) not in self._functions:
            raise ToolError(f"{key} is no longer in {os.path.basename(self.path)}.")
        wait = wait_here if request["mode"] == "home" else lambda each: submit(each).result()
        return {"text": self._functions[key](request["args"], request["typed"], wanted, wait)}


def _may_be_a_tool(thing: object) -> bool:
    return is_foreign_tool(thing) or (callable(thing) and inspect.isfunction(inspect.unwrap(thing)))
