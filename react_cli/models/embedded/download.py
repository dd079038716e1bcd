"""Download a model from the Hugging Face hub. An interrupted download goes on where it stopped."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

from react_cli.engine.seams import Stream
from react_cli.errors import ConfigError, ProviderError
from react_cli.events import Event, Notice, Progress
from react_cli.models.embedded.catalogue import Candidate, candidates
from react_cli.models.embedded.convert import assemble, quantise
from react_cli.tools.threads import in_background

_PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_CONVERTED_SHARE = 0.35  # of the checkpoint's size


def download(name: str) -> Stream[Path]:
    """The best of the models for `name` that the hub will serve."""
    refused = []
    for candidate in candidates(name):
        try:
            return (yield from _obtain(candidate))
        except HfHubHTTPError as error:
            if error.response.status_code not in (401, 403, 404):
                raise _offline(error) from error
            refused.append(candidate.repo)
        except httpx2.HTTPError as error:
            raise _offline(error) from error
        except (OSError, ValueError) as error:
            raise ConfigError(f"Cannot get {candidate.repo}: {error}. Try again.") from error
    raise ConfigError(
        f"The hub will not serve {' or '.join(refused)}. Check the name, or use local:PATH."
    )


def _offline(error: Exception) -> ProviderError:
    return ProviderError(
        f"Cannot download the embedded model ({str(error).strip()[:200]}). Check your connection "
        "and run this again, or set a key such as GROQ_API_KEY."
    )


def _obtain(candidate: Candidate) -> Stream[Path]:
    file = candidate.file or _choose_file(candidate.repo)
    target = candidate.folder / Path(file).name
    wanted = candidate.shards or (file,)
    facts = {f: hub.get_hf_file_metadata(hub.hf_hub_url(candidate.repo, f)) for f in wanted}
    candidate.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(candidate.folder / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield Notice("Another react is fetching the model; waiting for it.", warning=True)
        lock.acquire()
    try:
        if not target.exists():
            yield from _make(candidate, facts, target)
    finally:
        lock.release()
    return target


def _make(candidate: Candidate, facts: dict[str, Any], target: Path) -> Iterator[Event]:
    cached = {file: hub.try_to_load_from_cache(candidate.repo, file) for file in facts}
    held = {file: Path(path) for file, path in cached.items() if isinstance(path, str)}
    parts = {file: target.with_name(f"{facts[file].etag}.part") for file in facts}
    quantised = {file: parts[file].with_suffix(".quantised") for file in candidate.shards}
    to_do = [file for file in facts if not (file in quantised and quantised[file].exists())]
    to_fetch = [facts[file].size - _size(parts[file]) for file in to_do if file not in held]
    size = sum(each.size for each in facts.values())
    if candidate.shards:  # a shard beside the quantised ones, or those beside the finished file
        made = _CONVERTED_SHARE * size
        _check_room(candidate, made + max([made, *to_fetch]))
    else:
        _check_room(candidate, size - _size(*parts.values()))
    fetching = f"{sum(to_fetch) / 1e9:.1f} GB to download" if to_fetch else "already downloaded"
    yield Notice(f"Setting up {candidate.repo}, once ({fetching}).", warning=True)
    small = ("config.json", "tokenizer.json", candidate.template) if candidate.shards else ()
    described = {f: Path(hub.hf_hub_download(candidate.repo, f, tqdm_class=_Silent)) for f in small}
    draft = target.with_suffix(".draft")
    for file in to_do:
        if file not in held:
            yield from _fetch(hub.hf_hub_url(candidate.repo, file), facts[file], parts[file])
        if candidate.shards:
            source = held.get(file, parts[file])
            for done, total in quantise(source, described["config.json"], draft):
                yield Progress("Converting", done, total)
            draft.replace(quantised[file])
            parts[file].unlink(missing_ok=True)
        elif file in held:
            shutil.copyfile(held[file], draft)
        else:
            parts[file].replace(draft)
    if candidate.shards:
        assemble(described, quantised.values(), draft)
    draft.replace(target)
    for shard in quantised.values():
        shard.unlink()


def _check_room(candidate: Candidate, needed: float) -> None:
    if (free := shutil.disk_usage(candidate.folder).free) < needed:
        raise ConfigError(
            f"{candidate.repo} needs {needed / 1e9:.1f} GB in {candidate.folder}, "
            f"which has {free / 1e9:.1f} GB free. Make room, or set HF_HOME."
        )


def _fetch(url: str, facts: Any, part: Path) -> Iterator[Event]:
    # hf_hub_download would start afresh after an interruption. Closing the file stops the thread.
    with part.open("ab") as file:
        get: Callable[..., None] = partial(http_get, headers=build_hf_headers())
        options = {"resume_size": _size(part), "expected_size": facts.size, "tqdm_class": _Silent}
        fetching = in_background(partial(get, url, file, **options))
        while not wait([fetching], timeout=0.2).done:
            yield Progress("Downloading", _size(part), facts.size)
        fetching.result()
    if re.fullmatch("[0-9a-f]{64}", facts.etag or ""):  # a large file's tag is its SHA-256
        with part.open("rb") as written:
            intact = hashlib.file_digest(written, "sha256").hexdigest() == facts.etag
        if not intact:
            part.unlink()
            raise OSError("the download was damaged")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _choose_file(repo: str) -> str:
    files = [f for f in hub.list_repo_files(repo) if f.endswith(".gguf")]
    files = [f for f in files if not re.search(r"mmproj|-\d{5}-of-", f)]
    if not files:
        raise ConfigError(f"{repo} holds no single-file GGUF model. Choose a repository that does.")
    return next((f for kind in _PREFERRED for f in files if kind in f.upper()), files[0])


class _Silent(tqdm):
    """We report progress as events, so the hub's own bar must not draw."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]
