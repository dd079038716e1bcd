"""Give a column of text its real type: numbers and dates, however they were spelled."""

from typing import Any

_MISSING = "('', 'na', 'n/a', '#n/a', 'null', 'none', 'nan', '-', '–', '—', '?')"
# With what £ becomes when a short file's code page is mistaken.
_CURRENCY = r"(?:USD|EUR|GBP|CHF|\p{Sc}|[ŁЈ])"
_DRESS = rf"[\s\x{{a0}}\x{{202f}}''’$€£%]|^{_CURRENCY}|{_CURRENCY}$"
_INTEGER = r"-?(0|[1-9]\d{0,17})"
_CODE = r"0\d[\d ]*|\+\d+ [\d ]{6,}|\d{19,}"  # postcodes, phone numbers and long ids are text
_NUMBER_WITH = {
    ".": r"[-+]?(([1-9]\d{0,2}(,\d\d)*(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?",
    ",": r"[-+]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][-+]?\d+)?",
}
_EITHER_WAY = ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%y", "%d-%b-%Y"]
_EITHER_WAY += ["%b %d %Y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_SAMPLE_ROWS = 2000
_MOSTLY = 0.8


def quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark


def identifier(name: str) -> str:
    return quoted(name, '"')


def _matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, '{pattern}')"


class Column:
    """One column of the table `raw`, whose cells are all text."""

    def __init__(self, db: Any, raw: str, name: str) -> None:
        self._db, self._raw, self.name = db, raw, name
        self._value = f"CASE WHEN lower(trim({raw})) NOT IN {_MISSING} THEN trim({raw}) END"
        undressed = f"replace(regexp_replace({self._value}, '{_DRESS}', '', 'g'), '−', '-')"
        self._bare = rf"regexp_replace({undressed}, '^\((.*)\)$|^(.*\d)-$', '-\1\2')"
        self.problem: str | None = None  # why its values cannot be trusted
        self.stray: str | None = None  # a value that spoils what is otherwise numbers
        self._is_integer = self._always(_matches(self._value, _INTEGER))
        self.marks = set(_NUMBER_WITH) if self._is_integer else self._decimal_marks()

    def _exception(self, condition: str) -> str | None:
        """A value for which the condition does not hold."""
        where = f"{self._value} IS NOT NULL AND NOT coalesce({condition}, false)"
        found = self._db.execute(f"SELECT {self._value} FROM raw WHERE {where} LIMIT 1").fetchone()
        return repr(found[0]) if found else None

    def _always(self, condition: str) -> bool:
        return self._exception(condition) is None

    def _mostly(self, condition: str) -> bool:
        sample = f"FROM raw WHERE {self._value} IS NOT NULL LIMIT {_SAMPLE_ROWS}"
        query = f"SELECT avg(coalesce({condition}, false)::INT) FROM ({sample})"
        return bool((self._db.execute(query).fetchone()[0] or 0) >= _MOSTLY)

    def _decimal_marks(self) -> set[str]:
        """The marks under which every value is a number."""
        fits = {mark: _matches(self._bare, pattern) for mark, pattern in _NUMBER_WITH.items()}
        either = _matches(self._bare, "|".join(_NUMBER_WITH.values()))
        if not self._mostly(either) or not self._always(f"NOT {_matches(self._value, _CODE)}"):
            return set()
        marks = {mark for mark, condition in fits.items() if self._always(condition)}
        if not marks:
            self.stray = self._exception(either) or self._exception(fits["."])
        return marks

    def typed(self, usual_mark: str | None) -> str:
        """The SQL for its values, given the decimal mark that the rest of the file uses."""
        if self._exception("false") is None or not self.marks:
            # Compared without case, as in the spreadsheet that it came from.
            text = f"nfc_normalize(nullif(trim({self._raw}), '')) COLLATE NOCASE"
            return self._as_date() or text
        if self._is_integer:
            return f"CAST({self._value} AS BIGINT)"
        mark = next(iter(self.marks)) if len(self.marks) == 1 else usual_mark
        if mark is None and (marked := self._exception(_matches(self._bare, "[^.,]*"))):
            self.problem = f"{marked} can be read two ways. Save numbers without thousands marks"
        plain = f"replace(replace({self._bare}, '{'.' if mark == ',' else ','}', ''), ',', '.')"
        is_whole = self._always(_matches(plain, r"[-+]?\d{1,18}"))
        return f"CAST({plain} AS {'BIGINT' if is_whole else 'DOUBLE'})"

    def _as_date(self) -> str | None:
        value = self._value
        if not self._mostly(_matches(value, r".*\d.*[-/. ].*\d\d.*")):
            return None
        is_iso = _matches(value, r"\d{4}-\d\d-\d\d.*")
        readings = []
        for order in (_DAY_FIRST, _MONTH_FIRST):
            formats = [date + time for time in _TIMES for date in (*order, *_EITHER_WAY)]
            parsed = (
                f"CASE WHEN {is_iso} THEN TRY_CAST({value} AS TIMESTAMP) "
                f"ELSE try_strptime({value}, {formats}) END"
            )
            readings += [parsed] if self._always(f"{parsed} IS NOT NULL") else []
        if not readings:
            return None
        if len(readings) == 2 and (either := self._exception(" = ".join(readings))):
            self.problem = f"{either} may be day first or month first. Save dates as YYYY-MM-DD"
        is_date = self._always(f"{readings[0]} = date_trunc('day', {readings[0]})")
        return f"CAST({readings[0]} AS DATE)" if is_date else readings[0]
