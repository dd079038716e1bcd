"""Plans for small models: walking, checking and mending them, with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import say

from react_cli.messages import Question, ToolResult, ToolSpec
from react_cli.models import presets
from react_cli.models.guided import edits
from react_cli.models.guided.checks import Checker
from react_cli.models.guided.kit import Kit
from react_cli.models.guided.plan import Faulty
from react_cli.models.guided.shortlist import shortlist
from react_cli.models.guided.walk import Walk
from react_cli.models.guided.working import sums_in
from react_cli.tools.builtin.calculator import calculator
from react_cli.tools.toolbox import function_tool


def get_capital(country: str) -> str:
    """The capital of a country."""
    return {"Peru": "The capital of Peru is Lima."}[country]


def get_population(city: str) -> str:
    """The population of a city."""
    return {"Lima": "9,000 people", "Cusco": "600"}[city]


def multiply(a: float, b: float) -> float:
    return a * b


FUNCTIONS = {f.__name__: f for f in (get_capital, get_population, multiply, calculator)}


KIT = Kit(tuple(function_tool(f).spec for f in FUNCTIONS.values()), ["q"])


def follow(plan):
    results, steps = [], []
    while calls := (walk := Walk(plan, KIT, results, lambda _, options: options[-1])).next_calls:
        steps.append([str(call) for call in calls])
        results += [
            ToolResult(c.tool, c.args, observation=str(FUNCTIONS[c.tool](**c.args)), ok=True)
            for c in calls
        ]
    return steps, [value.bare for value in walk.values]


def test_a_plan_becomes_steps_with_independent_calls_together():
    assert follow('(get_population(get_capital("Peru")) - get_population(city="Cusco")) * 2') == (
        [
            ['get_capital(country="Peru")', 'get_population(city="Cusco")'],
            ['get_population(city="Lima")'],
            ['calculator(expression="9000 - 600")'],
            ["multiply(a=8400, b=2)"],
        ],
        ["16800"],
    )


@given(
    st.lists(
        st.sampled_from(
            [
                'get_capital("Peru")',
                'get_population("Lima")',
                "max(",
                "(",
                ")",
                ", ",
                " + ",
                " * ",
                "3",
                '["a"]',
                "x",
                "[",
                "]",
                '"',
                "-",
            ]
        ),
        max_size=8,
    ).map("".join)
)
def test_any_text_is_walked_or_refused(plan):
    try:
        walk = Walk(plan, KIT, [], lambda _, options: options[0])
    except Faulty as fault:
        assert str(fault)
    else:
        assert all(call.tool in FUNCTIONS for call in walk.next_calls)


QUESTION = "What is the population of the capital of Peru, divided by 4?"


RIGHT = 'get_population(get_capital("Peru")) / 4'


@pytest.mark.parametrize(
    "plan",
    [
        'get_population("Peru") / 4',
        'get_population(get_capital("Peru"))',
        'get_population(get_capital("Chile")) / 4',
        RIGHT + " + 77",
        'get_population("capital of Peru") / 4',
    ],
)
def test_checks_doubt_a_wrong_plan_and_not_the_right_one(plan):
    checker = Checker(KIT, QUESTION, "")
    assert checker.doubts(plan) and not checker.doubts(RIGHT)


@pytest.mark.parametrize(
    "plan",
    [
        'get_population("Peru") / 4',
        'get_population("capital of Peru") / 4',
        'get_population("capital") / 4',
    ],
)
def test_a_missing_hop_is_one_edit_away(plan):
    assert RIGHT in edits.near(plan, KIT, QUESTION, ["get_capital"], None)


def test_a_hop_that_failed_is_dropped_wherever_it_was_made():
    plan = 'get_population(get_capital("Lima")) - get_population(get_capital("Cusco"))'
    failure = ToolResult("get_capital", {"country": "Lima"}, observation="Error", ok=False)
    with pytest.raises(Faulty) as caught:
        Walk(plan, KIT, [failure], lambda _, options: options[0])
    mended = 'get_population("Lima") - get_population("Cusco")'
    assert [mended] == list(edits.without_the_failed_hop(plan, caught.value))


def test_builtins_are_offered_only_where_they_may_help():
    def builtin(name, parameter):
        return ToolSpec(name, "", {"required": [parameter]}, builtin=True)

    specs = [
        builtin("count_words", "text"),
        builtin("search", "query"),
        KIT.functions["get_capital"],
    ]
    for question, names in (
        ("The capital of Peru?", ["get_capital"]),
        ("Who is Ada?", ["get_capital", "search"]),
    ):
        assert [spec.name for spec in shortlist(specs, [question])] == names


@pytest.mark.parametrize(
    ("working", "sums"),
    [
        ("So she has 16 - 3 = 13 eggs.", [("16 - 3", 13)]),
        ("Cost = 37 chairs * $1,149.37/chair = $42,526.69", [("37 * 1149.37", 42526.69)]),
        ("It is 60 mph × 3 hours = 180 miles", [("60 * 3", 180)]),
        ("Total: (5 + 3) x 2 = 16", [("(5 + 3) * 2", 16)]),
        ("$5 (chairs) + $4 (tables) = $9", [("5 + 4", 9)]),
        ("2 * 3 + 4 = 6 + 4 = 10", [("6 + 4", 10)]),
        ("x + 3 * 2 = 10", []),
        ("So 3 / 4 = 75%", []),
        ("Half of 8 + 2 = 6", []),
        ("So 2 million + 500 = 2,000,500", []),
        ("So 6 / 8 = 3/4", []),
        ("So 6 * 8 = 1e999", []),
    ],
)
def test_only_whole_plain_sums_are_checked(working, sums):
    assert [(each.expression, each.stated.value) for each in sums_in(working)] == sums


@given(
    st.lists(st.sampled_from([*"12.,$()-=%\n ", " + ", " x ", " = ", " eggs", "/day"])).map("".join)
)
def test_a_sum_points_at_its_result(working):
    for _, stated in sums_in(working):
        assert working[stated.start :].startswith(stated.text)


TOOLS = [get_capital, get_population, calculator]


@pytest.fixture
def lines(model):
    """What llama.cpp will write for each request to go on from a given start."""
    script = []

    def complete(request):
        likely = [{"logprob": 0, "top_logprobs": [{"token": "answer", "logprob": 0}]}]
        is_a_peek = request.body["n_predict"] == 1
        return {
            "content": script.pop(0) if script and not is_a_peek else "",
            "completion_probabilities": likely,
            "tokens_evaluated": 1,
            "tokens_predicted": 1,
        }

    model.routes = {
        "/props": {"chat_template_caps": {"supports_tools": False}},
        "/v1/models": {"data": [{"meta": {"n_params": 1.7e9}}]},
        "/apply-template": lambda request: {"prompt": request.body["messages"][-1]["content"]},
        "/completion": complete,
    }
    return script


def test_a_doubted_plan_is_mended(lines, agent):
    lines += ['get_population("Peru") / 4', RIGHT, "Lima"]
    result = agent(tools=TOOLS).run(QUESTION)
    assert (result.answer, result.steps[0].thought) == ("2250", f"Plan: {RIGHT}")


def test_a_call_is_repeated_for_what_the_plan_left_out(lines, model, agent):
    lines += ['get_population("Lima")', 'get_population("Cusco")']
    model.play("They have 9,000 and 600 people.")
    result = agent(tools=TOOLS).run("Give me the populations of Lima and Cusco.")
    assert [call.args["city"] for call in result.steps[0].calls] == ["Lima", "Cusco"]
    assert result.answer == "They have 9,000 and 600 people."


def test_a_figure_that_no_result_holds_is_not_passed_on(lines, model, agent):
    lines += ['get_population("Lima")']
    model.play("It has 12,345 people, so it does.")
    result = agent(tools=TOOLS).run("Does Lima have a large population?")
    assert result.answer == "This is what I found:\nget_population(Lima): 9,000 people"


def test_when_no_tool_fits_the_model_replies_without_the_examples(lines, model, agent):
    lines += ['search_world_facts("hexagon sides")']
    model.play("Six.")
    result = agent(tools=TOOLS).run("How many sides has a hexagon?")
    assert (result.answer, result.calls, len(model.bodies[-1]["messages"])) == ("Six.", [], 2)


def test_a_made_up_number_is_asked_for(lines, agent):
    def send_money(person: str, amount: float) -> str:
        raise AssertionError

    lines += ['send_money("Ana", 250)']
    result = agent(tools=[send_money]).run("Please send Ana some money.")
    assert (result.answer, result.calls) == ("To use send_money, I need to know: amount.", [])


def test_a_failed_query_is_written_again_with_the_error_in_view(lines, model, agent):
    def ask_shop(sql: str) -> int:
        """Query the shop's sales."""
        if "amount" not in sql:
            raise ValueError("the columns are day and amount")
        return 75

    lines += ['ask_shop("SELECT sum(x)")', 'ask_shop("SELECT sum(amount)")']
    assert agent(tools=[ask_shop]).run("What were the shop's sales?").answer == "75"
    assert "day and amount" in model.bodies[-1]["prompt"]


def test_a_word_problems_sums_are_put_right(lines, model, agent):
    model.play("Chairs: 37 * 149 = 5500. Desks: 19 * 389 = 7000. Total: 5500 + 7000 = 12500.")
    lines += [". Desks: 19 * 389 = 7100.", ". Total: 5513 + 7391 = 12904."]
    result = agent(tools=[calculator]).run(
        "I bought 37 chairs at 149 each for the office. Then I got 19 desks at 389 each. What did I spend?"
    )
    assert result.answer == (
        "Chairs: 37 * 149 = 5513. Desks: 19 * 389 = 7391. Total: 5513 + 7391 = 12904."
    )
    assert not result.unsourced


def test_a_long_request_with_a_number_in_it_is_no_word_problem(lines, model, agent):
    model.play("Dear Sir")
    agent(tools=[calculator]).run(
        "I have five years of experience as a baker in a small town. Please draft a short cover letter for a job at a hotel."
    )
    assert "step by step" not in str(model.bodies[-1])


def test_an_image_is_sent_rather_than_planned_around(lines, model, agent):
    model.play("Final Answer: A dot.")
    result = agent(tools=TOOLS).run(Question("What is this?", images=("data:image/png;base64,AA",)))
    assert result.answer == "A dot." and "base64,AA" in str(model.bodies[-1])


@pytest.mark.parametrize("capabilities", [["completion"], ["completion", "tools"]])
def test_ollama_is_guided_only_where_its_model_takes_no_tools(
    model, agent, monkeypatch, capabilities
):
    monkeypatch.delenv("REACT_BASE_URL")
    moved = presets.PRESETS["ollama"]._replace(base_url=model.url)
    monkeypatch.setitem(presets.PRESETS, "ollama", moved)
    size = {"general.parameter_count": 1_700_000_000}
    model.routes["/api/show"] = {"capabilities": capabilities, "model_info": size}
    model.play(say('answer = get_population("Peru") / 4'), "Lima")
    result = agent("ollama:tiny", tools=TOOLS).run(QUESTION)
    is_guided = "tools" not in capabilities
    assert (result.answer == "2250", "tools" in model.bodies[-1]) == (is_guided, not is_guided)
