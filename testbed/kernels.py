"""The int8 kernels whose arithmetic this CPU can do, and a way to choose among them."""

import torch
from torch import Tensor

from speakeasy_batch.models import int8, prepared
from speakeasy_batch.models.hardware import int8_kernels
from speakeasy_batch.models.products import OneDnnProduct

KERNELS = ["portable"] if int8_kernels() == "portable" else ["vnni", "x86", "portable"]


class HalvedProduct(OneDnnProduct):
    """VNNI's sums without VNNI, in twice the time. Each weight is split into two halves, which cannot overflow."""

    @classmethod
    def of(cls, integers: Tensor, scales: Tensor) -> OneDnnProduct:
        half = integers // 2
        return super().of(torch.cat([half, integers - half], 1), scales)

    def __call__(self, unsigned: Tensor, *rest) -> Tensor:
        return super().__call__(unsigned.repeat(1, 2), *rest)


def use_kernels(kernels, monkeypatch):
    is_halved = kernels == "vnni" and int8_kernels() != "vnni"
    monkeypatch.setattr(int8, "int8_kernels", lambda: kernels)
    monkeypatch.setattr(prepared, "int8_kernels", lambda: "halved" if is_halved else kernels)
    if is_halved:
        monkeypatch.setattr(int8, "_on_x86", lambda: HalvedProduct)
