"""Every sentence that a generator samples at its first try, which is what the thesis scored."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.cluster.stage import Failure, Stage, Worker
from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.progress import say
from speakeasy_batch.research.evaluation.samples import SCORES, Sample
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages import preflight
from speakeasy_batch.stages.generate.messages import Shard, Task
from speakeasy_batch.stages.generate.stage import GenerateLoader
from speakeasy_batch.stages.inputs import INPUT_SETTINGS, LocalCopies
from speakeasy_batch.storage import Location, join, read_bytes, write_atomic
from speakeasy_batch.words.entry import Entry

FORMAT_VERSION = 1
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("entry_id", "word", "sentence", "own"), pl.String()),  # `own` is empty without the word
        **dict.fromkeys(("ended", "copy", "forced"), pl.Boolean()),
        "n_words": pl.Int64(),
        **dict.fromkeys(("perplexity", "sbert_similarity"), pl.Float64()),
    }
)


class DraftLoader(GenerateLoader):
    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        from speakeasy_batch.research.thesis.drafting import DraftingWorker
        from speakeasy_batch.stages.generate.worker import Worker as SearchingWorker

        settings = self.settings.changed(paths)
        return DraftingWorker(SearchingWorker(settings, device, self.revisions), settings)


class DraftStage(Stage[Task, list[Row]]):
    label, unit = "Drafting", "entries"
    shards_without_ray = 2

    def __init__(self, entries: Sequence[Entry], settings: Settings) -> None:
        self.loader = DraftLoader(settings, preflight.revisions_of(settings, {}))
        self._tasks, self._size = [Task(entry, settings.n) for entry in entries], settings.shard_size
        self._rows: dict[str, list[Row]] = {}

    def plan(self) -> list[Shard]:
        return [self._tasks[start : start + self._size] for start in range(0, len(self._tasks), self._size)]

    def store(self, shard: Shard, results: Sequence[list[Row] | Failure]) -> None:
        for task, result in zip(shard, results, strict=True):
            if isinstance(result, Failure):
                raise SpeakeasyError(f"No drafts could be written for {task.entry.word!r}: {result.reason}")
            self._rows[task.entry.id] = result

    def drafts(self) -> pl.DataFrame:
        return pl.DataFrame([row for task in self._tasks for row in self._rows[task.entry.id]], SCHEMA)


def first_drafts(name: str, entries: Sequence[Entry], settings: Settings, out: Location, runner: Runner) -> Sample:
    """They are kept in `out`, and written again only for other entries, settings or models."""
    file = join(out, "drafts", f"{name}.parquet")
    with LocalCopies() as copies:
        local = copies.of(settings)
        stamp = {"format_version": str(FORMAT_VERSION), "made_from": _digest(entries, local)}
        with suppress(FileNotFoundError):
            stored = read_bytes(file)
            if stamp.items() <= pl.read_parquet_metadata(io.BytesIO(stored)).items():
                return draft_sample(name, pl.read_parquet(stored))
        say(f"First drafts of {name}")
        preflight.check_models(local, {}, runner.local_device)
        runner.run(stage := DraftStage(entries, local))
    drafts, data = stage.drafts(), io.BytesIO()
    drafts.write_parquet(data, metadata=stamp)
    write_atomic(file, data.getvalue())
    return draft_sample(name, drafts)


def draft_sample(name: str, drafts: pl.DataFrame) -> Sample:
    """An empty draft counts in the rates, and has no scores. Nothing is kept, so a bank's other counts are zero."""
    entries = drafts.group_by("entry_id", "word", maintain_order=True).agg(
        drawn=pl.len(),
        first_round_drawn=pl.len(),
        first_round_with_keyword=(pl.col("own") != "").sum(),
        first_round_copies=pl.col("copy").sum(),
    )
    scored = drafts.drop_nulls("perplexity").with_columns(quality=pl.lit(None, pl.Float64))
    return Sample(
        name,
        entries.with_columns(wanted=0, kept=0, made=0),
        scored.select("entry_id", "word", "sentence", *SCORES, "own"),
    )


def _digest(entries: Sequence[Entry], settings: Settings) -> str:
    """Files go by their contents, wherever they lie."""
    plain = {name: value for name, value in settings.as_dict().items() if name not in INPUT_SETTINGS}
    parts = [[entry.id for entry in entries], plain, preflight.fingerprints(settings)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
