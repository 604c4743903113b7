"""`translate` as a stage: sentences go out in shards, and their translations come back into the bank."""

import math
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import polars as pl

from speakeasy_batch.activity import phase
from speakeasy_batch.bank import schema
from speakeasy_batch.bank.schema import Row
from speakeasy_batch.bank.translations import KEY, MACHINE
from speakeasy_batch.cluster.stage import Failure, Input, Worker
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.settings import SERVED, Settings
from speakeasy_batch.stages.annotating import AnnotatingStage
from speakeasy_batch.stages.inputs import model_input
from speakeasy_batch.stages.loading import GIB, TorchLoader
from speakeasy_batch.stages.preflight import gpu_memory, worker_memory
from speakeasy_batch.storage import Location
from speakeasy_batch.translation.checks import MEANING_LANGUAGES, MEANING_MODEL, Translation, checked
from speakeasy_batch.translation.prompt import Source
from speakeasy_batch.words.languages import Language
from speakeasy_batch.writers.replies import Reply

if TYPE_CHECKING:
    from speakeasy_batch.translation.served import ServedTranslator

SHARD_ROWS = 48  # they are one batch
SERVERS_SHARE = 0.95  # of a shard's time
PROMPT_CHARACTERS = 20  # what a sentence costs beyond its length

Outcome = Translation | None  # none if a server did not reply


@dataclass(frozen=True)
class TranslatorLoader(TorchLoader):
    model: str
    language: Language
    revisions: Revisions

    def inputs(self) -> dict[str, Input]:
        return {"model": model_input(Path(self.model))} if Path(self.model).is_dir() else {}

    def memory(self) -> int:
        if self.model.startswith(SERVED):
            return 2 * GIB
        return worker_memory(Settings(model=self.model, ranking=False), self.revisions)

    def gpu_memory(self, paths: Mapping[str, Path]) -> int:
        if self.model.startswith(SERVED):
            return self.memory()
        return gpu_memory(Settings(model=str(paths.get("model", self.model)), ranking=False), self.revisions)

    def make_worker(self, paths: Mapping[str, Path], device: str) -> Worker:
        import torch

        from speakeasy_batch.models.embedder import Embedder
        from speakeasy_batch.models.language_model import LanguageModel
        from speakeasy_batch.translation.local import LocalTranslator

        place, language = torch.device(device), self.language
        embed = Embedder(place, model=MEANING_MODEL) if language.base in MEANING_LANGUAGES else None

        def ask_the_driver(sources: list[Source]) -> Generator[list[Source], list[Reply | None], list[Outcome]]:
            phase("waiting for the server", (0.0, SERVERS_SHARE), len(sources), "replies")
            replies = yield sources
            phase("checking", (SERVERS_SHARE, 1.0))
            given = {source: reply for source, reply in zip(sources, replies, strict=True) if reply}
            found = dict(zip(given, checked(list(given), list(given.values()), language, embed), strict=True))
            return list(map(found.get, sources))

        if self.model.startswith(SERVED):
            return SimpleNamespace(run=ask_the_driver)
        model = LanguageModel.load(str(paths.get("model", self.model)), "auto", place, "chat", self.revisions)
        translate = LocalTranslator(model, language)
        return SimpleNamespace(run=lambda sources: checked(sources, translate(sources), language, embed))


class TranslateStage(AnnotatingStage[Source, Outcome]):
    label, unit = "Translating", "sentences"
    shards_without_ray = 20

    def __init__(
        self,
        bank: Location,
        rows: pl.DataFrame,
        settings: dict[str, Any],
        wanting: Mapping[Source, list[Row]],
        loader: TranslatorLoader,
        served: "ServedTranslator | None",
    ) -> None:
        """`rows` and `settings` are the annotation's. `wanting` has the rows to be, but for the model's answer."""
        self.loader, self.whole_shards = loader, math.ceil(len(wanting) / SHARD_ROWS)
        self.translated = 0
        self.left_out: Counter[str] = Counter()
        self._bank, self._rows, self._settings, self._wanting, self._served = bank, rows, settings, wanting, served

    def plan(self) -> list[list[Source]]:
        """Sentences of like length go together, so that a batch ends together."""
        sources = sorted(self._wanting, key=lambda source: len(source.sentence))
        size = math.ceil(len(sources) / self.whole_shards)
        return [sources[start : start + size] for start in range(0, len(sources), size)]

    def cost(self, task: Source) -> float:
        return 1.0 if self._served else len(task.sentence) + PROMPT_CHARACTERS

    def answer(self, question: list[Source]) -> Future[list[Reply | None]]:
        return self._served.translate(question) if self._served else super().answer(question)

    def wants_more(self) -> bool:
        return not (self._served and self._served.server.has_stopped)

    def store(self, shard: list[Source], results: Sequence[Outcome | Failure]) -> None:
        """A sentence that failed is not stored, so the next run tries it again."""
        rows = []
        for source, result in zip(shard, results, strict=True):
            unanswered = self._served.settle(source) if self._served else None
            if isinstance(result, Translation):
                rows += [row | {"translation": result.text, "flag": result.flag} for row in self._wanting[source]]
            elif unanswered is None or unanswered.was_sent:
                self.left_out["no_reply" if unanswered else "error"] += len(self._wanting[source])
        if rows:
            self.translated += len(rows)
            self._rows = self._rows.vstack(schema.table(rows, MACHINE.columns))
            self.changed()

    def write(self) -> None:
        MACHINE.write(self._bank, self._rows.unique(KEY, keep="last").sort(KEY), self._settings)

    def describe(self, task: Source) -> str:
        return repr(task.sentence[:60])
