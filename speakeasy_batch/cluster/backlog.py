"""Which work is left, and what to do with work that failed. No Ray here."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from speakeasy_batch.cluster.stage import Failure
from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.progress import say

Shard = list[Any]

SHARD_TRIES = 3  # whole, since splitting a shard changes its batches
TASK_TRIES = 2
FREE_NODE_LOSSES = 10  # a lost node is seldom the shard's doing
MAX_FAILED_IN_A_ROW = 20  # tasks, of more than one shard; past this the fault is not theirs


class Fault(Enum):
    FAILED = auto()  # an exception, a crash or a timeout
    NODE_LOST = auto()
    OUT_OF_MEMORY = auto()


@dataclass(slots=True)
class Piece:
    """A shard, or a stretch of one that is being searched for a failing task."""

    shard: int
    start: int
    tasks: Shard
    tries_left: int
    node_losses: int = 0


class Backlog:
    """Hands out pieces, and gives each shard back once, when all its tasks have a result or a Failure."""

    def __init__(self, shards: Sequence[Shard], describe: Callable[[Any], str] = repr, unit: str = "tasks") -> None:
        self._shards, self._describe, self._unit = shards, describe, unit
        self._waiting = deque(Piece(number, 0, shard, SHARD_TRIES) for number, shard in enumerate(shards))
        self._results: dict[int, dict[int, Any]] = {}  # of unfinished shards, by the task's place
        self._largest_piece = max(map(len, shards), default=0)
        self._failed_in_a_row: list[int] = []  # the shard of each such task
        self.finished: deque[tuple[Shard, list[Any]]] = deque()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def waiting(self) -> list[Piece]:
        return list(self._waiting)

    def take(self) -> Piece:
        while len(self._waiting[0].tasks) > self._largest_piece:
            self._split(self._waiting.popleft())
        return self._waiting.popleft()

    def drop_waiting(self) -> None:
        self._waiting.clear()

    def succeed(self, piece: Piece, results: list[Any]) -> None:
        self._failed_in_a_row.clear()
        self._record(piece, results)

    def fail(self, piece: Piece, fault: Fault, reason: str) -> None:
        """Queue the piece again, or its halves, or give up on its one task."""
        if fault is Fault.NODE_LOST and piece.node_losses < FREE_NODE_LOSSES:
            piece.node_losses += 1
        elif fault is Fault.OUT_OF_MEMORY and len(piece.tasks) > 1:
            piece.tries_left = 0
            self._largest_piece = min(self._largest_piece, (len(piece.tasks) + 1) // 2)
        else:
            piece.tries_left -= 1

        if piece.tries_left:
            self._waiting.appendleft(piece)
        elif len(piece.tasks) > 1:
            self._split(piece)
        else:
            self._give_up(piece, reason)

    def _split(self, piece: Piece) -> None:
        middle = len(piece.tasks) // 2
        for offset, tasks in ((middle, piece.tasks[middle:]), (0, piece.tasks[:middle])):
            tries = TASK_TRIES if len(tasks) == 1 else 1
            self._waiting.appendleft(Piece(piece.shard, piece.start + offset, tasks, tries))

    def _give_up(self, piece: Piece, reason: str) -> None:
        self._failed_in_a_row.append(piece.shard)
        count = len(self._failed_in_a_row)
        if count >= MAX_FAILED_IN_A_ROW and len(set(self._failed_in_a_row)) > 1:
            raise SpeakeasyError(f"{count} {self._unit} in a row failed, so the run stops. The last: {reason}")
        if count == MAX_FAILED_IN_A_ROW // 2:
            self._waiting.rotate()  # try the list's far end: this may be just a bad stretch
        say(f"Giving up on {self._describe(piece.tasks[0])}: {reason}")
        self._record(piece, [Failure(reason)])

    def _record(self, piece: Piece, results: list[Any]) -> None:
        shard = self._shards[piece.shard]
        known = self._results.setdefault(piece.shard, {})
        known.update(enumerate(results, piece.start))
        if len(known) == len(shard):
            del self._results[piece.shard]
            self.finished.append((shard, [known[place] for place in range(len(shard))]))


def one_line(error: BaseException) -> str:
    """The reason for a failure, in place of a traceback."""
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])[:500]
