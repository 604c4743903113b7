"""What a job provides in order to be run: plan, load, run and store."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from speakeasy_batch import activity

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a task that failed every time, even alone."""

    reason: str


class Worker(Protocol):
    """Holds the models. It uses no Ray and writes no files."""

    @property
    def run(self) -> Callable[..., list[Any] | Generator[Any, Any, list[Any]]]:
        """Takes a shard, and the stage's tuning as keywords. Gives a result for each task, in order.

        It may be a generator, which yields questions for the stage's `answer` and returns the results.
        """


@dataclass(frozen=True)
class Input:
    """A file or folder of the driver's, for workers that may share no disk with it."""

    path: Path
    files: Mapping[Path, Path]  # what to send, by its place, which starts with the name of `path`
    settle: Callable[[Path, Path], None] | None = None  # mends a copy: gets where it is, and where it will be


class Loader(ABC):
    """Makes workers. It is sent to each actor, and stages whose loaders are equal share their workers."""

    uses_gpu = True  # if there is one

    def fetch_models(self) -> None:
        """Download what workers on this machine will load, so that a slow link does not count against timeouts."""
        return None

    def inputs(self) -> dict[str, Input]:
        return {}

    def local_paths(self) -> dict[str, Path]:
        """Of the inputs, on the driver's machine."""
        return {name: given.path for name, given in self.inputs().items()}

    def memory(self) -> int:
        """About how many bytes a worker on a CPU needs at its peak."""
        return 0

    def gpu_fault(self, paths: Mapping[str, Path], workers: int = 1) -> str | None:
        """Why so many workers could not use this machine's GPU, as a sentence with no full stop."""
        return None

    def in_this_process(self) -> AbstractContextManager[None]:
        """Around the life of a worker in the caller's own process. It puts back what `load` changes there."""
        return nullcontext()

    @abstractmethod
    def load(self, paths: Mapping[str, Path], device: str | None, threads: int | None) -> Worker:
        """`paths` has each of the inputs, on this node. With no device or threads, the worker chooses."""


class Stage(ABC, Generic[Task, Result]):
    """A job in shards. All but its loader stays on the driver, which alone writes."""

    loader: Loader
    label, unit = "Working", "tasks"  # for the progress line
    shards_without_ray = 0  # a job of at most so many runs in this process, unless the caller asks for a cluster
    whole_shards = 0  # how many there were before any interruption, so that workers are sized as they were then
    tuning: Mapping[str, Any] = {}  # goes with each shard: what loaded workers can change from one stage to the next

    @abstractmethod
    def plan(self) -> Sequence[list[Task]]:
        """The shards that are not stored yet."""

    @abstractmethod
    def store(self, shard: list[Task], results: Sequence[Result | Failure]) -> None:
        """Take a finished shard. Shards finish in any order, and each comes once."""

    def cost(self, task: Task) -> float:
        """Its work beside another task's, for the time left."""
        return 1.0

    def answer(self, question: Any) -> Future[Any]:
        """Do for a worker what only the driver may, such as using a key or a limit that all workers share."""
        raise TypeError(f"{type(self).__name__} takes no questions")

    def wants_more(self) -> bool:
        """Once it is false, the shards that are under way are stored, and no other starts."""
        return True

    def flush(self) -> None:
        """Write what `store` held back. It is called at the end, and when the run stops early."""

    def describe(self, task: Task) -> str:
        """How a message names a task that failed."""
        return repr(task)


@dataclass(frozen=True)
class Question:
    """What a worker gives in place of results while it waits for the driver."""

    body: Any


class Turns:
    """Runs a worker's shard as far as its next question."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.seconds = 0.0  # that the last shard took, but for loading

    def run(self, shard: Sequence[Any], tuning: Mapping[str, Any]) -> list[Any] | Question:
        activity.begin_shard()
        self._tasks, results = len(shard), self._worker.run(shard, **tuning)
        if not isinstance(results, Generator):
            return self._checked(results)
        self._paused = results
        return self.resume(None)

    def resume(self, answer: Any) -> list[Any] | Question:
        try:
            return Question(self._paused.send(answer))
        except StopIteration as end:
            return self._checked(end.value)

    def _checked(self, results: list[Any]) -> list[Any]:
        self.seconds = activity.report().seconds
        activity.end_shard()
        if len(results) != self._tasks:
            raise ValueError(f"the worker gave {len(results)} results for {self._tasks} tasks")
        return results
