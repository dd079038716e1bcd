import ctypes
import os
import runpy
import sys
from types import SimpleNamespace

from react_cli.ui import terminal


def test_on_windows_the_standard_handles_are_pointed_at_the_console(monkeypatch):
    """Against a stand-in. prompt-toolkit and Rich find the console by GetStdHandle alone."""
    handles, opened, real_open = {}, {}, open

    def open_console(name, *args, **options):
        opened[name] = real_open(os.devnull, *args, **options)
        return opened[name]

    kernel32 = SimpleNamespace(SetStdHandle=lambda which, h: handles.update({which: h.value}))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=lambda fd: fd + 100))
        windows.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
        module = runpy.run_path(terminal.__file__, {"open": open_console})
        keys, screen = module["controlling"]()
    with keys, screen:
        assert (keys, screen) == (opened["CONIN$"], opened["CONOUT$"])
        assert handles == {-10: keys.fileno() + 100, -11: screen.fileno() + 100}
