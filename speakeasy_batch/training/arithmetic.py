"""The device and number types that a model is trained in, and whether it then fits."""

from dataclasses import dataclass
from typing import Any

import torch

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import beyond_fast_path
from speakeasy_batch.models.hardware import default_device, has_fast_bfloat16, has_onednn
from speakeasy_batch.models.quantised import check_method, kept_bits
from speakeasy_batch.models.size import refuse_too_large, weight_bytes
from speakeasy_batch.training.options import TrainingOptions

_FULL_BYTES_A_WEIGHT = 16  # the weight, its gradient and Adam's two moments


@dataclass(frozen=True)
class Arithmetic:
    device: torch.device
    int8: bool  # for the frozen layers: twice as quick as a CPU's bfloat16
    bfloat16: bool

    @classmethod
    def of(cls, config: Any, options: TrainingOptions) -> "Arithmetic":
        device = default_device()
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
    arithmetic = Arithmetic.of(config, options)
    if options.method == "lora":
        size, remedy = 2 if arithmetic.bfloat16 else 4, "Choose a smaller --base."
    elif kept_bits(config):
        raise InputError(f"{name} is quantised, so its own weights cannot be trained. Use --method lora.")
    else:
        size, remedy = _FULL_BYTES_A_WEIGHT, "Use --method lora, or a smaller --base."
    refuse_too_large(name, weight_bytes(name, config, size), arithmetic.device, "to be trained", remedy)
