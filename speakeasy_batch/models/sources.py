"""What a `--model` value stands for: base weights, perhaps an adapter, and a prompt format. Loads no weights."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.hub import NO_REVISIONS, Revisions, known_revision
from speakeasy_batch.models.prompt import FORMAT_NAMES, FormatName

FORMAT_VERSION = 1
RECORD = "speakeasy.json"
ADAPTER_CONFIG = "adapter_config.json"
BUILT_IN_MODELS = {"speakeasy-gpt2": ASSETS / "gpt2", "speakeasy-smollm2": ASSETS / "smollm2"}
CRITIC = "speakeasy-smollm2"  # the checker's probes read its lower layers, and are fitted again when those change
MASKED_MODEL = "FacebookAI/roberta-base"
_ADAPTER_ARITHMETIC = ("r", "lora_alpha", "use_rslora", "rank_pattern", "alpha_pattern")  # of its config


@dataclass(frozen=True)
class ModelSource:
    base: str  # a name on the model hub, or a folder
    adapter: Path | None = None
    prompt: FormatName | None = None  # None for a model that was not trained here
    revision: str | None = None  # of a base on the hub, once it is known

    @property
    def fingerprint(self) -> str:
        """Of the weights that the name itself stands for: an adapter's, without its base."""
        own = self.adapter or Path(self.base)
        return _weights_fingerprint(own) if own.is_dir() else self.base

    @property
    def setup_fingerprint(self) -> str:
        """Of all else that decides what it writes, but for a hub's revision. Where the files lie does not count."""
        base = Path(self.base)
        setup: list[Any] = [self.prompt, _read_json(base / "config.json") if base.is_dir() else self.base]
        if self.adapter:
            config = _read_json(self.adapter / ADAPTER_CONFIG)
            setup.append({name: config.get(name) or None for name in _ADAPTER_ARITHMETIC})
            setup.append(ModelSource(self.base).fingerprint)
        return hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()[:16]


def resolve_model(name: str, revisions: Revisions = NO_REVISIONS) -> ModelSource:
    """Look up a built-in model, a folder, or else a name on the model hub.

    A base on the hub gets its revision from `revisions`, else from the adapter's training, else from `known_revision`.
    """
    folder = BUILT_IN_MODELS.get(name, Path(name).expanduser())
    if not folder.is_dir():
        if folder.exists() or name.startswith((".", "/", "~")) or name.count("/") > 1:
            raise InputError(f"The model {name} is not a folder.")
        return ModelSource(name, revision=revisions.get(name) or known_revision(name))

    record = _read_json(folder / RECORD) if (folder / RECORD).is_file() else None
    if record is not None and (
        record.get("format_version", 0) > FORMAT_VERSION or record.get("prompt") not in FORMAT_NAMES
    ):
        raise InputError(f"The model {name} has a newer format. Upgrade speakeasy-batch to use it.")
    prompt = record["prompt"] if record else None
    if (folder / ADAPTER_CONFIG).is_file():
        base = _read_json(folder / ADAPTER_CONFIG).get("base_model_name_or_path")
        if not base:
            raise InputError(f"The adapter {name} does not name its base model.")
        revision = revisions.get(base) or (record or {}).get("base_revision") or known_revision(base)
        source = ModelSource(base, folder.resolve(), prompt, revision)
    elif (folder / "config.json").is_file():
        source = ModelSource(str(folder.resolve()), prompt=prompt)
    else:
        raise InputError(f"{name} holds no model: it has neither config.json nor {ADAPTER_CONFIG}.")
    if not _weights_in(folder):
        raise InputError(f"The model {folder} has no weights file.")
    return source


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def _weights_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.safetensors"), *folder.glob("*_model*.bin")])


def _weights_fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in _weights_in(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
