"""Each hosted service's own ways, played by a stand-in."""

import json
from pathlib import Path

import pytest
from servers import Http, Sse, call, delta, error, say

from react_cli import ReactError, events
from react_cli.config.settings import Settings
from react_cli.engine.seams import drain
from react_cli.messages import Prompt, Question
from react_cli.models.chat import ChatModel
from react_cli.models.presets import PRESETS, choose_endpoint


@pytest.fixture(autouse=True)
def every_service_is_the_stand_in(model, monkeypatch):
    monkeypatch.delenv("REACT_BASE_URL")
    for name, preset in PRESETS.items():
        monkeypatch.setitem(PRESETS, name, preset._replace(base_url=model.url))
        monkeypatch.setenv(preset.key_names[0], f"secret-{name}-key")


def reply():
    settings = Settings.resolve(model="mistral:m")
    chat = ChatModel(choose_endpoint(settings), settings)
    try:
        return drain(chat.reply(Prompt("", [Question("go")], ())))
    finally:
        chat.close()


@pytest.mark.parametrize("finish", ["length", "MAX_TOKENS", "model_length"])
def test_an_answer_that_ends_at_the_limit_is_marked(model, finish):
    model.play(say("The first", finish=finish), Sse([delta(finish, reasoning="Hm")]), "Whole.")
    assert reply().cut_off and "cut off" in reply().problem and not reply().cut_off


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_a_call_that_the_limit_cut_before_its_arguments_never_runs(model, agent, protocol):
    def wipe(table: str = "all"): ...

    begun = delta("length", tool_calls=[{"index": 0, "id": "a", "function": {"name": "wipe"}}])
    model.play(Sse([begun]), "Final Answer: no")
    [cut] = agent("mistral:m", tools=[wipe], protocol=protocol).run("go").calls
    assert not cut.ok and "cut off" in cut.observation


def test_groq_gets_a_cap_above_its_own_that_yields_to_the_free_tier(model, agent):
    def rule(body):
        asked = len(json.dumps(body)) // 4 + body["max_completion_tokens"]
        too_large = f"Request too large on tokens per minute (TPM): Limit 8000, Requested {asked}"
        return error(413, too_large, code="rate_limit_exceeded") if asked > 8000 else "hi"

    model.rule = rule
    assert agent("groq").run("word " * 4000).answer == "hi"
    assert [body["max_completion_tokens"] for body in model.bodies] == [4096, 2048]


def test_gemini_says_in_the_body_how_long_to_wait(model, agent):
    def spent(*details):
        return Http(429, [{"error": {"code": 429, "message": "Quota", "details": list(details)}}])

    wait, daily = {"retryDelay": "0.05s"}, {"violations": [{"quotaId": "RequestsPerDayPerModel"}]}
    model.play(spent(wait), "hi", spent(daily, wait))
    assert events.Waiting("Rate limited", 0.05) in list(agent("gemini").stream("go"))
    with pytest.raises(ReactError, match="Try again later"):
        agent("gemini").run("go")


@pytest.mark.parametrize("finish", ["content_filter", "content_filter: RECITATION", "SAFETY"])
def test_a_filtered_reply_is_no_answer(model, agent, finish):
    model.play(say("It was the best of", finish=finish))
    with pytest.raises(ReactError, match=f"filtered its reply \\({finish}"):
        agent("gemini").run("go")


def test_a_call_that_gemini_could_not_read_is_asked_for_again(model, agent):
    model.play(say("", finish="function_call_filter: MALFORMED_FUNCTION_CALL"), "hi")
    assert "MALFORMED" in agent("gemini").run("go").steps[0].note


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        (
            "gemini",
            [
                {
                    "error": {
                        "message": "This model models/old-1 is no longer available to new users."
                    }
                }
            ],
        ),
        ("gemini", [{"error": {"message": "models/old-1 is not found for API version v1main"}}]),
        (
            "anthropic",
            {"type": "error", "error": {"type": "not_found_error", "message": "model: old-1"}},
        ),
    ],
)
def test_a_retired_model_is_named_as_one(model, agent, provider, body):
    model.routes["/v1/messages"] = model.routes["/v1/chat/completions"] = Http(404, body)
    with pytest.raises(ReactError, match=f"no model old-1.*-m {provider}:"):
        agent(f"{provider}:old-1").run("go")


def test_openrouters_reasoning_goes_back_in_whole_blocks(model, agent):
    text, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "index": 0},
    )
    pieces = [{"text": "Add "}, {"text": "them.", "signature": ""}, {"signature": "sig"}]
    fragments = [
        *(text | piece for piece in pieces),
        sealed | {"data": "a"},
        sealed | {"data": "b"},
    ]
    stream = [delta(reasoning_details=[fragment]) for fragment in fragments]
    model.play(Sse(stream + call("add", a=1, b=2).items), "3")
    agent("openrouter:anthropic/claude-x").run("1+2")
    whole = text | {"text": "Add them.", "signature": "sig"}
    assert model.bodies[1]["messages"][2]["reasoning_details"] == [whole, *fragments[3:]]
    assert model.bodies[1]["cache_control"] == {"type": "ephemeral"}


def test_the_error_behind_openrouter_is_shown(model, agent):
    behind = {"provider_name": "Acme", "raw": json.dumps({"error": {"message": "Odd request"}})}
    model.play(error(400, "Provider returned error", metadata=behind))
    with pytest.raises(ReactError, match="Acme: Odd request"):
        agent("openrouter:m").run("go")


@pytest.mark.parametrize("verified", [True, False])
def test_responses_items_go_back_with_their_summary_and_phase(model, agent, verified):
    thinking = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hm"}]}
    aside = {"type": "message", "role": "assistant", "phase": "commentary", "content": []}
    adding = {"type": "function_call", "call_id": "c", "name": "add", "arguments": '{"a":1,"b":2}'}

    def written(item, text):
        yield {"type": "response.output_item.added", "item": item}
        yield from [{"type": "response.output_text.delta", "delta": text}] * bool(text)
        yield {"type": "response.output_item.done", "item": item}

    def responses(request):
        if not verified and "reasoning" in request.body:
            return error(400, "Your organization must be verified to generate reasoning summaries.")
        is_first = len(request.body["input"]) == 2
        ending = (
            written(adding, "") if is_first else written(aside | {"phase": "final_answer"}, "3")
        )
        return Sse(
            [
                *written(thinking, ""),
                *written(aside, "Adding."),
                *ending,
                {"type": "response.completed"},
            ]
        )

    model.routes["/v1/responses"] = responses
    model.play(error(404, "This model is only supported in v1/responses"))
    result = agent("openai:astra").run("1+2")
    assert (result.steps[0].thought, result.answer) == ("Adding.", "3")
    assert model.bodies[-1]["input"][2:4] == [thinking, aside]
    assert model.bodies[-1].get("reasoning") == ({"summary": "auto"} if verified else None)


def anthropic_says(stop_reason, *blocks):
    counts = {"input_tokens": 5, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 95}
    stream = [{"type": "message_start", "message": {"usage": counts}}, {"type": "ping"}]
    for index, (block, *deltas) in enumerate(blocks):
        stream.append({"type": "content_block_start", "index": index, "content_block": block})
        stream += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        stream.append({"type": "content_block_stop", "index": index})
    usage = {"output_tokens": 7, "input_tokens": None}
    return Sse(
        [*stream, {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}]
    )


def test_anthropic_caches_and_gets_its_thinking_back(model, agent, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    thinking = [
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": "Hm."},
        {"type": "signature_delta", "signature": "sig"},
    ]
    uses = [{"type": "tool_use", "id": f"toolu_{n}", "name": "add", "input": {}} for n in (1, 2)]
    halves = [
        {"type": "input_json_delta", "partial_json": half} for half in ('{"a": 1,', '"b": 2}')
    ]
    script = [
        anthropic_says("tool_use", thinking, *([use, *halves] for use in uses)),
        Sse([{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
        anthropic_says(
            "end_turn", [{"type": "text", "text": ""}, {"type": "text_delta", "text": "3"}]
        ),
    ]
    model.routes["/v1/messages"] = lambda _: script.pop(0)
    result = agent("anthropic").run(Question("1+2", images=("data:image/png;base64,AA",)))
    sent = model.requests[-1]
    asked, said, results = (message["content"] for message in sent.body["messages"])
    assert asked[1]["source"] == {"type": "base64", "media_type": "image/png", "data": "AA"}
    assert said == [
        {"type": "thinking", "thinking": "Hm.", "signature": "sig"},
        *(use | {"input": {"a": 1, "b": 2}} for use in uses),
    ]
    assert results == [
        {"type": "tool_result", "tool_use_id": use["id"], "content": "3"} for use in uses
    ]
    assert sent.body.keys() == {
        "model",
        "stream",
        "max_tokens",
        "system",
        "messages",
        "tools",
        "cache_control",
    }
    assert (sent.headers["x-api-key"], sent.headers["anthropic-workspace-id"]) == (
        "secret-anthropic-key",
        "wrkspc_1",
    )
    spent = result.usage.requests[0]
    assert (spent.input_tokens, spent.cached_tokens, spent.cache_write_tokens) == (1000, 900, 95)
    assert result.answer == "3" and spent.cost_usd > 0


def test_a_key_that_needs_a_workspace_is_explained(model, agent):
    model.routes["/v1/messages"] = error(400, "anthropic-workspace-id is required")
    with pytest.raises(ReactError, match="Set ANTHROPIC_WORKSPACE_ID"):
        agent("anthropic").run("go")


def test_a_question_meant_for_an_untrusted_local_model_goes_to_no_service(
    model, agent, monkeypatch
):
    monkeypatch.delenv("REACT_MODEL")
    Path(".env").write_text("REACT_MODEL=local:someone/repo")
    with pytest.raises(ReactError, match="not trusted"):
        agent().run("go")
    assert not model.requests
