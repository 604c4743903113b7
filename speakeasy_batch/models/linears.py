"""Linear layers in each number type. The forward pass only calls them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import linear

from speakeasy_batch.models.hardware import has_onednn
from speakeasy_batch.models.int8 import Int8Linear
from speakeasy_batch.models.prepared import Prepared

Linear = Callable[[Tensor], Tensor]

USUAL_ROWS = 128


def activation_type(precision: str) -> torch.dtype:
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision, torch.float32)


def make_linear(
    weight: Tensor, bias: Tensor | None, precision: str, device: torch.device, normed: bool = False, gelu: bool = False
) -> Linear:
    """A layer from a float32 weight, [outputs, inputs]. It takes [rows, inputs].

    `normed` promises rows whose root mean square is one. `gelu` ends the layer with GPT-2's activation.
    """
    if precision == "float32" and has_onednn(device):
        return PackedLinear(weight, bias, gelu)
    if precision == "int8":
        return Int8Linear.of(weight, bias, normed, gelu)
    dtype = activation_type(precision)
    layer = partial(linear, weight=weight.to(device, dtype), bias=None if bias is None else bias.to(device, dtype))
    return (lambda x: torch.nn.functional.gelu(layer(x), approximate="tanh")) if gelu else layer


@dataclass(frozen=True)
class LazyWeights:
    """A layer's weight and bias, which need not be read if an earlier start has prepared them."""

    prepared: Prepared
    name: str
    read: Callable[[], tuple[Tensor, Tensor | None]]

    def linear(self, precision: str, device: torch.device, normed: bool = False, gelu: bool = False) -> Linear:
        if precision != "int8":
            return make_linear(*self.read(), precision, device, normed, gelu)
        if (stored := self.prepared.read(self.name)) and (layer := Int8Linear.restored(stored, normed, gelu)):
            return layer
        layer = Int8Linear.of(*self.read(), normed, gelu)
        if self.prepared.can_keep and (stored := layer.stored()):
            self.prepared.write(self.name, stored)
        return layer


class PackedLinear(torch.nn.Module):
    """A float32 layer in oneDNN's layout. On AMD's CPUs, torch's usual kernels run at under half its speed."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: bool = False) -> None:
        super().__init__()
        self._ending = ("gelu", (), "tanh") if gelu else ("none", (), "")
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), USUAL_ROWS)
        self._bias = None if bias is None else bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self._bias, *self._ending)
        return y


class _Module(torch.nn.Module):
    """One of our layers inside a transformers model, whose inputs have any number of dimensions."""

    def __init__(self, layer: Linear) -> None:
        super().__init__()
        self._layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return self._layer(x.flatten(0, -2)).unflatten(0, x.shape[:-1])


def pack_linears(model: torch.nn.Module, precision: str = "float32", prepared: Prepared | None = None) -> None:
    """Swap a transformers model's float32 layers on the CPU for packed or int8 ones. It can then no longer learn."""
    for name, layer in list(model.named_modules()):
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32 and layer.weight.is_cpu:
            weights = LazyWeights(prepared or Prepared(), name, partial(_weights_of, layer))
            model.set_submodule(name, _Module(weights.linear(precision, layer.weight.device)))


def _weights_of(layer: torch.nn.Linear) -> tuple[Tensor, Tensor | None]:
    return layer.weight.detach(), None if layer.bias is None else layer.bias.detach()
