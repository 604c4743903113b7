"""A few entries' sentences and an estimate of the whole run, with nothing written."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from speakeasy_batch.bank.entries import label
from speakeasy_batch.bank.manifest import find_manifest, new_manifest
from speakeasy_batch.bank.store import Store
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.cluster.stage import Failure
from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.intent import Intent, Order, escalated, work_out
from speakeasy_batch.stages.generate.listing import spread
from speakeasy_batch.stages.generate.messages import Outcome, Shard, Task
from speakeasy_batch.stages.generate.plan import Job
from speakeasy_batch.stages.generate.stage import GenerateLoader, WritingStage, as_outcome
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.storage import Location
from speakeasy_batch.words.senses import describe_ambiguous
from speakeasy_batch.words.topics import unsettled

SHOWN = 5


@dataclass(frozen=True)
class Trial:
    """One writer's sample, and what all its work would take."""

    samples: list[tuple[Task, Outcome]]
    entries: int
    sentences: int
    seconds: float
    usage: tuple[int, ...] = ()  # of a server: requests, tokens in and tokens out

    def lines(self) -> list[str]:
        lines = []
        for task, outcome in spread(self.samples, SHOWN):
            lines.append(label(task.entry.word, task.entry.pos, task.entry.meaning))
            reasons = outcome.error or ", ".join(reason for reason, _ in outcome.rejected.most_common(3))
            lines += [f"  {each.sentence}" for each in outcome.sentences] or [f"  (no sentence: {reasons})"]
        lines.append("")
        if self.usage:
            lines.append(
                "Estimated requests to the server: {:,}, with {:,} tokens in and {:,} out.".format(*self.usage)
            )
        return [
            *lines,
            f"Estimated time for {counted(self.sentences, 'sentence')} of {counted(self.entries, 'entry', 'entries')} "
            "on this machine: "
            f"{timedelta(seconds=round(self.seconds))}.",
        ]


@dataclass(frozen=True)
class Preview:
    first: Trial | None
    stronger: Trial | None = None
    escalates: bool = False

    def lines(self) -> list[str]:
        if not (self.first or self.stronger):
            return ["Nothing is left to make."]
        lines = self.first.lines() if self.first else []
        if self.stronger:
            lines += [*[""] * bool(lines), "Then, from the stronger model:", *self.stronger.lines()]
        elif self.escalates:
            lines.append("No entry of the sample would be escalated.")
        return [*lines[:-1], f"{lines[-1]} Nothing was written."]


class _Sample(WritingStage):
    label, unit = "Trying", "entries"

    def __init__(self, intent: Intent, tasks: Shard) -> None:
        super().__init__(intent)
        self.loader, self._tasks = GenerateLoader(intent.settings, intent.run["revisions"], intent.known), tasks
        self.samples: list[tuple[Task, Outcome]] = []

    def plan(self) -> list[Shard]:
        return [self._tasks]

    def store(self, shard: Shard, results: Sequence[Outcome | Failure]) -> None:
        for task, outcome in zip(shard, map(as_outcome, results), strict=True):
            unanswered = self._writer and self._writer.settle(task.entry)
            self.samples.append((task, replace(outcome, error=str(unanswered)) if unanswered else outcome))


def preview(order: Order, out: Location | None, *, on_cpu: bool = False) -> Preview:
    """Plan as `generate` would, and run a sample of the plan in this process."""
    store = Store.load(out) if out is not None and find_manifest(out) else Store("", new_manifest())
    with LocalCopies() as copies, Runner(None, on_cpu=on_cpu) as runner:
        intent = work_out(store, order, copies, runner.local_device)
        tasks = [job.task for job in intent.jobs if job.task.wanted]
        for line in describe_ambiguous(unsettled(intent.settings.briefed(task.entry) for task in tasks)):
            say(line)
        first = _try(intent, [(task, 1.0) for task in tasks], runner)
        if not intent.stronger:
            return Preview(first)

        planned = {job.entry_id for job in intent.jobs}
        needy = [(job.task, 1.0) for job in escalated(store, intent.stronger).jobs if job.entry_id not in planned]
        for task, outcome in first.samples if first else []:
            if (next_task := _escalated(task, outcome, intent.settings)).wanted and first:
                needy.append((next_task, len(tasks) / len(first.samples)))
        second = replace(intent.stronger, jobs=[Job(task.entry.id, task) for task, _ in needy])
        return Preview(first, _try(second, needy, runner), escalates=True)


def _escalated(task: Task, outcome: Outcome, settings: Settings) -> Task:
    sound = sum(one.quality is None or one.quality >= settings.quality_target for one in outcome.sentences)
    return replace(task, wanted=task.wanted - sound, kept=(*task.kept, *(one.sentence for one in outcome.sentences)))


def _try(intent: Intent, tasks: Sequence[tuple[Task, float]], runner: Runner) -> Trial | None:
    """Each task comes with the number of entries that it stands for."""
    if not tasks:
        return None
    settings, server = intent.settings, intent.connection.server
    entries = round(sum(weight for _, weight in tasks))
    sentences = round(sum(weight * task.wanted for task, weight in tasks))
    # Small batches are slower for each sentence, so more entries are timed than are shown, unless each costs money.
    sample = spread([task for task, _ in tasks], max(SHOWN, 0 if settings.is_served else settings.shard_size // 4))
    say(f"Trying {len(sample):,} of {entries:,} entries.")
    stage = _Sample(intent, sample)
    began = time.monotonic()
    runner.start(stage, shards=1)
    loaded, before = time.monotonic(), _used(intent)
    runner.run(stage)
    worked = runner.seconds_worked or time.monotonic() - loaded  # the scorers load during the sample, but only once
    seconds = time.monotonic() - began + worked * (sentences / sum(task.wanted for task in sample) - 1)
    if not (server and settings.is_served):
        return Trial(stage.samples, entries, sentences, seconds)

    if server.has_stopped:
        raise SpeakeasyError(f"The preview could not finish: {server.fault or 'it needs a larger --max-requests'}.")
    say(server.usage.line())
    usage = tuple(round((now - then) * entries / len(sample)) for now, then in zip(_used(intent), before, strict=True))
    return Trial(stage.samples, entries, sentences, seconds, usage)


def _used(intent: Intent) -> tuple[int, ...]:
    server = intent.connection.server
    return (server.usage.requests, server.usage.input_tokens, server.usage.output_tokens) if server else ()
