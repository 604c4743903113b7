"""Which number types this machine is quick at."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def has_vnni() -> bool:
    """Whether the CPU multiplies 8-bit integers straight into 32-bit sums."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
