"""Plans for small models: walking, checking and mending them, with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import say

from react_cli.messages import ToolResult, ToolSpec
from react_cli.small import edits
from react_cli.small.checks import Checker
from react_cli.small.kit import Kit
from react_cli.small.plan import Faulty
from react_cli.small.shortlist import shortlist
from react_cli.small.walk import Walk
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


def test_a_small_model_on_llama_cpp_is_guided(model, agent):
    plans = ['get_population("Peru") / 4', RIGHT]

    def complete(request):
        likely = [{"logprob": 0, "top_logprobs": [{"token": "answer", "logprob": 0}]}]
        content = "" if "grammar" not in request.body else plans.pop(0) if plans else "Lima"
        return {
            "content": content,
            "completion_probabilities": likely,
            "tokens_evaluated": 1,
            "tokens_predicted": 1,
        }

    model.routes = {
        "/props": {"chat_template_caps": {"supports_tools": False}},
        "/v1/models": {"data": [{"meta": {"n_params": 1.7e9}}]},
        "/apply-template": {"prompt": ""},
        "/completion": complete,
    }
    model.play(say("unused"))
    result = agent(tools=[get_capital, get_population, calculator]).run(QUESTION)
    assert (result.answer, result.steps[0].thought) == ("2250", f"Plan: {RIGHT}")
