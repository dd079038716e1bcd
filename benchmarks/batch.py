"""Time `react ask --each`, whole process, against a server that takes 0.2 s a reply."""

import argparse
import json
import os
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path

DELAY = 0.2
_ANSWER = {"content": '{"topic": "billing", "urgent": true}'}
_CHUNKS = [
    {"choices": [{"index": 0, "delta": _ANSWER, "finish_reason": "stop"}]},
    {"choices": [], "usage": {"prompt_tokens": 2000, "completion_tokens": 12}},
]
_EVENTS = "".join(f"data: {each}\n\n" for each in [*map(json.dumps, _CHUNKS), "[DONE]"]).encode()
_HEAD = b"HTTP/1.1 %s\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n"
_SCHEMA = {
    "type": "object",
    "properties": {"topic": {"type": "string"}, "urgent": {"type": "boolean"}},
    "required": ["topic", "urgent"],
}


def _answer(connection):
    """On bare sockets, so that the server takes next to none of the machine."""
    with connection, connection.makefile("rb") as requests:
        while line := requests.readline():
            headers = dict(each.lower().split(b":", 1) for each in iter(requests.readline, b"\r\n"))
            requests.read(int(headers.get(b"content-length", 0)))
            if line.startswith(b"POST"):
                time.sleep(DELAY)
                connection.sendall(_HEAD % (b"200 OK", len(_EVENTS)) + _EVENTS)
            else:
                connection.sendall(_HEAD % (b"404 Not Found", 0))


def serve():
    listener = socket.create_server(("127.0.0.1", 0), backlog=128)

    def accept():
        while True:
            threading.Thread(target=_answer, args=listener.accept()[:1], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def measure(url, rows, concurrency, more):
    """Seconds, CPU seconds and peak megabytes, in a new home, with every built-in tool offered."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        text = "I was charged twice for order {} and nobody answers the phone. Please help."
        lines = "".join(f"{n},{text.format(n)}\n" for n in range(rows))
        Path("tickets.csv").write_text(f"id,text\n{lines}")
        Path("schema.json").write_text(json.dumps(_SCHEMA))
        command = [sys.executable, "-P", "-m", "react_cli", "ask", "Classify: {text}", "-q"]
        command += ["--each", "tickets.csv", "--schema", "schema.json", "-o", "out.csv"]
        command += ["-m", "m", "--base-url", url, "--concurrency", str(concurrency), *more]
        no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        env, started = os.environ | {"REACT_HOME": f"{folder}/home"}, time.perf_counter()
        child = os.posix_spawn(command[0], command, env, file_actions=no_input)
        _, status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - started
        assert status == 0 and Path("out.csv").read_text().count("billing,true,answered") == rows
        os.chdir(Path.home())
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return seconds, usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to react.")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--concurrency", type=int, default=32)
    (args, more), url = parser.parse_known_args(), serve()
    print("| Rows | Time | Times the ideal | CPU a row | Peak memory |\n|---|---|---|---|---|")
    for rows in args.rows:
        seconds, cpu, megabytes = measure(url, rows, args.concurrency, more)
        ratio = seconds / (rows * DELAY / args.concurrency)
        print(
            f"| {rows:,} | {seconds:.1f} s | {ratio:.2f} | {cpu / rows * 1000:.1f} ms "
            f"| {megabytes:.0f} MB |"
        )


if __name__ == "__main__":
    main()
