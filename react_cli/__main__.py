"""The `react` command's way in and way out."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # imports make many objects and no garbage; it is on again once they are done
    from react_cli.cli.main import run

    os._exit(run(sys.argv[1:]))  # everything is saved, and taking the modules apart is slow


if __name__ == "__main__":
    main()
