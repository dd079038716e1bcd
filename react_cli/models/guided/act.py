"""The model writes its calls to the one tool that it chose, seeing only that tool."""

import re
from collections.abc import Iterable

from react_cli.engine.seams import Stream
from react_cli.messages import Json, ToolCall, ToolSpec, to_json
from react_cli.models.guided import examples
from react_cli.models.guided.menu import (
    Menu,
    arguments_schema,
    describe_table,
    describe_tool,
    likely_tables,
    table_schema,
)
from react_cli.models.guided.transcript import Transcript
from react_cli.models.guided.writer import Writer
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.tools.arguments import signature

_MOST_CALLS, _MOST_SEARCHES = 8, 2
# Among any prose, which starts after a blank line or with a line that ends as a sentence does.
_QUERY = re.compile(r"(?ms)^(?:(?i:SELECT)|WITH|FROM)\b.*?(?=```|\n\n|\n[^\n]*[.:]$|\Z)")


def write_calls(
    writer: Writer, menu: Menu, transcript: Transcript, spec: ToolSpec, thought: str
) -> Stream[list[ToolCall]]:
    """Less those that have been made."""
    if spec.role == "tables":
        written = yield from _write_query(writer, menu, transcript, spec, thought)
    else:
        written = yield from _write_arguments(writer, menu, transcript, spec, thought)
    calls = {str(c): c for c in (ToolIndex([spec]).call(spec.name, each) for each in written)}
    made = transcript.calls_that_stand()
    return [call for key, call in calls.items() if key not in made]


def only_reads(writer: Writer, spec: ToolSpec) -> Stream[bool]:
    """Whether it is safe to press the model to call a tool. Of a plugin, the model is the judge."""
    if spec.builtin or spec.confirm:
        return not spec.confirm
    effect = yield from writer.pick(examples.EFFECT, f"{signature(spec)}: {spec.description}")
    return effect == "reads"


def _write_arguments(
    writer: Writer, menu: Menu, transcript: Transcript, spec: ToolSpec, thought: str
) -> Stream[list[Json]]:
    task = describe_tool(spec) + transcript.for_acting(thought, spec.name)
    most = _MOST_SEARCHES if menu.reads(spec) else _MOST_CALLS
    any_calls = {"type": "array", "items": arguments_schema(spec), "maxItems": most}
    some_calls = any_calls | {"minItems": 1}
    written: list[Json] = (yield from writer.fill(examples.ACT, [task], some_calls)) or []
    if spec.builtin or not written:
        return written
    last = transcript.steps[-1].calls if transcript.came_up_empty else ()
    tried = [call.args for call in last if call.tool == spec.name]
    if written == tried and (yield from only_reads(writer, spec)):
        # Afresh, since shown its failure it only repeats it.
        task = describe_tool(spec) + transcript.for_acting(thought)
        task += examples.TRIED.format(_listed(tried[0].items()))
        written = (yield from writer.fill(examples.ACT, [task], some_calls)) or []
    if made_up := transcript.unmentioned(spec, written):
        turns = [task, to_json(written), examples.MADE_UP.format(_listed(made_up))]
        # Left free, it drops the whole call along with an optional value.
        is_optional = all(name not in spec.required for name, _ in made_up)
        schema = some_calls if is_optional and (yield from only_reads(writer, spec)) else any_calls
        written = (yield from writer.fill(examples.ACT, turns, schema)) or []
    return written


def _listed(arguments: Iterable[tuple[str, object]]) -> str:
    return ", ".join(f"{name}={to_json(value)}" for name, value in arguments)


def _write_query(
    writer: Writer, menu: Menu, transcript: Transcript, spec: ToolSpec, thought: str
) -> Stream[list[Json]]:
    """First the table; then, with its columns in view, the SQL."""
    # A thought from before it has seen any table only misleads it.
    task = transcript.for_acting("" if transcript.is_first else thought, spec.name)
    tables = likely_tables(menu.files["tables"], task)
    draws = (yield from writer.pick(examples.DRAW, transcript.question)) == "yes"
    schema = table_schema(list(tables), transcript.question, draws)
    if len(menu.own) > 1:  # it may find that it should have looked elsewhere
        schema["properties"]["path"]["enum"].append(examples.NO_TOOL)
    turns = ["\n".join([*tables.values(), "", task])]
    picked = yield from writer.fill(examples.TABLE, turns, schema)
    if not picked or picked["path"] == examples.NO_TOOL:
        return []
    turns = [describe_table(picked["path"], transcript.question) + task]
    # Not as JSON, inside which a small model loses track of SQL's quotation marks.
    written = yield from writer.write(examples.SQL, turns, shown_as=None)
    query = _QUERY.search(written.text) if written.finish != "length" else None
    return [picked | {"sql": query[0].strip()}] if query else []
