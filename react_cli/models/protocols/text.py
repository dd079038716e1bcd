"""ReAct in plain text, for any model."""

from dataclasses import replace

from react_cli.messages import Answer, Json, Message, Prompt, Question, Reply, ToolSpec, to_json
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.reader import read_reply
from react_cli.models.protocols.schemas import acceptable
from react_cli.models.protocols.wire import (
    CUT_OFF,
    LAST_TURN,
    TOOL_IMAGES,
    Completion,
    Listing,
    Transcript,
    from_user,
    with_last_words,
)
from react_cli.tools.arguments import signature

_SYSTEM = "Answer the user. Take facts and arithmetic from tools; never make up a result."
_FORMAT = """To use a tool, write these three lines and stop. I will reply with its Observation.
Thought: one short sentence
Action: the tool's name
Action Input: its arguments, as a JSON object

When you can answer, or need no tool, write:
Thought: one short sentence
Final Answer: your answer"""

_EXAMPLE = """An example, with tools that you do not have:
User: How tall is the coach of the Owls?
Thought: First I need the coach's name.
Action: team_coach
Action Input: {"team": "Owls"}
Observation: Ana Ruiz
Thought: Now I need her height.
Action: person_height
Action Input: {"name": "Ana Ruiz"}
Observation: 160 cm
Thought: That answers it.
Final Answer: The coach, Ana Ruiz, is 160 cm tall."""


class TextProtocol:
    native = False

    def __init__(self, with_example: bool, with_grammar: bool) -> None:
        self._with_grammar = with_grammar
        self._example = [_EXAMPLE] if with_example else []
        self._transcript, self._descriptions = Transcript(_render), Listing(_describe)

    def request(self, prompt: Prompt) -> Json:
        parts = ["Answer the user."]
        if prompt.tools:
            tools = "\n".join(["Tools:", *self._descriptions(prompt.tools)])
            parts = [_SYSTEM, tools, _FORMAT, *self._example]
        messages = [{"role": "system", "content": "\n\n".join([*parts, prompt.system]).strip()}]
        messages += self._transcript(prompt.messages)
        if prompt.last_turn:
            messages = with_last_words(messages, f"{LAST_TURN} Begin it with Final Answer:")
        grammar = _grammar(prompt) if self._with_grammar and prompt.tools else None
        return {"messages": messages, "grammar": grammar}

    def read(self, completion: Completion, tools: ToolIndex) -> Reply:
        reply = read_reply(completion.text, tools, native=not tools.specs)
        if completion.calls:  # some models make native calls whatever they are told
            calls = tuple(completion.checked(wire, tools) for wire in completion.calls)
            return Reply(reply.thought or reply.answer or "", calls)
        if reply.calls and completion.finish == "length":
            return replace(reply, calls=(), problem=CUT_OFF)
        if reply.problem:
            advice = "Write Action: and Action Input: lines, or a Final Answer: line."
            return replace(reply, problem=f"{reply.problem} {advice}")
        return reply


def _grammar(prompt: Prompt) -> str:
    """For llama.cpp, whose small models otherwise ignore the format and answer from memory."""
    names = " | ".join(to_json(spec.name) for spec in prompt.tools)
    action = "" if prompt.last_turn else rf'"Action: " ({names}) "\nAction Input: {{" [^\n]* | '
    return rf'root ::= "Thought: " [^\n]{{1,300}} "\n" ({action}"Final Answer: " .+)'


def _describe(spec: ToolSpec) -> str:
    spec = replace(spec, parameters=acceptable(spec.parameters))
    notes = (f" {n}: {s['description']}" for n, s in spec.properties.items() if "description" in s)
    return f"- {signature(spec)}: {' '.join(spec.description.split())}{''.join(notes)}"


def _render(message: Message) -> list[Json]:
    if isinstance(message, Question):
        return [from_user(message.whole, message.images)]
    if isinstance(message, Answer):
        return [{"role": "assistant", "content": f"Final Answer: {message.text}"}]
    # Rebuilt from what was read, so that the model sees only tidy examples of the format.
    said = [f"Thought: {message.thought}"] if message.thought else []
    said += [f"Action: {c.tool}\nAction Input: {to_json(c.args)}" for c in message.calls]
    heard = [f"Observation: {call.observation}" for call in message.calls]
    if message.note:
        heard.append(message.note if heard else f"Observation: {message.note}")
    if message.images:
        heard.append(TOOL_IMAGES)
    return [
        {"role": "assistant", "content": message.rejected.strip() or "\n".join(said) or "(empty)"},
        from_user("\n".join(heard), message.images),
    ]
