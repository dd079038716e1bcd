"""Turn a workbook's sheets into CSV, in a process of its own so that its memory can be capped."""

import csv
import json
import pickle
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from react_cli.errors import ConfigError
from react_cli.wording import counted

_UNPACKED_MB, _MEMORY_MB, _MOST_CELLS = 500, 850, 20_000_000
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_CURRENCY = {
    "xl/styles.xml": r"\[\$([^\]-]+)|(?:&quot;|\\)([$€£¥₹])",
    "content.xml": r'office:currency="(\w+)"',
}
_ODS_DURATION = re.compile(r"^PT(\d+)H(\d\d)M(\d\d)S$")
_Span = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell
_IN_PARTS = "Save the sheet as CSV, or use a part of it."
_TOO_MANY_CELLS = f"A sheet spans over the limit of {_MOST_CELLS:,} cells. {_IN_PARTS}"


class Sheet(NamedTuple):
    name: str
    file: Path
    notes: list[str]

    def values(self) -> dict[int, list[Any]]:
        """Each row's numbers, dates and texts, by its line in the file."""
        return dict(pickle.loads(self.file.with_suffix(".values").read_bytes()))


def unpack(file: Path, folder: Path, with_values: bool = False) -> list[Sheet]:
    """The sheets that hold anything, written into `folder`. Hidden ones come last."""
    import psutil

    # One far-flung cell makes the reader allocate the whole grid.
    command = [sys.executable, "-P", "-m", __name__, str(file), str(folder), "1" * with_values]
    quiet = subprocess.DEVNULL
    child = psutil.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    with child, suppress(psutil.Error):
        while child.poll() is None:
            if child.memory_info().rss > _MEMORY_MB * 1_000_000:
                child.kill()
            with suppress(psutil.TimeoutExpired):
                child.wait(0.02)
    if not (report := folder / "sheets.json").exists():
        raise ConfigError(f"It needs more than the limit of {_MEMORY_MB} MB of memory. {_IN_PARTS}")
    if isinstance(found := json.loads(report.read_bytes()), str):
        raise ConfigError(found)
    return [Sheet(name, Path(path), notes) for name, path, notes in found]


def _write_sheets(file: Path, folder: Path, with_values: bool) -> list[Sheet]:
    import python_calamine as calamine

    notes = _check_archive(file) if zipfile.is_zipfile(file) else []
    sheets: list[Sheet] = []
    with file.open("rb") as opened:  # given a path, it would go by the name
        book = calamine.CalamineWorkbook.from_filelike(opened)
    visible = calamine.SheetVisibleEnum.Visible
    for about in sorted(book.sheets_metadata, key=lambda about: about.visible != visible):
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name)
        if sheet.height * sheet.width > _MOST_CELLS:
            raise ConfigError(_TOO_MANY_CELLS)
        try:
            merged = sheet.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            merged = _merged_in_ods(file)[about.name]
        path, own = folder / f"{len(sheets)}.csv", [*notes]
        own += [f"The sheet {about.name} is hidden."] * (about.visible != visible)
        if sheet.start and _write_sheet(sheet, merged, path, own):
            sheets.append(Sheet(about.name, path, own))
            if with_values and len(sheets) == 1:
                path.with_suffix(".values").write_bytes(
                    pickle.dumps([*_values_by_line(sheet, path)])
                )
    return sheets


def _check_archive(file: Path) -> list[str]:
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > _UNPACKED_MB * 1_000_000:
            raise ConfigError(f"It unpacks to over the limit of {_UNPACKED_MB} MB. {_IN_PARTS}")
        uncomputed, currencies = 0, set[str]()
        for name in archive.namelist():
            with archive.open(name) as part:  # fails on a part that is larger than it claims
                while block := part.read(1 << 22):
                    # A formula whose result is the empty text is marked as text.
                    ends = (found.start() for found in _UNCOMPUTED.finditer(block))
                    cells = (block[block.rfind(b"<c ", 0, end) : end] for end in ends)
                    uncomputed += sum(b't="str"' not in cell for cell in cells)
                    if name in _CURRENCY:
                        signs = re.findall(_CURRENCY[name], block.decode(errors="replace"))
                        currencies.update(map("".join, signs))
    notes = []
    if uncomputed:
        notes.append(
            f"This workbook has {counted(uncomputed, 'formula')} with no saved value. "
            "Open it in a spreadsheet program and save it."
        )
    if len(currencies) > 1:
        notes.append(
            f"This workbook has formats for {', '.join(sorted(currencies))}, and only the bare "
            "numbers were read. read_file shows each one's currency."
        )
    return notes


@cache
def _merged_in_ods(file: Path) -> dict[str, list[_Span]]:
    """By sheet, the cells that are merged downwards, which the reader does not tell for ODS."""
    merged: dict[str, list[_Span]] = defaultdict(list)
    sheet, row, next_row, column = "", 0, 0, 0

    def start(tag: str, has: dict[str, str]) -> None:
        nonlocal sheet, row, next_row, column
        if tag == "table:table":
            sheet, next_row = has.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(has.get("table:number-rows-repeated", 1))
        elif tag.endswith("table-cell"):
            if below := int(has.get("table:number-rows-spanned", 1)) - 1:
                merged[sheet].append(((row, column), (row + below, column)))
            column += int(has.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with suppress(KeyError), zipfile.ZipFile(file) as archive, archive.open("content.xml") as part:
        parser.ParseFile(part)
    return merged


def _write_sheet(sheet: Any, merged: list[_Span], path: Path, notes: list[str]) -> bool:
    """Each row stays on the line of its number. A label merged down is repeated."""
    reach = {start: end[0] for start, end in merged if end[0] > start[0]}
    carried: dict[int, tuple[str, int]] = {}
    has_cells = has_repeats = False
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        for at, values in enumerate(sheet.iter_rows(preserve_errors=True)):
            cells = list(map(_as_text, values))
            left = sheet.end[1] + 1 - len(cells)
            for n, value in enumerate(values if reach else ()):
                # A number is a label only in the first column. Elsewhere it would count twice.
                if (at, left + n) in reach and not (n and isinstance(value, int | float)):
                    carried[n] = cells[n], reach[at, left + n]
                elif n in carried and at <= carried[n][1]:
                    cells[n], has_repeats = carried[n][0], True
            has_cells = has_cells or any(cells)
            writer.writerow(cells)
    notes += ["A label that is merged over several rows was given to each."] * has_repeats
    return has_cells


def _values_by_line(sheet: Any, path: Path) -> Iterator[tuple[int, list[Any]]]:
    with path.open(encoding="utf-8", newline="") as text:
        written, line = csv.reader(text), 1
        for values, cells in zip(sheet.iter_rows(), written, strict=True):
            pairs = zip(values, cells, strict=True)
            yield line, [cell if isinstance(v, str | timedelta) else v for v, cell in pairs]
            line = written.line_num + 1


def _as_text(value: object) -> str:
    if type(value) is str:
        return _ODS_DURATION.sub(r"\1:\2:\3", value) if value[:2] == "PT" else value
    if isinstance(value, float):
        # Spreadsheets show 15 digits; the rest is the noise of binary fractions.
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value).lower() if isinstance(value, bool) else str(getattr(value, "value", value))


def _main(file: Path, folder: Path, with_values: bool) -> None:
    found: list[Sheet] | str
    try:
        found = _write_sheets(file, folder, with_values) or "It is empty."
    except ConfigError as error:
        found = str(error)
    except MemoryError:
        return
    except BaseException as error:  # a panic in the reader is no Exception
        damaged = (
            f"It is not a workbook, or is damaged or locked ({error}). "
            "Save it again with no password, or unpack it if it is an archive."
        )
        found = _TOO_MANY_CELLS if "Cell limit" in str(error) else damaged
    (folder / "sheets.json").write_text(json.dumps(found, default=str))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), Path(sys.argv[2]), bool(sys.argv[3]))
