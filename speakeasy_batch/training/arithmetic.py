"""The device and number types that a model is trained in, and whether it then fits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import beyond_fast_path
from speakeasy_batch.models.gpu import GPU, default_device
from speakeasy_batch.models.hardware import has_fast_bfloat16, has_onednn
from speakeasy_batch.models.quantised import check_method, kept_bits
from speakeasy_batch.models.size import WORKING_BYTES, refuse_too_large, weight_bytes
from speakeasy_batch.training.options import TrainingOptions

_FULL_BYTES_A_WEIGHT = 16  # the weight, its gradient and Adam's two moments


@dataclass(frozen=True)
class Arithmetic:
    device: torch.device
    int8: bool  # for the frozen layers: twice as quick as a CPU's bfloat16
    bfloat16: bool

    @classmethod
    def of(cls, config: Any, options: TrainingOptions) -> "Arithmetic":
        on_gpu = partial(_weight_bytes, options.base, config, options)
        device = default_device(lambda: on_gpu(has_fast_bfloat16(GPU)) + WORKING_BYTES)
        # Other families may read a layer's float weights, which int8 lets go.
        int8 = options.method == "lora" and has_onednn(device) and not beyond_fast_path(config)
        return cls(device, int8, has_fast_bfloat16(device) and not int8)


def check_trainable(name: str, config: Any, options: TrainingOptions) -> None:
    """By the configuration alone, so nothing large has been downloaded yet."""
    check_method(name, config)
    if options.frozen_layers >= (layers := config.get_text_config().num_hidden_layers):
        raise InputError(
            f"{name} has {layers} layers, so --frozen-layers {options.frozen_layers} leaves none to train."
        )
    if options.method != "lora" and kept_bits(config):
        raise InputError(f"{name} is quantised, so its own weights cannot be trained. Use --method lora.")
    arithmetic = Arithmetic.of(config, options)
    remedy = "Choose a smaller --base." if options.method == "lora" else "Use --method lora, or a smaller --base."
    weights = _weight_bytes(name, config, options, arithmetic.bfloat16)
    refuse_too_large(name, weights, arithmetic.device, "to be trained", remedy)


def _weight_bytes(name: str, config: Any, options: TrainingOptions, bfloat16: bool) -> int:
    return weight_bytes(name, config, (2 if bfloat16 else 4) if options.method == "lora" else _FULL_BYTES_A_WEIGHT)
