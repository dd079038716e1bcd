"""How a step and an answer's receipts look. Outside text only ever goes in as `Text`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.panel import Panel
from rich.syntax import Syntax
from rich.text import Text

from react_cli.messages import (
    PROGRAMS,
    WORKED_OUT,
    Receipt,
    Request,
    Step,
    ToolCall,
    split_notes,
    to_json,
)
from react_cli.ui.terminal import icon, revealed, safe
from react_cli.wording import listed

_NARROW, _LABEL_COLUMNS = 56, 16
_SHORT_CHARS, _SHORT_LINES, _CODE_LINES = 400, 6, 12
_MOST_HIGHLIGHTED = 20_000
_CODE = {"run_shell": ("command", "bash"), "run_python": ("code", "python")}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}
_MOST_RECEIPTS = 8
_CHART = re.compile(r"^```chart\n((?:.{0,200}\n){0,60}?.{0,200})\n```$", re.MULTILINE)


@dataclass
class _Row:
    """A label, and a text in a column beside it. A `Table` would take twice as long to draw."""

    label: str
    colour: str
    text: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        label = Text.assemble((self.label, f"bold {self.colour}"), " ")
        if options.max_width < _NARROW or len(self.text) > _MOST_HIGHLIGHTED:
            yield label + self.text
            return
        indent = max(_LABEL_COLUMNS, label.cell_len + 1)
        label.align("left", indent)
        rows = self.text.wrap(console, max(10, options.max_width - indent), overflow="fold")
        yield label + Text("\n" + " " * indent).join(rows)


def _shown(text: str, whole: bool) -> Text:
    kept = text if whole else "\n".join(text[:_SHORT_CHARS].split("\n")[:_SHORT_LINES])
    more = f" … {len(text) - len(kept):,} more characters" if len(kept) < len(text) else ""
    return Text.assemble(safe(kept).strip("\n"), (more, "dim"))


def _both_ends(text: str) -> Text:
    """Of a command's output, whose verdict comes last."""
    lines = [line[:200] + "…" * (len(line) > 200) for line in safe(text).split("\n")]
    if (gone := len(lines) - _SHORT_LINES) < 2:
        return Text("\n".join(lines))
    tail = "\n".join(lines[1 + gone :])
    return Text.assemble(lines[0], (f"\n… {gone:,} more lines\n", "dim"), tail)


def _as_code(text: str, language: str, whole: bool) -> Text:
    """Highlighted, with nothing in it invisible."""
    lines = text.rstrip("\n").split("\n")
    kept = lines if whole else [x[:200] + "…" * (len(x) > 200) for x in lines[:_CODE_LINES]]
    code = revealed("\n".join(kept).replace("\t", "⇥   " if icon("⇥") else "\t"))
    drawn = Text(code)
    if language == "diff":
        drawn = Text("\n").join(Text(x, _DIFF_STYLES.get(x[:1], "")) for x in code.split("\n"))
    elif len(code) < _MOST_HIGHLIGHTED:  # the colours alone, so that no lexer alters the text
        for span in Syntax(code, language, theme="ansi_light").highlight(code).spans:
            drawn.stylize(span.style, span.start, span.end)
    if more := len(lines) - len(kept):
        drawn.append(f"\n… {more:,} more lines", "dim")
    return drawn


def diff_text(diff: str) -> Text:
    return _as_code(diff, "diff", whole=True)


def _action(call: ToolCall, diff: str, whole: bool) -> tuple[Text, list[Text]]:
    """The call on one row, and the code or the diff that goes below it."""
    name = Text.assemble((safe(call.tool), "bold"))
    if diff and "save_as" not in call.args:
        old, new, hunks = [*diff.split("\n", 2), ""][:3]
        name.append(f" {revealed(new[4:])}").append(" (new)" * (old == "--- /dev/null"), "dim")
        return name, [_as_code(hunks, "diff", whole)] if hunks else []
    argument, language = _CODE.get(call.tool, ("", ""))
    if list(call.args) == [argument] and isinstance(source := call.args[argument], str):
        code = _as_code(source, language, whole)
        return (name, [code]) if "\n" in code.plain else (Text(" ").join([name, code]), [])
    action = _shown(str(call), whole)
    action.stylize("bold", 0, len(call.tool))
    return action, []


def _action_row(action: Text) -> _Row:
    return _Row(f"{icon('🔧')}Action", "blue", action)


def _panel(title: Text, colour: str, rows: Sequence[_Row | Text]) -> Panel:
    return Panel(Group(*rows), box.ROUNDED, title=title, title_align="left", border_style=colour)


def _with_thought(
    title: str, thought: str, whole: bool, width: int
) -> tuple[Text, list[_Row | Text]]:
    """A short thought goes in the top border, which saves a row."""
    heading, label, text = Text(safe(title)), f"{icon('🤖')}Thought", _shown(thought, whole)
    joined = Text.assemble(heading, "  ", (label, "bold magenta"), " ", (text.plain, "default"))
    if thought and title and joined.cell_len <= width - 6 and text.plain.isprintable():
        return joined, []
    return heading, [_Row(label, "magenta", text)] if thought else []


def step_panel(
    title: str, step: Step, whole: bool, width: int, asked: Collection[str] = ()
) -> Panel:
    """`asked` holds the ids of calls that the user has just seen whole."""
    is_seen = any(call.id in asked for call in step.calls)
    heading, rows = _with_thought(title, "" if is_seen else step.thought, whole, width)
    for call in step.calls:
        diff = "".join(change.diff for change in call.changes)
        action, below = _action(call, diff, whole)
        if call.id in asked:
            action, below = Text.assemble((safe(call.tool), "bold"), (" (as above)", "dim")), []
        observation = split_notes(call.observation)[0]  # its notes follow the panel, whole
        chart = _CHART.search(observation) if "```chart" in observation else None
        seen = _shown(observation.replace(chart[0], "", 1) if chart else observation, whole)
        if call.tool in PROGRAMS and not whole:
            seen = _both_ends(observation)
        if whole and call.seconds is not None:
            seen.append(f"  ({call.seconds * 1000:,.0f} ms)", "dim")
        label = (f"{icon('👀')}Observation", "green") if call.ok else (f"{icon('❌')}Failed", "red")
        rows += [_action_row(action), *below, _Row(*label, seen)]
        if chart:
            rows.append(Text(safe(chart[1]), no_wrap=True, overflow="ellipsis"))
        if whole and call.traceback:
            rows.append(_Row(f"{icon('🐞')}Traceback", "red", _shown(call.traceback, whole)))
    if step.rejected and whole:
        rows.append(_Row(f"{icon('🤖')}Reply", "magenta", _shown(step.rejected, whole)))
    if step.note:
        rows.append(_Row(f"{icon('🔁')}Sent back", "red", _shown(step.note, whole)))
    troubled = step.note or not all(call.ok for call in step.calls)
    return _panel(heading, "red" if troubled else "blue" if step.calls else "magenta", rows)


def call_panel(title: str, thought: str, call: Request, width: int) -> Panel:
    """A call that waits for the user, with nothing in it shortened or invisible."""
    heading, rows = _with_thought(title, thought, False, width)
    if call.diff or (call.tool in _CODE and list(call.args) == [_CODE[call.tool][0]]):
        action, below = _action(call, call.diff, whole=True)
        rows += [_action_row(action), *below]
    else:
        rows.append(_action_row(Text(call.tool, "bold")))
        for name, value in call.args.items():
            written = Text(revealed(value if isinstance(value, str) else to_json(value)))
            rows.append(_Row(f"   {revealed(name)}", "cyan", written))
    rows += [Text(revealed(call.remark), "yellow")] if call.remark else []
    return _panel(heading, "yellow", rows)


def receipts_line(receipts: Sequence[Receipt]) -> Text:
    by_source: dict[tuple[str | None, str], list[str]] = {}
    # Words go last, or "page 2, 28" would read as two pages.
    for receipt in sorted(receipts, key=lambda each: (each.source is None, each.text[0].isalpha())):
        working = f" {WORKED_OUT} as {receipt.excerpt.partition(' = ')[0]}"
        text = receipt.text + working * (receipt.source == WORKED_OUT)
        by_source.setdefault((receipt.source, receipt.assumptions), []).append(safe(text))
    parts = []
    for (source, assumed), texts in by_source.items():
        where = {None: " found nowhere", WORKED_OUT: ""}.get(source, f" found in {source}")
        style = "bold red" if source is None else "yellow" if assumed else "dim"
        parts.append(Text(listed(texts, _MOST_RECEIPTS) + where + safe(assumed), style))
    return Text("; ").join(parts)
