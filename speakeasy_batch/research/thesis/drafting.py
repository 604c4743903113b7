"""A bank's first round and no more: each draft is scored, and none is rejected."""

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Shard
from speakeasy_batch.stages.generate.search import Search
from speakeasy_batch.stages.generate.worker import Worker
from speakeasy_batch.writers.writer import Draft


class DraftingWorker:
    def __init__(self, worker: Worker, settings: Settings) -> None:
        self._writer, self._assessor, self._settings = worker.writer, worker.assessor, settings

    def run(self, shard: Shard) -> list[list[Row]]:
        """For each task, a row for each draft."""
        assessor = self._assessor
        draws = [draw for task in shard if (draw := Search(task, self._settings).next_draw(0))]
        drafted = [
            [(draft, assessor.screen(draw.entry, draft.text)) for draft in drafts]
            for draw, drafts in zip(draws, self._writer.write(draws), strict=True)
        ]
        assessor.measure([candidate for own in drafted for draft, candidate in own if draft.text.strip()])
        return [
            [_row(draft, candidate, assessor.corpus.has_copy(draft.text)) for draft, candidate in own]
            for own in drafted
        ]


def _row(draft: Draft, candidate: Candidate, is_copy: bool) -> Row:
    scored = candidate.assessment
    return {
        "entry_id": candidate.entry.id,
        "word": candidate.entry.word.lower(),
        "sentence": draft.text,
        "own": " ".join(draft.text[start:end] for start, end in scored.spans),
        "ended": draft.ended,
        "copy": is_copy,
        "forced": draft.forced,
        "n_words": scored.n_words,
        "perplexity": scored.perplexity,
        "sbert_similarity": scored.sbert_similarity,
    }
