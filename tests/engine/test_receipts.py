import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_cli import Agent
from react_cli.engine.receipts import find_receipts
from react_cli.files.numbers import has_a_number
from react_cli.messages import WORKED_OUT, Answer, Question, Receipt, Step, ToolCall, with_notes
from react_cli.testing import ScriptedModel


def step(observation, tool="t", ok=True, **args):
    return Step(calls=(ToolCall(tool, args).result(observation, ok),))


def unsourced(answer, messages):
    return [receipt.text for receipt in find_receipts(answer, messages) if receipt.source is None]


def missing_from(observation, answer):
    return unsourced(answer, [Question("q"), step(observation)])


@pytest.mark.parametrize(
    ("answer", "observation"),
    [
        ("4,653,333.33", "4653333.33333333"), ("about 14 million", "13,960,000"), ("14,000,000", "13960000"), ("13,960,000", "13.96 million"),
        ("12.5%", "0.125"), ("0.15", "15%"), ("down 5", "-5"), ("1.234,5", "1234.5"), ("1 326", "1326"), ("$1.2M", "1200000"), ("66.66", "66.6667"),
        ("250", "id,n\n7,250"), ("3 of them", "three"), ("January 2, 2027 at 9:05", "2027-01-02T09:05"), ("31°C", "31.2°C"), ("1.5e6", "1500000"),
        ("1. one\n2) two\n**3.** `x = 99`\n```\n77\n```\nH2O, as in step 4 [5]", ""), ("(see https://a.test/p_(1)?x=9).", "at http://www.a.test/p_(1)?x=9"),
        ("In 2025, on the 23rd", "Updated 2025-08-23"), ("17 April 2025", "17/04/2025"), ("6 pm", "18:00"), ("Es sind 1.326 Leute", "1326"),
        ("1.5 km", "1500 m"), ("18.4 kg", "id,grams\n7,18400"), ("$1.94 billion", "Sales (in millions)\n1,940"), ("2 million", "2 to 5 million"),
        ("-64", "Balance (64.00)"), ("120 orders", "Table orders, 120 rows"), ("on page 3 (a.md:14)", "a.pdf page 3\nText"), ("140", "[120,140]"),
        ("invoice 2041", "INV-2041"), ("Order 762 contains lamps", '{"order_id": 762}'), ("version 2.14.1", "v2.14.1"), ("9:15", "leaves at 0915"),
        ("64%", '{"humidity": 64}'), ("forty-two", "42"), ("| Rate (%) |\n| 8 |", "8%"), ("Run `head -n 20 f`", ""), ("5m people", "5,000,000"),
        ("from 2026-03-01 to 2026-03-05", "1-5 March 2026"), ("$5", "-$5"), ("the 1990s", "1990s"), ("User 17 owns it", '{"id": 17}'), ("In 2023, 50", "2023,50\n2024,60"),
        ("24.3°C (76°F)", "24.3°C, humidity 48%"), ("3.8 million", "Some words. " * 30_000 + "3,847,210"), ("8 percentage points", "8%"),
    ],
    ids=lambda text: text[:30],
)  # fmt: skip
def test_found(answer, observation):
    assert missing_from(observation, answer) == []


@pytest.mark.parametrize(
    ("answer", "observation", "missing"),
    [
        ("1,327", "1326", "1,327"), ("100", "60", "100"), ("32", "1326", "32"), ("`9.5%` and 2", "2", "9.5%"), ("15 million", "13,960,000", "15 million"),
        ("https://a.test/b.", "https://a.test/bc", "https://a.test/b"),
        ("Output was 7 million tonnes.", "Output was 7 thousand tonnes", "7 million"), ("7 million", "7", "7 million"), ("7 tonnes", "7 thousand tonnes", "7"),
        ("Growth was 800%.", "Growth: 8%", "800%"), ("800%", "growth,8", "800%"), ("8 lamps", "8%", "8"), ("It is 1.326", "1,326", "1.326"), ("1,326", "1.326", "1,326"),
        ("You are +64 in credit.", "balance -64.00", "64"), ("-64", "64", "64"), ("7 kg", "7 g", "7"), ("$7", "€7", "7"),
        ("There are 23 lamps.", "Updated 2025-08-23", "23"), ("There are 2025 lamps.", "23 August 2025", "2025"), ("45", "at 10:45", "45"), ("in 2020", "2019", "2020"),
        ("24 August 2025", "2025-08-23 and 24", "24 August 2025"), ("3:30 am", "15:30", "3:30 am"),
        ("It costs GBP740.", "price 12", "740"), ("It costs `740 GBP`.", "price 12", "740"), ('```json\n{"n": 740}\n```', "12", "740"), ("seven million", "7", "seven million"),
        ("_740_", "12", "740"), ("740. That is all.", "12", "740"), ("12 lamps", "12: a\n13: b", "12"), ("24.3°C (67°F)", "24.3°C", "67"), ("550", "BT-550", "550"), ("762 members", '{"id": 762}', "762"), ("762 members", "id,name\n762,Chess", "762"), ("INV-2042", "INV-2041", "INV-2042"), ("14", "2.14.1", "14"),
        ("It is 64", "Table t, 64 rows", "64"), ("88", "app.py:88: x", "88"), ("88", "Makefile:88: x", "88"), ("9 days", "a.pdf page 9", "9"), ("2 eggs", "1. Mix\n2. Bake", "2"),
        ("7,250", "id,n\n7,250", "7,250"), ("250", "It has 7,250 seats", "250"), ("12", with_notes("ok", ["12 skipped"]), "12"),
        ("18446744073709551661", "18446744073709551616", "18446744073709551661"),
    ],
)  # fmt: skip
def test_found_nowhere(answer, observation, missing):
    assert missing_from(observation, answer) == [missing]


def test_failed_calls_and_the_model_are_no_source_and_earlier_turns_are():
    messages = [
        Question("q"),
        step("11"),
        Answer("47"),
        Question("22?", "58"),
        step("35", ok=False),
    ]
    sources = [receipt.source for receipt in find_receipts("11, 22, 58, 35, 47", messages)]
    assert sources == ["step 1 of turn 1", "your question", "your input", None, None]


@pytest.mark.parametrize(
    "steps",
    [
        [step("No stock of 7391", part=7391)],
        [step("Looked for 7,391", q="7391 lamps")],
        [step("Nothing found for 7391", "web_search", query="7391")],
        [step("7391", "calculator", expression="7391")],
        [step("7391", "calculator", expression="7,391 * 1")],
        [step("7391\n7391", "query_data", sql="SELECT 7391")],
        [step("n\n7391", "query_data", sql="SELECT '7391' AS n FROM t WHERE a > 5")],
        [step("Saved", "write_file", content="a\nTotal: 7391"), step("a\nTotal: 7391", "read_file", path="f")],
    ],
)  # fmt: skip
def test_the_models_own_figure_is_not_laundered(steps):
    [receipt] = find_receipts("It is 7,391.", [Question("Times 19?"), *steps])
    assert receipt.source is None and receipt.excerpt.startswith(f"step {len(steps)} ")


@pytest.mark.parametrize(
    ("steps", "assumed"),
    [
        ([step("7391", "calculator", expression="7000+391")], ("7000", "391")),
        ([step("7391", "calculator", expression="max(19,389)*19")], ("389",)),
        ([step("389", "calculator", expression="400-11"), step("7391", "calculator", expression="389*19")], ("400",)),
        ([step("n\n7391", "query_data", sql="SELECT sum(a) * 1.37 FROM t")], ("1.37",)),
        ([step("7391", "run_python", code="price = 389\nprint(price * 19)")], ("389",)),
        ([step("7391", "run_python", code="if 1 > 0:  # where\n  on = 389\nprint(on * 19)")], ("389",)),
        ([step("7391", "multiply", a=389, b=19)], ("389",)),
    ],
)  # fmt: skip
def test_a_calculation_names_the_operands_that_nobody_gave(steps, assumed):
    [receipt] = find_receipts("It is 7,391.", [Question("Times 19?"), *steps])
    assert (receipt.source, receipt.assumed) == (f"step {len(steps)}", assumed)


def test_an_assumption_is_a_notice_and_passes_into_what_is_worked_out():
    model = ScriptedModel(
        [ToolCall("calculator", {"expression": "70 * 9.81"}), "686.7 N, 616.7 more"]
    )
    result = Agent(model, tools=["calculator"], strict=True).run("Weight of 70?")
    assert result.unsourced == []
    assert result.notices == tuple(
        f"{figure} was calculated from 9.81, which nobody gave." for figure in ("686.7", "616.7")
    )


@pytest.mark.parametrize(
    "steps",
    [
        [step("389"), step("7391", "calculator", expression="389*19")],
        [step("389"), step("7391", "multiply", a=389, b=19)],
        [step("6,427"), step("7391.05", "calculator", expression="6427 * 1.15")],
        [step("4592.6 miles"), step("7391.07", "calculator", expression="4592.6 * 1.60934")],
        [step("n\n7391", "query_data", sql="SELECT round(sum(a), 2) FROM t WHERE b IN (500, 71) LIMIT 50")],
        [step("a\n7391", "query_data", sql="SELECT a FROM t WHERE a = 7391")],
        [step("a.md:3\nWe sold 7391.", "search_documents", query="sold 7391")],
        [step("7391", "calculator", expression="7391"), step("Stock: 7391")],
        [step("7391", "population", city="Tarn", year=2020)],
        [step("2026-01-03 to 2046-03-30"), step("7391 days", "calculator", expression="2046-03-30 - 2026-01-03")],
    ],
)  # fmt: skip
def test_a_real_result_is_a_source(steps):
    [receipt] = find_receipts("It is 7,391.", [Question("Times 19, or plus 15%?"), *steps])
    assert (receipt.source, receipt.assumed) == (f"step {len(steps)}", ())


@pytest.mark.parametrize(
    ("observation", "answer", "figure", "working"),
    [
        ("a 120, b 95", "120 and 95 make 215", "215", "120 + 95 = 215"),
        ("a 412, b 388", "412 is 24 more than 388", "24", "412 - 388 = 24"),
        ("was 64, now 96", "from 64 to 96, up 50%", "50%", "(96 - 64) / 64 = 50%"),
        ("k,h\na,38.5\nb,41\nc,36.25", "115.75 in all", "115.75", "38.5 + 41 + 36.25 = 115.75"),
        ("2026-09-12, 2026-09-26", "14 nights", "14", None),
        ("2026-09-12, 2026-09-26", "Sep 12 to Sep 26: 14 nights", "14", "Sep 26 - Sep 12 = 14"),
    ],
)
def test_a_figure_worked_out_shows_its_working(observation, answer, figure, working):
    receipts = find_receipts(answer, [Question("q"), step(observation)])
    assert Receipt(figure, working and WORKED_OUT, working or "") in receipts


DESCRIBED = step("Table t, 9 rows: n (3 to 412)", "query_data", path="t.csv")


@pytest.mark.parametrize(
    ("question", "steps", "source"),
    [
        (Question("q"), [DESCRIBED, step("n\n412", "query_data", sql="SELECT max(n) FROM t")], "step 2"),
        (Question("q"), [DESCRIBED, step("k,n\n" + "a,77\n" * 20 + "b,412", "query_data", sql="SELECT k, sum(n) FROM t GROUP BY k")], "step 2"),
        (Question("q"), [step("412"), step("Sizes: 398, 405, 412, 419")], "step 1"),
        (Question("q"), [step("Sizes: 398, 405, 412, 419"), step("412")], "step 2"),
        (Question("q", "n\n12\n400\n412"), [step("412", "calculator", expression="400 + 12")], "step 1"),
        (Question("Is it 412?"), [step("n\n412", "query_data", sql="SELECT max(n) FROM t")], "your question"),
    ],
)  # fmt: skip
def test_of_several_sources_the_likeliest_is_named(question, steps, source):
    assert [r.source for r in find_receipts("It is 412.", [question, *steps])] == [source]


@pytest.mark.parametrize(
    ("answer", "receipts"),
    [
        ("28 days (page 2)", [("28", "step 1"), ("page 2", "step 1")]),
        ("Pp. 2-3 say 28 days", [("Pp. 2-3", "step 1"), ("28", "step 1")]),
        ("2 days, on pages 2-7", [("2", None), ("pages 2-7", None)]),
        ("each page 28.5 days", [("28.5", None)]),
    ],
)
def test_a_cited_place_keeps_its_word(answer, receipts):
    read = step("a.pdf page 2\nLeave is 28 days.\n\na.pdf page 3\nAsk first.")
    assert [(r.text, r.source) for r in find_receipts(answer, [Question("q"), read])] == receipts


def test_among_many_figures_a_sum_that_fits_proves_nothing():
    listed = "11, 14, 19, 23, 28, 37, 41, 46"
    assert missing_from(listed, f"{listed}, so 33") == ["33"]


def test_a_long_text_is_searched_to_its_end():
    log = "day,n\n" + "2026-01-05,177391\n" * 50_000 + "2026-02-09,7391\nhttps://a.test/x\n"
    answer = "7,391 on 9 February 2026 (https://a.test/x), not 391"
    assert unsourced(answer, [Question("q", log)]) == ["391"]


@pytest.mark.parametrize(("strict", "missing"), [(True, ["1,873"]), (False, [])])
def test_strict_checks_an_answer_that_used_no_tool(strict, missing):
    model = ScriptedModel(["The bridge is 1,873 m long."] * 2)
    assert Agent(model, tools=[], strict=strict).run("How long?").unsourced == missing
    assert len(model.prompts) == 1 + strict


@given(st.floats(0.01, 1e12), st.integers(0, 4), st.sampled_from(["", ","]))
def test_any_rounding_of_a_result_is_found(value, places, separator):
    assert missing_from(f"result: {value!r}", f"It is {value:{separator}.{places}f}.") == []


@given(st.text("0123456789.,e %-`\n", max_size=30))
def test_a_text_is_its_own_source(text):
    assert missing_from(text, text) == []


PIECES = "0 1 12 31 2026 0.0 1e300 000 km May pm million rows id"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), *".,:-/%$()*\n "]), max_size=14).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_every_receipt_quotes_the_answer(answer, observation, expression):
    steps = [step(observation), step(answer, "calculator", expression=expression)]
    assert all(r.text in answer for r in find_receipts(answer, [Question("q"), *steps]))


_WORDS = ["a", "dozen", "_forty_", "Two", "lakh", "March", "third", "pm", "٣", "½", "%", "-", "v"]


@given(st.lists(st.sampled_from(_WORDS), max_size=5), st.sampled_from([" ", "", "\n"]))
def test_an_answer_that_is_passed_over_claims_nothing(words, gap):
    answer = gap.join(words)
    assert has_a_number(answer) or not find_receipts(answer, [Question("q")])


@pytest.mark.parametrize("distance", ["42.1648128 km", "42.16 km"])
def test_a_figure_comes_from_the_tool_that_converted_it_not_from_the_question(distance):
    messages = [Question("How many km is 26.2 miles?"), step("42.1648128 km")]
    receipts = find_receipts(f"26.2 miles is {distance}.", messages)
    assert [receipt.source for receipt in receipts] == ["your question", "step 1"]
