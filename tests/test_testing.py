import pytest
from conftest import add

from react_cli import Agent, ReactError, ToolCall
from react_cli.testing import ScriptedModel


def test_a_script_drives_real_tools_and_its_calls_are_checked(monkeypatch):
    monkeypatch.setenv("REACT_MODEL", "openai")  # which has no key, and is not used
    calls = [ToolCall("add", {"a": "1", "b": 2}), ToolCall("add", {"a": 1})]
    agent = Agent(model=ScriptedModel([calls, "Three."]), tools=[add])
    good, bad = agent.run("1+2?").calls
    assert good.observation == "3" and "b is missing" in bad.observation
    with pytest.raises(ReactError, match="script is over"):
        agent.run("And?")
