"""Reading replies. The cases in replies.jsonl and below are model-written and model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.literals import whole_value
from react_cli.models.protocols.parsing.live import LiveReply
from react_cli.models.protocols.parsing.reader import read_reply
from react_cli.tools.functions import Function
from react_cli.tools.schema import describe


def lookup(query: str): ...
def add_numbers(a: int, b: int): ...
def save_note(title: str, body: str, tags: list[str] | None = None): ...
def ping(): ...


TOOLS = ToolIndex(describe(Function(f)) for f in (lookup, add_numbers, save_note, ping))
CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()
]
RETRY = {"retry": True}


def outcome(text, native=False):
    reply = read_reply(text, TOOLS, native)
    if runnable := [
        {"tool": call.tool, "args": call.args} for call in reply.calls if not call.problem
    ]:
        return {"calls": runnable}
    return {"answer": reply.answer} if reply.answer else RETRY


def streamed(text, size=1):
    live, deltas = LiveReply(TOOLS, native=False), []
    for at in range(0, len(text), size):
        deltas += live.feed(text[at : at + size])
        if live.over:
            break
    return live.text, deltas


def calls(*pairs):
    return {"calls": [{"tool": tool, "args": args} for tool, args in pairs]}


def answer(text):
    return {"answer": text}


TIDES, SUM, PING = ("lookup", {"query": "tides"}), ("add_numbers", {"a": 1, "b": 2}), ("ping", {})
NOTE = ("save_note", {"title": "A", "body": "b c"})
MORE = [
    ("Thought: Search. Action: lookup Action Input: tides", calls(TIDES)),
    ("Thought: Search. Action: lookup Action Input: tides Observation: high", calls(TIDES)),
    ('Thought: Add. Action: add_numbers, Action Input: {"a": 1, "b": 2}', calls(SUM)),
    ("Thought: Search. Action: lookup\nAction Input: tides", calls(TIDES)),
    ("Thought: I know it. Final Answer: 42", answer("42")),
    ("Thought: I cannot give a Final Answer: the sum is unknown.", RETRY),
    ("Thought: The next Action: lookup would be wasteful.\nFinal Answer: 4", answer("4")),
    ("Thought: x\nAction: None\nFinal Answer: Hello.", answer("Hello.")),
    (
        "Thought: x\nAction: No tool needed\nAction Input: None\nObservation: -\nFinal Answer: Hi.",
        answer("Hi."),
    ),
    ("Thought: x\nAction:\nFinal Answer: Hi.", answer("Hi.")),
    ("Thought: x\nAction: Final Answer\nAction Input: Paris", answer("Paris")),
    ("Thought: x\nAction: Final Answer: Paris", answer("Paris")),
    ('Action: final_answer\nAction Input: {"answer": "Paris"}', answer("Paris")),
    ('Thought: x\nAction: finish("Paris")', answer("Paris")),
    ("`Thought:` x\n`Action:` `lookup`\n`Action Input:` `tides`", calls(TIDES)),
    ("`Action: lookup`\n`Action Input: tides`", calls(TIDES)),
    ("**Action: lookup**\n**Action Input: tides**", calls(TIDES)),
    ("**Final Answer: 42**", answer("42")),
    ("1. Thought: x\n2. Action: lookup\n3. Action Input: tides", calls(TIDES)),
    ("- **Action**: lookup\n- **Action Input**: tides", calls(TIDES)),
    ("> Action: lookup\n> Action Input: tides", calls(TIDES)),
    ("## Action\nlookup\n## Action Input\ntides", calls(TIDES)),
    ("action : LOOKUP\naction_input : tides", calls(TIDES)),
    ("Action：lookup\nAction Input：tides", calls(TIDES)),
    ("Action: add\\_numbers\nAction Input: a=1, b=2", calls(SUM)),
    ("Action: Add Numbers\nAction Input: 1, 2", calls(SUM)),
    ("Action: add_numbers\nAction Input:\na: 1\nb: 2", calls(SUM)),
    ("Action: add_numbers[1, 2]", calls(SUM)),
    ("Action: add_numbers(1, 2)\nObservation: 3", calls(SUM)),
    ('Action: add_numbers({"a": 1, "b": 2})', calls(SUM)),
    ('Action: add_numbers {"a": 1, "b": 2}', calls(SUM)),
    ('Action: add_numbers: {"a": 1, "b": 2}\nPAUSE', calls(SUM)),
    ('Action: lookup\n{"query": "tides"}', calls(TIDES)),
    ('Action: lookup()\nAction Input: {"query": "tides"}', calls(TIDES)),
    ('Action: lookup(query="tides")\nAction Input: None', calls(TIDES)),
    ("Action: Use the lookup tool\nAction Input: tides", calls(TIDES)),
    ("Action: lookup.\nAction Input: 'tides'", calls(TIDES)),
    ("Action: lookup or ping\nAction Input: tides", RETRY),
    ("Action: lookup\nAction Input: tides\n\nI will wait for the result.", calls(TIDES)),
    ("Action: lookup\nAction Input: tides</s>", calls(TIDES)),
    ("Action: lookup\nAction Input: query: tides", calls(TIDES)),
    ("Action: lookup\nAction Input: 1984", calls(("lookup", {"query": "1984"}))),
    ('Action: lookup\nAction Input: {"query": 3.10}', calls(("lookup", {"query": "3.10"}))),
    (
        "Action: lookup\nAction Input: 'tis the season",
        calls(("lookup", {"query": "'tis the season"})),
    ),
    (
        "Action: lookup\nAction Input: meaning of Final Answer: in prompts",
        calls(("lookup", {"query": "meaning of Final Answer: in prompts"})),
    ),
    ("Action: lookup\nAction Input:\nObservation: nothing", RETRY),
    ('Action: lookup\nAction Input: "best season to pru', RETRY),
    ("Action: lookup[best season to pru", RETRY),
    ('Action: lookup("best season to pru', RETRY),
    ("Action: add_numbers(a=1, b=2", RETRY),
    ('Action: save_note\nAction Input: title="A", body="b c", tags=["x', RETRY),
    ("Action: save_note\nAction Input: title=A, body=b c", calls(NOTE)),
    (
        "Action: save_note\nAction Input: {'title': 'A', // name\n /* text */ 'body': 'b c'}",
        calls(NOTE),
    ),
    ("Action: save_note\nAction Input: {“title”: “A”, “body”: “b c”}", calls(NOTE)),
    ('Action: lookup\nAction Input: {{"query": "tides"}}', calls(TIDES)),
    ('Action: lookup\nAction Input: [{"query": "tides"}]', calls(TIDES)),
    (
        'Action: lookup\nAction Input: {"name": "lookup", "arguments": {"query": "tides"}}',
        calls(TIDES),
    ),
    (
        'Action: lookup\nAction Input:\n```json\n{"query": "tides"}\n```\nAction: ping',
        calls(TIDES, PING),
    ),
    (
        'Action: lookup\nAction Input: {"query": "C:\\temp\\new"}',
        calls(("lookup", {"query": "C:\temp\new"})),  # valid JSON, so a tab and a line break
    ),
    (
        'Action: lookup\nAction Input: {"query": "Q:\\twhy"}',
        calls(("lookup", {"query": "Q:\twhy"})),
    ),
    ("Action 1: lookup[tides] Observation 1: found [1].", calls(TIDES)),
    ("Thought 1: Search. Action 1: lookup[tides] Observation 1: found [1].", calls(TIDES)),
    ("Action 1: lookup[tides]. Thought 2: See [1]. Action 2: Finish[high]", calls(TIDES)),
    ("Action: lookup[tides] Observation: none Action: lookup Action Input: moon", calls(TIDES)),
    ("Action: lookup(tides) Observation: high (at noon)", calls(TIDES)),
    ("Action: lookup: tides Observation: high", calls(TIDES)),
    ("Action: ping Observation: pong", calls(PING)),
    ("Action: lookup[a[0] Observation: b]", calls(("lookup", {"query": "a[0] Observation: b"}))),
    ('Action: lookup("an Observation: b")', calls(("lookup", {"query": "an Observation: b"}))),
    ("Action: lookup[[1] or [2]]", calls(("lookup", {"query": "[1] or [2]"}))),
    ("Action 2: Finish[high] Observation 2: right [1].", answer("high")),
    (
        '{"log": [\n{"name": "ping", "arguments": {}}\n]}',
        answer('{"log": [\n{"name": "ping", "arguments": {}}\n]}'),
    ),
    (
        'Action: lookup\nAction Input: {"query": "Plan C:\\nwait"}',
        calls(("lookup", {"query": "Plan C:\nwait"})),
    ),
    (
        'Action: lookup\nAction Input: {"query": "\\d+ \\\\ x"}',
        calls(("lookup", {"query": "\\d+ \\ x"})),
    ),
    ('Action: add_numbers\nAction Input: {"a": true, "b": 2}', RETRY),
    ('Action: add_numbers\nAction Input: {"a": 1.0, "b": "2"}', calls(SUM)),
    ('Action: add_numbers\nAction Input: {"a": 1 + 4, "b": 2}', RETRY),
    ("Action: ping", calls(PING)),
    ("Action: ping()", calls(PING)),
    ("Action: ping[]", calls(PING)),
    ("Action: ping\nAction Input: (no input needed)\nObservation: pong", calls(PING)),
    (
        "**Action:** ping\n\n**Thought:** And more.\n\n**Action:** lookup\n**Action Input:** tides",
        calls(PING, TIDES),
    ),
    ("Action: ping\nObservation: pong\nAction: lookup\nAction Input: tides", calls(PING)),
    (
        'Thought: x\nAction:\n```json\n{"action": "lookup", "action_input": "tides"}\n```',
        calls(TIDES),
    ),
    (
        'I will search.\n```json\n{"name": "lookup", "arguments": "{\\"query\\": \\"tides\\"}"}\n```',
        calls(TIDES),
    ),
    ('{"type": "function", "function": {"name": "ping", "arguments": {}}}', calls(PING)),
    (
        '{"name": "ping", "parameters": {}}; {"name": "lookup", "parameters": {"query": "tides"}}',
        calls(PING, TIDES),
    ),
    ('{"action": "lookup", "action_input": "tid', RETRY),
    (
        '{"name": "lookup", "description": "Search", "parameters": {}}',
        answer('{"name": "lookup", "description": "Search", "parameters": {}}'),
    ),
    (
        'For example:\n```json\n{"action": "ping", "action_input": {}}\n```',
        answer('For example:\n```json\n{"action": "ping", "action_input": {}}\n```'),
    ),
    (
        "A step:\n```\nAction: ping\n```\nThen it repeats.",
        answer("A step:\n```\nAction: ping\n```\nThen it repeats."),
    ),
    (
        "Minutes\nAction: call the plumber\nOwner: Ann",
        answer("Minutes\nAction: call the plumber\nOwner: Ann"),
    ),
    ("Action: call the plumber by Friday.", RETRY),
    ("Q1\nAnswer: B\nQ2\nAnswer: C", answer("Q1\nAnswer: B\nQ2\nAnswer: C")),
    ("```\nThought: x\nAction: lookup\nAction Input: tides\n```\nObservation: high", calls(TIDES)),
    ("```\nThought: x\nFinal Answer: Run:\n```sh\nls\n```\n```", answer("Run:\n```sh\nls\n```")),
    ('Let me check. <tool_call>{"name": "ping", "arguments": {}}</tool_call>', calls(PING)),
    ('<tool_call>\n{"name": "lookup", "arguments": {"query": "tides"}}', calls(TIDES)),
    (
        '<tool_call>{"name": "lookup", "arguments": {"query": "a </tool_call> b"}}</tool_call>',
        calls(("lookup", {"query": "a </tool_call> b"})),
    ),
    ('<tool_call>{"name": "lookup", "arguments": {"query": "tides"}</tool_call>', RETRY),
    ("Write `<tool_call>` before a call.", answer("Write `<tool_call>` before a call.")),
    ('<|python_tag|>lookup.call(query="tides")', calls(TIDES)),
    ('[lookup(query="tides"), ping()]', calls(TIDES, PING)),
    ('<function=lookup({"query": "tides"})</function>', calls(TIDES)),
    ("<tool_call>\n<function=ping>\n</function>\n</tool_call>", calls(PING)),
    ('[TOOL_CALLS]ping[ARGS]{}[TOOL_CALLS]lookup{"query": "tides"}', calls(PING, TIDES)),
    (
        '<|channel|>commentary to=functions.lookup <|constrain|>json<|message|>{"query": "tides"}<|call|>',
        calls(TIDES),
    ),
    (
        "Final Answer: Reasoning ends with </think> in some models.",
        answer("Reasoning ends with </think> in some models."),
    ),
    ("Final Answer: Use <s>old</s>", answer("Use <s>old</s>")),
    ("Final Answer: 4<|im_end|>\n<|im_start|>user\nThanks", answer("4")),
    ("<think>hm</think>", RETRY),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [pytest.param(case["reply"], case["expect"], id=case["id"]) for case in CASES] + MORE,
)
def test_reads_whole_and_a_character_at_a_time(text, expected):
    assert json.dumps(outcome(text), sort_keys=True) == json.dumps(expected, sort_keys=True)
    assert outcome(streamed(text)[0]) == expected


@pytest.mark.parametrize(
    "case",
    [c for c in CASES if c["kind"] in ("hermes", "llama", "mistral", "qwen-xml")],
    ids=lambda c: c["id"],
)
def test_calls_are_read_from_text_in_native_mode(case):
    assert outcome(case["reply"], native=True) == case["expect"]


def test_native_prose_keeps_its_answer_line():
    assert outcome("What is 2+2?\nAnswer: 4", native=True) == answer("What is 2+2?\nAnswer: 4")


@pytest.mark.parametrize(
    "value",
    [
        {"final_answer": "4"},
        {"thought": "Add.", "answer": "4"},
        {"answer": "4"},
        {"action": "lookup", "input": "tides"},
        {"actions": [{"name": "ping", "arguments": {}}]},
    ],
)
@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", "Action: Final Answer\nAction Input: {}"]
)
def test_json_that_the_answer_schema_asks_for_is_the_answer(value, native, form):
    tools = ToolIndex(TOOLS.specs.values(), {"properties": dict.fromkeys(value, True)})
    assert json.dumps(value) in read_reply(form.format(json.dumps(value)), tools, native).answer
    assert read_reply('{"name": "ping", "arguments": {}}', tools, native).calls


def test_json_is_unwrapped_only_for_a_model_that_was_taught_the_format():
    text = '{"thought": "Add.", "answer": "4"}'
    assert (outcome(text), outcome(text, native=True)) == (answer("4"), answer(text))


def test_stream_is_cut_at_an_invented_observation_and_shows_no_markers():
    heard, deltas = streamed(
        "Thought: Look it up.\nAction: ping\nObservation: made up\n" + "x" * 500
    )
    assert "x" not in heard
    assert "".join(delta.text for delta in deltas).strip() == "Look it up."


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        '{"a":',
        "Action: x\n",
        "Thought: a Action: ",
        "<tool_call>",
        "```\n",
        "Answer: a\n",
        " ",
        "*",
        "\n",
        "\\",
        "Observation: \n",
        "<function=a><parameter=b>",
        "/*",
        '"',
    ],
)
@pytest.mark.parametrize(
    "lead", ["", "Action: lookup\nAction Input: ", 'Action: lookup\nAction Input: {"query": "']
)
def test_a_megabyte_of_anything_is_read(lead, unit):
    reply = read_reply(lead + unit * (1_000_000 // len(unit)), TOOLS)
    assert reply.calls or reply.answer or reply.problem


FRAGMENTS = sorted(
    {
        piece
        for case in CASES
        for piece in case["reply"].replace(" ", " \0").replace("\n", "\n\0").split("\0")
    }
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join),
    st.booleans(),
)
def test_any_reply_is_exactly_one_of_calls_answer_or_problem(text, native):
    reply = read_reply(text, TOOLS, native)
    assert sum(map(bool, (reply.calls, reply.answer, reply.problem))) == 1
    assert text.startswith(streamed(text, 3)[0])


@given(VALUES, st.booleans())
def test_valid_json_reads_as_json_does(value, ascii_only):
    assert whole_value(json.dumps(value, ensure_ascii=ascii_only)) == value


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.data())
def test_arguments_are_data_and_a_cut_one_never_runs(body, data):
    args = {"title": "t", "body": f"> {body}"}
    text = f"Thought: x\nAction: save_note\nAction Input: {json.dumps(args)}"
    assert outcome(text) == calls(("save_note", args))
    assert "calls" not in outcome(text[: data.draw(st.integers(0, len(text) - 1))])
