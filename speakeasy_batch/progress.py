"""Progress on standard error: a bar on a terminal, plain lines in a log."""

import re
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from speakeasy_batch.activity import Report, report

LOG_INTERVAL_SECONDS = 10.0
QUIET_START_SECONDS = 3.0  # work that is over sooner has no line until its last
TICK_SECONDS = 0.25
ACTIVITIES_NAMED = 3
LINES_LISTED = 100

# Controls but for the tab and the line break, the marks that reverse text, and bytes that were not UTF-8.
_OBEYED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def as_text(text: str) -> str:
    """With what a terminal would obey spelt out. It is JSON's spelling, so JSON keeps its value."""
    return _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(message: str) -> None:
    """Tell the user something that is not the command's result."""
    sys.stderr.write(f"{as_text(message)}\n")  # in one piece, since two threads may speak
    sys.stderr.flush()
    _Meter.last_said = time.monotonic()


def listed(lines: list[str]) -> list[str]:
    """Indented, to stand under a heading, and cut short."""
    more = [f"and {len(lines) - LINES_LISTED:,} more"] if len(lines) > LINES_LISTED else []
    return [f"  {line}" for line in lines[:LINES_LISTED] + more]


@dataclass(frozen=True)
class Outlook:
    """What workers know beyond the units that are finished."""

    reports: Sequence[Report] = ()
    share: float | None = None  # of all the work
    seconds_left: float | None = None


@contextmanager
def progress(
    label: str, total: int, unit: str, outlook: Callable[[], Outlook] | None = None
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of units just finished. Another thread calls `outlook`."""
    with _showing(_Meter(label, total, unit, outlook)) as meter:
        yield meter.advance


@contextmanager
def narrating() -> Iterator[None]:
    """Show what this process tells `activity`, for work that has no total. Within `progress`, that does it."""
    with ExitStack() as stack:
        if not _meters:
            stack.enter_context(_showing(_Meter()))
        yield


def describe(reports: Sequence[Report]) -> str:
    """Such as "Writing drafts, round 1 (2 workers, 4,210 tokens)"."""
    alike = defaultdict(list)
    for one in reports:
        if one.what:
            alike[one.what].append(one)
    parts = []
    for what, group in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        count, total = int(sum(one.count for one in group)), sum(one.total for one in group)
        facts = [f"{len(group):,} workers"] * (len(group) > 1)
        if count:
            of = f" of {total:,.0f}" if total >= count else ""
            facts.append(f"{count:,}{of} {max(one.unit for one in group)}")
        parts.append(f"{what} ({', '.join(facts)})" if facts else what)
    text = "; ".join(parts[:ACTIVITIES_NAMED])
    return text[:1].upper() + text[1:]


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@dataclass(eq=False)
class _Meter:
    last_said = 0.0  # when any line was last written

    label: str = ""
    total: int = 0
    unit: str = ""
    ask: Callable[[], Outlook] | None = None
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    advanced: float = 0.0
    logged: float | None = None
    moved: tuple[object, float] = (None, 0.0)  # the counts, and since when they have stood
    bar: Any = None  # on a terminal

    def advance(self, count: int) -> None:
        self.done, self.advanced = self.done + count, time.monotonic()
        if self.done >= max(self.total, 1) and not self.bar:
            rate = self.done / max(self.advanced - self.started, 1e-9)
            say(f"{self._count()}, {_rate(rate)}, in {_duration(self.advanced - self.started)}.")

    def outlook(self) -> Outlook:
        if self.ask:
            return self.ask()
        left = (self.advanced - self.started) * max(self.total - self.done, 0) / self.done if self.done else None
        return Outlook([report()], seconds_left=left)

    def log(self, now: float) -> None:
        """Write a line if one is due."""
        since = min(_Meter.last_said, self.started) if self.logged is None else self.logged
        if now - since < LOG_INTERVAL_SECONDS or now - self.started < QUIET_START_SECONDS:
            return
        outlook = self.outlook()
        doing = describe(outlook.reports)
        parts = [self._standing(outlook)] if self.done < self.total else []
        parts += [doing] if doing else []
        counts = self.done, [(one.what, int(one.count)) for one in outlook.reports]
        if counts != self.moved[0]:
            self.moved = counts, now
        elif parts:
            parts.append(f"Nothing has moved for {_duration(now - self.moved[1])}")
        if parts:
            self.logged = now
            say(". ".join(parts) + ".")

    def draw(self) -> None:
        outlook = self.outlook()
        left = outlook.seconds_left if self.done < self.total else None
        facts = [f"{self.done:,}/{self.total:,} {self.unit}"] * bool(self.label)
        facts += [] if left is None else [f"{_duration(left)} left"]
        self.bar.update(
            self.bar.task_ids[0],
            completed=max(self.done, (outlook.share or 0) * self.total),
            facts=", ".join(facts),
            doing=as_text(describe(outlook.reports)),
        )
        self.bar.refresh()

    def _count(self) -> str:
        return f"{self.label}: {self.done:,}/{self.total:,} {self.unit}"

    def _standing(self, outlook: Outlook) -> str:
        share, left = max(outlook.share or 0, self.done / self.total), outlook.seconds_left
        facts = [self._count()] + [f"{int(100 * share)}% done"] * (share >= 0.01)
        if left is not None:
            facts += [_rate(self.total * (1 - share) / left)] if self.done and left else []
            facts.append(f"{_duration(left)} left")
        return ", ".join(facts)


def _rate(rate: float) -> str:
    return f"{rate:,.1f} a second" if rate >= 1 else f"{rate:.2g} a second"


_meters: list[_Meter] = []  # only the innermost shows


@contextmanager
def _showing(meter: _Meter) -> Iterator[_Meter]:
    """A thread of its own keeps time, so no line waits for a step of the work to end."""
    ended = threading.Event()

    def tick() -> None:
        while not ended.wait(TICK_SECONDS):
            if _meters[-1:] == [meter]:
                with suppress(OSError, ValueError):  # a closed stream is for the work's own thread to report
                    meter.draw() if meter.bar else meter.log(time.monotonic())

    with ExitStack() as stack:
        outer = next((one.bar for one in reversed(_meters) if one.bar), None)
        if outer:  # a terminal has room for one bar at a time
            outer.stop()
            stack.callback(outer.start)
        if sys.stderr.isatty():
            meter.bar = stack.enter_context(_bar(meter))
            stack.callback(meter.draw)
        _meters.append(meter)
        stack.callback(_meters.remove, meter)
        ticker = threading.Thread(target=tick, name="progress", daemon=True)
        ticker.start()
        stack.callback(ticker.join)
        stack.callback(ended.set)
        yield meter


def _bar(meter: _Meter) -> Any:
    from rich.console import Console, Group
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
    from rich.text import Text

    class Bar(Progress):
        def get_renderable(self) -> Group:
            rows = [self.make_tasks_table(self.tasks)] if meter.label else []
            return Group(*rows, *(Text(task.fields["doing"]) for task in self.tasks if task.fields["doing"]))

    label, facts = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[facts]}"))
    bar = Bar(
        *(label, BarColumn(), TaskProgressColumn(), facts),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=not meter.label,
        redirect_stdout=False,
    )
    bar.add_task(as_text(meter.label), total=meter.total, facts="", doing="")
    return bar
