"""Give a column of text its real type: numbers and dates, however they were spelled."""

from typing import Any

_MISSING = "('', 'na', 'n/a', '#n/a', 'null', 'none', 'nan', '-', '–', '—', '?')"
_DRESS = r"[\s\x{a0}\x{202f}''’$€£¥₹%]|^(?:USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF)$"
_POINT = r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_COMMA = r"[-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?"
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]
_NAMED_MONTH = [
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%b %d %Y",
]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_MOSTLY = 0.8


def quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark


class Column:
    """Works on the table `raw`, whose cells are all text."""

    def __init__(self, db: Any, raw: str, name: str) -> None:
        self._db, self.name = db, name
        self._text = f"nullif(trim({raw}), '')"
        self._value = f"CASE WHEN lower(trim({raw})) NOT IN {_MISSING} THEN trim({raw}) END"
        bare = f"replace(regexp_replace({self._value}, '{_DRESS}', '', 'g'), '−', '-')"
        self._bare = rf"regexp_replace({bare}, '^\((.*)\)$|^(.*\d)-$', '-\1\2')"
        self._sample = "(SELECT * FROM raw LIMIT 2000)"
        self.problem: str | None = None  # why its values cannot be trusted
        self.marks = self._decimal_marks()  # those under which every value is a number

    def _share(self, condition: str, rows: str = "raw") -> float:
        query = f"SELECT avg(coalesce({condition}, false)::INT) FROM {rows} WHERE {self._value} IS NOT NULL"
        return float(self._db.execute(query).fetchone()[0] or 0)

    def _example(self, condition: str) -> str:
        query = (
            f"SELECT {self._value} FROM raw WHERE {self._value} IS NOT NULL AND {condition} LIMIT 1"
        )
        return repr(self._db.execute(query).fetchone()[0])

    def _decimal_marks(self) -> set[str]:
        fits = {
            m: f"regexp_full_match({self._bare}, '{p}')" for m, p in ((".", _POINT), (",", _COMMA))
        }
        either = f"({' OR '.join(fits.values())})"
        has_values = self._share("true", self._sample)
        if has_values and self._share(either, self._sample) < _MOSTLY:
            return set()
        if self._share(rf"regexp_full_match({self._value}, '-?(0|[1-9]\d{{0,17}})')") == 1:
            self._bare = self._value
            return {".", ","}
        # Postcodes, phone numbers and long ids are text.
        if self._share(
            rf"regexp_matches({self._value}, '^(0\d[\d ]*|\+\d+ [\d ]{{6,}}|\d{{19,}})$')"
        ):
            return set()
        marks = {mark for mark, condition in fits.items() if self._share(condition) == 1}
        if not marks and (share := self._share(either)) >= _MOSTLY:
            odd = self._example(f"NOT {either if share < 1 else fits['.']}")
            self.mixed = odd
        return marks

    mixed: str | None = None  # a value that spoils what is otherwise a column of numbers

    def typed(self, usual_mark: str | None) -> str:
        """The SQL for its values. `usual_mark` is the decimal mark that the rest of the file uses."""
        if not self.marks:
            return self._as_date() or self._text
        if self._bare == self._value or not self._share(f"regexp_matches({self._bare}, '[.,eE]')"):
            return f"CAST({self._bare} AS BIGINT)"
        mark = next(iter(self.marks)) if len(self.marks) == 1 else usual_mark
        if mark is None:
            example = self._example(f"regexp_matches({self._bare}, '[.,]')")
            self.problem = f"{example} may have a decimal mark or a thousands mark. Save the file without thousands marks"
        grouping = "." if mark == "," else ","
        plain = f"replace(replace({self._bare}, '{grouping}', ''), ',', '.')"
        whole = self._share(rf"regexp_full_match({plain}, '[-+]?\d{{1,18}}')") == 1
        return f"CAST({plain} AS {'BIGINT' if whole else 'DOUBLE'})"

    def _as_date(self) -> str | None:
        if self._share(rf"regexp_matches({self._value}, '\d.*[-/. ].*\d\d')", self._sample) < 1:
            return None
        iso = rf"CASE WHEN regexp_matches({self._value}, '^\d{{4}}-') THEN TRY_CAST({self._value} AS TIMESTAMP) END"
        fitting = []
        for order in (_DAY_FIRST, _MONTH_FIRST):
            formats = [d + t for t in _TIMES for d in (*order, *_NAMED_MONTH, *_YEAR_FIRST)]
            parsed = f"coalesce({iso}, try_strptime({self._value}, {formats}))"
            if all(
                self._share(f"{parsed} IS NOT NULL", rows) == 1 for rows in (self._sample, "raw")
            ):
                fitting.append(parsed)
        if not fitting:
            return None
        if len(fitting) == 2 and self._share(differ := f"{fitting[0]} != {fitting[1]}"):
            self.problem = f"{self._example(differ)} may be day first or month first. Save the dates as YYYY-MM-DD"
        has_times = self._share(f"{fitting[0]} != date_trunc('day', {fitting[0]})")
        return fitting[0] if has_times else f"CAST({fitting[0]} AS DATE)"
