"""How a small model's turn ends: with a plain reply, with its results, or with an admission."""

import re

from react_cli.engine.answer import instruction
from react_cli.engine.receipts import find_receipts
from react_cli.engine.seams import Stream
from react_cli.messages import Json, Prompt, Reply, ToolResult
from react_cli.models.guided import prompt
from react_cli.models.guided.walk import Walk, failed
from react_cli.models.guided.writer import Writer
from react_cli.models.protocols.wire import with_last_words

_PLAINLY = "You are a helpful assistant. Answer briefly."
_SHOWN_CHARS = 500
# Another plan; or a verdict ahead of the facts, which is as good as a guess.
_BAD_STARTS = ("answer", "Answer", "Results", "```", "Yes", "No")
_WANTS_A_JUDGEMENT = re.compile(r"(?i)^(is|are|was|were|do|does|did|can|will|should)\b|\bor\b")


def plain_reply(writer: Writer, asked: Prompt) -> Stream[Reply]:
    return _say(writer, asked, prompt.plain_messages(asked, _PLAINLY))


def from_results(writer: Writer, asked: Prompt, planned: list[Json], walk: Walk) -> Stream[Reply]:
    """`planned` is the conversation up to and including the plan."""
    question, kit = asked.question.text, prompt.kit_for(asked)
    is_a_passage = any(kit.is_a_search(result.tool) for result in walk.used[-1:])
    needs_words = asked.answer_schema or is_a_passage or _WANTS_A_JUDGEMENT.search(question)
    if len(walk.values) == 1 and not needs_words and (bare := walk.values[0].bare):
        return Reply(answer=bare)  # the model could only copy it, slowly, or get it wrong
    lines = [prompt.result_line(result) for result in walk.used]
    told = prompt.results_message(question, lines)
    banned = [[token, False] for token in _BAD_STARTS]
    reply = yield from _say(writer, asked, planned + prompt.chat(told), logit_bias=banned)
    sources = (("", text) for text in (told, *prompt.said_so_far(asked)))
    receipts = find_receipts(reply.answer or "", sources)
    if asked.answer_schema or all(receipt.source is not None for receipt in receipts):
        return reply
    # It has invented a figure, or done a sum in its head. The results are worth more.
    found = "\n".join(line[:_SHOWN_CHARS] for line in lines)
    return Reply(answer=f"This is what I found:\n{found}")


def admission(results: list[ToolResult]) -> Reply:
    """Asked to answer from failures, a small model makes something up."""
    shown = [result for result in results if failed(result)][:1] or results[-1:]
    reasons = (f" {result} gave: {result.observation[:_SHOWN_CHARS]}" for result in shown)
    return Reply(answer="I could not work that out." + "".join(reasons))


def _say(writer: Writer, asked: Prompt, messages: list[Json], **options: object) -> Stream[Reply]:
    if schema := asked.answer_schema:
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        options = {"response_format": shape}
        messages = with_last_words(messages, instruction(schema).strip())
    answer = yield from writer.words(messages, "answer", **options)
    return Reply(answer=answer, text=answer) if answer else Reply(problem="Reply in words.")
