"""The worker for a server's model. It checks and scores, and the driver fetches its drafts."""

from dataclasses import replace

from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Shard
from speakeasy_batch.stages.generate.search import ServedSearch
from speakeasy_batch.stages.generate.worker import Rounds, in_rounds
from speakeasy_batch.stages.generate.workload import Workload
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.known import KnownWords


class ServedWorker:
    def __init__(self, settings: Settings, device: str, revisions: Revisions, known: KnownWords | None) -> None:
        self._settings, self._known = settings, known
        self._assessor = Assessor(settings, device, revisions=revisions)
        # A scorer that cannot load must fail before any draft is paid for.
        self._assessor.assess([(Entry("kettle", "NOUN"), "She filled the kettle again while we unpacked the mugs.")])
        keep_freed_memory()

    def run(self, shard: Shard) -> Rounds:
        settings = self._settings
        tasks = (replace(task, entry=settings.briefed(task.entry)) for task in shard)
        searches = [ServedSearch(task, settings, self._known) for task in tasks]
        return in_rounds(searches, self._assessor, settings, Workload(settings, sum(t.wanted for t in shard), None))
