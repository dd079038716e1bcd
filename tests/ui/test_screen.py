import io
import re
import sys
import threading
import time

import pyte
import pytest
from conftest import eventually
from rich.live import Live

from react_cli import events
from react_cli.messages import Question, Receipt, Result, Step, ToolCall, ToolResult
from react_cli.ui import screen as screen_module
from react_cli.ui.display import make_screen
from react_cli.ui.panels import receipts_line


class Display(io.StringIO):
    encoding = "utf-8"
    is_terminal = True

    def isatty(self):
        return self.is_terminal

    @property
    def text(self):
        screen = pyte.Screen(80, 200)
        pyte.Stream(screen).feed(self.getvalue().replace("\n", "\r\n"))
        return "\n".join(line.rstrip() for line in screen.display).strip()


@pytest.fixture
def open_screen(monkeypatch):
    opened = []

    def open_one(verbosity="normal", is_terminal=True):
        display = Display()
        display.is_terminal = is_terminal
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys, "stdout", display)
        monkeypatch.setattr(sys, "stderr", display)
        opened.append(make_screen(verbosity))
        opened[-1].show(events.Thinking(1))
        return opened[-1], display

    yield open_one
    for each in opened:
        each.close()


def finish(screen, answer):
    screen.show(events.Finished(Result(Question("q"), answer, "answered")))


def test_a_repaint_in_the_middle_of_a_print_loses_nothing(open_screen, monkeypatch):
    planned = Live.process_renderables

    def slowly(live, renderables):
        plan = planned(live, renderables)
        time.sleep(0.1 * (threading.current_thread() is threading.main_thread()))
        return plan

    monkeypatch.setattr(Live, "process_renderables", slowly)
    screen, display = open_screen()
    lines = [" ".join(f"w{n}." for n in range(at, at + 40)) for at in range(0, 200, 40)]
    for line in lines:
        screen.show(events.Delta("answer", line))
        time.sleep(0.1)
        screen.show(events.Delta("answer", "\n"))
    finish(screen, "\n".join(lines))
    assert re.findall(r"w(\d+)\.", display.text) == [str(n) for n in range(200)]


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("so_far", ["", "word " * 100])
def test_a_silent_model_is_shown(open_screen, monkeypatch, is_terminal, so_far):
    monkeypatch.setattr(screen_module, "_SILENCE_SHOWN", 0.1)
    monkeypatch.setattr(screen_module, "_SILENCE_LOGGED", 0.1)
    screen, display = open_screen(is_terminal=is_terminal)
    screen.show(events.Delta("answer", so_far))
    eventually(lambda: "Waiting for the model" in display.getvalue())


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("verbosity", ["quiet", "normal"])
def test_a_warning_is_always_shown_and_never_inside_the_answer(open_screen, verbosity, is_terminal):
    screen, display = open_screen(verbosity, is_terminal)
    screen.show(events.Delta("answer", answer := "word " * 100))
    screen.show(events.Notice("Cut off.", warning=True))
    finish(screen, answer)
    assert display.text.count("Cut off.") == 1 and re.search(r"(word\s*){100}", display.text)


@pytest.mark.parametrize("verbosity", ["normal", "verbose"])
def test_a_traceback_is_shown_when_verbose(open_screen, verbosity):
    screen, display = open_screen(verbosity)
    failed = ToolResult("t", {}, observation="Error: no", ok=False, traceback='File "t.py", line 3')
    screen.show(events.StepDone(Step("", (failed,))))
    assert ('File "t.py", line 3' in display.text) == (verbosity == "verbose")


def test_a_chart_is_shown_whole(open_screen):
    screen, display = open_screen()
    bars = [f"{n:02} " + "#" * 73 for n in range(40)]
    seen = "\n".join(["a,b", *["1,2"] * 30, "```chart", *bars, "```"])
    screen.show(events.StepDone(Step("", (ToolCall("query_data", {}).result(seen, True),))))
    assert all(bar in display.text for bar in bars)


def test_a_long_observation_wraps_in_its_column(open_screen):
    screen, display = open_screen()
    screen.show(events.StepDone(Step("", (ToolCall("t", {}).result("x" * 70 + "\ny", True),))))
    assert f"Observation  {'x' * 60} │" in display.text
    assert all(f"│{' ' * 17}{rest} " in display.text for rest in ("x" * 10, "y"))


def test_a_cited_page_follows_the_figures():
    receipts = [Receipt("page 2", "step 1"), Receipt("7"), Receipt("28", "step 1")]
    assert receipts_line(receipts).plain == "28, page 2 found in step 1; 7 found nowhere"
