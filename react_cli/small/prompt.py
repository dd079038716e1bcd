"""The conversation as the planner puts it: worked examples, then the real tools and questions."""

from collections.abc import Sequence

from react_cli.messages import Answer, Json, Message, Prompt, Question, Step, ToolResult
from react_cli.small.kit import Kit

OPENING = "answer ="
_SYSTEM = (
    "Translate each question into one Python expression that uses the given functions. "
    "When no function is needed, just reply."
)
_SPORT = '''def team_coach(team: str) -> str: """Get the coach of a team."""
def person_height(name: str) -> int: """Get a person's height in cm."""
def player_stats(name: str) -> dict: """Get a player's team, goals and games."""'''
_FRUIT = '''def fruit_weight(fruit: str) -> str: """Look up the weight of one fruit."""
def crate_count(fruit: str) -> int: """How many of a fruit are in the crate."""
def search_notes(query: str) -> str: """Search for facts."""'''


def functions(definitions: str) -> str:
    return f"Functions:\n```python\n{definitions}\n```\n\n"


def results_message(question: str, lines: Sequence[str]) -> str:
    return "Results:\n" + "\n".join(lines) + f"\nReply in words: {question}"


def result_line(result: ToolResult) -> str:
    return f"{result.tool}({', '.join(map(str, result.args.values()))}): {result.observation}"


def correction(complaints: Sequence[str]) -> str:
    return f"Wrong. {' '.join(complaints[:2])}"


_EXAMPLES = (
    functions(_SPORT) + "How tall is the coach of the Red Foxes?",
    'answer = person_height(team_coach("Red Foxes"))',
    "Hi!",
    "Hello! How can I help you?",
    "Who coaches Harbour United?",
    'answer = team_coach("Harbour United")',
    "How many more goals has Bo scored than Kit?",
    'answer = player_stats("Bo")["goals"] - player_stats("Kit")["goals"]',
    "Take the height of the Owls' coach and triple it.",
    'answer = person_height("Owls") * 3',
    correction(["It does not use team_coach."]),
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
    "What is 52 plus 9, then times 6?",
    "answer = (52 + 9) * 6",
    functions(_FRUIT) + "How heavy are 8 lemons?",
    'answer = fruit_weight("lemon") * 8',
    results_message("How heavy are 8 lemons?", ["fruit_weight(lemon): 90 g", "calc(90 * 8): 720"]),
    "They weigh 720 g.",
    "Write a line about rain.",
    "Soft rain taps on the window all night.",
    "What is 315 times 12?",
    "answer = 315 * 12",
    "If I eat two figs, how many are left?",
    'answer = crate_count("fig") - 2',
    "What do all the plums in the crate weigh?",
    'answer = crate_count("plum") * fruit_weight("plum")',
    "How heavy is a pear? Also, what is 20% of 65?",
    'answer = fruit_weight("pear"), 65 * 20 / 100',
    "What is the length of the Nile divided by 4?",
    'answer = search_notes("Nile length") / 4',
    "Thank you!",
    "You are welcome!",
)
EXAMPLE_TOKENS = 850
EXAMPLE_MESSAGES = 1 + len(_EXAMPLES)


def chat(*texts: str) -> list[Json]:
    """Alternating turns, the user's first."""
    roles = ("user", "assistant")
    return [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]


def opening_messages(prompt: Prompt, kit: Kit) -> list[Json]:
    """Everything up to and including the latest question."""
    texts: list[str] = []
    latest = max(i for i, message in enumerate(prompt.messages) if isinstance(message, Question))
    turn: list[Message] = []
    for message in prompt.messages[: latest + 1]:
        turn.append(message)
        if isinstance(message, Question):
            texts.append(message.whole)
            turn = []
        elif isinstance(message, Answer):
            texts += _earlier_turn(texts[-1][-200:], turn[:-1], message)
    instructions = f"{prompt.system.strip()}\n\n".lstrip()
    texts[0] = functions(kit.as_python()) + instructions + texts[0]
    return [{"role": "system", "content": _SYSTEM}, *chat(*_EXAMPLES, *texts)]


def _earlier_turn(question: str, steps: list[Message], answer: Answer) -> list[str]:
    planned = [step for step in steps if isinstance(step, Step) and "plan" in step.echo]
    if not planned:
        return [answer.text]
    lines = [result_line(call) for step in planned for call in step.calls if call.ok]
    plan = f"{OPENING} {planned[-1].echo['plan']}"
    return [plan, results_message(question, lines), answer.text]
