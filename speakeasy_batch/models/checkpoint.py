"""A model's weights, read one tensor at a time with its LoRA adapter merged in."""

import json
import math
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import supported_config
from speakeasy_batch.models.hub import model_folder, unloadable, weight_files
from speakeasy_batch.models.prepared import Prepared
from speakeasy_batch.models.quantised import check_scales
from speakeasy_batch.models.sources import ADAPTER_CONFIG

_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_WRAPPERS = ("base_model.model.", "transformer.", "model.")


class Checkpoint:
    """Only the tensor in hand is in memory, so a model never has to fit in float32."""

    def __init__(self, base: str, adapter: Path | None = None, revision: str | None = None) -> None:
        self.config = supported_config(base, revision)
        self._places = {_plain(key): (path, key) for key, path in stored_tensors(base, revision, self.config).items()}
        try:
            self._lora, self._lora_scale = _read_lora(adapter) if adapter else ({}, 0.0)
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise InputError(f"Cannot load the model {adapter or base}: {str(error).splitlines()[0]}") from error
        if any(f"{name.partition('.lora_')[0]}.weight" not in self._places for name in self._lora):
            raise InputError(f"The adapter {adapter} does not fit its base model, {base}.")
        self._is_the_hubs = not Path(base).is_dir()
        self._adapter_files = [adapter / ADAPTER_CONFIG, adapter / _ADAPTER_WEIGHTS] if adapter else []

    def prepared(self) -> Prepared:
        files = sorted({path for path, _ in self._places.values()})
        if self._is_the_hubs:
            return Prepared.of(self._adapter_files, files)
        return Prepared.of([*files, files[0].with_name("config.json"), *self._adapter_files])

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def stored(self, name: str) -> Tensor:
        """A tensor in the file's own number type."""
        return self._mapped(name).clone()

    def shared(self, name: str) -> Tensor:
        """The same as `stored`, in pages that all workers share where the file cannot be overwritten meanwhile."""
        return self._mapped(name) if self._is_the_hubs else self.stored(name)

    def bias(self, layer: str) -> Tensor | None:
        return self.stored(f"{layer}.bias").float() if f"{layer}.bias" in self else None

    def matrix(self, *layers: str, transposed: bool = False) -> Tensor:
        """The float32 weight of linear layers with the same input, [all their outputs, inputs]."""
        parts = [self._mapped(f"{layer}.weight") for layer in layers]
        parts = [part.T if transposed else part for part in parts]
        weight = torch.empty(sum(map(len, parts)), parts[0].shape[1])
        for layer, part, rows in zip(layers, parts, weight.split(list(map(len, parts))), strict=True):
            rows.copy_(part)
            if (down := self._lora.get(f"{layer}.lora_A.weight")) is not None:
                rows.addmm_(self._lora[f"{layer}.lora_B.weight"], down, alpha=self._lora_scale)
        return weight

    def _mapped(self, name: str) -> Tensor:
        """A view of the file, which stays mapped for as long as the view lives."""
        if name not in self._places:
            raise InputError(f"The model's weights lack {name}.")
        path, key = self._places[name]
        with safe_open(path, "pt") as file:
            return file.get_tensor(key)


def stored_tensors(base: str, revision: str | None, config: Any) -> dict[str, Path]:
    """The file of each tensor, which is downloaded if need be. Quantised ones without their scales are refused."""
    folder = Path(model_folder(base, revision))
    if not any(folder.glob("model*.safetensors*")):
        raise InputError(f"{base} has no model.safetensors. Weights in other formats are not read.")
    files, types = {}, {}
    try:
        for path in weight_files(folder):
            with safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118
                    files[key], types[key] = path, file.get_slice(key).get_dtype()
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise unloadable(base, None, error) from error
    check_scales(base, config, types)
    return files


def _plain(name: str) -> str:
    for wrapper in _WRAPPERS:
        name = name.removeprefix(wrapper)
    return name


def _read_lora(adapter: Path) -> tuple[dict[str, Tensor], float]:
    config = json.loads((adapter / ADAPTER_CONFIG).read_text(encoding="utf-8"))
    tensors = load_file(adapter / _ADAPTER_WEIGHTS)
    is_plain = all(name.endswith((".lora_A.weight", ".lora_B.weight")) for name in tensors)
    if not is_plain or config.get("rank_pattern") or config.get("alpha_pattern"):
        raise ValueError("only plain LoRA adapters are supported. Merge this one into its base model first.")
    scale = config["lora_alpha"] / (math.sqrt(config["r"]) if config.get("use_rslora") else config["r"])
    return {_plain(name): tensor.to(torch.float32) for name, tensor in tensors.items()}, scale
