"""Running Python that the model wrote, always with the user's approval."""

import subprocess
import sys
import tempfile

from react_cli.errors import ToolError
from react_cli.files.text import decode
from react_cli.tools.tool import tool

_MOST_OUTPUT_BYTES = 1_000_000
# As at the prompt, a last line that is an expression shows its value.
_RUNNER = """
import ast, sys
tree = ast.parse(sys.stdin.read(), "<code>")
last = [tree.body.pop()] if tree.body and isinstance(tree.body[-1], ast.Expr) else []
names = {"__name__": "__main__"}
exec(compile(tree, "<code>", "exec"), names)
exec(compile(ast.Interactive(last), "<code>", "single"), names) if last else None
"""


@tool(confirm=True)
def run_python(code: str) -> str:
    """Run Python code and get what it prints."""
    # The time limit is the worker's: when it is killed, so is everything that it started.
    with tempfile.TemporaryFile() as source:
        source.write(code.encode())
        source.seek(0)
        command = [sys.executable, "-P", "-u", "-X", "utf8", "-c", _RUNNER]
        pipe, merged = subprocess.PIPE, subprocess.STDOUT
        with subprocess.Popen(command, stdin=source, stdout=pipe, stderr=merged) as process:
            assert process.stdout is not None
            output = decode(process.stdout.read(_MOST_OUTPUT_BYTES)).strip()
            if process.stdout.read(1):
                process.kill()
                raise ToolError(f"Stopped after 1 MB of output, which began: {output[:1000]}")
    if process.returncode:
        raise ToolError(f"Python exited with code {process.returncode}.\n{output}")
    return output or "It ran, and printed nothing."
