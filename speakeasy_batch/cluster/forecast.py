"""How much of a stage is done, and how long the rest will take. No Ray here."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

from speakeasy_batch.activity import Report
from speakeasy_batch.cluster.backlog import Backlog, Piece
from speakeasy_batch.progress import Outlook

LEAST_SHARE = 0.1  # of a shard, before its pace means anything: its first seconds go to setting up
LEAST_LEFT = 0.05  # of its expected time, for a shard that is overdue


class Forecast:
    """The pace is a worker's seconds for a unit of cost. Starting, loading and failed tries are no part of it."""

    def __init__(self, backlog: Backlog, cost: Callable[[Any], float]) -> None:
        self._backlog, self._cost_of_task = backlog, cost
        self._costs: dict[tuple[int, int, int], float] = {}
        self._finished, self._seconds, self._share = 0.0, 0.0, 0.0

    def finished(self, piece: Piece, seconds: float) -> None:
        self._finished, self._seconds = self._finished + self._cost(piece), self._seconds + seconds

    @property
    def seconds_worked(self) -> float:
        return self._seconds

    def outlook(self, running: Sequence[tuple[Piece, Report]], free: Sequence[Report] = ()) -> Outlook:
        """`free` has the workers that are loading or idle. Another thread may ask."""
        reports = [*(report for _, report in running), *free]
        under_way = [(self._cost(piece), report) for piece, report in running]
        waiting = list(map(self._cost, self._backlog.waiting))
        whole = self._finished + sum(cost for cost, _ in under_way) + sum(waiting)
        parts = [(cost * (one.share or 0), one) for cost, one in under_way]
        if whole:  # a bar never goes back, though the time left may grow
            self._share = max(self._share, (self._finished + sum(part for part, _ in parts)) / whole)
        measured = [(part, one.seconds) for part, one in parts if (one.share or 0) >= LEAST_SHARE]
        if not (done := self._finished + sum(part for part, _ in measured)):
            return Outlook(reports, self._share)
        pace = (self._seconds + sum(seconds for _, seconds in measured)) / done
        # The last shards may leave workers idle, so each goes to the worker that will be free first.
        ends = sorted([_left(cost * pace, report) for cost, report in under_way] + [0.0] * len(free))
        for cost in waiting if ends else ():
            heapq.heapreplace(ends, ends[0] + cost * pace)
        return Outlook(reports, self._share, max(ends, default=None))

    def _cost(self, piece: Piece) -> float:
        key = piece.shard, piece.start, len(piece.tasks)
        if key not in self._costs:
            self._costs[key] = sum(map(self._cost_of_task, piece.tasks))
        return self._costs[key]


def _left(expected: float, report: Report) -> float:
    if report.share is None:
        return max(expected - report.seconds, LEAST_LEFT * expected)
    return expected * (1 - report.share)
