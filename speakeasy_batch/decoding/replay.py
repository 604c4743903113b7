"""CUDA graphs: a step's hundreds of kernels, recorded once and launched as one."""

from collections.abc import Callable

import torch

from speakeasy_batch.progress import say

Step = Callable[[], None]


class Graphs:
    """A graph for each size. A step may only overwrite tensors that outlive the graphs, so they share one pool."""

    def __init__(self, device: torch.device) -> None:
        self._recorder = recorder_for(device)
        self._replays: dict[int, Step] = {}

    def __len__(self) -> int:
        return len(self._replays)

    def run(self, size: int, step: Step) -> bool:
        """Run `step`, or the graph of an earlier one of that size. Returns whether it was the graph."""
        if replay := self._replays.get(size):
            replay()
            return True
        if self._recorder is None:
            step()
            return False
        self._recorder.rehearse(step)
        try:
            self._replays[size] = self._recorder.record(step)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            self._recorder = None
            reason = str(error).strip().partition("\n")[0]
            say(f"The GPU could not record the model's step, so it goes on more slowly: {reason}")
        return False


class Recorder:
    def __init__(self, device: torch.device) -> None:
        self._device, self._stream, self._pool = device, torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def rehearse(self, step: Step) -> None:
        """Run it for real. Libraries set themselves up on a stream's first use, which cannot be recorded."""
        self._stream.wait_stream(torch.cuda.current_stream(self._device))
        with torch.cuda.stream(self._stream):
            step()
        torch.cuda.current_stream(self._device).wait_stream(self._stream)

    def record(self, step: Step) -> Step:
        """No kernel runs until the result is called."""
        graph = torch.cuda.CUDAGraph()
        capture = torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local")
        with torch.cuda.stream(self._stream), capture:  # a capture that fails does not put the usual stream back
            step()
        return graph.replay


def recorder_for(device: torch.device) -> Recorder | None:
    return Recorder(device) if device.type == "cuda" else None
