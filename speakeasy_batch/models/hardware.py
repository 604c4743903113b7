"""What this machine is quick at."""

import ctypes
import platform
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch

from speakeasy_batch.errors import InputError


def has_fast_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def has_onednn(device: torch.device) -> bool:
    """Whether torch has the private kernels for x86 that we call. Without them, its public ones serve."""
    private = {
        "mkldnn": ("_linear_pointwise", "_reorder_linear_weight"),
        "onednn": ("qlinear_prepack", "qlinear_pointwise", "qconv_prepack", "qconv_pointwise"),
    }
    is_x86 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    return is_x86 and all(hasattr(getattr(torch.ops, group), name) for group in private for name in private[group])


@cache
def int8_kernels() -> str:
    """`vnni`, where products go straight into 32-bit sums; else `x86`; else `portable`."""
    if not has_onednn(torch.device("cpu")):
        return "portable"
    features = torch.cpu.get_capabilities()
    return "vnni" if (features.get("avx512_vnni") or features.get("avx_vnni")) and not _overflows() else "x86"


def has_only_avx2() -> bool:
    """An x86 CPU with neither AVX-512 nor VNNI, as most of AMD's laptops and Intel's older ones are."""
    return torch.backends.cpu.get_cpu_capability() == "AVX2" and int8_kernels() == "x86"


def _overflows() -> bool:
    """ONEDNN_MAX_CPU_ISA can switch VNNI off, which only a product of the largest bytes shows."""
    size = 256
    packed = torch.ops.onednn.qlinear_prepack(torch.full([size, size], 127, dtype=torch.int8), None)
    weights = packed, torch.ones(size), torch.zeros(1, dtype=torch.long), None
    inputs = torch.full([size, size], 255, dtype=torch.uint8)
    y = torch.ops.onednn.qlinear_pointwise(inputs, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", (), "")
    return bool((y != size * 127 * 255).any())


def keep_freed_memory() -> None:
    """Stop glibc from handing back each step's logits: faulting their pages in again takes a sixth of GPT-2's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


@contextmanager
def reusing_large_blocks() -> Iterator[None]:
    """While a model loads, let each layer use the pages that the last one freed, and give them back at the end."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc, mmap_max = ctypes.CDLL(None), -4
    keep_freed_memory()
    libc.mallopt(mmap_max, 0)
    try:
        yield
    finally:
        libc.mallopt(mmap_max, 65536)  # glibc's default
        libc.malloc_trim(0)


@contextmanager
def threads_apart() -> Iterator[Executor]:
    """As many threads as torch has, which each run whole operations alone."""
    count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(count, initializer=torch.set_grad_enabled, initargs=(False,)) as threads:
            yield threads
    finally:
        torch.set_num_threads(count)


def choose_precision(asked: str, device: torch.device) -> str:
    """The generator's number type: what was asked for, or the device's quickest for `auto`."""
    if asked == "int8" and device.type != "cpu":
        raise InputError("Precision int8 is for a CPU. Use auto.")
    if asked != "auto":
        return asked
    if device.type == "cuda":
        return "bfloat16" if has_fast_bfloat16(device) else "float16"
    return "int8"
