"""Linear layers in each number type. The forward pass only calls them."""

import math
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from speakeasy_batch.hardware import has_vnni

Linear = Callable[[Tensor], Tensor]

ROTATION_WIDTH = 64


def activation_type(precision: str) -> torch.dtype:
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision, torch.float32)


def make_linear(weight: Tensor, bias: Tensor | None, precision: str, device: torch.device) -> Linear:
    """A layer from a float32 weight, [outputs, inputs]. It takes [rows, inputs]."""
    if precision == "int8":
        return Int8Linear(weight, bias)
    dtype = activation_type(precision)
    weight, bias = weight.to(device, dtype), None if bias is None else bias.to(device, dtype)
    return lambda x: torch.nn.functional.linear(x, weight, bias)


class Int8Linear:
    """Weights with a scale for each output, and inputs with a scale for each row.

    A few of a transformer's channels are a hundred times the rest, and would leave those no bits. Both sides are
    first turned by the same Hadamard rotation, which spreads them out and leaves the product as it was.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._bias = bias
        self._rotation = _hadamard(math.gcd(ROTATION_WIDTH, weight.shape[1]))
        self._top = 127 if has_vnni() else 63  # AVX2 adds pairs of products in 16 bits, which 8-bit inputs overflow
        weight = self._rotate(weight)
        scales = _largest(weight) / 127
        integers = weight.div_(scales).round_().to(torch.int8)
        zeros = torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch means to retire this tensor type
            quantised = torch._make_per_channel_quantized_tensor(integers, scales[:, 0].double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(quantised, None)

    def __call__(self, x: Tensor) -> Tensor:
        x = self._rotate(x)
        scales = _largest(x) / self._top
        y: Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            x.div_(scales), 1.0, self._top + 1, self._packed
        )
        return y.mul_(scales) if self._bias is None else torch.addcmul(self._bias, y, scales, out=y)

    def _rotate(self, x: Tensor) -> Tensor:
        return (x.reshape(-1, len(self._rotation)) @ self._rotation).view(x.shape)


def _largest(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min_(1e-12)


@cache
def _hadamard(width: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < width:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(width)
