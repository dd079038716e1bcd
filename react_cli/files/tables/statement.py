"""What a SELECT statement refers to, by DuckDB's own parser."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from react_cli.files.tables.sql import READ_ONLY, QueryError

_BY_ORDER = {"min", "max", "least", "greatest", "median", "arg_min", "arg_max", "min_by", "max_by"}
_INTERPOLATING = {"median", "mad", "quantile_cont", "percentile_cont"}


@dataclass
class Statement:
    """Names are in lower case."""

    tables: set[tuple[str, str]] = field(default_factory=set)  # the schema, or "", and the name
    columns: set[str] = field(default_factory=set)
    has_star: bool = False
    interpolates: bool = False
    picked_by: set[str] = field(default_factory=set)  # their order decides which values come back

    def uses(self, column: str) -> bool:
        return self.has_star or column.lower() in self.columns


def parse(db: Any, sql: str) -> Statement:
    if len(db.extract_statements(sql)) != 1:
        raise QueryError(READ_ONLY)
    tree = json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
    if tree["error"]:
        needs_values = " A PIVOT must list its values, with IN." * ("pivot" in sql.lower())
        raise QueryError(READ_ONLY + needs_values)
    found, own_names = Statement(), set()
    for node in _nodes(tree):
        kind = str(node.get("type"))
        found.columns |= _names([node]) | {name.lower() for name in node.get("using_columns", ())}
        own_names |= {("", each["key"].lower()) for each in node.get("cte_map", {}).get("map", ())}
        found.has_star |= (
            kind in ("STAR", "POSITIONAL_REFERENCE") or node.get("ref_type") == "NATURAL"
        )
        found.interpolates |= node.get("function_name", "").lower() in _INTERPOLATING
        if kind == "BASE_TABLE":
            found.tables.add((node["schema_name"].lower(), node["table_name"].lower()))
        elif kind.startswith(("COMPARE_GREATER", "COMPARE_LESS", "COMPARE_BETWEEN")):
            found.picked_by |= _names([node.get(side) for side in ("left", "right", "input")])
        elif node.get("function_name", "").lower() in _BY_ORDER and node.get("arguments"):
            found.picked_by |= _names([node["arguments"][-1]["expression"]])
        # As in a window, or in first(x ORDER BY y).
        if node.get("class") in ("WINDOW", "FUNCTION"):
            orders = node.get("orders") or node.get("order_bys", {}).get("orders", ())
            found.picked_by |= _names([order["expression"] for order in orders])
        if any(each["type"] == "LIMIT_MODIFIER" for each in node.get("modifiers", ())):
            orders = (order for each in node["modifiers"] for order in each.get("orders", ()))
            found.picked_by |= _names([_sort_key(order["expression"], node) for order in orders])
    found.tables -= own_names
    return found


def _sort_key(key: dict[str, Any], select: dict[str, Any]) -> object:
    """ORDER BY may give a result's number or alias in place of its expression."""
    for number, result in enumerate(select.get("select_list", ()), 1):
        if key.get("literal", {}).get("text") == str(number):
            return result
        if result.get("alias", "").lower() in _names([key]):
            return result
    return key


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _names(nodes: list[Any]) -> set[str]:
    """Of those that are bare columns."""
    columns = (node for node in nodes if node and node.get("type") == "COLUMN_REF")
    return {node["column_names"][-1].lower() for node in columns}
