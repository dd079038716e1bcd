"""Our handle on the embedded model's process."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from react_cli.config.settings import Settings
from react_cli.engine.seams import Stream
from react_cli.errors import ConfigError
from react_cli.events import Notice
from react_cli.models.embedded import catalogue
from react_cli.models.embedded.snapshots import Snapshots
from react_cli.models.presets import Endpoint
from react_cli.tools.processes import spawn

_WINDOW = 8192  # a token of window costs SmolLM3 0.07 MB of memory
_UPGRADE = Notice(
    "The guidance is made for a better model, SmolLM3. To fetch it and use it from then on, run: "
    f"react ask -m local:{catalogue.SMOLLM3} hello",
    warning=True,
)


class EmbeddedServer:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._settings = name, settings
        self._process: subprocess.Popen[bytes] | None = None
        self._endpoint: Endpoint | None = None
        self._launching = threading.Lock()

    def launch(self) -> None:
        """Begin loading, if the model is on disk and is not running."""
        with self._launching:
            if self._process is not None and self._process.poll() is None:
                return
            self._process = self._endpoint = None
            if not find_spec("xllamacpp"):
                raise ConfigError(
                    "The embedded model needs xllamacpp, which is not installed: it has no build "
                    "for some platforms. Use Ollama (-m ollama:NAME), or set a key such as "
                    "GROQ_API_KEY."
                )
            if path := catalogue.on_disk(self._name):
                self._spawn(path)

    def start(self) -> Stream[Endpoint]:
        self.launch()
        if self._process is None:
            from react_cli.models.embedded.download import download

            yield from download(self._name)
            self.launch()
        if self._endpoint is None:
            assert self._process and self._process.stdout
            yield Notice(f"Using the embedded model {self._path.stem}.")
            if not self._name and self._path.parent == catalogue.RANKED[-1].folder:
                yield _UPGRADE
            address = self._process.stdout.readline().decode().strip()
            if not address:
                raise ConfigError(
                    f"llama.cpp could not load {self._path}. Check that it is a whole GGUF file, "
                    "and that there is memory for it."
                )
            if not address.startswith("http"):
                raise ConfigError(
                    f"llama.cpp cannot start: {address}. Install that library; libgomp is in the "
                    "package libgomp1 on Debian and Ubuntu, and libgomp on Fedora."
                )
            self._endpoint = Endpoint("local", self._path.stem, f"{address}/v1", key=self._key)
        return self._endpoint

    def close(self) -> None:
        if self._process is not None and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()
        self._process = None

    def _spawn(self, path: Path) -> None:
        import psutil

        self._path, self._key = path, os.urandom(16).hex()
        window = self._settings.context_window or _WINDOW
        self.snapshots = Snapshots(path, window)
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1024
        options = {
            "path": str(path),
            "window": window,
            "key": self._key,
            "snapshots": str(self.snapshots.folder),
            "threads": min(psutil.cpu_count(logical=False) or 4, usable),
        }
        # OpenMP's threads spin as they wait, which is 40 times slower once a core is shared.
        env = {"GOMP_SPINCOUNT": "10000"} | self._settings.env.for_tools()
        self._process = spawn("react_cli.models.embedded.server_main", env)
        assert self._process.stdin
        self._process.stdin.write(json.dumps(options).encode() + b"\n")
        self._process.stdin.flush()
