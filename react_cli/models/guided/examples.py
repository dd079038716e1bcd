"""What each prompt teaches before it shows the question. The tools in the examples are invented."""

from typing import NamedTuple

from react_cli.messages import Json, to_json

NO_TOOL = "none"
NOT_FOUND = "I could not find"  # how the model is taught to begin an answer that gives up
OWN_FIRST = "Try one of the user's own tools if it fits."
COPY = "Use only figures from the results, digit for digit, with no commas added."
DOCUMENTS_FIRST = (
    "If the answer could depend on the user's own workplace, project or home, search their "
    f'documents. Choose "{NO_TOOL}" for small talk, writing and facts that are the same for all.'
)
LOOK_AGAIN = "Which tool could find that?"


class Lesson(NamedTuple):
    """The fixed start of a prompt, which the server reads once and keeps."""

    instruction: str
    examples: tuple[str, ...] = ()  # the user's turns and the model's, in alternation
    opening: str = ""  # of the user's next turn


def choice(thought: str, tool: str = NO_TOOL) -> str:
    return to_json({"thought": thought, "tool": tool})


def doubt(values: list[str]) -> str:
    return f"Nobody gave {', '.join(values)}. Keep only what follows from the question or results."


def _calls(*arguments: Json) -> str:
    return to_json(arguments)


THINK = Lesson(
    "You choose the next tool to use for a question. Say briefly what is still missing, then name "
    f'the tool that gives it. Choose "{NO_TOOL}" when the results answer the whole question, or '
    "when it needs no tool. You know nothing of the user's own affairs: look them up.",
    (
        "Tools:\n"
        "- encyclopedia(query): Public facts about famous people and places.\n"
        "- arithmetic(expression): Work out a sum of known numbers.\n"
        "- search_notes: Search the user's documents: club.md, insurance.pdf\n"
        "- query_table: Any question on the user's tables: loans.csv (member, title, weeks)\n"
        "- book(title): Catalogue record.\n"
        "- author(id): Birthplace and prizes.\n"
        "- reserve(title): Hold a book.\n\n"
        "Question: Where was the writer of Salt Roads born?",
        choice("First I need to know who wrote Salt Roads.", "book"),
        'book(title="Salt Roads") gave: {"by": "Ida Voss", "id": "A7", "pages": 310}',
        choice("Ida Voss wrote it. I still need her birthplace.", "author"),
        'author(id="Ida Voss") gave: Error: no such id',
        choice("That failed. It takes her id, which is A7.", "author"),
        'author(id="A7") gave: {"born": "Malmo", "prizes": 2}',
        choice("She was born in Malmo."),
        "Question: Name a bird that cannot fly.",
        choice("This is common knowledge."),
        "Question: Who borrows the most?",
        choice("The table loans.csv has this.", "query_table"),
        'query_table(sql="SELECT member, count(*) FROM loans GROUP BY 1") gave: Uma,7\nRaj,3',
        choice("Uma borrows the most."),
        "Question: What do I owe if I'm 12 days late?",
        choice("First I need the late fee, which the documents may give.", "search_notes"),
        'search_notes(query="late fee") gave: club.md\nThe fine is 0.35 a day. We shut at six.',
        choice("The fine is 0.35 a day. I still need 12 times that.", "arithmetic"),
        'arithmetic(expression="12 * 0.35") gave: 4.2',
        choice("It comes to 4.2."),
        "Question: How much longer is Tin Sky than Blue Hour?",
        choice("First I need the pages of each book.", "book"),
        'book(title="Blue Hour") gave: {"pages": 96}\nbook(title="Tin Sky") gave: {"pages": 205}',
        choice("They have 96 and 205 pages. I still need the difference.", "arithmetic"),
        'arithmetic(expression="205 - 96") gave: 109',
        choice("It comes to 109."),
        "Question: Put Blue Hour aside for me",
        choice("I need to hold Blue Hour.", "reserve"),
        'reserve(title="Blue Hour") gave: Held.',
        choice("It is done."),
        "Question: Tom has 3 boxes of 8 pens. He gives away a quarter, then buys 5 more. "
        "How many has he now?",
        choice("This is a word problem, which I can work through myself."),
    ),
)

ACT = Lesson(
    "You write the arguments for a tool, as a JSON list with one object for each call. Take the "
    "values from the question and the results. Leave out optional arguments that nobody asked for.",
    (
        'Tool: tides(port: str, unit: "m" | "ft" = "m", days: int = 1)\nTide heights.\n\n'
        "Question: How much higher is the tide in Brest than in Cork, in feet?\n"
        "Next: I need the tides.",
        _calls({"port": "Brest", "unit": "ft"}, {"port": "Cork", "unit": "ft"}),
        "Tool: author(author_id: str)\nBirthplace and prizes.\n\n"
        "Question: Where was the writer of Salt Roads born?\n"
        'book(title="Salt Roads") gave: {"by": "Ida Voss", "by_id": "A7", "pages": 310}\n'
        "Next: Ida Voss wrote it. I still need her birthplace.",
        _calls({"author_id": "A7"}),
        'Tool: find_books(title: str = "", shelf: str = "")\nSearch the catalogue.\n\n'
        "Question: How many books are there?\nNext: I need the list of all books.",
        _calls({}),
        "Tool: order(title: str, language: str, copies: int)\nBuy a book.\n\n"
        "Question: Get a dozen of Tin Sky in German\nNext: I need to order it.",
        _calls({"title": "Tin Sky", "language": "de", "copies": 12}),
        doubt(['language="de"', "copies=12"]),
        _calls({"title": "Tin Sky", "language": "de", "copies": 12}),
        "Tool: pay(member: str, amount: float)\nRefund a member.\n\n"
        "Question: Give Uma some money back\nNext: I need to pay Uma.",
        _calls({"member": "Uma", "amount": 50}),
        doubt(["amount=50"]),
        _calls(),
        "Tool: arithmetic(expression: str)\nWork out a sum.\n\n"
        "Question: What do I owe if I'm 12 days late, with half off?\n"
        'search_notes(query="late fee") gave: The fine is 0.35 a day.\n'
        "Next: I need to work out the fine.",
        _calls({"expression": "12 * 0.35 / 2"}),
    ),
)


SQL = Lesson(
    "You write one SQL query that answers the question. Use only the tables and columns shown, and "
    "spell values as the table does.",
    (
        "loans.csv: Table loans, 40 rows: member VARCHAR ('Uma', 'Raj', 'Li'), "
        "title VARCHAR ('Salt Roads (2019)', 'Blue Hour (2021)', …), "
        '"Due date" DATE, weeks BIGINT, copies BIGINT\n\n'
        "Question: How many copies of salt roads went out?",
        "SELECT sum(copies) AS copies FROM loans WHERE title ILIKE '%salt roads%'",
        "Question: Who borrows the most?",
        "SELECT member, sum(copies) AS copies FROM loans GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
        "Question: How many loans were due in May?",
        'SELECT count(*) AS due_in_may FROM loans WHERE month("Due date") = 5',
        "Question: Which was kept longest?",
        "SELECT * FROM loans ORDER BY weeks DESC LIMIT 1",
        "Question: When is O'Neil's book due?",
        "SELECT * FROM loans WHERE member = 'O''Neil'",
    ),
)

TABLE = Lesson(
    'You name the file that a question needs, or "." to join several.',
    (
        "loans.csv (member, title, weeks)\nmembers.csv (member, town)\n\n"
        "Question: Chart how long each title is kept",
        to_json({"path": "loans.csv", "chart": "bar"}),
        "Question: How many live in each town?",
        to_json({"path": "members.csv"}),
        "Question: Which title is kept the longest?",
        to_json({"path": "loans.csv"}),
    ),
)

ANSWER = Lesson(
    "Answer the question from the results, in a sentence or two, in the question's language. Copy "
    "names and figures exactly. If the results do not hold the answer, say that you could not "
    "find it.",
    (
        'find_author(title="Salt Roads") gave: Ida Voss\n'
        'birthplace(name="Ida Voss") gave: Malmo\n'
        "So: She was born in Malmo.\n\n"
        "Question: Where is the writer of Salt Roads from?",
        "Ida Voss, who wrote Salt Roads, is from Malmo.",
        'search_notes(query="treasurer") gave: club.md\nThe fine is 0.35 a day. Uma is chair.\n\n'
        "Question: Who is the treasurer?",
        f"{NOT_FOUND} who the treasurer is.",
        "query_table(sql=\"SELECT count(*) AS n FROM loans WHERE member = 'Raj'\") gave: n\n3\n\n"
        "Question: Hur många lån har Raj?",
        "Raj har 3 lån.",
        'book(title="Tin Sky") gave: {"pages": 205}\n'
        'book(title="Blue Hour") gave: {"pages": 96}\n\n'
        "Question: How much longer is Tin Sky than Blue Hour?",
        "It is 205 - 96 = 109 pages longer.",
    ),
)

REPLY = (
    "You are a helpful assistant. Work through a problem step by step, and otherwise be brief. "
    f'If you are asked for private facts that you were not given, reply "{NOT_FOUND} that."'
)
