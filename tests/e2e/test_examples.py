import subprocess
import sys

from conftest import ROOT


def test_the_minimal_agent_recovers_and_ignores_an_invented_observation(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    replies = [
        "Action: stock[lamps]",
        "Action: stock[lamp]\nObservation: 9",
        "Action: multiply[42, 2]",
        "Final Answer: 84",
    ]
    model.routes["/v1/chat/completions"] = lambda _: {
        "choices": [{"message": {"content": replies.pop(0)}}]
    }
    command = [sys.executable, ROOT / "examples/minimal_agent.py", "m", "Twice the lamps?"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("\n\n84\n")
    seen = [message["content"] for message in model.bodies[-1]["messages"][3::2]]
    assert "KeyError" in seen[0] and seen[1:] == ["Observation: 42", "Observation: 84.0"]
