"""The peers, each installed in an environment of its own."""

import json
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = {
    "llm": ["llm"],
    "smolagents": ["smolagents[openai]"],
    "pydantic_ai": ["pydantic-ai-slim[openai]"],
    "langchain": ["langchain", "langchain-openai"],
}


def program(environments: Path, peer: str, name: str = "python") -> str:
    home = environments / peer
    if not (home / "ready").exists():
        print(f"Installing {peer}", file=sys.stderr)
        venv.create(home, with_pip=True, clear=True)
        subprocess.run([home / "bin/pip", "install", "-q", *PACKAGES[peer]], check=True)
        (home / "ready").touch()
    return str(home / "bin" / name)


def command(environments: Path, peer: str, job: dict) -> list[str]:
    python = program(environments, peer) if peer in PACKAGES else sys.executable
    return [python, str(HERE / "peers" / f"run_{peer}.py"), json.dumps(job)]


def print_table(rows: list[list]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
