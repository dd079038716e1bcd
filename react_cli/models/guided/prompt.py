"""The conversation as the planner puts it: worked examples, then the real tools and questions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from react_cli.engine.answer import instruction
from react_cli.messages import Answer, Json, Prompt, Question, Step, ToolResult
from react_cli.models.guided.kit import Kit

OPENING = "answer ="
EXAMPLE_TOKENS = 950
_MOST_CHARS = 500  # of an attachment or an answer: reading is slow, and a plan needs little of them
_SYSTEM = (
    "Translate each question into one Python expression that uses the given functions. "
    "When no function is needed, just reply."
)
_SPORT = '''def team_coach(team: str) -> str: """Get the coach of a team."""


def person_height(name: str) -> int: """Get a person's height in cm."""
def player_stats(name: str) -> dict: """Get a player's team, goals and games."""'''
_FRUIT = '''def fruit_weight(fruit: str) -> str: """Look up the weight of one fruit."""
def crate_count(fruit: str) -> int: """How many of a fruit are in the crate."""
def search_facts(query: str) -> str: """Search for facts about the world."""'''


def results_message(question: str, lines: Sequence[str]) -> str:
    return "Results:\n" + "\n".join(lines) + f"\nReply in words: {question[-200:]}"


def result_line(result: ToolResult) -> str:
    return f"{result.tool}({', '.join(map(str, result.args.values()))}): {result.observation}"


def pick_message(result: ToolResult) -> str:
    return f"Results:\n{result_line(result)}\nWhich value does the question need?"


def pick_opening(result: ToolResult) -> str:
    return f"{result.tool}({', '.join(map(str, result.args.values()))}) ="


def _introduce(definitions: str) -> tuple[str, str]:
    # In a turn of their own: a question straight after the list nearly always gets a call.
    return f"Functions:\n```python\n{definitions}\n```", "Ready."


_NILE = ToolResult(
    "search_facts",
    {"query": "Nile length"},
    observation="Mapped by 1875, the Nile crosses 11 countries and runs for 6,650 km.",
    ok=True,
)
_EXAMPLES = (
    *_introduce(_SPORT),
    "How tall is the coach of the Red Foxes?",
    'answer = person_height(team_coach("Red Foxes"))',
    "Hi!",
    "Hello! How can I help you?",
    "Who coaches Harbour United?",
    'answer = team_coach("Harbour United")',
    "How many more goals has Bo scored than Kit?",
    'answer = player_stats("Bo")["goals"] - player_stats("Kit")["goals"]',
    "Take the height of the Owls' coach and triple it.",
    'answer = person_height(team_coach("Owls")) * 3',
    "Which team does Kit play for?",
    'answer = player_stats("Kit")["team"]',
    "Who is the coach of Bo's team?",
    'answer = team_coach(player_stats("Bo")["team"])',
    results_message(
        "Who is the coach of Bo's team?",
        ['player_stats(Bo): {"team": "Rams", "goals": 31}', "team_coach(Rams): Ana Ruiz"],
    ),
    "Ana Ruiz is the coach.",
    *_introduce(_FRUIT),
    "What is 315 times 12?",
    "answer = 315 * 12",
    "How heavy are 8 lemons?",
    'answer = fruit_weight("lemon") * 8',
    "Write a line about rain.",
    "Soft rain taps on the window all night.",
    "If I eat two figs, how many are left?",
    'answer = crate_count("fig") - 2',
    "What do all the plums in the crate weigh?",
    'answer = crate_count("plum") * fruit_weight("plum")',
    "Add 9 to 52, then divide by 6.",
    "answer = (52 + 9) / 6",
    "Give me the weights of a pear and a mango.",
    'answer = fruit_weight("pear"), fruit_weight("mango")',
    results_message(
        "Give me the weights of a pear and a mango.",
        ["fruit_weight(pear): 180 g", "fruit_weight(mango): 300 g"],
    ),
    "A pear weighs 180 g, and a mango weighs 300 g.",
    "What is 20% of the weight of a lime and a fig together?",
    'answer = (fruit_weight("lime") + fruit_weight("fig")) * 20 / 100',
    "What is the length of the Nile divided by 4?",
    'answer = search_facts("Nile length") / 4',
    pick_message(_NILE),
    f"{pick_opening(_NILE)} 6650",
    "Thank you!",
    "You are welcome!",
)


def chat(*texts: str) -> list[Json]:
    """Alternating turns, the user's first."""
    roles = ("user", "assistant")
    return [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]


def said(text: str) -> Json:
    return {"role": "assistant", "content": text}


def said_so_far(prompt: Prompt) -> Iterator[str]:
    """The real conversation's alternating turns, up to and including the latest question."""
    question = ""
    steps: list[Step] = []
    for message in prompt.messages[: prompt.question_at + 1]:
        if isinstance(message, Question):
            question, steps = message.text, []
            yield replace(message, attached=message.attached[:_MOST_CHARS]).whole
        elif isinstance(message, Step):
            steps.append(message)
        else:
            yield from _earlier_reply(question, steps, message)


def _earlier_reply(question: str, steps: list[Step], answer: Answer) -> Iterator[str]:
    if steps and (plans := steps[-1].provider_data.get("plans")):
        yield f"{OPENING} {plans[-1]}"
        lines = [result_line(call) for step in steps for call in step.calls if call.ok]
        yield results_message(question, lines)
    yield answer.text[:_MOST_CHARS]


def without_the_schema(prompt: Prompt) -> Prompt:
    """The checks would take the schema's words for a part of the question."""
    if prompt.answer_schema is None:
        return prompt
    messages, text = list(prompt.messages), prompt.question.text
    bare = text.replace(instruction(prompt.answer_schema), "")
    messages[prompt.question_at] = replace(prompt.question, text=bare)
    return replace(prompt, messages=messages)


def kit_for(prompt: Prompt) -> Kit:
    return Kit(prompt.tools, [m.text for m in prompt.messages if isinstance(m, Question)])


def steps_so_far(prompt: Prompt) -> list[Step]:
    """Those taken on the latest question."""
    return [m for m in prompt.messages[prompt.question_at :] if isinstance(m, Step)]


def with_a_hint(messages: list[Json], failure: ToolResult) -> list[Json]:
    """An error's last line says most. The failed call stays out, or the model would copy it."""
    *earlier, last = messages
    hint = failure.observation.rpartition("\n")[2][:_MOST_CHARS]
    return [*earlier, *chat(f"{hint}\n{last['content']}")]


def plain_messages(prompt: Prompt, instruction: str) -> list[Json]:
    """Only the questions and answers. After the examples, a reply in words comes out as code."""
    texts = (
        message.whole if isinstance(message, Question) else message.text
        for message in prompt.messages
        if not isinstance(message, Step)
    )
    return [
        {"role": "system", "content": f"{instruction}\n\n{prompt.system}".strip()},
        *chat(*texts),
    ]


def unplanned_questions(prompt: Prompt) -> list[str]:
    """The earlier ones that got a reply in words."""
    pairs = pairwise(prompt.messages)
    return [q.whole for q, then in pairs if isinstance(q, Question) and isinstance(then, Answer)]


def examples_and_tools(kit: Kit) -> list[Json]:
    return [{"role": "system", "content": _SYSTEM}, *chat(*_EXAMPLES, *_introduce(kit.as_python()))]


def opening_messages(prompt: Prompt) -> list[Json]:
    first, *rest = said_so_far(prompt)
    return examples_and_tools(kit_for(prompt)) + chat(f"{prompt.system}\n\n{first}".lstrip(), *rest)
