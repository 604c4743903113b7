"""Whether this machine's GPU can do a job."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import cache

import torch

from speakeasy_batch.progress import say

GPU = torch.device("cuda")
Need = Callable[[], int]  # bytes of its memory. It is asked only of a GPU that works, since sizing a model takes time


def default_device(need: Need = int) -> torch.device:
    """The GPU, or else the CPU, with one line if that leaves a GPU idle."""
    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.device_count():  # which counts a GPU with too old a driver too
            return torch.device("cpu")
    if fault := gpu_fault(need):
        _say_once(f"{fault}, so the work runs on the CPU.")
        return torch.device("cpu")
    return GPU


def gpu_fault(need: Need = int) -> str | None:
    """Why the first GPU cannot be used, as a sentence with no full stop. None if it can."""
    with warnings.catch_warnings(action="ignore"):  # torch says the same in several paragraphs
        if not torch.cuda.is_available():
            if torch.version.cuda:
                return f"The GPU does not answer, and its driver may be too old for torch's CUDA {torch.version.cuda}"
            return "The installed torch is not built for CUDA, which the GPU needs"
        gpu = torch.cuda.get_device_properties(0)
    if not _has_kernels(10 * gpu.major + gpu.minor, torch.cuda.get_arch_list()):
        return f"The installed torch has no kernels for the {gpu.name} (compute capability {gpu.major}.{gpu.minor})"
    if (needed := need()) > gpu.total_memory:
        return f"The {gpu.name} has {gpu.total_memory / 2**30:.1f} GiB and the job needs {needed / 2**30:.1f}"
    return None


def _has_kernels(capability: int, architectures: Iterable[str]) -> bool:
    """Code for `sm_80` runs on 8.0 to 8.9, and the driver compiles `compute_80` for any later GPU."""
    found = (re.match(r"(sm|compute)_(\d+)", name) for name in architectures)
    built = [(match[1], int(match[2])) for match in found if match]
    return not built or any(  # a build for AMD lists neither
        least <= capability and (kind == "compute" or least // 10 == capability // 10) for kind, least in built
    )


@cache
def _say_once(line: str) -> None:
    say(line)
