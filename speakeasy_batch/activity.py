"""How code deep in a job says what it is doing, and how far it has got. It only keeps counts, which `progress` shows.

It imports no library, and nothing here changes a result.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Report:
    what: str = ""
    count: float = 0.0
    unit: str = ""
    total: float = 0.0  # 0 if it is not known
    share: float | None = None  # of the shard's work, where its worker can tell
    seconds: float = 0.0  # spent on the shard, but for loading


@dataclass(eq=False)
class Activity:
    what: str
    unit: str = ""
    total: float = 0.0
    gauge: Callable[[], float] | None = None  # reads the count, where no code can call `did`
    count: float = 0.0
    loading_since: float | None = None


@dataclass
class _Phase:
    activity: Activity
    span: tuple[float, float] | None = None
    expected: float = 0.0
    seconds_before: float = 0.0


@dataclass
class _Shard:
    began: float = field(default_factory=time.monotonic)
    loading: float = 0.0
    phase: _Phase = field(default_factory=lambda: _Phase(Activity("")))


_open: list[Activity] = []
_shards: list[_Shard] = []  # at most one; other threads read it with no lock


def did(count: float, unit: str, of: float = 0.0) -> None:
    """Count toward what is being done: `did(1, "layers", of=24)`. An activity keeps to the first unit that it gets."""
    for activity in _open[-1:] or [shard.phase.activity for shard in _shards[:]]:
        if activity.unit in ("", unit):
            activity.unit, activity.count, activity.total = unit, activity.count + count, of or activity.total


@contextmanager
def doing(
    what: str, unit: str = "", *, gauge: Callable[[], float] | None = None, loading: bool = False
) -> Iterator[Activity]:
    """Name what the block does. `loading` is done once, so its time says nothing about the work that is left."""
    is_timed = loading and all(outer.loading_since is None for outer in _open[:])
    activity = Activity(what, unit, gauge=gauge, loading_since=time.monotonic() if is_timed else None)
    _open.append(activity)
    try:
        yield activity
    finally:
        _open.remove(activity)
        for shard in _shards[:]:
            shard.loading += time.monotonic() - (activity.loading_since or time.monotonic())


def phase(what: str, span: tuple[float, float] | None = None, expected: float = 0.0, unit: str = "") -> Activity:
    """Start the next part of a shard, which takes its work from one share to another and counts to about `expected`."""
    activity = Activity(what, unit)
    for shard in _shards[:]:
        shard.phase = _Phase(activity, span, expected, _seconds(shard))
    return activity


def begin_shard() -> None:
    _shards[:] = [_Shard()]


def end_shard() -> None:
    _shards.clear()


def report() -> Report:
    """Where this process stands. Any thread may ask."""
    now, share, seconds = Activity(""), None, 0.0
    for shard in _shards[:]:
        now, seconds = shard.phase.activity, _seconds(shard)
        share = _share(shard.phase, seconds)
    now = (_open[-1:] or [now])[0]
    return Report(now.what, now.gauge() if now.gauge else now.count, now.unit, now.total, share, seconds)


def _seconds(shard: _Shard) -> float:
    until = next((one.loading_since for one in _open[:] if one.loading_since), time.monotonic())
    return max(until - shard.began - shard.loading, 0.0)


def _share(current: _Phase, seconds: float) -> float | None:
    if current.span is None:
        return None
    start, end = current.span
    if current.expected:
        return start + (end - start) * min(current.activity.count / current.expected, 1.0)
    # With nothing to count toward, it is taken to go at the pace of the shard so far.
    return min(start * seconds / current.seconds_before, end) if current.seconds_before else start
