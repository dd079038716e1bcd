"""One question, asked for each row of a table, and the table again with the answers beside it."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from react_cli.engine.answer import AnswerSchema
from react_cli.evaluation.log import Log
from react_cli.evaluation.runner import Runner, add_cost
from react_cli.evaluation.template import Template
from react_cli.files.storage import fingerprint
from react_cli.files.tables.delimited import Row
from react_cli.files.tables.rows import Rows
from react_cli.files.tables.save import Copied
from react_cli.files.text import well_formed
from react_cli.messages import Json, Result

_OURS = ("status", "unsourced", "notices")
_UNFINISHED: Json = {"fields": {}, "status": "interrupted", "unsourced": "", "notices": ""}


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    unsourced: int = 0  # rows that have any
    cost_usd: float | None = 0.0

    def add(self, record: Json) -> None:
        self.statuses[record["status"]] += 1
        self.unsourced += bool(record["unsourced"])
        self.cost_usd = add_cost(self.cost_usd, record["cost_usd"])


class Batch:
    """The answers wait in the log, so that memory holds no more than the input."""

    def __init__(
        self, runner: Runner, log: Log, table: Rows, template: Template, schema: AnswerSchema | None
    ) -> None:
        self._runner, self._log, self._table = runner, log, table
        self._template, self._schema = template, schema
        self.tally, self._left = Tally(), list[tuple[str, Row]]()
        for key, row in self._keyed_rows():
            if (record := log.get(key)) and record["status"] != "error":
                self.tally.add(record)
            else:
                self._left.append((key, row))

    def run(self, concurrency: int) -> Generator[tuple[Row, Result]]:
        def keep(keyed: tuple[str, Row], result: Result) -> tuple[Row, Result, Json]:
            self._log.put(keyed[0], record := _record(result, self._schema is not None))
            return keyed[1], result, record

        questions = (((key, row), self._template.fill(row.cells)) for key, row in self._left)
        with closing(self._runner.ask_each(questions, concurrency, keep, self._schema)) as finished:
            for row, result, record in finished:
                self.tally.add(record)
                yield row, result

    def output(self) -> tuple[list[str], Iterator[list[Any]], list[str]]:
        """The header, the rows in the input's order, and what the user should be told."""
        declared = self._schema.schema.get("properties") if self._schema else None
        fields = dict.fromkeys(declared or ())
        for _, record in self._answered_rows():
            fields |= record["fields"]
        names, header, notes = list(fields) or ["answer"], _copied(self._table.header), []
        for prefix, added in (("answer_", names), ("run_", _OURS)):
            for name in added:
                free, taken = name, {each.lower() for each in header}
                while free.lower() in taken:
                    free = prefix + free
                header.append(free)
                notes += [f"There is a column {name} already, so ours is {free}."] * (free != name)
        rows = (
            [
                *_copied(row.values),
                *map(record["fields"].get, names),
                *(record[name] for name in _OURS),
            ]
            for row, record in self._answered_rows()
        )
        return header, rows, notes

    def _answered_rows(self) -> Iterator[tuple[Row, Json]]:
        return ((row, self._log.get(key) or _UNFINISHED) for key, row in self._keyed_rows())

    def _keyed_rows(self) -> Iterator[tuple[str, Row]]:
        """Known by what they ask, so that an answer stays with its row if the file is edited."""
        seen = Counter[str]()
        for row in self._table.rows:
            seen[asked := fingerprint(ascii(self._template.words(row.cells)))] += 1
            yield f"{asked} {seen[asked]}", row


def _copied(values: Iterable[Any]) -> list[Any]:
    return [Copied(value) if isinstance(value, str) else value for value in values]


def _record(result: Result, has_schema: bool) -> Json:
    notices = [*filter(None, [result.error]), *result.notices]
    answer: Any = well_formed(result.answer) or None
    if has_schema:
        if result.value is None and answer not in (None, "null"):
            notices.append(f"This answer does not fit the schema: {answer[:1000]}")
        answer = result.value
    fields = answer if isinstance(answer, dict) else {} if answer is None else {"answer": answer}
    return {
        "fields": fields,
        "status": result.status,
        "unsourced": "; ".join(result.unsourced),
        "notices": " ".join(notices),
        "cost_usd": result.usage.cost_usd if result.usage.requests else 0.0,
    }
