"""One worker in this process, with the pool's retries and no Ray."""

from collections.abc import Iterator
from typing import Any

from speakeasy_batch import activity
from speakeasy_batch.cluster.backlog import Backlog, Fault, Piece, Shard, one_line
from speakeasy_batch.cluster.forecast import Forecast
from speakeasy_batch.cluster.stage import Loader, Question, Stage, Turns
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import Outlook


class LocalWorker:
    def __init__(self, loader: Loader, threads: int | None = None, device: str | None = None) -> None:
        self._turns = Turns(loader.load(loader.local_paths(), device, threads))
        self._has_worked = False
        self._piece: Piece | None = None
        self.forecast: Forecast | None = None

    def outlook(self) -> Outlook:
        piece, report = self._piece, activity.report()
        if not self.forecast:
            return Outlook([report])
        return self.forecast.outlook([(piece, report)]) if piece else self.forecast.outlook([], [report])

    def run(self, backlog: Backlog, stage: Stage[Any, Any]) -> Iterator[tuple[Shard, list[Any]]]:
        self.forecast = Forecast(backlog, stage.cost)
        while backlog and stage.wants_more():
            piece = self._piece = backlog.take()
            try:
                turn = self._turns.run(piece.tasks, stage.tuning)
                while isinstance(turn, Question):
                    turn = self._turns.resume(stage.answer(turn.body).result())
                self._piece = None
                backlog.succeed(piece, turn)
                self.forecast.finished(piece, self._turns.seconds)
                self._has_worked = True
            except Exception as error:
                if isinstance(error, InputError) and not self._has_worked:  # the scorers load with the first shard
                    raise
                fault = Fault.OUT_OF_MEMORY if isinstance(error, MemoryError) else Fault.FAILED
                backlog.fail(piece, fault, one_line(error))
            finally:
                self._piece = None
                activity.end_shard()
            while backlog.finished:
                yield backlog.finished.popleft()
