"""Guidance, against a server that plays a small model on llama.cpp."""

import json
from pathlib import Path

import pytest
from servers import say

from react_cli import events, tool
from react_cli.messages import Question
from react_cli.models import presets
from react_cli.models.guided import examples


def capital(country: str) -> str:
    """The capital of a country. Spell it in English."""
    return {"Peru": "Lima"}[country]


def population(city: str) -> int:
    """The population of a city."""
    return {"Lima": 9000, "Cusco": 600}[city]


def transfer(source: str, target: str, amount: float = 1, dry_run: bool = False) -> str:
    """Move money."""
    return "Moved."


TOOLS = [capital, population, transfer]


def think(tool="none", need="it"):
    return json.dumps({"found": "Hm.", "need": need, "tool": tool})


def use(tool, *calls):
    return think(tool), json.dumps(calls)


def sql(path, query):
    return json.dumps({"path": path}), query


def shown(body):
    return body["messages"][-1]["content"]


def grammar(body):
    return body["response_format"]["json_schema"]["schema"]


def choices(body):
    return grammar(body)["properties"]["tool"]["enum"]


def prompts(small):
    """Less those that only ask for a word."""
    return [body for body in small.bodies if body.get("max_tokens") != 3]


@pytest.fixture
def small(model):
    def label(body):
        if body["messages"][0]["content"].startswith(examples.SORT.instruction):
            return model.sort
        if body["messages"][0]["content"].startswith(examples.EFFECT.instruction):
            return "writes" if "transfer" in shown(body) else "reads"
        if body["messages"][0]["content"].startswith(examples.DRAW.instruction):
            return "yes" if "gráfico" in shown(body) else "no"
        if body["messages"][0]["content"].startswith(examples.PUZZLE.instruction):
            return "more" if "save" in shown(body) else "puzzle"
        return None

    model.sort, model.rule = "private", label
    model.routes = {
        "/props": {"chat_template_caps": {"supports_tools": True}},
        "/v1/models": {"data": [{"meta": {"n_params": 4.02e9}}]},
    }
    return model


@pytest.fixture
def wikipedia(web, monkeypatch):
    monkeypatch.setenv("REACT_WIKIPEDIA_URL", f"{web.origin}/wiki")
    web.routes["/wiki"] = {"query": {"pages": [{"title": "Lima", "extract": "A city."}]}}
    return web


def test_each_prompt_sees_only_what_it_needs(small, agent):
    small.play(*use("capital", {"country": "Peru"}), *use("population", {"city": "Lima"}))
    small.play(think(), "It has 9000 people, as of the latest count.")
    seen = list(agent(tools=TOOLS).stream("How big is Peru's capital?"))
    first, _, second, act, _, answer = prompts(small)
    assert choices(first) == ["capital", "population", "transfer", "other", "none"]
    assert "The capital of a country." in shown(first) and "Spell it" not in shown(first)
    assert second["messages"][:-1] == first["messages"][:-1] and "gave: Lima" in shown(second)
    assert "gave: Lima" in shown(act) and "transfer" not in shown(act)
    assert grammar(act)["items"]["required"] == ["city"]
    assert "gave: 9000" in shown(answer) and "transfer" not in shown(answer)
    deltas = [event.text for event in seen if isinstance(event, events.Delta)]
    assert len(deltas) > 1 and "".join(deltas) == seen[-1].result.answer
    assert len(seen[-1].result.usage.requests) == 7


def test_calls_run_exactly_as_written_and_side_by_side(small, agent):
    written = [
        {"source": "Bob", "target": "Ana", "dry_run": True},
        {"source": "Ana", "target": "Bob"},
    ]
    small.play(*use("transfer", *written), think(), "Done.")
    [step] = agent(tools=TOOLS).run("Try a transfer from Ana to Bob, and back.").steps
    assert [call.args for call in step.calls] == written


@pytest.mark.parametrize("second", [[], [{"source": "Ana", "target": "Bob", "amount": 250}]])
def test_a_value_that_nobody_gave_is_left_to_the_models_second_thought(small, agent, second):
    small.play(*use("transfer", {"source": "Ana", "target": "Bob", "amount": 250}))
    small.play(json.dumps(second), think(), "How much?")
    result = agent(tools=TOOLS).run("Send Bob some of Ana's money.")
    assert "Nobody gave amount=250." in shown(prompts(small)[2])
    assert [call.args for call in result.calls] == second


def test_a_call_is_not_made_twice(small, agent):
    small.play(*use("capital", {"country": "Peru"}) * 2, think(), "Lima.")
    result = agent(tools=TOOLS).run("What is Peru's capital?")
    assert len(result.calls) == 1 and "capital" not in choices(prompts(small)[4])


def test_arguments_that_were_cut_off_are_not_run(small, agent):
    small.play(think("capital"), say('[{"country": "Pe', finish="length"), think(), "Sorry.")
    seen = list(agent(tools=TOOLS).stream("What is Peru's capital?"))
    assert seen[-1].result.calls == []
    assert any(isinstance(event, events.Notice) and "cut off" in event.text for event in seen)


@pytest.mark.parametrize("stray", ["Sure!", "[1]", '{"tool": ["capital"]}', "null"])
def test_a_server_that_ignores_the_grammar_still_gets_an_answer(small, agent, stray):
    small.play(stray, "Lima.")
    assert agent(tools=TOOLS).run("What is Peru's capital?").answer == "Lima."


def test_giving_up_gets_a_second_look(small, agent):
    small.play(*use("capital", {"country": "Peru"}), think(), "I could not find its size.")
    small.play(*use("population", {"city": "Lima"}), think(), "9000.")
    seen = list(agent(tools=TOOLS).stream("How big is Peru's capital?"))
    assert events.Restart() in seen and seen[-1].result.answer == "9000."


def test_after_a_call_in_vain_it_starts_afresh_without_that_tool(small, agent):
    small.play(*use("population", {"city": "Peru"}), think())
    small.play(*use("capital", {"country": "Peru"}), think(), "Lima.")
    assert agent(tools=TOOLS).run("How big is Peru's capital?").answer == "Lima."
    afresh = prompts(small)[3]
    assert "population" not in choices(afresh) and "KeyError" not in shown(afresh)


def test_it_is_never_pressed_into_a_change(small, agent):
    small.play(
        *use("population", {"city": "Ana"}), think(), think("transfer"), "I could not find it."
    )
    result = agent(tools=TOOLS).run("How much has Ana more than Bob?")
    assert [call.tool for call in result.calls] == ["population"]


def test_a_lookup_that_would_be_repeated_in_vain_is_written_again(small, agent):
    small.play(
        *use("population", {"city": "Lima's people"}) * 2, '[{"city": "Lima"}]', think(), "9000"
    )
    assert agent(tools=TOOLS).run("Count Lima's people").calls[1].observation == "9000"


def test_a_change_that_failed_is_not_pressed_with_other_values(small, agent):
    def transfer(target: str) -> str:
        """Move money."""
        raise KeyError(target)

    small.play(*use("transfer", {"target": "Bob"}) * 2, "It failed.")
    result = agent(tools=[transfer]).run("Pay Bob")
    assert (len(result.calls), result.answer) == (1, "It failed.")


def test_needing_nothing_more_ends_the_calls_whatever_tool_follows(small, agent):
    small.play(*use("capital", {"country": "Peru"}), think("transfer", "nothing more"), "Lima.")
    assert agent(tools=TOOLS).run("What is Peru's capital?").answer == "Lima."


def test_a_private_question_gets_the_short_menu_which_leads_on_to_the_rest(small, agent):
    small.play(think("other"), *use("word_count", {"text": "a b"}), think(), "2")
    assert agent(tools=["word_count", capital]).run("Count: a b").answer == "2"
    short, long = prompts(small)[:2]
    assert choices(short) == ["capital", "other", "none"] and "word_count" not in shown(short)
    assert choices(long) == ["word_count", "capital", "none"]


def test_passages_are_read_once_and_their_quote_is_the_thought(small, agent):
    Path("leave.md").write_text("Staff get 27 days of leave. The canteen shuts at two.")
    small.play(*use("search_documents", {"query": "leave"}))
    small.play('Thought: "Staff get 27 days"\nAnswer: You get 27 days.', think())
    seen = list(agent(tools=None).stream("How much leave do I get?"))
    assert ["canteen" in shown(body) for body in prompts(small)] == [False, False, True, False]
    assert "Staff get 27 days" in shown(prompts(small)[-1])
    streamed = "".join(e.text for e in seen if isinstance(e, events.Delta) and e.kind == "answer")
    assert streamed == seen[-1].result.answer == "You get 27 days."


def test_a_reading_may_lead_on_to_another_tool(small, agent):
    Path("trip.md").write_text("Our trip is to Lima. Bring a hat.")
    small.play(*use("search_documents", {"query": "trip"}), 'Thought: "to Lima"\nAnswer: Lima.')
    small.play(*use("population", {"city": "Lima"}), think(), "9000.")
    seen = list(agent(tools=["search_documents", population]).stream("How big is our trip's city?"))
    assert events.Restart() in seen and seen[-1].result.answer == "9000."
    assert "to Lima" in shown(prompts(small)[-1]) and "hat" not in shown(prompts(small)[-1])


def test_a_tool_may_declare_its_line_in_the_menu(small, agent):
    @tool(hint="Who has the pager.")
    def on_call(team: str) -> str:
        """Wraps GET /v2/oncalls."""

    small.play(think(), "Hello.")
    agent(tools=[on_call]).run("Hi")
    assert "- on_call(team: str): Who has the pager.\n" in shown(prompts(small)[0])


def test_the_menu_does_not_name_what_a_denied_tool_would_read(small, agent):
    Path("salaries.csv").write_text("name,pay\nAna,5\n")
    small.play(think(), "No idea.")
    agent(tools=None, deny=["query_data"]).run("What is Ana paid?")
    assert "salaries" not in str(small.bodies)


def test_sql_is_told_which_cells_the_question_names_and_rows_are_labelled(small, agent):
    rows = "".join(f"Shop {n},{n}\n" for n in range(50))
    Path("a.csv").write_text(f"shop,units\n{rows}Old Town (east),77\n")
    small.play(think("query_data"), *sql("a.csv", "FROM a WHERE units = 77"), think(), "77")
    agent(tools=None).run("How did old town do?")
    assert "may mean: shop = 'Old Town (east)'" in shown(prompts(small)[2])
    assert "shop: Old Town (east), units: 77" in shown(prompts(small)[-1])


def test_turning_to_a_catch_all_brings_the_menu_of_the_users_own_tools(small, agent):
    small.sort = "public"
    small.play(think("read_file"), *use("population", {"city": "Lima"}), think(), "9000.")
    result = agent(tools=["read_file", "word_count", *TOOLS]).run("What is Lima's population?")
    reminder = prompts(small)[1]
    assert "word_count" not in choices(reminder) and result.answer == "9000."


def test_a_figure_with_no_source_is_sent_back_once(small, agent):
    small.play(*use("population", {"city": "Lima"}), think(), "12,345.", think(), "12,345.")
    result = agent(tools=TOOLS).run("How big is Lima?")
    assert "digit for digit" in shown(prompts(small)[-1])
    assert "12,345" in shown(prompts(small)[4]) and result.unsourced == ["12,345"]


@pytest.mark.parametrize(("found", "is_shown"), [("It has 9,000.", True), ("It has 9,170.", False)])
def test_a_thought_reaches_the_answer_only_if_its_figures_have_a_source(
    small, agent, found, is_shown
):
    done = json.dumps({"found": found, "need": "nothing more", "tool": "none"})
    small.play(*use("population", {"city": "Lima"}), done, "9000.")
    agent(tools=TOOLS).run("How big is Lima?")
    assert (found in shown(prompts(small)[-1])) == is_shown


def test_a_follow_up_sees_the_turn_before(small, agent):
    small.play(*use("population", {"city": "Lima"}), think(), "9000.")
    small.play(*use("population", {"city": "Cusco"}), think(), "600.")
    talk = agent(tools=TOOLS, system="Be kind.")
    talk.run("How big is Lima?")
    assert talk.run("And Cusco?").answer == "600."
    assert all(
        "How big is Lima?" in shown(b) and "Be kind." in shown(b) for b in prompts(small)[4:6]
    )


def test_with_no_tool_the_model_replies_without_the_examples(small, agent):
    small.play(think(), "Six.")
    result = agent(tools=TOOLS).run("How many sides has a hexagon?")
    assert (result.answer, result.calls, len(prompts(small)[-1]["messages"])) == ("Six.", [], 2)


def test_a_schema_concerns_only_the_answer(small, agent):
    schema = {"type": "object", "properties": {"people": {"type": "integer"}}}
    small.play(*use("population", {"city": "Lima"}), think(), '{"people": 9000}')
    assert agent(tools=TOOLS).run("How big is Lima?", schema).value == {"people": 9000}
    assert "schema" not in shown(prompts(small)[0]) and grammar(prompts(small)[-1]) == schema


def test_the_last_step_allowed_is_followed_by_an_answer(small, agent):
    small.play(*use("capital", {"country": "Peru"}), "I could not find its size.")
    result = agent(tools=TOOLS, max_steps=1).run("How big is Peru's capital?")
    assert (result.status, result.answer) == ("max_steps", "I could not find its size.")


def test_the_menu_names_the_folders_files_and_sql_sees_the_columns(small, agent):
    Path("sales.csv").write_text("item;units\ntea;3\njam;4\n")
    Path("leave.md").write_text("27 days")
    Path(".env").write_text("A=b")
    small.play(think("query_data"), *sql("sales.csv", "SELECT sum(units) FROM sales"), think(), "7")
    result = agent(tools=None).run("How much did we sell?")
    menu, _, act = map(shown, prompts(small)[:3])
    assert "sales.csv (item, units)" in menu and "leave.md" in menu and ".env" not in menu
    assert "units" in act and "leave.md" not in act and "7" in result.calls[0].observation


def test_sql_sees_only_the_table_that_was_picked(small, agent):
    for name in "abcd":
        Path(f"{name}.csv").write_text(f"column_{name}\n5\n")
    small.play(think("query_data"), *sql("c.csv", "Try:\n```sql\nFROM c\n```"), think(), "5")
    assert agent(tools=None).run("What is in c?").calls[0].ok
    assert "column_c" in shown(prompts(small)[2]) and "column_a" not in shown(prompts(small)[2])


@pytest.mark.parametrize(
    ("question", "files"), [("Sum a.csv", None), ("Put a.csv into out/b.xlsx.", ["out/b.xlsx"])]
)
def test_a_query_may_save_only_where_the_question_says(small, agent, question, files):
    Path("a.csv").write_text("n\n5\n")
    small.play(think("query_data"), *sql("a.csv", "FROM a"), think(), "5")
    agent(tools=None).run(question)
    offered = {k: v["enum"] for k, v in grammar(prompts(small)[1])["properties"].items()}
    assert offered.get("save_as") == files and "chart" not in offered


def test_a_query_draws_if_the_model_says_that_it_was_asked_to(small, agent):
    Path("a.csv").write_text("shop,n\nEast,5\n")
    small.play(think("query_data"), '{"path": "a.csv", "chart": "bar"}', "FROM a", think(), "5")
    [call] = agent(tools=None).run("Dibuja un gráfico").calls
    assert call.ok and call.args["chart"] == "bar"


@pytest.mark.parametrize("sort", ["public", "private"])
def test_only_a_public_question_goes_on_from_the_documents_to_the_web(
    small, agent, wikipedia, sort
):
    Path("notes.md").write_text("Buy Lima beans.")
    small.sort = sort
    small.play(*use("search_documents", {"query": "Lima"}), "Answer: I could not find Lima.")
    small.play(*use("search_wikipedia", {"query": "Lima"}), think(), "A city.")
    agent(tools=None, approve=lambda call: True).run("What is Lima?")
    assert len(wikipedia.requests) == (sort == "public")


def test_a_word_problem_is_worked_out_before_its_sums_are_checked(small, agent):
    working = "Chairs: 37 * 149 = 5500.\nSo 5500."
    small.play(think("calculator"), working, '[{"expression": "37 * 149"}]', "5513.")
    story = "The office is moving, and needs new furniture. " * 2 + "What do 37 chairs at 149 cost?"
    result = agent(tools=None).run(story)
    assert (result.steps[0].thought, result.answer, result.unsourced) == (working, "5513.", [])
    assert choices(prompts(small)[0]) == ["calculator", "none"]
    assert prompts(small)[-1]["messages"][-2]["content"] == working


def test_a_long_sum_with_more_to_it_may_go_on_to_another_tool(small, agent):
    small.play(think("calculator"), "It is 37 * 149.", '[{"expression": "37 * 149"}]')
    small.play(*use("write_file", {"path": "cost.txt", "content": "5513"}), think(), "Saved 5513.")
    story = (
        "The office is moving, and needs furniture. " * 2 + "Cost 37 chairs at 149, and save it."
    )
    agent(tools=None, yes=True).run(story)
    assert Path("cost.txt").read_text().strip() == "5513"


def test_a_figure_from_memory_stands_but_is_marked(small, agent):
    small.play(think(), "In 1815.", think())
    result = agent(tools=TOOLS).run("When did Emma come out?")
    assert (result.answer, result.unsourced) == ("In 1815.", ["1815"])


@pytest.mark.parametrize(
    ("question", "offered"),
    [("Hi", []), ("What is on example.org?", ["fetch_url"]), ("Halve twelve", ["calculator"])],
)
def test_a_tool_is_no_choice_until_there_is_something_to_give_it(small, agent, question, offered):
    small.sort = "chat"
    small.play(think(), "Hm.")
    agent(tools=["fetch_url", "calculator", "word_count"]).run(question)
    assert choices(prompts(small)[0]) == [*offered, "word_count", "none"]


@pytest.mark.parametrize(("second", "ran"), [("transfer", []), ("capital", ["capital"])])
def test_the_wish_for_a_withheld_tool_is_never_bent_into_a_change(small, agent, second, ran):
    small.play(think("calculator"), think(second))
    small.play(*([json.dumps([{"country": "Peru"}]), think()] if ran else []), "Hm.")
    result = agent(tools=["calculator", *TOOLS]).run("What about Peru?")
    first, again = map(choices, prompts(small)[:2])
    assert "calculator" in first and "calculator" not in again
    assert [call.tool for call in result.calls] == ran


def test_reminded_of_the_users_own_tools_it_may_keep_to_the_calculator(small, agent):
    small.sort = "chat"
    small.play(think("calculator"), *use("calculator", {"expression": "6 * 7"}), think(), "42.")
    assert agent(tools=["calculator", *TOOLS]).run("What is 6 times 7?").calls[0].ok
    assert "calculator" in choices(prompts(small)[1])


@pytest.mark.parametrize("sort", ["chat", "public"])
def test_the_documents_are_put_to_a_model_that_would_answer_from_memory(small, agent, sort):
    Path("leave.md").write_text("27 days")
    small.sort, is_asked_again = sort, sort == "public"
    small.play(think(), *[think()] * is_asked_again, "Plenty.")
    assert agent(tools=None).run("How long is leave?").answer == "Plenty."
    assert (choices(prompts(small)[-2]) == ["search_documents", "other", "none"]) == is_asked_again


def test_a_tool_with_nothing_to_read_is_not_offered(small, agent):
    small.play(think(), "Hello.")
    agent(tools=None).run("Hi, 3 times")
    offered = set(choices(prompts(small)[0]))
    assert "calculator" in offered and not offered & {"query_data", "search_documents", "recall"}


@pytest.mark.parametrize("own", ["", "notes.md", "sales.csv", "plugin"])
def test_the_web_asks_once_where_a_question_may_be_private(small, agent, wikipedia, own):
    if "." in own:
        Path(own).write_text("a,b\n1,2\n")
    asked = []
    tools = ["search_wikipedia", "search_documents", "query_data", *[capital] * (own == "plugin")]
    talk = agent(tools=tools, approve=lambda call: not asked.append(call.tool))
    for query in ("Lima", "Cusco"):
        small.play(*[think("other")] * bool(own))  # it is first shown the user's own
        small.play(*use("search_wikipedia", {"query": query}), think(), "A city.")
        assert talk.run(f"What is {query}?").calls[0].ok
    assert asked == ["search_wikipedia"] * bool(own)


def test_a_refusal_sends_nothing_and_takes_the_web_off_the_menu(small, agent, wikipedia):
    small.play(think("other"), *use("search_wikipedia", {"query": "my salary"}))
    small.play(think("other"), think(), think(), "No idea.")
    agent(tools=["search_wikipedia", "get_weather", capital]).run("What is my salary?")
    assert wikipedia.requests == [] and choices(prompts(small)[4]) == ["capital", "none"]


def test_leave_for_one_web_tool_is_none_for_another(small, agent, wikipedia, monkeypatch):
    monkeypatch.setenv("REACT_GEOCODING_URL", wikipedia.origin)
    small.play(*use("search_wikipedia", {"query": "Lima"}))
    small.play(*use("get_weather", {"city": "Lima"}), think(), "A city.")
    talk = agent(tools=["search_wikipedia", "get_weather"], approve=lambda c: "query" in c.args)
    result = talk.run(Question("Where is this?", attached="Lima"))
    assert [(call.confirm, call.ok) for call in result.calls] == [(True, True), (True, False)]


def test_an_image_is_not_guided(small, agent):
    small.play("A dot.")
    result = agent(tools=TOOLS).run(Question("What is this?", images=("data:image/png;base64,AA",)))
    assert result.answer == "A dot." and "base64,AA" in str(prompts(small)[-1])


@pytest.mark.parametrize(("size", "protocol"), [(1.7e9, None), (8e9, None), (1.7e9, "native")])
def test_on_ollama_only_a_small_model_is_guided(model, agent, monkeypatch, size, protocol):
    monkeypatch.delenv("REACT_BASE_URL")
    moved = presets.PRESETS["ollama"]._replace(base_url=model.url)
    monkeypatch.setitem(presets.PRESETS, "ollama", moved)
    model.routes["/api/show"] = {"model_info": {"general.parameter_count": size}}
    is_guided = size < 8e9 and not protocol
    model.play(*["chat", think()] * is_guided, "Hello.")
    assert agent("ollama:tiny", tools=TOOLS, protocol=protocol).run("Hi").answer == "Hello."
    assert ("tools" in model.bodies[-1]) != is_guided


def test_earlier_turns_are_dropped_several_at_a_time(small, agent):
    talk = agent(tools=TOOLS)
    for n in range(8):
        small.play(think(), "Hm.")
        talk.run(f"Turn {'ABCDEFGH'[n]}")
    recalled = [shown(body).count("Earlier question") for body in prompts(small)[::2]]
    assert recalled == [0, 1, 2, 3, 4, 5, 3, 4]


def test_a_search_that_found_nothing_is_not_read_as_passages(small, agent):
    Path("notes.md").write_text("Buy milk.")
    small.play(
        *use("search_documents", {"query": "refund"}), think(), think(), "I could not find it."
    )
    assert agent(tools=None).run("When is a refund due?").answer == "I could not find it."
    assert not any(examples.READ.instruction in str(body) for body in small.bodies)


def test_prose_on_the_line_after_a_query_is_no_part_of_it(small, agent):
    Path("a.csv").write_text("n\n5\n")
    small.play(think("query_data"), *sql("a.csv", "SELECT n\nFROM a\nThis gives n."), think(), "5")
    assert agent(tools=None).run("What is n?").calls[0].args["sql"] == "SELECT n\nFROM a"
