"""Draw a run: steps and progress on stderr, and the answer on stdout."""

import math
import sys
import time
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.text import Text

from react_cli import events
from react_cli.messages import Result, Step, Usage
from react_cli.ui.markdown import MarkdownStream
from react_cli.ui.panels import receipts_line, step_panel
from react_cli.ui.terminal import QuietScreen, Verbosity, icon, safe, usage_line

_HELD_CHARS = 300  # text this short may yet turn out to be a thought before a call
_LIVE_ROWS = 4


def make_console(**options: Any) -> Console:
    return Console(markup=False, highlight=False, emoji=False, **options)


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
        self._begin_reply()
        self._keep_live()

    def _begin_reply(self) -> None:
        self.thought = ""
        self._answer: list[str] = []
        self._answer_size = 0
        self._markdown: MarkdownStream | None = None

    def show(self, event: events.Event) -> None:
        self._progress, self._retry_at = None, 0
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
            case events.StepDone(step):
                self._print_step(f"Step {self._step}{self._cost}", step)
            case events.Progress():
                self._note_progress(event)
            case events.Waiting(reason, seconds) if self._live:
                self._reason, self._retry_at = reason, time.monotonic() + seconds
            case events.Notice(text, warning=False) if not self._quiet:
                self._print_aside(Text(safe(text), "dim"))
            case events.Notice() | events.Waiting():
                self.pause()
                super().show(event)
            case events.Finished(result):
                self._finish(result)
                return
        self._keep_live()

    def pause(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def close(self) -> None:
        self.pause()
        if self._answer:
            self._commit().close()
        self._begin_reply()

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
                refresh_per_second=15,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def _live_part(self) -> RenderableType:
        markdown, progress = self._markdown, self._progress
        if self._retry_at:
            left = max(0, math.ceil(self._retry_at - time.monotonic()))
            self._spinner.text = Text(f"{self._reason}; trying again in {left} s", "yellow")
            return self._spinner
        if markdown:
            return self._last_rows(markdown.tail)
        if progress:
            self._spinner.text = Text(_progress_words(progress))
            return Group(self._spinner, ProgressBar(progress.total, progress.done, width=36))
        self._spinner.text = Text(self._status, "dim")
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
            self._markdown.feed(text)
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
            self.close()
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
            self._print_aside(step_panel(title, step, self._whole, self._side.width))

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
        if result.receipts and not self._quiet:
            self._side.print(receipts_line(result.receipts))
        if self._whole:
            self._side.print(Text(f"{result.model}: {usage_line(result.usage)}", "dim"))


def _progress_words(progress: events.Progress) -> str:
    size = f" of {progress.total / 1e9:.1f} GB" if progress.total > 1e8 else ""
    return f"{progress.label}: {progress.done / max(1, progress.total):.0%}{size}"
