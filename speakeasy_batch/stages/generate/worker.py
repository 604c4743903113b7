"""A shard in, its outcomes out. Ray wraps this class; it knows nothing of Ray."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial

import torch

from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.hub import NO_REVISIONS, Revisions
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.sources import CRITIC, resolve_model
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Outcome, Shard
from speakeasy_batch.stages.generate.search import Search
from speakeasy_batch.stages.generate.workload import Workload
from speakeasy_batch.words.known import KnownWords
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draft, Draw, Writer

Rounds = Generator[list[Draw], list[list[Draft]], list[Outcome]]


class Worker:
    def __init__(
        self,
        settings: Settings,
        device: str = "cpu",
        revisions: Revisions = NO_REVISIONS,
        known: KnownWords | None = None,
    ) -> None:
        self._settings, self._known = settings, known
        model = LanguageModel.load(settings.model, settings.precision, torch.device(device), settings.prompt, revisions)
        is_critic = (
            settings.ranking
            and settings.prompt in ("auto", "entry")
            and resolve_model(settings.model, revisions) == resolve_model(CRITIC)
        )
        self.writer: Writer = DecoderWriter(model, settings, known, keep_states=is_critic)
        self.assessor = Assessor(settings, device, critic=model if is_critic else None, revisions=revisions)
        self._workload = partial(Workload, settings, width=model.transformer.embeddings.shape[1], is_critic=is_critic)
        keep_freed_memory()

    def run(self, shard: Shard, **tuning: float) -> list[Outcome]:
        """A sweep gives the `tuning`."""
        if tuning:
            self.writer.retune(self._settings.changed(tuning))
        settings = self._settings
        searches = [Search(replace(task, entry=settings.briefed(task.entry)), settings, self._known) for task in shard]
        rounds = in_rounds(searches, self.assessor, settings, self._workload(sum(task.wanted for task in shard)))
        try:
            draws = next(rounds)
            while True:
                draws = rounds.send(self.writer.write(draws))
        except StopIteration as end:
            return list(end.value)


def in_rounds(searches: Sequence[Search], assessor: Assessor, settings: Settings, workload: Workload) -> Rounds:
    """Yield each round's draws and take their drafts, until every entry has its sentences or has spent its budget."""
    scores_decide = settings.ranking or "near_duplicate" in settings.gates
    if scores_decide:
        assessor.embed([candidate for search in searches for candidate in search.kept])
    for round_number in range(settings.rounds):
        draws = {search: draw for search in searches if (draw := search.next_draw(round_number))}
        if not draws:
            continue
        workload.writing(round_number, len(draws), sum(draw.count for draw in draws.values()))
        rounds = zip(draws, (yield list(draws.values())), strict=True)
        workload.checking()
        candidates = [candidate for search, drafts in rounds for candidate in search.receive(drafts, assessor)]
        assessor.check_part_of_speech(candidates)
        if scores_decide:
            assessor.rank([candidate for candidate in candidates if not candidate.assessment.rejected])
    workload.measuring()
    results = [search.finish() for search in searches]
    assessor.measure([candidate for _, chosen in results for candidate in chosen])
    return [outcome for outcome, _ in results]
