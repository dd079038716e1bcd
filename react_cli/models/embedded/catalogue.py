"""The models that `local` may mean, and where their files are kept."""

from dataclasses import dataclass
from pathlib import Path

from react_cli.errors import ConfigError


@dataclass(frozen=True)
class Candidate:
    repo: str
    file: str | None = None  # a GGUF in the repository, or the one to make; None to choose one
    shards: tuple[str, ...] = ()  # the safetensors to make it from
    template: str = "tokenizer_config.json"  # the file that holds the shards' chat template
    original: str = ""  # the repository that a ready GGUF was made from

    @property
    def folder(self) -> Path:
        return models_folder() / self.repo.replace("/", "--")

    def on_disk(self) -> Path | None:
        files = sorted(self.folder.glob("*.gguf"))
        return next((f for f in files if self.file is None or f.name == Path(self.file).name), None)


SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
RANKED = (
    Candidate("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"),
    Candidate("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf", original=SMOLLM3),
    Candidate(
        SMOLLM3,
        "SmolLM3-3B-Q4_0.gguf",
        ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
        "chat_template.jinja",
    ),
    Candidate(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct", "SmolLM2-1.7B-Q4_0.gguf", ("model.safetensors",)
    ),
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
    ranked = tuple(each for each in RANKED if name in (each.repo, each.original))
    return ranked or (Candidate(f"{owner}/{repo}", file or None),)


def on_disk(name: str) -> Path | None:
    """The model's file, if it is here already. Uses no network."""
    if name and (path := Path(name).expanduser()).is_file():
        return path.absolute()
    return next(filter(None, (candidate.on_disk() for candidate in candidates(name))), None)
