"""What every stage's loader does around its models. The driver imports this file, and no torch with it."""

import gc
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from speakeasy_batch.activity import doing
from speakeasy_batch.cluster.machine import environment, unless_set
from speakeasy_batch.cluster.stage import Loader, Worker

GIB = 2**30
_VARIABLES = {
    "THP_MEM_ALLOC_ENABLE": "1",  # huge pages halve the time to load a model. torch reads this once
    "USE_HUB_KERNELS": "NO",  # or transformers would fetch code from the hub
}


class TorchLoader(Loader):
    @abstractmethod
    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        """Import the worker's modules here, where torch is already set up."""

    def gpu_memory(self, paths: Mapping[str, Path]) -> int:
        """The fewest bytes that a GPU must have."""
        return self.memory()

    def gpu_fault(self, paths: Mapping[str, Path], workers: int = 1) -> str | None:
        with environment(unless_set(_VARIABLES)), loading("starting"), _no_garbage_collection():
            from speakeasy_batch.models.gpu import gpu_fault

            return gpu_fault(lambda: workers * self.gpu_memory(paths))

    @contextmanager
    def in_this_process(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(environment(unless_set(_VARIABLES)))
            with loading("starting"), _no_garbage_collection():
                import torch

                stack.enter_context(quiet_transformers())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            yield

    def load(self, paths: Mapping[str, Path], device: str | None, threads: int | None) -> Worker:
        os.environ.update(unless_set(_VARIABLES))
        with loading("starting"), _no_garbage_collection():
            import torch

            from speakeasy_batch.models.gpu import default_device

            if threads:
                torch.set_num_threads(threads)
            _silence_transformers()
            return self.make_worker(paths, device or default_device(lambda: self.gpu_memory(paths)).type)


@contextmanager
def loading(what: str) -> Iterator[None]:
    """For imports and loads that count nothing themselves: the memory that they fill shows them moving."""
    process = psutil.Process()
    with doing(what, "MB in memory", gauge=lambda: process.memory_info().rss / 1e6, loading=True):
        yield


@contextmanager
def quiet_transformers() -> Iterator[None]:
    from transformers import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    _silence_transformers()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _silence_transformers() -> None:
    from transformers import logging

    logging.disable_progress_bar()  # models load in the middle of our own bar
    logging.set_verbosity_error()


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Imports make some 700,000 objects that all live on, and searching them for garbage takes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
