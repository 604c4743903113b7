"""The int8 kernels that this CPU can run, and a way to choose among them."""

from speakeasy_batch.models.hardware import int8_kernels

_ALL = ["vnni", "x86", "portable"]
KERNELS = _ALL[_ALL.index(int8_kernels()) :]


def use_kernels(kernels, monkeypatch):
    for module in ("int8", "prepared"):
        monkeypatch.setattr(f"speakeasy_batch.models.{module}.int8_kernels", lambda: kernels)
