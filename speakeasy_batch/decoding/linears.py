"""Linear layers in each number type. The forward pass only calls them."""

import math
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from speakeasy_batch.hardware import has_onednn, has_vnni

Linear = Callable[[Tensor], Tensor]

ROTATION_WIDTH = 64
USUAL_ROWS = 128


def activation_type(precision: str) -> torch.dtype:
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision, torch.float32)


def make_linear(weight: Tensor, bias: Tensor | None, precision: str, device: torch.device) -> Linear:
    """A layer from a float32 weight, [outputs, inputs]. It takes [rows, inputs]."""
    if precision == "int8":
        return Int8Linear(weight, bias)
    if precision == "float32" and has_onednn(device):
        return PackedLinear(weight, bias)
    dtype = activation_type(precision)
    weight, bias = weight.to(device, dtype), None if bias is None else bias.to(device, dtype)
    return lambda x: torch.nn.functional.linear(x, weight, bias)


class PackedLinear(torch.nn.Module):
    """A float32 layer in oneDNN's layout. On AMD's CPUs, torch's usual kernels run at under half its speed."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), USUAL_ROWS)
        self._bias = None if bias is None else bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self._bias, "none", [], "")
        return y


def pack_linears(model: torch.nn.Module) -> None:
    """Speed up a library's float32 model, which can then no longer be trained."""
    for name, layer in list(model.named_modules()):
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32 and has_onednn(layer.weight.device):
            model.set_submodule(name, PackedLinear(layer.weight, layer.bias))


class Int8Linear:
    """Weights with a scale for each output, and inputs with a scale for each row.

    A few of a transformer's channels are a hundred times the rest, and would leave those no bits. Both sides are
    first turned by the same Hadamard rotation, which spreads them out and leaves the product as it was.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._bias = bias
        self._width = math.gcd(ROTATION_WIDTH, weight.shape[1])
        weight = self._rotate(weight)
        scales = _largest(weight) / 127
        kernel = _VnniProduct if has_vnni() else _Avx2Product
        self._product = kernel(weight.div_(scales).round_().to(torch.int8), scales[:, 0])

    def __call__(self, x: Tensor) -> Tensor:
        x = self._rotate(x)
        scales = _largest(x) / self._product.top
        y = self._product(x.div_(scales))
        return y.mul_(scales) if self._bias is None else torch.addcmul(self._bias, y, scales, out=y)

    def _rotate(self, x: Tensor) -> Tensor:
        return _hadamard(self._width)(x.reshape(-1, self._width)).view(x.shape)


class _VnniProduct:
    """Rounds inputs that lie within `top` of zero, overwriting them, and multiplies them by int8 weights."""

    top = 127

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        self._weights = torch.ops.onednn.qlinear_prepack(integers, None), scales, torch.zeros(1, dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        # Signed inputs get a kernel hundreds of times slower. The cast rounds down, and is vectorised from int32.
        unsigned = x.add_(128.5).to(torch.int32).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y


class _Avx2Product:
    """The same by FBGEMM, which without VNNI is the quicker on small batches."""

    top = 63  # AVX2 adds pairs of products in 16 bits, which 8-bit inputs overflow

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        zeros = torch.zeros(len(integers), dtype=torch.long)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch means to retire this tensor type
            quantised = torch._make_per_channel_quantized_tensor(integers, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(quantised, None)

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(x, 1.0, 64, self._packed)
        return y


def _largest(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min_(1e-12)


@cache
def _hadamard(width: int) -> Linear:
    matrix = torch.ones(1, 1)
    while len(matrix) < width:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return make_linear(matrix / math.sqrt(width), None, "float32", matrix.device)
