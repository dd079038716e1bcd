"""Whatever a function returned, as text that holds all of it."""

import base64
import dataclasses
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from react_cli.errors import ToolError

MAX_RESULT_CHARS = 20_000_000
_MOST_ITEMS = 2_000_000  # a generator may never end
# How Polars, Arrow, NumPy and the like give up their values. Their str() leaves out the middle.
_EXPORTS = ("to_dicts", "to_pylist", "to_list", "tolist")


def as_text(result: Any) -> str:
    if result is None:
        return "Done; the tool returned nothing."
    try:
        plain = _plain(result)
    except RecursionError:
        raise ToolError("The tool ran, but its result contains itself.") from None
    text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
    if len(text) > MAX_RESULT_CHARS:
        raise ToolError(f"The result is over {MAX_RESULT_CHARS:,} characters. Ask for less.")
    return text or "(empty result)"


def _plain(value: Any) -> Any:
    """As JSON's types. Other libraries' values are told by their shape, so none is imported."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    if isinstance(value, Mapping):
        return _record(value.keys(), value.values())
    if hasattr(kind, "_fields") and isinstance(value, Iterable):  # a named tuple, or such a row
        return _record(value._fields, value)  # type: ignore[attr-defined]
    if (
        isinstance(value, Set | ValuesView | Sequence)
        and not isinstance(value, str)
        and not hasattr(kind, "keys")
    ):
        return [_plain(item) for item in value]
    if hasattr(kind, "fetchall") and getattr(value, "description", None):  # a database cursor
        names = [column[0] for column in value.description]
        rows = value.fetchall()
        return [_record(names, row) if type(row) is tuple else _plain(row) for row in rows]
    if isinstance(value, Iterator):
        return _plain(_exhaust(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return _from_library(value)


def _from_library(value: Any) -> Any:
    kind = type(value)
    if kind.__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if hasattr(kind, "savefig"):  # a matplotlib figure
        value.savefig(file := io.BytesIO(), format="png")
        return _from_bytes(file.getvalue())
    if hasattr(kind, "_repr_png_") and (drawn := value._repr_png_()):  # as Pillow's images have
        return _plain(drawn)
    if hasattr(kind, "itertuples"):  # a pandas DataFrame, whose index is data unless it only counts
        if value.index.names != [None] or list(value.index) != list(range(len(value))):
            value = value.reset_index(allow_duplicates=True)
        return [_record(value.columns, row) for row in value.itertuples(index=False, name=None)]
    if hasattr(kind, "keys") and hasattr(kind, "__iter__"):  # a Series, or a database row
        return _record(
            value.keys(), value.values() if callable(getattr(kind, "values", 0)) else value
        )
    if dtype := getattr(value, "dtype", None):
        if names := getattr(dtype, "names", None):
            return [_plain(row) for row in value] if value.shape else _record(names, value)
        if kind.__module__ == "numpy" and dtype.kind in "mM":  # its times would become bare counts
            value = value.astype(str)
    if export := next((name for name in _EXPORTS if hasattr(kind, name)), None):
        return _plain(getattr(value, export)())
    from pydantic_core import to_jsonable_python

    try:
        return to_jsonable_python(value, fallback=_from_object)
    except UnicodeDecodeError:  # a model that holds binary data
        return _plain(value.model_dump())


def _from_object(value: Any) -> Any:
    kind: Any = type(value)
    if any(hasattr(kind, name) for name in (*_EXPORTS, "keys")):  # inside a pydantic model
        return _plain(value)
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:  # only an address
        if isinstance(value, Iterable):
            return _plain(iter(value))
        public = {k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_"}
        return _plain(public) or str(value)
    return str(value)


def _record(names: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    """A name that comes twice, as `id` does in a join, is numbered so that both are kept."""
    record: dict[str, Any] = {}
    for name, value in zip(names, values, strict=True):
        key = name if type(name) is str else _label(name)
        record[f"{key} ({len(record) + 1})" if key in record else key] = _plain(value)
    return record


def _label(name: Any) -> str:
    if isinstance(name, tuple):  # as a pivot table's columns are
        return ", ".join(filter(None, map(_label, name)))
    plain = _plain(name)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _from_bytes(data: bytes) -> str:
    text = data.decode(errors="replace")
    if "\0" in text or text.encode() != data:
        return f"{len(data)} bytes, in base64: {base64.b64encode(data).decode()}"
    return text


def _exhaust(items: Iterator[Any]) -> Any:
    yielded: list[Any] = []
    try:
        while len(yielded) < _MOST_ITEMS:
            yielded.append(next(items))
    except StopIteration as end:
        if end.value is None:
            return yielded
        return {"yielded": yielded, "returned": end.value} if yielded else end.value
    raise ToolError(f"The result is over {_MOST_ITEMS:,} items. Ask for less.")
