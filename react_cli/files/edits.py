"""Work out a file's new bytes, changing none but those that were asked for."""

import codecs
import difflib
import re
from collections import Counter
from itertools import islice

from react_cli.errors import ToolError
from react_cli.files.text import detect

# UTF-32's first, since UTF-16's is the start of it.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINE_END = re.compile(r"\r\n|\r|\n")
_MOST_SHOWN = 5
_MOST_COMPARED_LINES = 3000
_CONTEXT = 3


class TextFile:
    """A file's text, and the way back to its very bytes."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name, encoding = name, detect(data)
        self._mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        self._codec = _MARKS.get(self._mark, encoding.name.removesuffix("-sig"))
        try:
            self.text = data[len(self._mark) :].decode(self._codec, "surrogateescape")
            is_exact = self._encode(self.text) == data
        except (UnicodeError, ToolError):
            is_exact = False
        if not (encoding.is_text and is_exact):
            raise ToolError(f"{name} is not text that can be changed safely. Use a command.")

    def rewritten(self, content: str) -> bytes:
        return self._encode(self._with_own_ends(content.removeprefix("\ufeff" * bool(self._mark))))

    def edited(self, old: str, new: str) -> bytes:
        if not old:
            raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
        plain, wanted = _LINE_END.sub("\n", self.text), _LINE_END.sub("\n", old)
        places, at = list[int](), -1
        while len(places) <= _MOST_SHOWN and (at := plain.find(wanted, at + 1)) >= 0:
            places.append(at)  # overlapping ones count
        if len(places) != 1:
            raise Mismatch(self._name, plain, wanted, places)
        start, end = self._place(plain, places[0]), self._place(plain, places[0] + len(wanted))
        # Lines that the edit only passes over keep their own ends, in a file that mixes them.
        before, after = _lines(self.text[start:end]), _lines(self._with_own_ends(new, start))
        head, tail = _shared_ends(*([_LINE_END.sub("\n", x) for x in s] for s in (before, after)))
        middle = [*before[:head], *after[head : len(after) - tail], *before[len(before) - tail :]]
        return self._encode(self.text[:start] + "".join(middle) + self.text[end:])

    def _place(self, plain: str, at: int) -> int:
        """Where a position in the text with plain line ends is in the real one."""
        ends = islice(_LINE_END.finditer(self.text), plain.count("\n", 0, at))
        return at + sum(len(end[0]) - 1 for end in ends)

    def _with_own_ends(self, text: str, near: int | None = None) -> str:
        nearest = None if near is None else _LINE_END.search(self.text, near)
        ends = Counter([nearest[0]] if nearest else _LINE_END.findall(self.text))
        return re.sub(r"\r?\n", ends.most_common(1)[0][0], text) if ends else text

    def _encode(self, text: str) -> bytes:
        try:
            return self._mark + text.encode(self._codec, "surrogateescape")
        except UnicodeEncodeError as error:
            raise ToolError(
                f"{self._name} is saved as {self._codec}, which has no {text[error.start]!r}. "
                "Write it another way."
            ) from None


class Mismatch(ToolError):
    """`old` is not there exactly once. The message quotes the file."""

    def __init__(self, name: str, text: str, old: str, places: list[int]) -> None:
        lines = text.split("\n")
        if places:
            count = max(len(places), text.count(old))
            numbers = dict.fromkeys(text.count("\n", 0, at) for at in places[:_MOST_SHOWN])
            shown = "\n--\n".join(_numbered(lines, at - 1, at + 2) for at in numbers)
            advice = f"occurs {count:,} times in {name}. Add lines around it, to make it unique"
        else:
            at = _nearest(lines, old.split("\n"))
            shown = _numbered(lines, at - 1, at + min(old.count("\n"), 30) + 2)
            advice = f"is not in {name}. Copy it exactly, spaces too. The nearest text is"
        super().__init__(f"Nothing was changed: `old` {advice}:\n{shown}")


def _nearest(lines: list[str], wanted: list[str]) -> int:
    """The line at which the likeliest match starts."""
    offset, longest = max(enumerate(wanted), key=lambda each: len(each[1].strip()))
    pieces = {longest[at : at + 3] for at in range(min(len(longest), 100))}
    likely = sorted(range(len(lines)), key=lambda at: -sum(p in lines[at] for p in pieces))[:20]

    def likeness(start: int) -> float:
        here = "\n".join(lines[start : start + len(wanted)])
        return difflib.SequenceMatcher(None, here[:500], "\n".join(wanted)[:500], False).ratio()

    return max((max(0, at - offset) for at in likely), key=likeness)


def _numbered(lines: list[str], start: int, end: int) -> str:
    places = range(max(0, start), min(end, len(lines)))
    return "\n".join(f"{at + 1}: {lines[at][:300]}" for at in places)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _shared_ends(before: list[str], after: list[str]) -> tuple[int, int]:
    """How many lines are the same at the start, and how many more at the end."""
    most = min(len(before), len(after))
    head = next((at for at in range(most) if before[at] != after[at]), most)
    return head, next((at for at in range(most - head) if before[~at] != after[~at]), most - head)


def diff(name: str, before: bytes | None, after: bytes) -> str:
    """In the unified form, whole."""
    old, new = (_lines(detect(data).decode(data)) for data in (before or b"", after))
    head, tail = _shared_ends(old, new)
    skipped, tail = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    old, new = old[skipped : len(old) - tail], new[skipped : len(new) - tail]
    if min(len(old), len(new)) > _MOST_COMPARED_LINES:  # comparing is quadratic at worst
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    rows = [f"--- {'/dev/null' if before is None else name}\n", f"+++ {name}\n"]
    for group in groups:
        spans = (group[0][1], group[-1][2]), (group[0][3], group[-1][4])
        ranges = [f"{skipped + start + (end > start)},{end - start}" for start, end in spans]
        rows.append(f"@@ -{ranges[0]} +{ranges[1]} @@\n")
        for kind, start, end, new_start, new_end in group:
            rows += [(" " if kind == "equal" else "-") + line for line in old[start:end]]
            rows += ["+" + line for line in new[new_start:new_end] if kind != "equal"]
    unended = "\n\\ No newline at end of file"
    return "\n".join(row.rstrip("\r\n") + unended * (row[-1] not in "\r\n") for row in rows)
