"""The model writes its calls to the one tool that it chose, seeing only that tool."""

import re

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
_QUERY = re.compile(r"(?ms)^(?:(?i:SELECT)|WITH|FROM)\b.*?(?=```|\n\n|\Z)")  # among any prose


def write_calls(
    writer: Writer, menu: Menu, transcript: Transcript, spec: ToolSpec, thought: str
) -> Stream[list[ToolCall]]:
    """Less those that have been made."""
    if spec.role == "tables":
        written = yield from _write_query(writer, menu, transcript, thought)
    else:
        written = yield from _write_arguments(writer, menu, transcript, spec, thought)
    calls = {str(c): c for c in (ToolIndex([spec]).call(spec.name, each) for each in written)}
    made = transcript.calls_that_stand()
    return [call for key, call in calls.items() if key not in made]


def only_reads(writer: Writer, spec: ToolSpec) -> Stream[bool]:
    """Whether it is safe to press the model to call a tool. Of a plugin, the model is the judge."""
    if spec.builtin or spec.confirm:
        return not spec.confirm
    return (
        yield from writer.pick(examples.EFFECT, f"{signature(spec)}: {spec.description}")
    ) == "reads"


def _write_arguments(
    writer: Writer, menu: Menu, transcript: Transcript, spec: ToolSpec, thought: str
) -> Stream[list[Json]]:
    turns = [describe_tool(spec) + transcript.for_acting(thought)]
    most = _MOST_SEARCHES if menu.reads(spec) else _MOST_CALLS
    schema = {"type": "array", "items": arguments_schema(spec), "maxItems": most}
    written: list[Json] = yield from writer.fill(examples.ACT, turns, schema | {"minItems": 1})
    if spec.builtin or not written:
        return written or []
    is_a_repeat = transcript.came_up_empty and written == [
        c.args for c in transcript.steps[-1].calls
    ]
    if made_up := transcript.unmentioned(spec, written):
        doubt = examples.MADE_UP.format(", ".join(f"{k}={to_json(v)}" for k, v in made_up))
        is_optional = all(name not in spec.required for name, _ in made_up)
        if is_optional and (yield from only_reads(writer, spec)):
            schema["minItems"] = 1  # or it drops the whole call along with the value
    elif is_a_repeat and (yield from only_reads(writer, spec)):
        doubt = examples.TRIED
    else:
        return written
    return (yield from writer.fill(examples.ACT, [*turns, to_json(written), doubt], schema)) or []


def _write_query(
    writer: Writer, menu: Menu, transcript: Transcript, thought: str
) -> Stream[list[Json]]:
    """First the table; then, with its columns in view, the SQL."""
    task = transcript.for_acting(thought)
    tables = likely_tables(menu.files["tables"], task)
    schema = table_schema(list(tables), transcript.question)
    if len(menu.own) > 1:  # it may find that it should have looked elsewhere
        schema["properties"]["path"]["enum"].append(examples.NO_TOOL)
    turns = ["\n".join([*tables.values(), "", task])]
    picked = yield from writer.fill(examples.TABLE, turns, schema)
    if not picked or picked["path"] == examples.NO_TOOL:
        return []
    if not transcript.results:  # that thought was had before seeing the table
        task = transcript.for_acting("")
    turns = [describe_table(picked["path"], transcript.question) + task]
    # Not as JSON, inside which a small model loses track of SQL's quotation marks.
    written = yield from writer.write(examples.SQL, turns, shown_as=None)
    query = _QUERY.search(written.text) if written.finish != "length" else None
    return [picked | {"sql": query[0].strip()}] if query else []
