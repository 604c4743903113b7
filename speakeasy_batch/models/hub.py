"""Models by name. One that is already on this machine is loaded with no call to the hub."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.downloads import downloading

Revisions = Mapping[str, str]  # commits on the model hub, by the model's name
NO_REVISIONS: Revisions = {}

# Every model that a preset or a command names. The adapters, the ranker and the tagger were fitted to these weights.
PINNED: Revisions = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "openai-community/gpt2-large": "32b71b12589c2f8d625668d2335a01cac3249519",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

_SMALL_FILES = ["*.json", "*.txt", "*.jinja", "tokenizer.model"]
_WEIGHTS = ["model*.safetensors", "[0-9]*_*/model.safetensors"]  # an SBERT model's later layers, such as 2_Dense
_TOKENIZERS = ("tokenizer.json", "vocab.json", "vocab.txt", "tokenizer.model")


def model_folder(name: str, revision: str | None = None, *, weights: bool = True) -> str:
    """The folder of a model, which is downloaded if it is not here yet. Without `weights`, it may lack those."""
    from huggingface_hub import snapshot_download

    revision = revision or PINNED.get(name)
    try:
        if folder := cached_folder(name, revision):
            return folder
        with downloading(name) as counter:
            wanted = _SMALL_FILES + _WEIGHTS * weights
            return snapshot_download(
                name, revision=revision, allow_patterns=wanted, ignore_patterns=["onnx/*"], tqdm_class=counter
            )
    except Exception as error:  # a transfer that breaks off raises its HTTP or Xet client's own
        raise unloadable(name, revision, error) from error


def cached_folder(name: str, revision: str | None = None) -> str | None:
    """The folder of a model that is here whole, or None."""
    if Path(name).is_dir():
        return name
    folder = _snapshot(name, revision or PINNED.get(name))
    if not folder or not any((folder / file).exists() for file in _TOKENIZERS):
        return None
    dense_layers = [config.with_name("model.safetensors") for config in folder.glob("[0-9]*_Dense/config.json")]
    with suppress(ValueError):  # a damaged index
        if all(map(Path.exists, weight_files(folder) + dense_layers)):
            return str(folder)
    return None


def cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE).expanduser().absolute()


def _snapshot(name: str, revision: str | None) -> Path | None:
    """The folder in the cache that has the model's configuration."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # not a name that the hub could have
        return None
    return Path(config).parent if isinstance(config, str) else None


def known_revision(name: str) -> str | None:
    """The commit that a name stands for: the pinned one, or else the one that is here. None for a folder."""
    if Path(name).is_dir():
        return None
    if name in PINNED:
        return PINNED[name]
    folder = _snapshot(name, None)
    return folder.name if folder else None


def unloadable(name: str, revision: str | None, error: Exception) -> InputError:
    at = f" at revision {revision[:12]}" if revision else ""
    if reason := _why_unreachable(error):
        return InputError(
            f"Cannot load the model {name}{at}: it is not in {cache_folder()}, and the model hub did not give it "
            f"({reason}). On a machine with a network, `speakeasy download` fetches models ahead."
        )
    return InputError(f"Cannot load the model {name}{at}: {_first_line(error)}")


def _why_unreachable(error: BaseException | None) -> str | None:
    """None unless the error, or one behind it, comes of failing to reach the hub."""
    from huggingface_hub import is_offline_mode
    from huggingface_hub.errors import LocalEntryNotFoundError

    while error and not isinstance(error, LocalEntryNotFoundError):
        error = error.__cause__
    if not error:
        return None
    return "HF_HUB_OFFLINE is set" if is_offline_mode() else _first_line(error.__cause__ or error)


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0]


def weight_files(folder: Path) -> list[Path]:
    index, whole = folder / "model.safetensors.index.json", folder / "model.safetensors"
    if whole.exists() or not index.exists():
        return [whole]
    return [folder / name for name in sorted(set(json.loads(index.read_text(encoding="utf-8"))["weight_map"].values()))]
