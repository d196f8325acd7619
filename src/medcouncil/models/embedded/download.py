"""Brings weights to this machine, once. Later uses touch no network."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from medcouncil.errors import ModelError
from medcouncil.models.embedded.catalog import NAMED, Weights

Notify = Callable[[str], None]

BESIDE_THE_TENSORS = ["config.json", "tokenizer.json", "*_config.json", "chat_template.json"]


def gguf_file(weights: Weights, notify: Notify) -> Path:
    if not weights.repo:
        return Path(weights.file)
    try:
        if weights.convert_to:
            return _converted(weights.repo, weights, notify)
        return _downloaded(weights.repo, weights.file, notify)
    except Exception as error:  # The hub's client raises those of several libraries.
        others = ", ".join(f"local:{name}" for name in NAMED if NAMED[name] != weights)
        raise ModelError(
            f"Cannot fetch {weights.repo} from Hugging Face ({_cause(error)}): check the name and "
            f"the connection, or choose another --model: {others}, local:FILE.gguf, "
            "openai:NAME or ollama:NAME."
        ) from None


def projector_file(model: Path) -> Path:
    """Where the vision half of a converted model is."""
    return model.with_suffix(".mmproj.gguf")


def _downloaded(repo: str, file: str, notify: Notify) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repo, file), str):
        return Path(cached)
    size = hf_hub_download(repo, file, dry_run=True).file_size or 0
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    notify(f"Downloading {repo} ({amount}) from Hugging Face. Later runs work offline.")
    return Path(hf_hub_download(repo, file))


def _converted(repo: str, weights: Weights, notify: Notify) -> Path:
    folder = user_cache_path("medcouncil", appauthor=False, ensure_exists=True)
    target = folder / f"{Path(repo).name}-{weights.convert_to}.gguf"
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            from huggingface_hub import snapshot_download
            from huggingface_hub.utils.tqdm import disable_progress_bars

            from medcouncil.models.embedded.convert import Checkpoint

            _downloaded(repo, weights.file, notify)
            with disable_progress_bars():
                source = snapshot_download(repo, allow_patterns=[weights.file, *BESIDE_THE_TENSORS])
            notify(f"Converting it for llama.cpp, into {target}.")
            checkpoint, partial = Checkpoint(Path(source)), target.with_suffix(".partial")
            if weights.sees_images:
                checkpoint.write_vision(projector_file(target))
            checkpoint.write_text(partial, str(weights.convert_to))
            partial.replace(target)  # Last, so that a file of this name is always whole.
    return target


def _cause(error: BaseException) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"HTTP {status}"
    if error.__cause__:
        return _cause(error.__cause__)
    return getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
