"""The embedded model. Tests marked `model` run the real one: `pytest -m model -n 0`."""

import hashlib
import json
import os
import re
import sys

import gguf
import numpy as np
import pytest
from conftest import ROOT, ask, react
from safetensors.numpy import save
from servers import Http

from react_cli import ReactError

WEIGHTS = b"not really a model" * 1000
QWEN = "/Qwen/Qwen3-4B-GGUF/resolve/main/Qwen3-4B-Q4_K_M.gguf"


@pytest.fixture
def hub(web, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_ENDPOINT", web.origin)
    return web


def serve(hub, path=QWEN, content=WEIGHTS, size=None):
    def file(request):
        facts = {
            "ETag": hashlib.sha256(content).hexdigest(),
            "X-Repo-Commit": "0" * 40,
            "X-Linked-Size": size or len(content),
        }
        start = int(re.sub(r"\D", "", request.headers.get("range", "0")))
        return Http(206 if start else 200, content[start:], facts)

    hub.routes[path] = file


def stored(tmp_path, repo, name):
    folder = tmp_path / "hub/assets/react-cli" / repo.replace("/", "--")
    folder.mkdir(parents=True)
    (folder / name).write_bytes(WEIGHTS)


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


def test_a_checkpoint_is_converted_a_shard_at_a_time_and_goes_on_after_a_failure(hub, tmp_path):
    sizes = "max_position_embeddings hidden_size intermediate_size vocab_size"
    ones = "num_hidden_layers num_attention_heads num_key_value_heads bos_token_id eos_token_id"
    config = dict.fromkeys(sizes.split(), 32) | dict.fromkeys(ones.split(), 1)
    config |= {"model_type": "smollm3", "rope_theta": 1e4, "rms_norm_eps": 1e-6}
    added = [{"id": 2, "content": "<end>", "special": True}]
    tokenizer = {
        "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]},
        "added_tokens": added,
    }
    weights = np.linspace(-1, 1, 1024, dtype=np.float32).reshape(32, 32)
    first, second = (f"model-0000{n}-of-00002.safetensors" for n in (1, 2))
    repo = "/HuggingFaceTB/SmolLM3-3B/resolve/main/"
    for name, content in {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "chat_template.jinja": b"{{ messages }}",
        first: save({"model.embed_tokens.weight": weights}),
        second: save({"model.layers.0.mlp.up_proj.weight": weights}),
    }.items():
        serve(hub, repo + name, content)
    whole = hub.routes[repo + second]
    hub.routes[repo + second] = lambda r: Http(200, whole(r).body[::-1], whole(r).headers)
    assert "damaged" in ask("hi", code=1)["error"]
    folder = tmp_path / "hub/assets/react-cli/HuggingFaceTB--SmolLM3-3B"
    assert not list(folder.glob("*.part"))
    hub.routes[repo + second] = whole
    hub.requests.clear()
    assert "could not load" in ask("hi", code=1)["error"]  # it has only two tensors
    assert [request.path for request in hub.requests].count(repo + first) == 1  # only its size
    made = gguf.GGUFReader(folder / "SmolLM3-3B-Q4_0.gguf")
    assert made.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "<end>"]
    assert [tensor.name for tensor in made.tensors] == ["token_embd.weight", "blk.0.ffn_up.weight"]
    for tensor in made.tensors:
        assert np.allclose(gguf.dequantize(tensor.data, tensor.tensor_type), weights, atol=0.1)
    assert not list(folder.glob("*.quantised"))


def test_someone_with_only_smollm2_is_offered_smollm3(tmp_path):
    stored(tmp_path, "HuggingFaceTB/SmolLM2-1.7B-Instruct", "SmolLM2-1.7B-Q4_0.gguf")
    assert "local:HuggingFaceTB/SmolLM3-3B" in react("ask", "hi", code=1).stderr
    stored(tmp_path, "HuggingFaceTB/SmolLM3-3B", "SmolLM3-3B-Q4_0.gguf")
    assert "SmolLM2" not in react("ask", "hi", code=1).stderr


def test_a_missing_library_is_not_blamed_on_the_model(tmp_path, monkeypatch):
    (tmp_path / "model.gguf").write_bytes(WEIGHTS)
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{ROOT}")
    error = ask("-m", f"local:{tmp_path}/model.gguf", "hi", code=1)["error"]
    assert "libgomp.so.1" in error and "libgomp1" in error and "GGUF" not in error


def test_a_platform_without_llama_cpp_is_told_before_any_download(hub, agent, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ReactError, match="xllamacpp, which is not installed"):
        agent("local").run("hi")
    assert hub.requests == []


def test_disk_space_is_checked_first(hub):
    serve(hub, size=10**15)
    assert "GB free" in ask("hi", code=1)["error"]


def test_models_that_cannot_be_had(hub):
    assert "SmolLM3-3B or HuggingFaceTB/SmolLM2" in ask("hi", code=1)["error"]
    assert "no model file" in ask("-m", "local:./absent.gguf", "hi", code=1)["error"]


@pytest.mark.model
def test_the_readmes_question(monkeypatch):
    monkeypatch.chdir(ROOT)
    question = "What is 234 multiplied by 17, then divided by 3?"
    result = ask("-m", "local", question, seconds=1800)  # it may have to fetch the model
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
    assert talk.run("How many lamps are in stock?").answer.count("42")
    talk.new_conversation()
    story = (
        "I bought 37 chairs at $149 each and 19 tables at $389 each. How much did I spend in total?"
    )
    assert "12904" in talk.run(story).answer.replace(",", "")
    talk.new_conversation()
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    assert talk.run("How many kettles are in stock?", schema).value["count"] == 17
