"""A ReAct agent for the command line and for Python. Names load on first use, to start fast."""

from importlib import import_module

__version__ = "0.1.0"
__all__ = [
    "Agent",
    "Decision",
    "Model",
    "Prompt",
    "ReactError",
    "Reply",
    "Request",
    "Result",
    "ToolCall",
    "ToolError",
    "tool",
]

TYPE_CHECKING = False  # importing `typing` for it would slow every tool worker's start
if TYPE_CHECKING:
    from react_cli.agent import Agent
    from react_cli.engine.seams import Model
    from react_cli.errors import ReactError, ToolError
    from react_cli.messages import Decision, Prompt, Reply, Request, Result, ToolCall
    from react_cli.tools.tool import tool

_HOMES = {
    "Agent": "agent",
    "Decision": "messages",
    "Model": "engine.seams",
    "Prompt": "messages",
    "Reply": "messages",
    "ReactError": "errors",
    "Request": "messages",
    "Result": "messages",
    "ToolCall": "messages",
    "ToolError": "errors",
    "tool": "tools.tool",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
