"""Our side of the Python session that keeps its variables through a conversation."""

import base64
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from react_cli.config import project
from react_cli.errors import ToolError
from react_cli.files.changes import ENVIRONMENTS
from react_cli.messages import Json
from react_cli.tools.results import as_text
from react_cli.tools.running import Job
from react_cli.tools.work.process import Printed, Process

PROGRAM = Path(__file__).with_name("python_main.py")
_LOST = "The variables of earlier calls are gone."
_MOST_REPLY_BYTES = 100_000_000


def interpreter(env: Mapping[str, str]) -> Path:
    """The project's own, or the active environment's, or ours."""
    own = (place / name for place in (Path(), project.root()) for name in ENVIRONMENTS)
    homes = [*map(str, own), *filter(None, map(env.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))]
    inside = ("Scripts/python.exe", "python.exe") if os.name == "nt" else ("bin/python",)
    found = (Path(home, name).absolute() for home in homes for name in inside)
    return next((each for each in found if each.is_file()), Path(sys.executable))


class PythonSession:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._started_with: tuple[Path, Json | None] | None = None
        self.had_variables = False  # as far as the model knows

    def run(
        self,
        job: Job,
        packages: str,
        env: Mapping[str, str],
        policy: Json | None,
        printed: Printed,
        notes: list[str],
    ) -> str:
        """Run the job's code, with a folder of `packages` on its path. Returns its images."""
        process = self._ready(env, policy, notes)
        mark, pending = f"\0{os.urandom(8).hex()}".encode(), bytearray()

        def listen(chunk: bytes) -> bool:
            pending.extend(chunk)
            if (end := pending.find(mark)) < 0:  # hold back what may be the start of it
                nul = pending.rfind(0, -len(mark))
                end = len(pending) if nul < 0 else nul
            printed.add(bytes(pending[:end]))
            del pending[:end]
            return pending.startswith(mark) and (
                b"\n" in pending or len(pending) > _MOST_REPLY_BYTES
            )

        try:
            process.send({"code": job.args["code"], "mark": mark.decode(), "packages": packages})
            if not process.follow(listen, job):
                raise ToolError(f"Python exited with code {process.ending()[0]}.")
            reply = json.loads(pending[len(mark) :].partition(b"\n")[0])
        except (ToolError, ValueError) as error:
            self.close()
            raise ToolError(f"{error} {_LOST}") from None
        self.had_variables = True
        if policy:  # it must not write while nobody checks what it does
            process.set_paused(True)
        if stale := ", ".join(reply["stale"]):
            notes.append(
                f"{stale} changed, so names imported earlier are old until imported again."
            )
        if "error" in reply:
            raise ToolError(reply["error"])
        return "\n".join(as_text(base64.b64decode(each)) for each in reply.get("images", ()))

    def _ready(self, env: Mapping[str, str], policy: Json | None, notes: list[str]) -> Process:
        python = interpreter(env)
        if self._process and self._process.is_running and self._started_with == (python, policy):
            if policy:
                self._process.set_paused(False)
            return self._process
        if self.had_variables:
            notes.append(f"Python was started afresh. {_LOST}")
        self.close()
        command = [str(python), "-u", "-B", "-X", "utf8", str(PROGRAM)]
        self._process = Process(command, env, policy, reads_input=True)
        self._started_with = python, policy
        return self._process

    def close(self) -> None:
        process, self._process, self.had_variables = self._process, None, False
        if process:
            process.close()
