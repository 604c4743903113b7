"""The layers that a LoRA run leaves as they are. Their products are most of a CPU's work in training."""

import re
from functools import partial
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor

from speakeasy_batch.models.int8 import Int8Linear
from speakeasy_batch.models.linears import Linear, PackedLinear


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: Linear, transposed: Linear) -> Tensor:
        ctx.transposed = transposed
        return layer(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradients[0]), None, None


def freeze_lower_layers(model: torch.nn.Module, count: int) -> None:
    """No gradient then runs through the first `count` blocks, and their states stay as they were."""
    for name, weight in model.named_parameters():
        if (block := re.search(r"\.(\d+)\.", name)) and int(block[1]) < count:
            weight.requires_grad_(False)


def quantise_frozen_layers(model: Any) -> None:
    """Multiply in int8 under the adapter. The float weights are let go, since only the adapter is stored."""
    for adapted in model.modules():
        if isinstance(adapted, LoraLayer):
            base: Any = adapted.get_base_layer()
            if not (learns := any(own.requires_grad for own in adapted.parameters())):
                adapted.merge()  # which saves its own two products
            weight = base.weight.detach() if isinstance(base, torch.nn.Linear) else base.weight.detach().T
            transposed = Int8Linear.of(weight.T.contiguous(), None) if learns else None
            base.forward = partial(_forward, Int8Linear.of(weight.contiguous(), base.bias), transposed)
            base.weight.data = weight.new_empty(0)
    # Its gradient is mostly small chances, which int8 would round away.
    if (output := model.get_output_embeddings()) is not None:
        layers = PackedLinear(output.weight, output.bias), PackedLinear(output.weight.T, None)
        output.forward = partial(_forward, *layers)


def _forward(layer: Linear, transposed: Linear | None, x: Tensor) -> Tensor:
    y: Tensor = _FrozenProduct.apply(x.flatten(0, -2), layer, transposed)
    return y.view(*x.shape[:-1], -1)
