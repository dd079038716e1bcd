"""Draw a run: steps and progress on stderr, and the answer on stdout."""

import math
import sys
import threading
import time
from collections import Counter
from typing import Any, TextIO, cast

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.text import Text

from react_cli import events
from react_cli.messages import Result, Step, ToolCall, Usage
from react_cli.ui.markdown import MarkdownStream
from react_cli.ui.panels import receipts_line, step_panel
from react_cli.ui.terminal import (
    Lossy,
    QuietScreen,
    Verbosity,
    controlling,
    icon,
    note,
    safe,
    usage_line,
)

_HELD_CHARS = 300  # text this short may yet turn out to be a thought before a call
_LIVE_ROWS, _LIVE_CHARS = 4, 20_000
_FRAME_SECONDS = 1 / 15
_SILENCE_SHOWN, _SILENCE_LOGGED = 3, 10  # seconds: by the spinner, and where nothing is live


def make_console(stderr: bool = False, file: TextIO | None = None, **options: Any) -> Console:
    controlling()  # on Windows, this lets Rich find the console while stdout is redirected
    file = file or (sys.stderr if stderr else sys.stdout)
    if file is not sys.stdout or file.isatty():  # a result that cannot be written is an error
        file = cast(TextIO, Lossy(file))
    return Console(file=file, markup=False, highlight=False, emoji=False, **options)


class Screen(QuietScreen):
    def __init__(self, verbosity: Verbosity, shows_answer: bool = True) -> None:
        super().__init__(shows_answer)
        self._quiet, self._whole = verbosity == "quiet", verbosity == "verbose"
        self._side = make_console(stderr=True)
        self._main = make_console() if shows_answer and sys.stdout.isatty() else None
        self._spinner = Spinner("dots" if icon("⠋") else "line", style="cyan")
        self._live: Live | None = None
        self._status, self._step, self._cost = "Starting", 0, ""
        self._progress: events.Progress | None = None
        self._retry_at, self._reason = 0.0, ""
        self._tenth = "", 0  # of the progress, as last printed where nothing is live
        self._thought_is_printed = False
        self._heard: float | None = None  # when the model last spoke, while we wait for it
        self._after_answer: list[events.Event] = []
        self._asked: set[str] = set()
        self._printed, self._since = "", 0.0  # by the command that is running, and since when
        self._inner_steps: Counter[str] = Counter()  # of each agent that this one has called
        self._closed = threading.Event()
        self._drawing = threading.RLock()
        self._begin_reply()
        self._keep_live()
        threading.Thread(target=self._draw_frames, daemon=True).start()

    def _begin_reply(self) -> None:
        self.thought = ""
        self._answer: list[str] = []
        self._answer_size = 0
        self._markdown: MarkdownStream | None = None

    def show(self, event: events.Event) -> None:
        with self._drawing:
            self._show(event)

    def _show(self, event: events.Event) -> None:
        self._progress, self._retry_at = None, 0
        if not isinstance(event, events.Notice):
            waits = isinstance(event, events.Thinking | events.Delta | events.Restart)
            self._heard = time.monotonic() if waits else None
        match event:
            case events.Thinking(step):
                self._status, self._step = "Thinking", step
                self._begin_reply()
            case events.Delta("thought", text):
                self.thought = (self.thought + text)[-2000:]
            case events.Delta(_, text):
                self._stream(text)
            case events.Restart():
                self._abandon_answer("(The reply began again.)")
            case events.Thought():
                self._end_reply(event)
            case events.Action(call):
                self._status = f"{icon('🔧')}Running {safe(call.tool)}"
                self._printed, self._since = "", time.monotonic()
            case events.Output(text):
                self._printed = (self._printed + safe(text.replace("\r", "\n")))[-_LIVE_CHARS:]
            case events.Observation():
                self._printed = ""
            case events.Nested():
                self._show_nested(event, 1)
            case events.StepDone(step):
                self._print_step(f"Step {self._step}{self._cost}", step)
            case events.Progress():
                self._note_progress(event)
            case events.Waiting(reason, seconds) if self._live:
                self._reason = safe(reason)
                self._heard = self._retry_at = time.monotonic() + seconds
            case events.Notice() if self._markdown:
                self._after_answer.append(event)
            case events.Notice(text, warning=False) if not self._quiet:
                self._print_aside(Text(safe(text), "dim"))
            case events.Notice() | events.Waiting():
                self.pause()
                super().show(event)
            case events.Finished(result):
                self._finish(result)
                return
        self._keep_live()

    def _show_nested(self, nested: events.Nested, depth: int) -> None:
        agent = safe(nested.agent)
        match nested.event:
            case events.Nested() as deeper:
                self._show_nested(deeper, depth + 1)
            case events.Thinking(step):
                self._status, self._inner_steps[agent] = f"{agent} is thinking", step
            case events.Thought(text):
                self.thought = text
            case events.StepDone(step) if not self._quiet:
                title, width = f"{agent}: step {self._inner_steps[agent]}", self._side.width
                panel = step_panel(title, step, self._whole, width - 2 * depth, self._asked)
                self._print_aside(Padding(panel, (0, 0, 0, 2 * depth)))
            case events.Action() | events.Output() | events.Observation():
                self._show(nested.event)

    def was_shown(self, call: ToolCall) -> None:
        if self._side.is_terminal:  # a log has not seen the question
            self._asked.add(call.id)

    def pause(self) -> None:
        with self._drawing:
            if self._markdown:
                self._markdown.flush()
            if self._live:
                self._live.stop()
                self._live = None

    def close(self) -> None:
        with self._drawing:
            self._closed.set()
            self._end_answer()
            self.pause()

    def _end_answer(self) -> None:
        self.pause()
        if self._answer:
            self._commit().close()
        self._begin_reply()
        while self._after_answer:
            self.show(self._after_answer.pop(0))

    @property
    def _silence(self) -> float:
        heard = self._heard
        return time.monotonic() - heard if heard else 0

    def _draw_frames(self) -> None:
        """In place of `Live`'s own thread, which may repaint in the middle of a print.

        That print then erases rows by the live part's old height, and takes text with them.
        """
        logged = None
        while not self._closed.wait(_FRAME_SECONDS):
            with self._drawing:
                if self._markdown:
                    self._markdown.flush()
                if self._live:
                    self._live.refresh()
                elif self._printed and not self._quiet and time.monotonic() > self._since + 1:
                    lines, _, self._printed = self._printed.rpartition("\n")
                    if lines:
                        note(lines)
                elif self._silence >= _SILENCE_LOGGED and logged != self._heard and not self._quiet:
                    logged = self._heard
                    note(_silence_words(self._silence))

    def _keep_live(self) -> None:
        # The live region belongs to whichever stream is being printed to.
        console = self._main if self._markdown and self._main else self._side
        wanted = console.is_interactive and (console is self._main or not self._quiet)
        if self._live and self._live.console is not console:
            self.pause()
        if wanted and not self._live:
            self._live = Live(
                console=console,
                get_renderable=self._live_part,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def _live_part(self) -> RenderableType:
        markdown, progress = self._markdown, self._progress
        if (left := math.ceil(self._retry_at - time.monotonic())) > 0:
            self._spinner.text = Text(f"{self._reason}; trying again in {left} s", "yellow")
            return self._spinner
        is_silent = self._silence >= _SILENCE_SHOWN
        self._spinner.text = Text(
            _silence_words(self._silence) if is_silent else self._status, "dim"
        )
        if markdown:
            return Group(self._last_rows(markdown.tail), *[self._spinner] * is_silent)
        if progress:
            self._spinner.text = Text(_progress_words(progress))
            return Group(self._spinner, ProgressBar(progress.total, progress.done, width=36))
        if self._printed:
            last = [line[-300:] for line in self._printed.split("\n") if line][-_LIVE_ROWS:]
            return Group(self._last_rows(Text("\n".join(last), "dim")), self._spinner)
        preview = Text(safe("".join(self._answer))) or Text(safe(self.thought[-600:]), "dim italic")
        return Group(self._last_rows(preview), self._spinner) if preview else self._spinner

    def _last_rows(self, text: Text) -> Text:
        return Text("\n").join(text.wrap(self._side, self._side.width)[-_LIVE_ROWS:])

    def _note_progress(self, progress: events.Progress) -> None:
        self._progress = progress
        tenth = progress.label, progress.done * 10 // max(1, progress.total)
        if not self._live and not self._quiet and tenth != self._tenth:
            self._print_aside(Text(_progress_words(progress)))
        self._tenth = tenth

    def _stream(self, text: str) -> None:
        if self._main is None:
            return
        self._answer.append(text)
        self._answer_size += len(text)
        if self._markdown:
            self._markdown.feed(text, flush=False)  # the next frame prints it
        elif self._answer_size > _HELD_CHARS and not self._quiet:
            self._commit()

    def _commit(self) -> MarkdownStream:
        """Start printing the answer for good."""
        assert self._main is not None
        if self._markdown is None:
            self.pause()
            self._print_heading()
            self._markdown = MarkdownStream(self._main)
            self._markdown.feed("".join(self._answer))
        return self._markdown

    def _print_heading(self) -> None:
        self._print_step("", Step(self.thought))
        if self._main and not self._quiet:
            self._side.print(Text(f"{icon('🤖')}Answer", "bold green"))

    def _abandon_answer(self, why: str) -> None:
        if self._markdown:
            self._end_answer()
            self._print_aside(Text(why, "dim"))
        self._begin_reply()

    def _end_reply(self, event: events.Thought) -> None:
        self._cost = f" ({usage_line(Usage(event.spent, event.seconds))})" if self._whole else ""
        self._thought_is_printed = bool(self._markdown)
        if not event.final:
            self._abandon_answer("(That was not the final answer.)")
        self.thought = event.text

    def _print_step(self, title: str, step: Step) -> None:
        if title and self._thought_is_printed:
            step = Step("", step.calls, step.note)
        if not self._quiet and (step.thought or step.calls or step.note):
            self._print_aside(step_panel(title, step, self._whole, self._side.width, self._asked))
        self._asked.clear()

    def _print_aside(self, renderable: RenderableType) -> None:
        if self._live and self._live.console is not self._side:
            self.pause()
        self._side.print(renderable)

    def _finish(self, result: Result) -> None:
        self.pause()
        if self._main:
            streamed = "".join(self._answer) if self._markdown else ""
            if not (
                result.answer.startswith(streamed.rstrip()) or streamed.startswith(result.answer)
            ):
                self._abandon_answer("(The answer, as it was finally read:)")
            if self._markdown is None:
                self._answer, streamed = [], ""
            self._commit().feed(result.answer[len(streamed) :])
            self._commit().close()
        else:
            self._print_heading()
            super().show(events.Finished(result))
        self._begin_reply()
        self.close()
        if result.receipts and not self._quiet:
            self._side.print(receipts_line(result.receipts))
        if self._whole:
            self._side.print(Text(f"{result.model}: {usage_line(result.usage)}", "dim"))


def _silence_words(seconds: float) -> str:
    return f"Waiting for the model: nothing for {seconds:.0f} s"


def _progress_words(progress: events.Progress) -> str:
    size = f" of {progress.total / 1e9:.1f} GB" if progress.total > 1e8 else ""
    return f"{progress.label}: {progress.done / max(1, progress.total):.0%}{size}"
