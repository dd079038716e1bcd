"""Each test plays one way in which a real service differs."""

import json
import re
from pathlib import Path

import pytest
from conftest import react
from servers import Http, ModelServer, Sse, call, delta, error, say

from react_cli import ReactError, events
from react_cli.history import memory
from react_cli.messages import Question
from react_cli.models.protocols.wire import WireCall
from react_cli.models.stream import Assembler

TEXT_RUN = ('Action: add\nAction Input: {"a": 1, "b": 2}', "Final Answer: 3")


ADD = {"name": "add", "arguments": '{"a": 1, "b": 2}'}


@pytest.fixture
def hosted(model, monkeypatch):
    """The scripted server in OpenAI's and Groq's places."""
    monkeypatch.delenv("REACT_BASE_URL")
    monkeypatch.delenv("REACT_MODEL")
    for name, url in (("OPENAI", model.url), ("GROQ", model.origin)):
        monkeypatch.setenv(f"{name}_BASE_URL", url)
        monkeypatch.setenv(f"{name}_API_KEY", f"secret-{name}-key")
    return model


def shown(stream):
    text = ""
    for event in stream:
        text = (
            ""
            if isinstance(event, events.Restart)
            else text + event.text
            if isinstance(event, events.Delta)
            else text
        )
    return text


@pytest.mark.parametrize(
    ("name", "path", "sent"),
    [
        ("openai", "/v1/chat/completions", {"model": "gpt-6-luna", "reasoning_effort": "none"}),
        (
            "groq",
            "/openai/v1/chat/completions",
            {"model": "openai/gpt-oss-120b", "reasoning_effort": "low"},
        ),
    ],
)
def test_default_models_and_their_cost(hosted, agent, name, path, sent):
    hosted.play(say("hi", usage={"prompt_tokens": 1000, "completion_tokens": 10}))
    usage = agent(name).run("hi").usage
    [request] = hosted.requests
    assert (request.path, request.headers["authorization"]) == (
        path,
        f"Bearer secret-{name.upper()}-key",
    )
    assert request.body.items() >= sent.items()
    assert usage.input_tokens == 1000 and 0 < usage.cost_usd < 0.01


def test_a_providers_key_and_headers_never_go_to_another_server(model, agent, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY", "GROQ_API_KEY"):
        monkeypatch.setenv(name, "secret-value")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Token: secret-value\nAuthorization: secret-value"
    )
    model.routes["/props"] = Http(404)
    model.play("hi")
    assert agent().run("My key is secret-value").usage.cost_usd is None
    assert "secret-value" not in str(model.requests)


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        (
            "temperature",
            error(400, "Only the default (1) value is supported.", param="temperature"),
        ),
        ("temperature", error(400, "`temperature` is deprecated for this model.")),
        (
            "stream_options",
            Http(
                422,
                {
                    "object": "error",
                    "message": {
                        "detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]
                    },
                },
            ),
        ),
        (
            "max_tokens",
            error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
        ),
    ],
)
def test_a_refused_parameter_is_adjusted_and_remembered(
    model, agent, monkeypatch, parameter, refusal
):
    monkeypatch.setenv("REACT_MAX_TOKENS", "500")
    model.rule = lambda body: refusal if parameter in body else "hi"
    assert [agent().run("hi").answer for _ in range(2)] == ["hi", "hi"]
    assert len(model.bodies) == 3
    assert 500 in model.bodies[-1].values()


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/gemma does not support tools"),
        error(500, "tools param requires --jinja flag"),
        Http(
            400,
            {
                "object": "error",
                "message": '"auto" tool choice requires --enable-auto-tool-choice',
                "code": 400,
            },
        ),
        error(404, "No endpoints found that support tool use."),
    ],
)
def test_refused_tools_move_to_text(model, agent, refusal):
    model.rule = lambda body: refusal if "tools" in body else None
    model.play(*TEXT_RUN, *TEXT_RUN)
    assert [agent().run("1+2").calls[0].observation for _ in range(2)] == ["3", "3"]
    assert len(model.bodies) == 5


def test_doctor_shows_and_clears_what_was_learned(model, agent):
    model.play(error(400, "m does not support tools"), "hi")
    agent().run("hi")
    assert "text_only" in react("doctor").stdout
    assert "text_only" not in react("doctor", "--clear").stdout


def test_llama_cpp_says_that_it_would_drop_tools(model, agent):
    model.routes["/props"] = {"chat_template_caps": {"supports_tools": False}}
    model.play(*TEXT_RUN)
    assert agent().run("1+2").answer == "3"
    assert not any("tools" in body for body in model.bodies)


def test_dropped_tools_show_in_the_token_count(model, agent):
    def count(body):
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 4, "completion_tokens": 4}
        return say("I have no tools.", usage=usage) if "tools" in body else None

    model.rule = count
    model.play("Action: calculator\nAction Input: 1+2", "Final Answer: 3")
    assert agent(tools=None).run("1+2").calls[0].observation == "3"


def test_a_silent_4k_cut_is_noticed_and_the_prompt_made_to_fit(model, agent):
    def rule(body):
        size = len(json.dumps([body["messages"], body.get("tools")])) // 4
        return say(
            "cut" if size > 4096 else "whole",
            usage={"prompt_tokens": min(size, 4096), "completion_tokens": 1},
        )

    model.rule = rule
    assert agent().run(Question("Sum up.", attached="text " * 20_000)).answer == "whole"


def test_tools_with_reasoning_get_effort_none(hosted, agent):
    refusal = error(
        400,
        "Function tools with reasoning_effort are not supported. Use 'none'.",
        param="reasoning_effort",
    )
    hosted.rule = lambda body: "hi" if body.get("reasoning_effort") == "none" else refusal
    assert agent("openai:gpt-6-sol").run("hi").answer == "hi"


def test_a_model_that_needs_the_responses_api(hosted, agent):
    thinking = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    done = {
        "type": "response.completed",
        "response": {"usage": {"input_tokens": 7, "output_tokens": 2}},
    }

    def responses(request):
        if "temperature" in request.body:
            return error(400, "Unsupported parameter: 'temperature'", param="temperature")
        assert request.body["tools"][0]["name"] == "add"
        if request.body["input"][-1].get("output") == "3" and thinking in request.body["input"]:
            return Sse([{"type": "response.output_text.delta", "delta": "3"}, done])
        items = thinking, {"type": "function_call", "call_id": "c1", **ADD}
        return Sse([*({"type": "response.output_item.done", "item": item} for item in items), done])

    hosted.routes["/v1/responses"] = responses
    hosted.rule = lambda body: error(
        400,
        "Unsupported value: 'none'"
        if "reasoning_effort" in body
        else "Function tools with reasoning_effort are not supported",
        param="reasoning_effort",
    )
    assert agent("openai:gpt-6-astra").run("1+2").answer == "3"
    hosted.requests.clear()
    assert agent("openai:gpt-6-astra").run("1+2").usage.input_tokens == 14
    assert len(hosted.requests) == 2


@pytest.mark.parametrize("mid_stream", [False, True])
@pytest.mark.parametrize(
    ("generation", "runs"),
    [
        (json.dumps(ADD), 1),
        ('<function=add>{"a": 1, "b": 2}</function>', 1),
        ("", 0),
        ("I will add.", 0),
    ],
)
def test_groqs_tool_use_failed(hosted, agent, mid_stream, generation, runs):
    failure = error(
        400, "Failed to call a function.", code="tool_use_failed", failed_generation=generation
    )
    stream = Sse([delta(reasoning="Hm."), f"event: error\ndata: {json.dumps(failure.body)}"])
    hosted.play(stream if mid_stream else failure, "3")
    result = agent("groq").run("1+2")
    assert (result.answer, len(result.calls)) == ("3", runs)


def test_five_steps_with_the_default_tools_fit_groqs_free_minute(hosted, agent):
    Path("table.csv").touch()  # so that every built-in applies
    memory.add("I live in Oslo.")
    hosted.play(
        *[
            call("calculator", "One more step to work out.", expression=f"{n} + 1")
            for n in range(5)
        ],
        "5",
    )
    agent("groq", tools=None).run("Count up to five with the calculator, one step at a time.")
    sent = sum(
        len(json.dumps([b["messages"], b["tools"]], separators=(",", ":"))) for b in hosted.bodies
    )
    assert sent / 4 < 7000


def test_groq_counts_once_and_gets_no_echo(hosted, agent):
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    finish = delta("tool_calls") | {"usage": usage, "x_groq": {"usage": usage}}
    hosted.play(
        Sse(
            [
                delta(reasoning="Add them."),
                delta(tool_calls=[{"index": 0, "id": "a", "function": ADD}]),
                finish,
            ]
        ),
        say("3", usage=usage),
    )
    result = agent("groq").run("1+2")
    assert (result.steps[0].thought, result.usage.input_tokens) == ("Add them.", 20)
    assert "Add them." not in json.dumps(hosted.bodies[-1])


@pytest.mark.parametrize(
    "fragments",
    [
        [{"id": "", "function": ADD}, {"id": "", "function": ADD}],
        [{"index": 0, "id": "a", "function": ADD}, {"index": 0, "id": "b", "function": ADD}],
        [{"index": 0, "function": ADD}, {"index": 0, "function": ADD}],
        [
            {"id": "a", "function": {"name": "add"}},
            {"function": {"arguments": ADD["arguments"]}},
            {"id": "b", "function": ADD},
        ],
        [
            {"index": i, "function": f}
            for f in ({"name": "add"}, {"arguments": ADD["arguments"]})
            for i in (0, 1)
        ],
        [
            {"index": i, "id": str(i), "function": {"name": "add", "arguments": a}}
            for i in (0, 1)
            for a in ('{"a": 1,', ' "b": 2}')
        ],
    ],
)
def test_fragments_join_however_they_are_labelled(fragments):
    assembler = Assembler()
    for fragment in fragments:
        assembler.add(delta(tool_calls=[fragment]))
    assert [WireCall(name=c.name, arguments=c.arguments) for c in assembler.result().calls] == [
        WireCall(**ADD)
    ] * 2


def test_echoes_go_back_to_their_own_model_only(model, agent):
    signature, details = (
        {"google": {"thought_signature": "sig"}},
        [{"type": "reasoning.encrypted", "data": "enc"}],
    )
    stream = [
        ": OPENROUTER PROCESSING",
        delta(reasoning_content="private", reasoning_details=details),
    ]
    stream += [
        delta(tool_calls=[{"id": "odd.id:0", "function": ADD}]),
        delta(tool_calls=[{"extra_content": signature}]),
        delta("stop"),
    ]
    model.play(Sse(stream), "3", "yes")
    talk = agent()
    talk.run("1+2")
    said = model.bodies[1]["messages"][2]
    assert (
        said["reasoning_content"],
        said["reasoning_details"],
        said["tool_calls"][0]["extra_content"],
    ) == ("private", details, signature)
    talk.use_model("another")
    talk.run("sure?")
    said = model.bodies[2]["messages"][2]
    assert (
        said.keys() == {"role", "content", "tool_calls"}
        and "extra_content" not in said["tool_calls"][0]
    )
    assert re.fullmatch("[A-Za-z0-9]{9}", said["tool_calls"][0]["id"])


@pytest.mark.parametrize(
    ("needed", "refusal"),
    [
        ("reasoning_content", error(400, "The reasoning_content must be passed back to the API.")),
        (
            "skip_thought_signature_validator",
            Http(
                400,
                [
                    {
                        "error": {
                            "code": 400,
                            "message": "Function call is missing a thought_signature",
                        }
                    }
                ],
            ),
        ),
    ],
)
def test_fields_that_a_server_demands_are_filled_in(model, agent, needed, refusal):
    model.rule = lambda body: (
        refusal if len(body["messages"]) > 2 and needed not in json.dumps(body) else None
    )
    model.play(call("add", a=1, b=2), "3")
    assert agent().run("1+2").answer == "3"


def test_an_earlier_image_does_not_end_the_conversation(model, agent):
    blind = error(400, "image input is not supported")
    model.rule = lambda body: blind if "image_url" in json.dumps(body) else "fine"
    talk = agent()
    with pytest.raises(ReactError, match="image input"):
        talk.run(Question("What is this?", images=("data:image/png;base64,AA",)))
    seen = list(talk.stream("Never mind."))
    assert seen[-1].result.answer == "fine" and "image was left out" in str(model.bodies[-1])
    assert any(isinstance(event, events.Notice) and "image" in event.text for event in seen)


def test_a_reply_of_the_wrong_shape_is_a_plain_error(model, agent):
    model.play(Sse([{"choices": ["text"]}]))
    with pytest.raises(ReactError, match="not a chat API"):
        agent().run("go")


def test_mistrals_parts_and_a_server_that_does_not_stream(model, agent):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "text", "text": "one"},
    ]
    model.play(
        Sse([delta("stop", content=parts)]),
        Http(200, {"choices": [{"message": {"content": "two"}, "finish_reason": "stop"}]}),
    )
    assert [agent().run("go").answer for _ in range(2)] == ["one", "two"]


@pytest.mark.parametrize(
    "failure",
    [
        error(429, "Rate limit reached", {"Retry-After": "0"}),
        Http(503, "<h1>overloaded</h1>"),
        Http(200, {"error": {"code": 502, "message": "upstream"}}),
        Sse([delta(content="The whole "), {"error": {"code": 502, "message": "upstream"}}]),
        Sse([delta(content="The whole ")], dropped=True),
        Sse([delta(content="Something else, with no end ")]),
        Sse([delta(content="The whole "), 5]),
    ],
)
def test_passing_failures_are_retried_with_no_text_doubled(model, agent, monkeypatch, failure):
    monkeypatch.setenv("REACT_TIMEOUT", "1")
    model.play(failure, "The whole answer.")
    seen = list(agent().stream("go"))
    assert sum(isinstance(event, events.Waiting) for event in seen) == 1
    assert shown(seen) == seen[-1].result.answer == "The whole answer."


def test_retry_after_is_honoured(model, agent):
    model.play(error(429, "slow down", {"retry-after-ms": "70"}), "hi")
    assert events.Waiting("Rate limited", 0.07) in list(agent().stream("go"))


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (error(401, "Incorrect API key provided: secret-OPENAI-key"), "Check OPENAI_API_KEY"),
        (error(429, "You exceeded your quota", type="insufficient_quota"), "no credit"),
        (error(402, "Insufficient credits"), "no credit"),
        (error(404, "The model does not exist", code="model_not_found"), "-m openai:gpt-6-luna"),
        (error(429, "Daily limit", {"Retry-After": "3000"}), "in 3000 s"),
        (error(400, "Bad secret-OPENAI-key"), "refused"),
    ],
)
def test_lasting_failures_end_at_once_with_advice(hosted, agent, failure, advice):
    hosted.play(failure)
    with pytest.raises(ReactError, match=advice) as raised:
        agent("openai:old").run("go")
    assert len(hosted.requests) == 1 and "secret" not in str(raised.value)


def test_a_server_that_is_not_running(agent):
    gone = ModelServer()
    gone.close()
    with pytest.raises(ReactError, match="server is running"):
        agent("m", base_url=gone.url).run("hi")
