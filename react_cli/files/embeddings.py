"""The small model that turns text into vectors: fetched once, and kept in the hub's cache."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from react_cli.events import Progress
from react_cli.files.storage import read_cache, write_cache

if TYPE_CHECKING:
    from react_cli.files.bert import Embedder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ATTEMPT = "embeddings.json"
_RETRY_SECONDS = 600


def load() -> "Embedder | None":
    """The model, if it is on disk and whole."""
    files = _on_disk()
    return _load(*files) if files else None


def fetch() -> Iterator[Progress]:
    """Download the model if need be. A failure is no error: search then goes by words."""
    from huggingface_hub import is_offline_mode

    if _on_disk() or is_offline_mode() or _failed_lately():
        return
    download = _Download()
    download.start()
    while download.is_alive():
        if download.total:
            yield Progress("Downloading the search model", download.done, download.total)
        download.join(0.2)
    if download.total:
        yield Progress("Downloading the search model", download.total, download.total)


def _on_disk() -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    with suppress(OSError):
        found = [try_to_load_from_cache(MODEL, file) for file in _FILES]
        if all(isinstance(path, str) for path in found):
            return [Path(str(path)) for path in found]
    return []


@cache
def _load(*files: Path) -> "Embedder | None":
    from react_cli.files.bert import Embedder  # numpy is slow to load

    try:
        return Embedder(*files)
    except Exception:  # each of three libraries has errors of its own for a damaged file
        return None


def _failed_lately() -> bool:
    failed = read_cache(_ATTEMPT).get("failed")
    return isinstance(failed, float) and 0 <= time.time() - failed < _RETRY_SECONDS


class _Download(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done = self.total = 0

    def run(self) -> None:
        import huggingface_hub as hub
        from huggingface_hub.utils.tqdm import tqdm

        download = self

        class Counter(tqdm):
            """Stands in for the hub's own bar, which must not draw."""

            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                download.done = min(download.done + int(n or 0), download.total - 1)

        try:
            # This fails at once with no network, where a download would try again and again.
            self.total = hub.get_hf_file_metadata(hub.hf_hub_url(MODEL, _FILES[-1])).size or 1
            for file in _FILES:
                hub.hf_hub_download(MODEL, file, tqdm_class=Counter)
        except Exception:  # of the network, the hub or the disk: all have one outcome
            write_cache(_ATTEMPT, {"failed": time.time()})
