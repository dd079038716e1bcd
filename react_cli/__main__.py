"""The `react` command's way in and way out."""

import gc
import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    # Imports make many objects and no garbage, and looking for it is a tenth of a question.
    gc.disable()  # until the first request
    _open_streams()
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _end_as_by_ctrl_c)
    code = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # all is saved, and taking the modules apart is a fifth of a short command


def _run() -> int:
    try:
        from react_cli.cli.main import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return 130


def _open_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed: the next file to be opened would take its place
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        # A program gets the exact text; a terminal gets what it can show.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    if sys.__stdout__ is None:
        print("Standard output is closed, so nothing is printed there.", file=sys.stderr)


def _end_as_by_ctrl_c(*_: object) -> None:
    if terminal := sys.modules.get("react_cli.ui.terminal"):
        terminal.ending.set()  # so that a chat does not prompt again
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
