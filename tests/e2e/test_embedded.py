"""The embedded model. Tests marked `model` run the real one: `pytest -m model -n 0`."""

import hashlib
import re

import pytest
from conftest import ROOT, ask, react
from servers import Http

WEIGHTS = b"not really a model" * 1000


@pytest.fixture
def hub(web, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_ENDPOINT", web.origin)
    return web


def serve(hub, size=None):
    def file(request):
        facts = {
            "ETag": hashlib.sha256(WEIGHTS).hexdigest(),
            "X-Repo-Commit": "0" * 40,
            "X-Linked-Size": size or len(WEIGHTS),
        }
        start = int(re.sub(r"\D", "", request.headers.get("range", "0")))
        return Http(206 if start else 200, WEIGHTS[start:], facts)

    hub.routes["/Qwen/Qwen3-4B-GGUF/resolve/main/Qwen3-4B-Q4_K_M.gguf"] = file


def test_a_download_goes_on_where_it_stopped_and_then_needs_no_network(hub, tmp_path):
    folder = tmp_path / "hub/assets/react-cli/Qwen--Qwen3-4B-GGUF"
    folder.mkdir(parents=True)
    (folder / f"{hashlib.sha256(WEIGHTS).hexdigest()}.part").write_bytes(WEIGHTS[:5000])
    serve(hub)
    first = react("ask", "hi", code=1).stderr
    assert "Setting up Qwen/Qwen3-4B-GGUF" in first and "could not load" in first
    assert hub.requests[-1].headers["range"] == "bytes=5000-"
    assert (folder / "Qwen3-4B-Q4_K_M.gguf").read_bytes() == WEIGHTS
    hub.requests.clear()
    react("ask", "hi", code=1)
    assert hub.requests == []


def test_disk_space_is_checked_first(hub):
    serve(hub, size=10**15)
    assert "GB free" in ask("hi", code=1)["error"]


def test_models_that_cannot_be_had(hub):
    assert "Qwen3-4B-GGUF or HuggingFaceTB/SmolLM2" in ask("hi", code=1)["error"]
    assert "no model file" in ask("-m", "local:./absent.gguf", "hi", code=1)["error"]


@pytest.mark.model
def test_the_readmes_question(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = ask("-m", "local", "What is 234 multiplied by 17, then divided by 3?")
    assert "1326" in result["answer"].replace(",", "")
    assert result["steps"][0]["calls"][0]["tool"] == "calculator"


@pytest.mark.model
def test_weather_wikipedia_and_a_greeting(web, agent, monkeypatch):
    for service in ("GEOCODING", "WEATHER", "WIKIPEDIA"):
        monkeypatch.setenv(f"REACT_{service}_URL", f"{web.origin}/{service}")
    web.routes["/GEOCODING"] = lambda request: {"results": [{"name": request.query["name"]}]}
    web.routes["/WEATHER"] = {
        "current": {"temperature_2m": 31.2, "relative_humidity_2m": 70, "weather_code": 2}
    }
    extract = "Tokyo is the capital of Japan. In 2023 its 23 wards and suburbs had a population of 14,094,033."
    web.routes["/WIKIPEDIA"] = {"query": {"pages": [{"title": "Tokyo", "extract": extract}]}}
    talk = agent("local", tools=None)
    for question, figures in {
        "What's the weather in Chennai?": ["31.2"],
        "What's the weather in Nairobi? Also, what's 145 * 37?": ["31.2", "5365"],
        "What is the population of Tokyo divided by 3?": ["4698011"],
        "Hello!": [],
    }.items():
        talk.new_conversation()
        result = talk.run(question)
        assert all(figure in result.answer.replace(",", "") for figure in figures), result
        assert bool(result.calls) == bool(figures) and not result.unsourced


@pytest.mark.model
def test_a_tool_after_small_talk_then_a_word_problem_and_a_typed_answer(agent):
    def stock_level(item: str) -> int:
        """How many of an item are in stock."""
        return {"kettle": 17, "lamp": 42}[item.lower().removesuffix("s")]

    talk = agent("local", tools=[stock_level, "calculator"])
    assert not talk.run("Hi, what can you do?").calls
    assert talk.run("How many lamps are in stock?").answer == "42"
    talk.new_conversation()
    story = (
        "I bought 37 chairs at $149 each and 19 tables at $389 each. How much did I spend in total?"
    )
    assert "12904" in talk.run(story).answer.replace(",", "")
    talk.new_conversation()
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    assert talk.run("How many kettles are in stock?", schema).value["count"] == 17
