"""Scoring on the pool, for a command that stores the results in a bank as they come."""

from collections.abc import Callable, Sequence

from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.bank.store import Store
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import run_stage
from speakeasy_batch.cluster.stage import Failure
from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages import preflight
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.stages.pace import Pace
from speakeasy_batch.stages.score.stage import ScoreLoader, ScoreStage, Sentence, for_scoring_a_bank

Take = Callable[[dict[int, Assessment]], None]  # stages a shard's rows in the store, from their assessments by place


def checked_loader(settings: Settings, revisions: Revisions, copies: LocalCopies) -> ScoreLoader:
    local = copies.of(for_scoring_a_bank(settings))
    preflight.check_scorers(local, revisions)
    return ScoreLoader(local, revisions)


def score_into(
    store: Store, rows: Sequence[Sentence], loader: ScoreLoader, take: Take, cluster: ClusterOptions | None
) -> dict[int, str]:
    """Returns the errors, by place. Those rows are not stored, so the same command tries them again."""
    stage = _IntoBank(store, rows, loader, take)
    try:
        run_stage(stage, cluster or ClusterOptions())
    except OSError as error:
        raise SpeakeasyError(f"{error}. What was stored is safe: mend that, and the same command goes on.") from error
    except KeyboardInterrupt:
        say("Interrupted. What was finished is stored, and the same command goes on from there.")
        raise
    if len(stage.failures) == len(rows):
        raise SpeakeasyError(f"Every sentence failed. The first error was: {next(iter(stage.failures.values()))}")
    return stage.failures


class _IntoBank(ScoreStage):
    label = "Scoring"
    shards_without_ray = 20

    def __init__(self, store: Store, rows: Sequence[Sentence], loader: ScoreLoader, take: Take) -> None:
        super().__init__(rows, loader)
        self._bank, self._take, self._pace = store, take, Pace()

    def store(self, shard: list[Sentence], results: Sequence[Assessment | Failure]) -> None:
        super().store(shard, results)
        assessed, self.assessed = self.assessed, {}
        self._take(assessed)
        if self._pace.is_due:
            self.flush()

    def flush(self) -> None:
        self._bank.commit_decisions()
        self._pace.wrote()
