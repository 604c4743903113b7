"""Copies to and from a GPU that leave it working. The usual ones return only when it has nothing left to do."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def fetch(tensor: Tensor) -> Callable[[], Tensor]:
    """Start a copy to the host. Calling the result waits for the copy, but not for the work that was queued since."""
    copy = tensor.to("cpu", non_blocking=True, copy=True)  # from a GPU, into pinned memory
    done = torch.cuda.current_stream(tensor.device).record_event() if tensor.is_cuda else None

    def arrived() -> Tensor:
        if done is not None:
            done.synchronize()
        return copy

    return arrived


def send(values: Sequence[int], target: Tensor) -> None:
    source = torch.tensor(values, dtype=target.dtype)
    target.copy_(source.pin_memory() if target.is_cuda else source, non_blocking=True)
