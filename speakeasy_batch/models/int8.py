"""Linear layers in int8, for CPUs. Each output's weights have a scale of their own.

A few of a transformer's channels are a hundred times the rest, and would leave those no bits. So inputs and weights
are first turned by the same Hadamard rotation, which spreads them out and leaves the product as it was.
"""

import math
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from speakeasy_batch.models.hardware import has_only_avx2, int8_kernels, threads_apart
from speakeasy_batch.models.prepared import Tensors
from speakeasy_batch.models.products import NO_ENDING, ZERO, ConvolutionProduct, Ending, OneDnnProduct, PortableProduct

ROTATION_WIDTH = 32  # a wider one spreads better, and costs more
STEP_WIDTH = 16  # two steps of it spread as one of 256 would, for a fifth of the cost
NORMED_REACH = 6.0  # turned inputs with a root mean square of one are cut off here
NARROW_INPUTS = 1024  # beyond this, scaling each row costs little beside the product
_TOP = 127  # the largest signed byte
_ROUNDING = 1.5 * 2**23  # a float32 of this size has no fraction, and its last byte is the whole number added to it


class Rotation(NamedTuple):
    """It mixes each `width` neighbouring channels, and the same channels of a row's `parts` equal parts."""

    width: int
    parts: int = 1


class Int8Linear:
    """`normed` promises inputs whose root mean square is one. `gelu` ends the layer with GPT-2's activation."""

    def __init__(
        self, product: OneDnnProduct | PortableProduct, inputs: int, bias: Tensor | None, normed: bool, gelu: bool
    ) -> None:
        self._product, self._inputs, self._bias, self._gelu = product, inputs, bias, gelu
        self._has_one_scale, self._rotation = _plan(inputs, normed)
        self._rounding = torch.full([inputs], _ROUNDING + ZERO)

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor | None, normed: bool = False, gelu: bool = False) -> "Int8Linear":
        """From a float32 weight, [outputs, inputs]."""
        kernels, (has_one_scale, rotation) = int8_kernels(), _plan(weight.shape[1], normed)
        # Without VNNI, pairs of products are added in 16 bits, so the weights give up a bit.
        integers, scales = _quantised(weight, rotation, _TOP // 2 if kernels == "x86" else _TOP)
        scales *= NORMED_REACH / _TOP if has_one_scale else 1.0
        product = PortableProduct(integers, scales) if kernels == "portable" else _on_x86().of(integers, scales)
        return cls(product, weight.shape[1], bias, normed, gelu)

    @classmethod
    def restored(cls, stored: Tensors, normed: bool = False, gelu: bool = False) -> "Int8Linear | None":
        product = PortableProduct.restored(stored) if int8_kernels() == "portable" else _on_x86().restored(stored)
        bias = stored["bias"].clone() if "bias" in stored else None
        return None if product is None else cls(product, int(stored["inputs"]), bias, normed, gelu)

    def stored(self) -> Tensors:
        """Empty if it cannot be."""
        own = {"inputs": torch.tensor([self._inputs])} | ({} if self._bias is None else {"bias": self._bias})
        return (weights := self._product.stored()) and {**weights, **own}

    def __call__(self, x: Tensor) -> Tensor:
        product = self._product
        if isinstance(product, PortableProduct):
            y = product(_rotated(x, self._rotation))
        elif self._has_one_scale:
            return self._with_one_scale(product, x)
        else:
            y = self._with_row_scales(product, x)
        if self._bias is not None:
            y += self._bias
        return _gelu(y) if self._gelu else y

    def _with_row_scales(self, product: OneDnnProduct, x: Tensor) -> Tensor:
        x = _rotated(x, self._rotation)
        scales = _largest(x) / _TOP
        unsigned = torch.addcmul(self._rounding, x, scales.reciprocal(), out=x).view(torch.int32).to(torch.uint8)
        return product(unsigned).mul_(scales)

    def _with_one_scale(self, product: OneDnnProduct, x: Tensor) -> Tensor:
        """The kernel's output is then the answer."""
        blocks, width = _mixed_across_parts(x, self._rotation), self._rotation.width
        rotation, shift = _packed_hadamard(width, _TOP / NORMED_REACH), _half_past_zero(width)
        shifted = torch.ops.mkldnn._linear_pointwise(blocks, rotation, shift, "hardtanh", (0, 255), "")
        unsigned = shifted.view(x.shape).to(torch.int32).to(torch.uint8)  # only casts through int32 are vectorised
        if self._gelu and isinstance(product, ConvolutionProduct):  # torch's int8 convolution cannot end with GELU
            return _gelu(product(unsigned, self._bias))
        ending: Ending = ("gelu", (), "tanh") if self._gelu else NO_ENDING
        return product(unsigned, self._bias, ending)


def _on_x86() -> type[OneDnnProduct]:
    return ConvolutionProduct if has_only_avx2() else OneDnnProduct


def _gelu(x: Tensor) -> Tensor:
    """GPT-2's own, by tanh, takes four times as long. It differs by under 0.0005, far less than int8's rounding."""
    return torch.nn.functional.gelu(x)


def _plan(inputs: int, normed: bool) -> tuple[bool, Rotation]:
    """Whether one scale serves all rows, and how they are turned."""
    kernels, width = int8_kernels(), math.gcd(STEP_WIDTH, inputs)
    one_step = Rotation(math.gcd(ROTATION_WIDTH, inputs))
    two_steps = Rotation(width, math.gcd(STEP_WIDTH, inputs // width))
    if normed and kernels != "portable" and inputs <= NARROW_INPUTS:
        return True, one_step
    if normed and kernels == "vnni":  # a wide row's huge channels must spread far to stay within reach
        return True, two_steps
    return False, two_steps if kernels == "x86" else one_step  # the wider spread wins back some of x86's lost bit


def _quantised(weight: Tensor, rotation: Rotation, top: int) -> tuple[Tensor, Tensor]:
    """The turned weight as integers, and each output's scale."""
    integers = torch.empty_like(weight, dtype=torch.int8, memory_format=torch.contiguous_format)
    rows = max(1, 2**17 // weight.shape[1])  # as many as stay in the processor's cache

    @torch.inference_mode()  # which a thread does not inherit, and which `integers` needs if it was made in it
    def quantise(part: Tensor, out: Tensor) -> Tensor:
        turned = _rotated(part, rotation)
        scales = _largest(turned) / top
        out.copy_(turned.div_(scales).add_(_ROUNDING).view(torch.int32))
        return scales

    # Threads that shared each small operation would wait for one another, for minutes in all on a busy machine.
    with threads_apart() as threads:
        return integers, torch.cat(list(threads.map(quantise, weight.split(rows), integers.split(rows))))[:, 0]


def _largest(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min_(1e-12)


def _rotated(x: Tensor, rotation: Rotation) -> Tensor:
    blocks, width = _mixed_across_parts(x, rotation), rotation.width
    if int8_kernels() == "portable":
        return (blocks @ _hadamard(width, 1.0)).view(x.shape)
    turned: Tensor = torch.ops.mkldnn._linear_pointwise(blocks, _packed_hadamard(width, 1.0), None, *NO_ENDING)
    return turned.view(x.shape)


def _mixed_across_parts(x: Tensor, rotation: Rotation) -> Tensor:
    """A rotation's first step, as [blocks, width]."""
    width, parts = rotation
    return (_hadamard(parts, 1.0) @ x.unflatten(-1, (parts, -1)) if parts > 1 else x).reshape(-1, width)


@cache
def _hadamard(width: int, gain: float) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < width:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix * (gain / math.sqrt(width))


@cache
def _packed_hadamard(width: int, gain: float) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(_hadamard(width, gain), 1024)
    return packed


@cache
def _half_past_zero(width: int) -> Tensor:
    return torch.full([width], ZERO + 0.5)
