"""From a model's name to a GGUF file on this machine."""

from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from medcouncil.errors import ModelError
from medcouncil.models.embedded.catalog import NAMED, Weights
from medcouncil.models.hub import Notify, fetch, why_not_fetched

BESIDE_THE_TENSORS = ["config.json", "tokenizer.json", "*_config.json"]


def gguf_file(weights: Weights, notify: Notify) -> Path:
    if not weights.repo:
        return Path(weights.file)
    try:
        if weights.convert_to:
            return _converted(weights.repo, weights, notify)
        return fetch(weights.repo, weights.file, notify)
    except Exception as error:  # The hub's client raises those of several libraries.
        others = ", ".join(f"local:{name}" for name in NAMED if NAMED[name] != weights)
        raise ModelError(
            f"Cannot fetch {weights.repo} from Hugging Face ({why_not_fetched(error)}): check the "
            f"name and the connection, or choose another --model: {others}, local:FILE.gguf, "
            "openai:NAME or ollama:NAME."
        ) from None


def projector_file(model: Path) -> Path:
    """Where the vision half of a converted model is."""
    return model.with_suffix(".mmproj.gguf")


def _converted(repo: str, weights: Weights, notify: Notify) -> Path:
    folder = user_cache_path("medcouncil", appauthor=False, ensure_exists=True)
    target = folder / f"{Path(repo).name}-{weights.convert_to}.gguf"
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            from medcouncil.models.embedded.convert import Checkpoint

            template = ["chat_template.json"] if weights.sees_images else []
            tensors = fetch(repo, weights.file, notify, [*BESIDE_THE_TENSORS, *template])
            notify(f"Converting it for llama.cpp, into {target}.")
            checkpoint, partial = Checkpoint(tensors.parent), target.with_suffix(".partial")
            if weights.sees_images:
                checkpoint.write_vision(projector_file(target))
            checkpoint.write_text(partial, str(weights.convert_to))
            partial.replace(target)  # Last, so that a file of this name is always whole.
    return target
