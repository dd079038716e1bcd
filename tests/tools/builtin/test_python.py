import pytest

from react_cli import ToolError
from react_cli.tools.builtin.python import run_python


def test_run_python():
    assert run_python("print('é')\n6 * 7") == "é\n42"
    for code, said in (("1/0", "ZeroDivisionError"), ("while True: print('x' * 999)", "1 MB")):
        with pytest.raises(ToolError, match=said):
            run_python(code)
