import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pexpect
import pyte
import pytest
from hypothesis import settings
from servers import ModelServer, Server

from react_cli import Agent
from react_cli.config.environment import MODEL_KEY_NAMES

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# A background job ignores Ctrl-C, and the commands that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-P", "-m", "react_cli"]
_AMBIENT = (
    "REACT_",
    "OPENAI_",
    "GROQ_",
    "OLLAMA_",
    "TAVILY_",
    "BRAVE_",
    "SEARXNG_",
    "NO_COLOR",
    "FORCE_COLOR",
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    """Each test has its own home and working folder, and none of the developer's settings."""
    for name in list(os.environ):
        if name in MODEL_KEY_NAMES or name.startswith(_AMBIENT) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REACT_HOME", str(tmp_path / "home"))
    if not request.node.get_closest_marker("model"):
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        for name in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(name, str(tmp_path / "user"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


@pytest.fixture
def model(monkeypatch):
    server = ModelServer()
    monkeypatch.setenv("REACT_BASE_URL", server.url)
    monkeypatch.setenv("REACT_MODEL", "scripted")
    yield server
    server.close()


@pytest.fixture
def web():
    server = Server()
    yield server
    server.close()


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@pytest.fixture
def agent():
    made = []

    def make(*args, **options):
        made.append(Agent(*args, **{"tools": [add]} | options))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def plugin(home):
    def write(name, source, folder=home / "tools.d"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        (path := Path(folder, f"{name}.py")).write_text(textwrap.dedent(source).lstrip())
        return path

    return write


def react(*args, stdin=b"", code=0, seconds=240):
    """Run the real command, with no terminal."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        input=data,
        capture_output=True,
        timeout=seconds,
        start_new_session=True,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr
    assert done.returncode == code, done.stderr
    return done


def ask(*args, **options):
    return json.loads(react("ask", "--json", *args, **options).stdout)


def start(*args):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [*COMMAND, *args],
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Terminal:
    """The real command in a pseudo-terminal, drawn by a terminal emulator."""

    def __init__(self, *args, columns=80, shell=None):
        command = (
            ["sh", "-c", shell.format(react=" ".join(COMMAND))] if shell else [*COMMAND, *args]
        )
        env = os.environ | {"TERM": os.environ.get("TEST_TERM", "xterm-256color")}
        env = {name: value for name, value in env.items() if name not in ("COLUMNS", "LINES")}
        self.child = pexpect.spawn(command[0], command[1:], dimensions=(24, columns), env=env)
        self.child.delaybeforesend = None
        self.screen = pyte.HistoryScreen(columns, 24, history=10_000)
        self.screen.write_process_input = self.child.send
        self._stream, self.raw = pyte.ByteStream(self.screen), b""

    @property
    def text(self):
        width = range(self.screen.columns)
        scrolled = ["".join(line[x].data for x in width) for line in self.screen.history.top]
        visible = ["".join(self.screen.buffer[y][x].data for x in width) for y in range(24)]
        return "\n".join(line.rstrip() for line in scrolled + visible).rstrip()

    def _read(self):
        try:
            self.raw += (data := self.child.read_nonblocking(65536, 0.05))
            self._stream.feed(data)
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            return False
        return True

    def expect(self, text, times=1):
        deadline = time.monotonic() + 30
        while self.text.count(text) < times:
            assert self._read() and time.monotonic() < deadline, f"no {text!r} in:\n{self.text}"

    def prompt(self):
        """Wait until the chat is ready for a line."""
        deadline = time.monotonic() + 30
        while (
            not self.text.splitlines()[-1:]
            or "tok" not in self.text.splitlines()[-1]
            or "You:\n" not in self.text
        ):
            assert self._read() and time.monotonic() < deadline, self.text

    def send(self, keys):
        self.child.send(keys)

    def enter(self, line, then):
        self.prompt()
        before = self.text.count(then)
        self.send(line + "\r")
        self.expect(then, before + 1 + line.count(then))

    def exit_code(self):
        deadline = time.monotonic() + 30
        while self._read():
            assert time.monotonic() < deadline, self.text
        return self.child.wait()


@pytest.fixture
def terminal():
    opened = []

    def open_terminal(*args, **options):
        opened.append(Terminal(*args, **options))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.child.close(force=True)
