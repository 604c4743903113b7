"""Multiplying by int8 weights: in integers through oneDNN on x86, and in floats on any other CPU."""

import ctypes
import zlib
from collections.abc import Callable
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from speakeasy_batch.models.prepared import Tensors

ZERO = 128  # of the inputs' bytes. Signed inputs get a kernel hundreds of times slower
Ending = tuple[str, tuple[()], str]
NO_ENDING: Ending = ("none", (), "")
Pack = Callable[[Tensor], Tensor]

_WIDENED_ROWS = 512  # of the weights, which then stay in the processor's cache
_LANES = 32  # the kernel for few rows reads this far at a time, and does not check for a row's end


class PortableProduct:
    """The weights stay bytes in memory, and the inputs stay floats."""

    FEW_ROWS = 16

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        self._integers, self._scales = integers, scales
        self._ones = torch.ones(len(scales), dtype=torch.bfloat16)

    @classmethod
    def restored(cls, stored: Tensors) -> "PortableProduct":
        return cls(stored["integers"], stored["scales"])

    def stored(self) -> Tensors:
        return {"integers": self._integers, "scales": self._scales}

    def __call__(self, x: Tensor) -> Tensor:
        if len(x) <= self.FEW_ROWS and x.shape[1] % _LANES == 0 and hasattr(torch, "_weight_int8pack_mm"):
            return torch._weight_int8pack_mm(x.bfloat16().contiguous(), self._integers, self._ones) * self._scales
        y = x.new_empty(len(x), len(self._integers))
        for part, out in zip(self._integers.split(_WIDENED_ROWS), y.split(_WIDENED_ROWS, dim=1), strict=True):
            out.copy_(x @ part.float().T)
        return y.mul_(self._scales)


class OneDnnProduct:
    """The weights are in oneDNN's own layout. Putting them so takes most of a start, so their bytes are stored."""

    def __init__(self, packed: Tensor, scales: Tensor) -> None:
        self._packed, self._scales = packed, scales
        self._weights_zero = torch.zeros(1, dtype=torch.long)

    @classmethod
    def of(cls, integers: Tensor, scales: Tensor) -> "OneDnnProduct":
        return cls(cls.pack(integers), scales)

    @staticmethod
    def pack(integers: Tensor) -> Tensor:
        packed: Tensor = torch.ops.onednn.qlinear_prepack(integers, None)
        return packed

    @classmethod
    def restored(cls, stored: Tensors) -> "OneDnnProduct | None":
        """None if oneDNN would lay them out otherwise, as it may on another CPU that shares the disk."""
        inputs, outputs, layout = stored["layout"].tolist()
        packed, own_layout = _blank(cls.pack, outputs, inputs)
        if own_layout != layout or _bytes_of(packed).shape != stored["packed"].shape:
            return None
        _bytes_of(packed).numpy()[:] = stored["packed"].numpy()
        return cls(packed, stored["scales"].clone())

    def stored(self) -> Tensors:
        """Empty where torch gives no way to the bytes."""
        if not _can_reach_bytes():
            return {}
        outputs = len(self._scales)
        inputs = self._packed.numel() // outputs
        layout = _layouts.get(_key(self.pack, outputs, inputs)) or _blank(self.pack, outputs, inputs)[1]
        described = torch.tensor([inputs, outputs, layout])
        return {"packed": _bytes_of(self._packed), "scales": self._scales, "layout": described}

    def __call__(self, unsigned: Tensor, bias: Tensor | None = None, ending: Ending = NO_ENDING) -> Tensor:
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, ZERO, self._packed, self._scales, self._weights_zero, bias, 1.0, 0, torch.float32, *ending
        )
        return y


class ConvolutionProduct(OneDnnProduct):
    """The same product as a 1×1 convolution. With only AVX2, oneDNN's other kernel packs the weights at every call."""

    _POINTWISE = (1, 1), (0, 0), (1, 1), 1  # stride, padding, dilation and groups

    @staticmethod
    def pack(integers: Tensor) -> Tensor:
        unscaled = integers[:, :, None, None], torch.ones(len(integers)), 1.0
        packed: Tensor = torch.ops.onednn.qconv_prepack(*unscaled, ZERO, *ConvolutionProduct._POINTWISE, None)
        return packed

    def __call__(self, unsigned: Tensor, bias: Tensor | None = None, ending: Ending = NO_ENDING) -> Tensor:
        image = unsigned[None, None].permute(0, 3, 1, 2)  # one line, with a pixel for each row
        weights = self._packed, self._scales, self._weights_zero, bias
        y: Tensor = torch.ops.onednn.qconv_pointwise(
            image, 1.0, ZERO, *weights, *self._POINTWISE, 1.0, 0, torch.float32, *ending
        )
        return y.permute(0, 2, 3, 1)[0, 0]


_layouts: dict[tuple[object, ...], int] = {}
_packed_alike: WeakValueDictionary[tuple[object, ...], Tensor] = WeakValueDictionary()


def _key(pack: Pack, outputs: int, inputs: int) -> tuple[object, ...]:
    return pack, outputs, inputs, torch.get_num_threads()


def _blank(pack: Pack, outputs: int, inputs: int) -> tuple[Tensor, int]:
    """Packed weights to overwrite, and a fingerprint of their layout. Only the first of a shape is really packed."""
    key = _key(pack, outputs, inputs)
    if (alike := _packed_alike.get(key)) is not None:
        return alike.clone(), _layouts[key]
    pattern = torch.arange(outputs * inputs // 8 + 1).mul_(0x2545F4914F6CDD1D).view(torch.int8)[: outputs * inputs]
    packed = _packed_alike[key] = pack(pattern.view(outputs, inputs))
    data = _bytes_of(packed).numpy().data
    _layouts[key] = zlib.crc32(data[-(2**20) :], zlib.crc32(data[: 2**20]))
    return packed, _layouts[key]


def _can_reach_bytes() -> bool:
    return hasattr(torch.ops.mkldnn, "data_ptr") and hasattr(torch.ops.mkldnn, "_nbytes")


def _bytes_of(packed: Tensor) -> Tensor:
    """A view, which keeps the packed tensor alive."""
    memory = (ctypes.c_int8 * torch.ops.mkldnn._nbytes(packed)).from_address(torch.ops.mkldnn.data_ptr(packed))
    vars(memory)["owner"] = packed
    return torch.frombuffer(memory, dtype=torch.int8)
