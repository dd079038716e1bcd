"""What is learned of a server, what is not, and how its window is found."""

import json
import re
from pathlib import Path

import pytest
from conftest import react
from servers import Http, call, error, say

from react_cli import ReactError, events
from react_cli.messages import Question
from react_cli.models.quirks import everything_learned

LONG = Question("Sum up.", attached="text " * 20_000)


def learned():
    return {name for facts in everything_learned().values() for name in facts} - {"server"}


def warnings(stream):
    return " ".join(e.text for e in stream if isinstance(e, events.Notice) and e.warning)


def size(body):
    return len(json.dumps([body["messages"], body.get("tools")])) // 4


@pytest.mark.parametrize(
    "message",
    [
        "Too many tokens, please wait before trying again.",
        "Tokens per minute limit exceeded - too many tokens processed. Limit 6000",
    ],
)
def test_a_spent_allowance_is_waited_for_and_is_no_window(model, agent, message):
    model.play(error(429, message, {"Retry-After": "0"}), "hi")
    assert agent().run(LONG).answer == "hi"
    assert model.bodies[0] == model.bodies[1] and not learned()


@pytest.mark.parametrize(
    ("refusal", "is_the_window"),
    [
        (
            error(429, "Request too large on tokens per min (TPM): Limit 4096, Requested 9000."),
            False,
        ),
        (
            error(413, "Request too large. Limit 4096, Requested 9000", code="rate_limit_exceeded"),
            False,
        ),
        (error(400, "This model's maximum context length is 4096 tokens."), True),
        (error(400, "prompt is too long: 9000 tokens > 4096 maximum"), True),
        (Http(400, {"error": "Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)"}), True),
        (
            Http(
                200,
                {
                    "error": "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 9000>= n_ctx: 4096)."
                },
            ),
            True,
        ),
        (
            Http(
                400,
                {
                    "error": "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens"
                },
            ),
            True,
        ),
    ],
)
def test_an_overflow_shrinks_the_prompt_and_only_a_models_limit_is_kept(
    model, agent, refusal, is_the_window
):
    model.rule = lambda body: refusal if size(body) > 4096 else "fits"
    assert agent().run(LONG).answer == "fits" and len(model.bodies) == 2
    assert [facts.get("window") for facts in everything_learned().values()] == [
        4096 if is_the_window else None
    ]


@pytest.mark.parametrize(
    ("variable", "field", "bad", "good", "message"),
    [
        ("REACT_TEMPERATURE", "temperature", 1.8, 0.5, "temperature: range: 0..1"),
        ("REACT_TEMPERATURE", "temperature", 1.8, 0.5, "Invalid temperature"),
        (
            "REACT_TEMPERATURE",
            "temperature",
            1.8,
            0.5,
            "Unsupported temperature: must be at most 1",
        ),
        ("REACT_MAX_TOKENS", "max_tokens", 9000, 500, "max_tokens is too large: 9000."),
    ],
)
def test_a_refused_value_is_said_and_the_next_one_is_sent(
    model, agent, monkeypatch, variable, field, bad, good, message
):
    model.rule = lambda body: error(400, message) if bad in body.values() else "hi"
    monkeypatch.setenv(variable, str(bad))
    assert str(bad) in warnings(agent().stream("go"))
    monkeypatch.setenv(variable, str(good))
    assert not warnings(agent().stream("go"))
    assert model.bodies[-1][field] == good and not learned()


def test_a_setting_that_is_known_to_be_refused_is_said_in_each_run(model, agent, monkeypatch):
    refusal = error(400, "Unsupported parameter: 'temperature'")
    model.rule = lambda body: refusal if "temperature" in body else "hi"
    assert not warnings(agent().stream("go"))
    monkeypatch.setenv("REACT_TEMPERATURE", "0.3")
    assert "temperature 0.3" in warnings(agent().stream("go")) and len(model.bodies) == 3


def test_a_guess_that_did_not_help_is_forgotten(model, agent):
    model.play(*[error(400, "Unknown route for tools")] * 2, "hi")
    talk = agent()
    with pytest.raises(ReactError, match="Unknown route"):
        talk.run("go")
    assert talk.run("go").answer == "hi" and "tools" in model.bodies[-1] and not learned()


@pytest.mark.parametrize(
    "record",
    [
        7,
        None,
        ["text_only"],
        {"window": "big", "refused": 3, "needs": [{}], "cap_name": "model"},
        {"refused": ["messages"], "window": -1, "new": 1},
    ],
)
def test_a_record_of_another_shape_is_forgotten(model, agent, home, record):
    (home / "cache").mkdir(parents=True)
    noted = {f"scripted at {model.url}": record, "another": record}
    (home / "cache" / "learned.json").write_text(json.dumps(noted))
    assert everything_learned() == {}
    model.play("hi")
    assert agent().run("go").answer == "hi"


def test_doctor_survives_a_record_of_another_shape(model, home):
    (home / "cache").mkdir(parents=True)
    (home / "cache" / "learned.json").write_text('{"m": [1]}')
    assert "Learned" in react("doctor").stdout


@pytest.mark.parametrize(
    ("name", "temperature"),
    [
        ("llama3.2", 0),
        ("Qwen/Qwen3-8B", 0.6),
        ("deepseek-r1:7b", 0.6),
        ("gemini-3.5-flash", None),
        ("gpt-oss:20b", None),
    ],
)
def test_temperature_0_goes_only_to_models_that_do_not_loop_at_it(
    model, agent, monkeypatch, name, temperature
):
    model.rule = lambda body: "hi"
    agent(name).run("go")
    monkeypatch.setenv("REACT_TEMPERATURE", "0")
    agent(name).run("go")
    assert [body.get("temperature") for body in model.bodies] == [temperature, 0]


def test_a_model_that_is_seen_to_reason_gets_the_servers_temperature(model, agent):
    model.rule = lambda body: "<think>Hm.</think>hi"
    talk = agent()
    talk.run("go"), talk.run("again")
    assert [body.get("temperature") for body in model.bodies] == [0, None]


@pytest.fixture
def ollama(model):
    """Loads its model when asked, spends a token on each digit, and cuts in silence."""

    def start(window):
        loaded = []
        entry = {"name": "scripted:latest", "context_length": window}
        model.routes["/api/ps"] = lambda _: {
            "models": [{"name": "x", "context_length": 512}, *loaded]
        }
        model.routes["/api/generate"] = lambda _: loaded.append(entry) or {"done": True}

        def rule(body):
            text = " ".join(m["content"] or "" for m in body["messages"]) + json.dumps(
                body["tools"]
            )
            dense = sum(map(len, re.findall(r"\d+\D", text)))
            is_cut = dense + (len(text) - dense) / 4 > window
            return say("cut") if is_cut else None if model.script else say("whole")

        model.rule = rule

    return start


@pytest.mark.parametrize("tools", [None, ["calculator"]])
@pytest.mark.parametrize("rows", [400, 5000])
def test_digits_do_not_push_the_question_out_of_ollamas_window(model, agent, ollama, rows, tools):
    ollama(4096)
    table = "".join(f"{n * 7919},{n * 104729}.5\n" for n in range(rows))
    assert agent(tools=tools).run(Question("Sum up.", attached=table)).answer == "whole"
    assert table[:300] in model.bodies[-1]["messages"][1]["content"]


def test_step_after_step_of_figures_fits_ollamas_window(model, agent, ollama):
    ollama(4096)
    Path("t.txt").write_text("".join(f"{n * 7919},{n * 104729}.5\n" for n in range(3000)))
    model.play(
        call("read_file", path="t.txt"),
        *(call("read_more", id=1, start=n * 900) for n in range(1, 7)),
    )
    result = agent(tools=None).run("Sum up t.txt.")
    assert (result.answer, len(result.steps)) == ("whole", 7)


def test_ollamas_real_window_is_used(model, agent, ollama):
    ollama(65_536)
    assert agent().run(LONG).answer == "whole"
    assert LONG.attached in model.bodies[-1]["messages"][1]["content"] and not learned()


def test_lm_studio_states_its_window(model, agent, monkeypatch):
    monkeypatch.setattr(
        "react_cli.models.profile._USUAL_PORTS", {model.origin.rpartition(":")[2]: "lmstudio"}
    )
    model.routes["/api/v0/models"] = {"data": [{"id": "scripted", "loaded_context_length": 4096}]}
    model.rule = lambda body: "cut" if size(body) > 4096 else "whole"
    assert agent().run(LONG).answer == "whole"


def test_a_limit_that_is_never_stated_is_found(model, agent):
    model.rule = lambda body: Http(413, "Too large") if size(body) > 9000 else "fits"
    assert agent().run(Question("Sum up.", attached="text " * 80_000)).answer == "fits"
    assert not learned()
