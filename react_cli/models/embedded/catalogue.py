"""The models that `local` may mean, and where their files are kept."""

from dataclasses import dataclass
from pathlib import Path

from react_cli.errors import ConfigError

QUANTISATION = "Q4_0"  # no worse than Q8_0 on our tasks, and faster


@dataclass(frozen=True)
class Candidate:
    repo: str
    file: str | None = None  # a GGUF in the repository; None to choose one
    converted: bool = False  # made here, from the repository's safetensors

    @property
    def folder(self) -> Path:
        return models_folder() / self.repo.replace("/", "--")

    def on_disk(self) -> Path | None:
        files = sorted(self.folder.glob("*.gguf"))
        return next((f for f in files if self.file is None or f.name == Path(self.file).name), None)


RANKED = (
    Candidate("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"),
    Candidate("HuggingFaceTB/SmolLM2-1.7B-Instruct", f"SmolLM2-1.7B-{QUANTISATION}.gguf", True),
)


def models_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "react-cli"


def candidates(name: str) -> tuple[Candidate, ...]:
    """For `local` or `local:OWNER/REPO`, which may end in `/FILE.gguf`."""
    if not name:
        return RANKED
    owner, _, rest = name.partition("/")
    repo, _, file = rest.partition("/")
    looks_like_path = name.startswith(("/", ".", "~")) or "\\" in name or repo.endswith(".gguf")
    if looks_like_path or not repo or Path(owner).is_dir():
        raise ConfigError(f"There is no model file {name}. Write local:PATH or local:OWNER/REPO.")
    ranked = tuple(candidate for candidate in RANKED if candidate.repo == name)
    return ranked or (Candidate(f"{owner}/{repo}", file or None),)


def on_disk(name: str) -> Path | None:
    """The model's file, if it is here already. Uses no network."""
    if name and (path := Path(name).expanduser()).is_file():
        return path.absolute()
    return next(filter(None, (candidate.on_disk() for candidate in candidates(name))), None)
