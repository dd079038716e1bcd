"""Plans for small models: walking, checking and mending them, with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli.messages import ToolResult, ToolSpec
from react_cli.small import edits
from react_cli.small.checks import Checker
from react_cli.small.kit import Kit
from react_cli.small.plan import Faulty
from react_cli.small.shortlist import shortlist
from react_cli.small.walk import Walk
from react_cli.small.working import sums_in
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
