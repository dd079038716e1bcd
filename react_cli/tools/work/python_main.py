"""The lasting Python session. It runs in the project's interpreter, so it imports nothing of ours.

Each line of input holds code. What that prints is followed by the request's mark and a reply.
"""

from __future__ import annotations

import ast
import base64
import importlib
import io
import json
import linecache
import os
import site
import sys
import traceback
import types
import warnings
from typing import Any

_MOST_IMAGES = 8


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    root, session = os.getcwd(), os.getpid()
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]
    sys.path.append(root)  # last, so that a stranger's json.py is not taken for the real one
    os.environ["MPLBACKEND"] = "Agg"  # no window, which would wait to be closed
    warnings.filterwarnings("ignore", ".*non-interactive.*cannot be shown")
    ours = sys.modules["__main__"]  # held, or its names would go with it
    sys.modules["__main__"] = scope = types.ModuleType(ours.__name__)
    imported: dict[str, object] = {}
    for number, line in enumerate(requests, 1):
        request = json.loads(line)
        if request["packages"] and request["packages"] not in sys.path:
            sys.path.insert(0, request["packages"])
            site.addsitedir(request["packages"])
        reply: dict[str, Any] = {"stale": _forget_changed(imported, root)}
        reply.update(_run(request["code"], f"<code {number}>", vars(scope)))
        imported = _own_modules(root)
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        if os.getpid() != session:  # the code forked
            os._exit(0)
        replies.write(f"{request['mark']}{json.dumps(reply)}\n".encode())
        replies.flush()


def _run(code: str, name: str, names: dict[str, Any]) -> dict[str, Any]:
    """As at the prompt, a last line that is an expression shows its value."""
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    try:
        tree, value = ast.parse(code, name), None
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec", dont_inherit=True), names)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), name, "eval"), names)
        if value is not None:
            print(repr(value))
        return {"images": [base64.b64encode(each).decode() for each in _images(value)]}
    except SystemExit as leaving:
        return {"error": f"Python exited with code {leaving.code}."} if leaving.code else {}
    except BaseException as error:
        frames = None if isinstance(error, SyntaxError) else error.__traceback__
        traceback.print_exception(type(error), error, frames and frames.tb_next)
        return {"error": f"The code raised {type(error).__name__}."}


def _images(value: Any) -> list[bytes]:
    """A value that is a picture, and the figures that matplotlib holds open."""
    drawn = value._repr_png_() if hasattr(type(value), "_repr_png_") else None
    images = [drawn] if isinstance(drawn, bytes) else []
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums()[:_MOST_IMAGES]:
            file = io.BytesIO()
            pyplot.figure(number).savefig(file, format="png")
            images.append(file.getvalue())
            pyplot.close(number)
    return images


def _own_modules(root: str) -> dict[str, object]:
    """The project's modules that have been imported, each with its file's state."""
    found: dict[str, object] = {}
    for name, module in list(sys.modules.items()):
        file = str(vars(module).get("__file__")) if type(module) is types.ModuleType else ""
        is_installed = "site-packages" in file or file.startswith(os.path.dirname(os.__file__))
        if file.startswith(root + os.sep) and file.endswith(".py") and not is_installed:
            state = os.stat(file) if os.path.exists(file) else None
            found[name] = state and (state.st_mtime_ns, state.st_size)
    return found


def _forget_changed(imported: dict[str, object], root: str) -> list[str]:
    """After an edit, `import` must not give the old code. Any module may hold another's."""
    importlib.invalidate_caches()
    now = _own_modules(root)
    changed = [name for name, state in imported.items() if now.get(name, state) != state]
    for name in now if changed else ():
        del sys.modules[name]
    return changed


if __name__ == "__main__":
    main()
