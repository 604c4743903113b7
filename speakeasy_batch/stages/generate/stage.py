"""`generate` as a stage: entries go out in shards, and their sentences come back into the bank."""

import math
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from speakeasy_batch.bank.store import Store
from speakeasy_batch.cluster.stage import Failure, Input, Stage, Worker
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.collector import Collector
from speakeasy_batch.stages.generate.escalation import Escalation, weigh
from speakeasy_batch.stages.generate.intent import Intent
from speakeasy_batch.stages.generate.messages import Outcome, Shard, Task
from speakeasy_batch.stages.generate.plan import Job, shards_of
from speakeasy_batch.stages.inputs import inputs_of
from speakeasy_batch.stages.loading import TorchLoader
from speakeasy_batch.stages.preflight import checker_models, fetch_models, gpu_memory, scorer_memory, worker_memory
from speakeasy_batch.words.known import KnownWords
from speakeasy_batch.writers.writer import Draft, Draw


@dataclass(frozen=True)
class GenerateLoader(TorchLoader):
    settings: Settings
    revisions: Revisions
    known: KnownWords | None = None

    def inputs(self) -> dict[str, Input]:
        return inputs_of(self.settings)

    def memory(self) -> int:
        settings = self.settings
        return scorer_memory(settings) if settings.is_served else worker_memory(settings, self.revisions)

    def gpu_memory(self, paths: Mapping[str, Path]) -> int:
        return gpu_memory(self.settings.changed(paths), self.revisions, writes=not self.settings.is_served)

    def fetch_models(self) -> None:
        fetch_models(checker_models(self.settings))

    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        from speakeasy_batch.stages.generate.served_worker import ServedWorker
        from speakeasy_batch.stages.generate.worker import Worker

        kind = ServedWorker if self.settings.is_served else Worker
        return kind(self.settings.changed(paths), device, self.revisions, self.known)


class WritingStage(Stage[Task, Outcome]):
    """Where a server writes, workers send their draws here. So the key stays on the driver, with the limits."""

    def __init__(self, intent: Intent) -> None:
        self._connection = intent.connection
        has_work = any(job.task.wanted for job in intent.jobs)
        self._writer = intent.connection.writer(intent.settings, intent.known) if has_work else None

    def cost(self, task: Task) -> float:
        return task.wanted

    def answer(self, question: list[Draw]) -> Future[list[list[Draft]]]:
        return self._writer.write(question) if self._writer else super().answer(question)

    def wants_more(self) -> bool:
        return not (self._writer and self._connection.has_stopped)


class GenerateStage(WritingStage):
    label, unit = "Generating", "entries"

    def __init__(self, store: Store, intent: Intent, tuned: Collection[str] = ()) -> None:
        """`tuned` names the settings that a sweep varies. They go with each shard, so its banks share workers."""
        super().__init__(intent)
        run, jobs, settings = store.manifest["runs"][-1], intent.jobs, intent.settings
        self.tuning = {name: getattr(settings, name) for name in tuned}
        untuned = settings.changed({name: getattr(Settings, name) for name in tuned})
        self.loader = GenerateLoader(untuned, run["revisions"], intent.known)
        self._jobs, self._known = jobs, intent.known
        self.shards_without_ray = 2 if settings.is_served else 0  # a shard, and one of entries that failed before
        self._waiting = {job.task.entry.id: job for job in jobs if job.task.wanted}
        self._collector = Collector(store, run["run"], settings)
        begun = store.attempts.filter(pl.col("run") == run["run"], pl.col("asked") > 0)["entry_id"]
        entries = {*begun, *(job.entry_id for job in self._waiting.values())}
        self.whole_shards = math.ceil(len(entries) / settings.shard_size)
        # Two halves keep two workers busy. With more shards, equal ones may as well lengthen the last worker's turn.
        self._shard_size = math.ceil(len(entries) / 2) if self.whole_shards == 2 else settings.shard_size

    def plan(self) -> list[Shard]:
        # Where approved sentences already fill an entry, its superseded ones go with nothing in their place.
        self._collector.add([(job, Outcome()) for job in self._jobs if not job.task.wanted])
        if self._waiting:
            sentences = sum(job.task.wanted for job in self._jobs)
            say(f"Writing {counted(sentences, 'sentence')} for {counted(len(self._waiting), 'entry', 'entries')}.")
        return shards_of(self._jobs, self._shard_size)

    def store(self, shard: Shard, results: Sequence[Outcome | Failure]) -> None:
        jobs = [self._waiting.pop(task.entry.id) for task in shard]
        done = zip(jobs, map(as_outcome, results), strict=True)
        self._collector.add([attempt for job, outcome in done for attempt in self._attempts(job, outcome)])

    def _attempts(self, job: Job, outcome: Outcome) -> list[tuple[Job, Outcome]]:
        """An entry that the server left short keeps what was paid for, and an error brings it back in the next run."""
        unanswered = self._writer and self._writer.settle(job.task.entry)
        is_cut_short = len(outcome.sentences) < job.task.wanted and not outcome.error
        if isinstance(job, Escalation):
            job, outcome = weigh(job, outcome, self._known)
        if not (unanswered and is_cut_short):
            return [(job, outcome)]
        failed = job, Outcome(error=str(unanswered))
        if not outcome.drawn:
            return [failed] if unanswered.was_sent else []
        task = replace(job.task, wanted=len(outcome.sentences))
        return [(replace(job, task=task, replaces=job.replaces if outcome.sentences else ()), outcome), failed]

    def flush(self) -> None:
        self._collector.flush()

    def describe(self, task: Task) -> str:
        return repr(task.entry.word)


def as_outcome(result: Outcome | Failure) -> Outcome:
    return Outcome(error=result.reason) if isinstance(result, Failure) else result
