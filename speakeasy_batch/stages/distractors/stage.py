"""`distractors` as a stage: sentences go out in shards, and their options come back into the bank."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import polars as pl

from speakeasy_batch.bank import schema
from speakeasy_batch.bank.options import BASIS, CARD, TRIED, StoredOptions
from speakeasy_batch.cluster.stage import Failure, Input, Worker
from speakeasy_batch.distractors.gaps import Blank, blanks_of
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.annotating import AnnotatingStage
from speakeasy_batch.stages.distractors.recipe import Recipe
from speakeasy_batch.stages.inputs import model_input
from speakeasy_batch.stages.loading import GIB, TorchLoader
from speakeasy_batch.stages.preflight import checker_models, fetch_models, gpu_memory
from speakeasy_batch.storage import Location
from speakeasy_batch.words.entry import Entry

SHARD_ROWS = 32  # under a minute of the critic's work

Outcome = list[str] | str  # the options, or why there are none


@dataclass(frozen=True)
class OptionsLoader(TorchLoader):
    recipe: Recipe
    predictor: Path | None  # a team's own, on this machine
    listed: tuple[Entry, ...] | None  # the words to draw from, if not the lexicon's
    blocklist: tuple[str, ...]

    def inputs(self) -> dict[str, Input]:
        return {"predictor": model_input(self.predictor)} if self.predictor else {}

    def memory(self) -> int:
        return int((4.5 if self.recipe.uses_critic else 2) * GIB)

    def gpu_memory(self, paths: Mapping[str, Path]) -> int:
        return gpu_memory(self._checker, {}, writes=False)

    def fetch_models(self) -> None:
        fetch_models(checker_models(self._checker))

    @property
    def _checker(self) -> Settings:
        """Those under which a scorer loads the same models."""
        return Settings(ranking=self.recipe.uses_critic, gates=("wrong_pos",))

    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        from speakeasy_batch.distractors.chooser import Chooser
        from speakeasy_batch.models.predictor.model import Predictor

        predictor = Predictor.load(paths.get("predictor")) if self.recipe.uses_predictor else None
        chooser = Chooser(self.listed, self.blocklist, predictor, device, self.recipe.uses_critic)
        return SimpleNamespace(run=lambda blanks: chooser.choose(blanks, self.recipe.n, self.recipe.source))


class OptionsStage(AnnotatingStage[Blank, Outcome]):
    label, unit = "Choosing options", "sentences"
    shards_without_ray = 80

    def __init__(
        self,
        bank: Location,
        stored: StoredOptions,
        standing: pl.DataFrame,
        entries: Mapping[str, Entry],
        loader: OptionsLoader,
    ) -> None:
        self.loader, self.whole_shards = loader, math.ceil(standing.height / SHARD_ROWS)
        self.failures: list[str] = []
        self._bank, self._stored, self._entries = bank, stored, entries
        wanting = standing.join(stored.tried, on="id", how="anti", maintain_order="left")
        # Sentences of like length go together, which fills the masked model's batches.
        self.wanting = wanting.sort(pl.col("sentence").str.len_chars(), maintain_order=True)
        self._shards = {rows["id"][0]: rows for rows in self.wanting.iter_slices(SHARD_ROWS)}

    def plan(self) -> list[list[Blank]]:
        return [blanks_of(rows, self._entries) for rows in self._shards.values()]

    def cost(self, task: Blank) -> float:
        return len(task.sentence)

    def store(self, shard: list[Blank], results: Sequence[Outcome | Failure]) -> None:
        """A sentence that failed is not stored, so the next run tries it again."""
        self.failures += [each.reason for each in results if isinstance(each, Failure)]
        outcomes = (
            {} if isinstance(each, Failure) else {"left_out" if isinstance(each, str) else "options": each}
            for each in results
        )
        rows = self._shards[shard[0].id].select(*BASIS, *CARD).hstack(schema.table(outcomes, TRIED).drop(BASIS))
        rows = rows.filter(pl.col("options").is_not_null() | pl.col("left_out").is_not_null())
        self._stored.cards = self._stored.cards.vstack(rows.drop_nulls("options").select(CARD))
        self._stored.tried = self._stored.tried.vstack(rows.select(*TRIED))
        self.changed()

    def write(self) -> None:
        self._stored.write(self._bank)

    def describe(self, task: Blank) -> str:
        return repr(task.sentence[:60])
