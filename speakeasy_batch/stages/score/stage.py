"""Scoring as a stage: sentences go out in shards, and their assessments come back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.cluster.runner import run_stage
from speakeasy_batch.cluster.stage import Failure, Input, Stage, Worker
from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.inputs import LocalCopies, inputs_of
from speakeasy_batch.stages.loading import TorchLoader
from speakeasy_batch.stages.preflight import checker_models, fetch_models, gpu_memory, scorer_memory
from speakeasy_batch.words.entry import Entry

SHARD_ROWS = 256


class Sentence(NamedTuple):
    place: int  # among all the rows
    entry: Entry
    text: str


@dataclass(frozen=True)
class ScoreLoader(TorchLoader):
    settings: Settings
    revisions: Revisions

    def inputs(self) -> dict[str, Input]:
        return inputs_of(self.settings)

    def memory(self) -> int:
        return scorer_memory(self.settings)

    def gpu_memory(self, paths: Mapping[str, Path]) -> int:
        return gpu_memory(self.settings, self.revisions, writes=False)

    def fetch_models(self) -> None:
        fetch_models(checker_models(self.settings))

    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        from speakeasy_batch.quality.assessor import Assessor

        assessor = Assessor(self.settings.changed(paths), device, revisions=self.revisions)
        return SimpleNamespace(run=lambda shard: assessor.assess([(row.entry, row.text) for row in shard]))


class ScoreStage(Stage[Sentence, Assessment]):
    """Keeps its results in memory, by each row's place."""

    label, unit = "Checking", "sentences"

    def __init__(self, rows: Sequence[Sentence], loader: ScoreLoader) -> None:
        self.loader = loader
        self.assessed: dict[int, Assessment] = {}
        self.failures: dict[int, str] = {}
        self._shards = list(_shards(rows))
        self.whole_shards = len(self._shards)

    def plan(self) -> list[list[Sentence]]:
        return [shard for shard in self._shards if shard[0].place not in self.assessed]

    def store(self, shard: list[Sentence], results: Sequence[Assessment | Failure]) -> None:
        for row, result in zip(shard, results, strict=True):
            if isinstance(result, Failure):
                self.failures[row.place] = result.reason
            else:
                self.assessed[row.place] = result

    def describe(self, task: Sentence) -> str:
        return repr(task.text[:60])


def for_scoring(settings: Settings) -> Settings:
    """Scoring needs no writer, and a reviewer's laptop may not have the one that a cluster used."""
    return replace(settings, model=Settings.model, vectors="", known=())


def for_scoring_a_bank(recorded: Settings) -> Settings:
    """Its precision was chosen for the machine that wrote it."""
    return replace(for_scoring(recorded), precision="auto")


def assess(
    rows: Sequence[tuple[Entry, str]], settings: Settings, revisions: Revisions, *, on_cpu: bool = False
) -> list[Assessment]:
    """Each row's scores and verdict, from models in this process. If one cannot be had, none is given."""
    with LocalCopies() as copies:
        loader = ScoreLoader(copies.of(for_scoring(settings)), revisions)
        stage = ScoreStage([Sentence(place, *row) for place, row in enumerate(rows)], loader)
        run_stage(stage, None, on_cpu=on_cpu)
    for place, reason in stage.failures.items():
        raise SpeakeasyError(f"Nothing was stored, since {rows[place][1][:60]!r} could not be checked: {reason}")
    return [stage.assessed[place] for place in range(len(rows))]


def _shards(rows: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    """A word's rows stay together, to be compared with each other."""
    by_word: dict[str, list[Sentence]] = {}
    for row in rows:
        by_word.setdefault(row.entry.word, []).append(row)
    shard: list[Sentence] = []
    for of_one_word in by_word.values():
        shard += of_one_word
        if len(shard) >= SHARD_ROWS:
            yield shard
            shard = []
    if shard:
        yield shard
