"""A small model's whole turn, on stand-ins for llama.cpp and Ollama."""

import pytest
from servers import say
from test_small import QUESTION, RIGHT, get_capital, get_population

from react_cli import presets
from react_cli.messages import Question
from react_cli.tools.builtin.calculator import calculator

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
