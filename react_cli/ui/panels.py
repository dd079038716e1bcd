"""How a step and an answer's receipts look. Outside text only ever goes in as `Text`."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from react_cli.engine.receipts import WORKED_OUT
from react_cli.messages import Receipt, Step, ToolCall, to_json
from react_cli.ui.terminal import icon, revealed, safe

_NARROW = 60
_SHORT_CHARS, _SHORT_LINES = 400, 6
_MOST_RECEIPTS = 8
_CHART = re.compile(r"^```chart\n((?:.{0,200}\n){0,60}?.{0,200})\n```$", re.MULTILINE)
_Row = tuple[str, str, Text]  # a label, its colour, and the text


def _shown(text: str, whole: bool) -> Text:
    kept = text if whole else "\n".join(text[:_SHORT_CHARS].split("\n")[:_SHORT_LINES])
    more = f" … {len(text) - len(kept):,} more characters" if len(kept) < len(text) else ""
    return Text.assemble(safe(kept).strip("\n"), (more, "dim"))


def _panel(title: str, colour: str, rows: Sequence[_Row], width: int) -> Panel:
    body: RenderableType
    if width < _NARROW or any(len(text) > 20_000 for _, _, text in rows):
        body = Group(*(Text.assemble((f"{label} ", f"bold {c}"), text) for label, c, text in rows))
    else:
        body = Table.grid(padding=(0, 2))
        body.add_column(no_wrap=True, min_width=14)
        body.add_column(overflow="fold")
        for label, label_colour, text in rows:
            body.add_row(Text(label, f"bold {label_colour}"), text)
    return Panel(
        body, box.ROUNDED, title=Text(safe(title)), title_align="left", border_style=colour
    )


def _thought_rows(thought: str, whole: bool) -> list[_Row]:
    return [(f"{icon('🤖')}Thought", "magenta", _shown(thought, whole))] if thought else []


def step_panel(title: str, step: Step, whole: bool, width: int) -> Panel:
    rows, drawings = _thought_rows(step.thought, whole), []
    for call in step.calls:
        action = _shown(str(call), whole)
        action.stylize("bold", 0, len(call.tool))
        charts = _CHART.findall(call.observation)[:1]
        seen = _shown(_CHART.sub("", call.observation, 1), whole)
        if whole and call.seconds is not None:
            seen.append(f"  ({call.seconds * 1000:,.0f} ms)", "dim")
        label = (f"{icon('👀')}Observation", "green") if call.ok else (f"{icon('❌')}Failed", "red")
        rows += [(f"{icon('🔧')}Action", "blue", action), (*label, seen)]
        drawings += [Text(safe(chart), no_wrap=True, overflow="ellipsis") for chart in charts]
        if whole and call.traceback:
            rows.append((f"{icon('🐞')}Traceback", "red", _shown(call.traceback, whole)))
    if step.rejected and whole:
        rows.append((f"{icon('🤖')}Reply", "magenta", _shown(step.rejected, whole)))
    if step.note:
        rows.append((f"{icon('🔁')}Sent back", "red", _shown(step.note, whole)))
    troubled = step.note or not all(call.ok for call in step.calls)
    colour = "red" if troubled else "blue" if step.calls else "magenta"
    panel = _panel(title, colour, rows, width)
    panel.renderable = Group(panel.renderable, *drawings)  # at the panel's full width
    return panel


def call_panel(title: str, thought: str, call: ToolCall, width: int) -> Panel:
    """A call that waits for the user, with nothing in it shortened or invisible."""
    rows = [
        *_thought_rows(thought, False),
        (f"{icon('🔧')}Action", "blue", Text(call.tool, "bold")),
    ]
    for name, value in call.args.items():
        written = Text(revealed(value if isinstance(value, str) else to_json(value)))
        rows.append((f"   {revealed(name)}", "cyan", written))
    return _panel(title, "yellow", rows, width)


def receipts_line(receipts: Sequence[Receipt]) -> Text:
    by_source: dict[str | None, list[str]] = {}
    for receipt in sorted(receipts, key=lambda receipt: receipt.source is None):
        working = f" {WORKED_OUT} as {receipt.excerpt.partition(' = ')[0]}"
        text = receipt.text + working * (receipt.source == WORKED_OUT)
        by_source.setdefault(receipt.source, []).append(safe(text))
    parts = []
    for source, texts in by_source.items():
        extra = len(texts) - _MOST_RECEIPTS
        listed = ", ".join(texts[:_MOST_RECEIPTS]) + f" and {extra} more" * (extra > 0)
        found = (listed if source == WORKED_OUT else f"{listed} found in {source}", "dim")
        parts.append(Text(*found if source else (f"{listed} found nowhere", "bold red")))
    return Text("; ").join(parts)
