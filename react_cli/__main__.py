"""The `react` command's way in and way out."""

import gc
import os
import sys

_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


def main() -> None:
    gc.disable()  # imports make many objects and no garbage; it is on again once they are done
    for stream in (sys.stdout, sys.stderr):
        # A program gets the exact text; a terminal gets what it can show.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    # CPython maps and unmaps a block of its frame stack each time a call crosses a block's edge,
    # which deep imports do thousands of times. One huge frame gets us a block with room to spare.
    _run.__code__ = _run.__code__.replace(co_stacksize=70_000)
    code = _run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)  # everything is saved, and taking the SDK's modules apart is slow


def _run(arguments: list[str]) -> int:
    from react_cli.errors import ReactError

    first = arguments[0] if arguments else "--help" if "_REACT_COMPLETE" in os.environ else "-"
    if first.startswith("-") and first not in _OWN_OPTIONS:
        first, arguments = "chat", ["chat", *arguments]
    elif " " in first:  # no command has a space in it, so this is a question
        first, arguments = "ask", ["ask", *arguments]
    try:
        from react_cli.cli.app import build

        build(first)(arguments, prog_name="react")
    except SystemExit as end:
        return int(end.code or 0)
    except KeyboardInterrupt:
        return 130
    except (ReactError, OSError) as error:
        from react_cli.ui.plain import note

        note(f"Error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    main()
