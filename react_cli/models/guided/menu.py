"""The tools as a small model sees them: a line each to choose by, then the one that it chose."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from react_cli.errors import ReactError, ToolError
from react_cli.files.tables.chart import KINDS
from react_cli.files.tables.formats import TABLE_SUFFIXES
from react_cli.files.tables.query import describe
from react_cli.files.text import decode
from react_cli.files.words import keywords
from react_cli.files.workspace import walk
from react_cli.history import memory
from react_cli.messages import Json, ToolSpec, split_notes
from react_cli.models.guided.examples import OTHER, OTHER_LINE
from react_cli.tools.arguments import signature

_FILES_NAMED = 8
_MOST_FILES = 500
_MOST_TABLES = 20
_MOST_JOINED = 6  # tables, since each of them is then described
_LINE_CHARS = 140
_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.[a-zA-Z]{3,7}\b")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+(?=[A-Z])|\n\s*\n")
# What a server's grammar may be unable to express. The toolbox still checks the call.
_NOT_IN_GRAMMAR = {"pattern", "format", "description", "title", "default", "maxLength"}


class Menu:
    def __init__(self, tools: tuple[ToolSpec, ...]) -> None:
        self._tools = tools

    @cached_property
    def files(self) -> dict[str, list[str]]:
        paths = [p for p in islice(walk(), _MOST_FILES) if not p.startswith("tools.d/")]
        tables = [path for path in paths if Path(path).suffix.lower() in TABLE_SUFFIXES]
        documents = [path for path in paths if path not in tables]
        return {"documents": documents, "tables": tables, "memories": memory.load()}

    @cached_property
    def tools(self) -> dict[str, ToolSpec]:
        """Those that could help, the user's own last, where a small model heeds them most."""
        useful = [s for s in self._tools if not self.reads(s) or self.files[self.reads(s)]]
        useful.sort(key=lambda spec: (not spec.builtin, bool(self.reads(spec)), not spec.web))
        return {spec.name: spec for spec in useful}

    @property
    def own(self) -> list[str]:
        """The tools that reach the user's own affairs."""
        return [name for name, spec in self.tools.items() if self.reads(spec) or not spec.builtin]

    def listed(self, only_own: bool) -> list[str]:
        sums = [name for name, spec in self.tools.items() if spec.role == "sums"]
        return [*self.own, *sums, OTHER] if only_own else list(self.tools)

    def text(self, only_own: bool) -> str:
        specs = map(self.tools.get, self.listed(only_own))
        lines = (self.line(spec) if spec else OTHER_LINE for spec in specs)
        return "\n- ".join(["Tools:", *lines]) + "\n\n"

    def reads(self, spec: ToolSpec) -> str:
        return spec.role if spec.role in self.files else ""

    def line(self, spec: ToolSpec) -> str:
        first_sentence = " ".join(_SENTENCE_END.split(spec.description)[0].split())
        line = spec.hint or first_sentence[:_LINE_CHARS]
        if (kind := self.reads(spec)) in ("documents", "tables"):
            files = self.files[kind]
            named = map(_with_header if kind == "tables" else str, files[:_FILES_NAMED])
            line += f" {', '.join(named)}" + " and more" * (len(files) > _FILES_NAMED)
            return f"{spec.name}: {line}"
        typed = (
            f"{n}: {_TYPES.get(str(s.get('type')), 'str')}" for n, s in spec.properties.items()
        )
        names = spec.required if spec.builtin else typed
        return f"{spec.name}({', '.join(names)}): {line}"


def _with_header(table: str) -> str:
    """A table's name and, where its first line gives them, its columns."""
    header = ""
    if table.lower().endswith((".csv", ".tsv")):
        with suppress(OSError, ReactError), open(table, "rb") as file:
            header = decode(file.read(_LINE_CHARS * 2)).strip().split("\n")[0][:_LINE_CHARS]
    columns = re.split(r"[,;\t|]", header.strip())
    return f"{table} ({', '.join(columns)})" if header else table


def likely_tables(tables: list[str], question: str) -> dict[str, str]:
    """A line for each, or for those that share the most words with the question."""
    lines, asked = {table: _with_header(table) for table in tables}, keywords(question)
    ranked = sorted(tables, key=lambda table: -len(asked & keywords(lines[table])))
    return {table: lines[table] for table in ranked[:_MOST_TABLES]}


def describe_table(path: str, question: str) -> str:
    try:
        return f"{path}: {split_notes(describe(path, question=question))[0]}\n\n"
    except (ReactError, ToolError) as error:  # the call will say the same, to the user too
        return f"{path}: {error}\n\n"


def describe_tool(spec: ToolSpec) -> str:
    notes = (f"{n}: {s['description']}" for n, s in spec.properties.items() if "description" in s)
    return "\n".join([f"Tool: {signature(spec)}", spec.description, *notes]) + "\n\n"


def record(**fields: Json) -> Json:
    """The schema of an object with just these fields."""
    closed = {"type": "object", "required": list(fields), "additionalProperties": False}
    return closed | {"properties": fields}


def table_schema(tables: list[str], question: str, draws: bool) -> Json:
    """A query's arguments other than its SQL.

    A small model fills in any that is optional. So it may save only to a file that the question
    names, and is asked beforehand whether it draws.
    """
    paths = [*tables, "."] if 1 < len(tables) <= _MOST_JOINED else tables
    schema = record(path={"enum": paths}, **({"chart": {"enum": list(KINDS)}} if draws else {}))
    if new_files := [name for name in _FILE_NAME.findall(question) if name not in tables]:
        schema["properties"]["save_as"] = {"enum": new_files}
    return schema


def arguments_schema(spec: ToolSpec) -> Json:
    """The tool's parameters, as a server can turn them into a grammar."""
    properties = {name: _loosened(schema) for name, schema in spec.properties.items()}
    return record(**properties) | {"required": spec.required}


def _loosened(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_loosened, schema))
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {}
    return {
        key: {name: _loosened(each) for name, each in value.items()}
        if key == "properties"
        else _loosened(value)
        for key, value in schema.items()
        if key not in _NOT_IN_GRAMMAR
    }
