"""Time the parts that have a size: plugins, the store, reading and drawing."""

import io
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median

import rivals
from rich.live import Live
from rich.markdown import Markdown

from react_cli.config.settings import Settings
from react_cli.history.store import Store
from react_cli.messages import Question, Result, Step, ToolCall, ToolResult
from react_cli.models.protocols.parsing.calls import ToolIndex
from react_cli.models.protocols.parsing.reader import read_reply
from react_cli.tools.toolbox import Toolbox
from react_cli.ui.markdown import MarkdownStream
from react_cli.ui.screen import make_console

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghijklmnop", k=6)) for _ in range(20_000)]


def ms(work, times=5):
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append((time.perf_counter() - started) * 1000)
    return median(taken)


def prose(words):
    return " ".join(RANDOM.choices(WORDS, k=words))


def plugins():
    def load():
        box = Toolbox(Settings.resolve(tools_dir=["plugins"]), None, lambda _: False)
        assert not box.refresh()
        return box

    Path("plugins").mkdir()
    load().plugins.close()
    yield "Load the built-ins", ms(lambda: load().plugins.close())
    for n in range(100):
        Path(f"plugins/p{n}.py").write_text(f"def f{n}(x: int):\n    return x")
    load().plugins.close()
    yield "The same, with 100 unchanged plugin files", ms(lambda: load().plugins.close())
    Path("plugins/heavy.py").write_text("import time\ntime.sleep(2)\ndef heavy(): ...")
    box = load()
    yield (
        "The same, with an unused plugin that takes 2 s to import",
        ms(lambda: load().plugins.close()),
    )
    yield "One call to a worker", ms(lambda: box.run(ToolCall("f1", {"x": 1}), []), 2000)
    box.plugins.close()


def history():
    store = Store()
    for _ in range(10_000):
        saved, turn = store.begin_turn(None, Result(Question("the " + prose(12))))
        store.add_step(
            saved, turn, Step("", (ToolResult("t", {}, observation=prose(80), ok=True),))
        )
        store.end_turn(saved, turn, Result(Question(""), prose(40)))
    store.close()
    yield "10,000 conversations: list", ms(lambda: Store().recent(20))
    yield (
        "10,000 conversations: search for a word in all of them",
        ms(lambda: Store().search("the", 20)),
    )
    yield "10,000 conversations: resume", ms(lambda: Store().load())


def replies():
    for size in (100_000, 1_000_000):
        reply = "Thought: " + "Action: wait\\n and see.\n" * (size // 24) + "Final Answer: done"
        reply = reply.replace("\nAction", "\nThe action")
        yield (
            f"Read a reply of {size:,} characters",
            ms(lambda r=reply: read_reply(r, ToolIndex(())), 3),
        )


def drawing():
    block = (
        f"## Title\n\nSome **bold** {prose(40)}\n\n- one\n- two\n\n```python\nx = [1, 2]\n```\n\n"
    )
    chunks = [block[at : at + 4] for at in range(0, len(block), 4)]  # about a token each
    for size in (1_000, 100_000):
        console = make_console(file=io.StringIO(), force_terminal=True, width=80)
        before, stream = block * (size // len(block)), MarkdownStream(console)
        stream.feed(before)
        with Live(console=console, auto_refresh=False) as live:

            def ours(stream=stream, live=live):
                for chunk in chunks:
                    stream.feed(chunk)
                    live.update(stream.tail, refresh=True)

            yield f"Draw a chunk at {size // 1000} KB", ms(ours) / len(chunks)
            whole = ms(lambda text=before: live.update(Markdown(text), refresh=True), 3)
            yield f"Draw a chunk at {size // 1000} KB, whole-document Rich `Live`", whole


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        os.environ["REACT_HOME"] = f"{home}/.react"
        parts = plugins, history, replies, drawing
        rivals.print_table(
            [["", "ms"], *([what, f"{taken:,.2f}"] for part in parts for what, taken in part())]
        )
