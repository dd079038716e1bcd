"""One way to read a column of text."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from react_cli.files.tables.cells import excerpt
from react_cli.files.tables.sql import identifier, quoted

MOSTLY = 0.5
_SHAPE = str.maketrans("12345678", "9" * 8)


@dataclass(frozen=True)
class Reading:
    """In its SQL, `v` is the cell."""

    value: str = ""  # NULL for a cell that does not fit; none if the column stays text
    note: str = ""
    twins: dict[str, str] = field(default_factory=dict)  # other readings, by the suffix they add
    unsettled: str = ""  # holds for a cell that would leave two readings open
    is_open: bool = False  # the column alone does not prove which way to read it
    proves: str = ""  # a decimal mark or a date order, for the table's other columns


@dataclass(frozen=True)
class Context:
    """What a column is read in the light of."""

    name: str
    separator: str  # "" where numbers were not text in the file
    proved: frozenset[str] = frozenset()

    def the_proved(self, among: Iterable[str]) -> str:
        found = self.proved.intersection(among)
        return next(iter(found)) if len(found) == 1 else ""

    def twin(self, suffix: str) -> str:
        name = f"{self.name}_{suffix}"
        return name if name.isidentifier() else identifier(name)

    def spoiled(self, strays: Iterable[str], kind: str, value: str) -> Reading:
        """Text, since a few of its values would be lost."""
        named = ", ".join(map(excerpt, list(strays)[:3]))
        note = (
            f"{self.name} is text, because of values like {named}. "
            f"The column {self.twin(kind)} has its {kind}s, and NULL for any other value."
        )
        return Reading(note=note, twins={kind: value})


def shapes_of(values: Collection[str]) -> tuple[dict[str, str], Counter[str]]:
    """With 9 for each digit but 0, few spellings are left to judge: an example, and a count."""
    shapes = "\0".join(values).translate(_SHAPE).split("\0")
    return dict(zip(shapes, values, strict=False)), Counter(shapes)


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {quoted(pattern)})"
